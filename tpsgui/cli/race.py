"""`tpsgui race`."""

import argparse
import asyncio
import re
import signal
import sys
from contextlib import closing

from tpsgui.cli.consent import ask_about_prompt_keys, mention_retention, warn_before_sending
from tpsgui.cli.interrupts import handling
from tpsgui.cli.lane_flags import lanes_from, saved_run_options
from tpsgui.cli.output import print_json, say
from tpsgui.cli.race_output import print_result, show_progress
from tpsgui.measure.result import result_of
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.run.prompts import check_prompt
from tpsgui.run.race import Race
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES


def run(arguments: argparse.Namespace) -> int:
    if arguments.prompt is None:
        if len(arguments.lane) < 2 or re.fullmatch(r"[\w.-]+/\S+", arguments.lane[-1]):
            raise UserError("The PROMPT is missing.")
        arguments.prompt = arguments.lane.pop()  # --lane takes every word that follows it
    racer = Racer(say)
    lanes = lanes_from(arguments, racer.catalog)
    text = _standard_input() if arguments.prompt == "-" else arguments.prompt
    prompt = Prompt(text, arguments.system, arguments.max_tokens, arguments.temperature)
    check_prompt(prompt)
    options = saved_run_options(arguments, lanes)
    if arguments.window:
        from tpsgui.cli.window import race_in_window

        race = race_in_window(
            lanes,
            prompt,
            options,
            arguments.one_at_a_time,
            close_at_end=arguments.json,
            allow_key=arguments.allow_key_in_prompt,
        )
    else:
        race = asyncio.run(_race(racer, lanes, prompt, options, arguments))
    if race is None:
        say("The window closed before the race began.")
        return 1
    if arguments.json:
        print_json({"id": race.id, "lanes": [result_of(lane.timeline) for lane in race.lanes]})
    else:
        print_result(race.lanes)
    return 0 if all(lane.tally.succeeded for lane in race.lanes) else 1


def _standard_input() -> str:
    # What is not UTF-8, or is too long, is refused with the prompt's other faults.
    return sys.stdin.buffer.read(MAX_PROMPT_BYTES + 4).decode("utf-8-sig", "surrogateescape")


async def _race(
    racer: Racer, lanes: list[Lane], prompt: Prompt, options: Options, arguments: argparse.Namespace
) -> Race:
    with closing(racer):
        setup = await racer.prepare(lanes, [prompt] * len(lanes), options)
        ask_about_prompt_keys(setup, arguments.allow_key_in_prompt)
        warn_before_sending(setup)
        mention_retention(setup)
        if racer.vocabulary.count_tokens is None:
            say("Standard tokens are estimates until `tpsgui vocabulary` has run.")
        race = racer.start(setup, arguments.one_at_a_time)
        loop = asyncio.get_running_loop()
        with handling(signal.SIGINT, by=lambda: loop.call_soon_threadsafe(race.stop)):
            await show_progress(race)
        return race
