"""`tpsgui race`."""

import argparse
import asyncio
import signal
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from tpsgui.cli.consent import ask_about_prompt_keys, mention_retention, warn_before_sending
from tpsgui.cli.interrupts import handling
from tpsgui.cli.lane_flags import lanes_from, saved_run_options
from tpsgui.cli.output import print_json, say
from tpsgui.cli.prompt_flags import prompt_from
from tpsgui.cli.race_output import print_result, show_progress
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.racing.snapshot import State, snapshots
from tpsgui.reports.request_json import result_of
from tpsgui.run.agent import as_agent, read_tool_results
from tpsgui.run.prompts import check_prompt, read_prompt
from tpsgui.run.race import Race
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_STEPS
from tpsgui.text.phrases import listed


def run(arguments: argparse.Namespace) -> int:
    asked = prompt_from(arguments)
    racer = Racer(say)
    lanes = lanes_from(arguments, racer.catalog)
    prompt = _with_agent_flags(asked, arguments)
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
    return 0 if all(lane.state is State.FINISHED for lane in snapshots(race.lanes)) else 1


def _with_agent_flags(prompt: Prompt, arguments: argparse.Namespace) -> Prompt:
    if arguments.tool_results is not None:
        prompt = as_agent(prompt, read_tool_results(read_prompt(Path(arguments.tool_results))))
        if missing := [tool.name for tool in prompt.tools if tool.result is None]:
            outcome = "you will be asked for one" if arguments.window else "its task ends there"
            say(f"No result is given for {listed(missing)}. If a lane calls for one, {outcome}.")
    if arguments.max_steps is None:
        return prompt
    if not prompt.max_steps:
        raise UserError("--max-steps is for an agent, so it needs --tool-results.")
    if not 1 <= arguments.max_steps <= MAX_STEPS:
        raise UserError(f"--max-steps must be between 1 and {MAX_STEPS}.")
    return replace(prompt, max_steps=arguments.max_steps)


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
