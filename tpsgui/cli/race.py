"""`tpsgui race`."""

import argparse
import asyncio
import signal
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from tpsgui.cli.arguments import build_parser
from tpsgui.cli.consent import ask_about_prompt_keys, mention_retention, warn_before_sending
from tpsgui.cli.interrupts import handling
from tpsgui.cli.lane_flags import lanes_from, saved_run_options
from tpsgui.cli.output import print_json, say
from tpsgui.cli.prompt_flags import prompt_from
from tpsgui.cli.race_output import print_result, show_progress
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.model.plan_file import checked, read_plan
from tpsgui.providers.catalog import Catalog
from tpsgui.racing.snapshot import State, snapshots
from tpsgui.reports.request_json import result_of
from tpsgui.run.agent import as_agent, read_tool_results
from tpsgui.run.prompts import check_prompt, read_prompt
from tpsgui.run.race import Race
from tpsgui.run.race_plans import plan_of_race, prompts_of_plan
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_STEPS
from tpsgui.text.phrases import listed

_BESIDE_A_PLAN = (
    *("plan", "json", "key_env", "private", "location", "allow_key_in_prompt"),
    *("repeat", "cap", "timeout", "one_at_a_time"),
)


def run(arguments: argparse.Namespace) -> int:
    if arguments.cap and arguments.repeat is None:
        raise UserError("--cap is for a benchmark, so it needs --repeat.")
    if arguments.window and (arguments.plan or arguments.repeat is not None):
        raise UserError("--window cannot go with --plan or --repeat.")
    racer = Racer(say)
    lanes, prompts = _planned(arguments) if arguments.plan else _flagged(arguments, racer.catalog)
    check_prompt(prompts[0])
    options = saved_run_options(arguments, lanes)
    if arguments.repeat is not None:
        return _repeat(lanes, prompts, options, arguments)
    if arguments.window:
        from tpsgui.cli.window import race_in_window

        race = race_in_window(
            lanes,
            prompts[0],
            options,
            arguments.one_at_a_time,
            close_at_end=arguments.json,
            allow_key=arguments.allow_key_in_prompt,
        )
    else:
        race = asyncio.run(_race(racer, lanes, prompts, options, arguments))
    if race is None:
        say("The window closed before the race began.")
        return 1
    if arguments.json:
        print_json({"id": race.id, "lanes": [result_of(lane.timeline) for lane in race.lanes]})
    else:
        print_result(race.lanes)
    return 0 if all(lane.state is State.FINISHED for lane in snapshots(race.lanes)) else 1


def _flagged(arguments: argparse.Namespace, catalog: Catalog) -> tuple[list[Lane], list[Prompt]]:
    asked = prompt_from(arguments)
    lanes = lanes_from(arguments, catalog)
    return lanes, [_with_agent_flags(asked, arguments)] * len(lanes)


def _planned(arguments: argparse.Namespace) -> tuple[list[Lane], list[Prompt]]:
    blank = vars(build_parser().parse_args(["race"]))
    for name, value in vars(arguments).items():
        if name not in _BESIDE_A_PLAN and value != blank.get(name, value):
            flag = "PROMPT" if name == "prompt" else f"--{name.replace('_', '-')}"
            raise UserError(f"--plan holds the lanes and the request, so leave out {flag}.")
    plan = read_plan(Path(arguments.plan))
    arguments.one_at_a_time |= plan.one_at_a_time
    arguments.timeout = arguments.timeout or plan.timeout_s
    return [lane.as_lane() for lane in plan.plan_lanes], prompts_of_plan(plan)


def _repeat(
    lanes: list[Lane], prompts: list[Prompt], options: Options, arguments: argparse.Namespace
) -> int:
    from tpsgui.cli.bench import run_plan  # a single race does not wait for all that to load

    if arguments.repeat < 1:
        raise UserError("--repeat must be 1 or more.")
    plan = plan_of_race(lanes, prompts, arguments.one_at_a_time, options.timeout_s)
    plan = checked(replace(plan, title="Repeated race", rounds=arguments.repeat))
    flags = build_parser().parse_args(["bench"])
    for name in ("json", "key_env", "cap", "private", "location", "allow_key_in_prompt"):
        setattr(flags, name, getattr(arguments, name))
    return run_plan(plan, flags)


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
    racer: Racer,
    lanes: list[Lane],
    prompts: list[Prompt],
    options: Options,
    arguments: argparse.Namespace,
) -> Race:
    with closing(racer):
        setup = await racer.prepare(lanes, prompts, options)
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
