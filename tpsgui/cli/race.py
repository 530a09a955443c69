"""`tpsgui race`."""

import argparse
import asyncio
import signal
import sys
from collections.abc import Sequence
from contextlib import closing

from tpsgui.cli.output import print_json, say
from tpsgui.cli.race_output import print_result, show_progress
from tpsgui.measure.result import result_of
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.providers.keys import key_from_environment
from tpsgui.providers.lanes import parse_lane
from tpsgui.race.entries import DEFAULT_TIMEOUT_S, Options, check_prompt, providers_of
from tpsgui.race.live import Race
from tpsgui.race.racer import Racer
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES


def run(arguments: argparse.Namespace) -> int:
    lanes = [parse_lane(spec) for spec in arguments.lane]
    text = _standard_input() if arguments.prompt == "-" else arguments.prompt
    prompt = Prompt(text, arguments.system, arguments.max_tokens, arguments.temperature)
    check_prompt(prompt)
    racer = Racer(say)
    providers_of(lanes, racer.catalog)
    options = options_from(arguments, lanes)
    if arguments.window:
        from tpsgui.cli.window import race_in_window

        race = race_in_window(lanes, prompt, options, close_at_end=arguments.json)
    else:
        race = asyncio.run(_race(racer, lanes, prompt, options))
    if race is None:
        say("The window closed before the race began.")
        return 1
    if arguments.json:
        print_json({"id": race.id, "lanes": [result_of(lane.timeline) for lane in race.lanes]})
    else:
        print_result(race.lanes)
    return 0 if all(lane.tally.succeeded for lane in race.lanes) else 1


def options_from(arguments: argparse.Namespace, lanes: Sequence[Lane]) -> Options:
    timeout_s = arguments.timeout or DEFAULT_TIMEOUT_S
    if arguments.key_env is None:
        return Options(timeout_s)
    origins = sorted({origin(lane.base_url) for lane in lanes if lane.base_url})
    if not origins:
        raise UserError("--key-env is for lanes with a URL, and there is none.")
    if len(origins) > 1:
        raise UserError(
            f"--key-env would send one key to several origins: {', '.join(origins)}. "
            "Save each with its own key, using `tpsgui providers add`."
        )
    return Options(timeout_s, key_from_environment(arguments.key_env), origins[0])


def _standard_input() -> str:
    # What is not UTF-8, or is too long, is refused with the prompt's other faults.
    return sys.stdin.buffer.read(MAX_PROMPT_BYTES + 4).decode("utf-8-sig", "surrogateescape")


async def _race(racer: Racer, lanes: list[Lane], prompt: Prompt, options: Options) -> Race:
    with closing(racer):
        entries = await racer.prepare(lanes, [prompt] * len(lanes), options)
        for exposed in sorted({entry.exposed_origin or "" for entry in entries} - {""}):
            say(f"Warning: the key for {exposed} crosses the network unencrypted. Prefer https.")
        if racer.vocabulary.count_tokens is None:
            say("Standard tokens are estimates until `tpsgui vocabulary` has run.")
        race = racer.start(entries)
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(race.stop))
        try:
            await show_progress(race)
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        return race
