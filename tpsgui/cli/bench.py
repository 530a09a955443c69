"""`tpsgui bench`."""

import argparse
import asyncio
import shlex
import signal
from contextlib import closing
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.estimates import set_up
from tpsgui.bench.forecast import Forecast, forecast
from tpsgui.cli.bench_progress import forecast_json, forecast_text, show_progress
from tpsgui.cli.bench_reports import check_destination, print_results, write_report
from tpsgui.cli.consent import ask_about_prompt_keys, mention_retention, warn_before_sending
from tpsgui.cli.interrupts import EXIT_INTERRUPTED, handling
from tpsgui.cli.judge import judge
from tpsgui.cli.lane_flags import saved_run_options
from tpsgui.cli.output import print_json, say
from tpsgui.judging.judge import JudgingEnd
from tpsgui.model.plan import Plan
from tpsgui.model.plan_file import checked, read_plan
from tpsgui.model.redaction import with_edited_lanes
from tpsgui.model.results import Results
from tpsgui.run.services import Services
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable


def run(arguments: argparse.Namespace) -> int:
    if not arguments.plan and not arguments.resume:
        raise UserError("Name a PLAN.toml, or a benchmark to --resume.")
    return run_plan(read_plan(Path(arguments.plan)) if arguments.plan else None, arguments)


def run_plan(given: Plan | None, arguments: argparse.Namespace) -> int:
    services = Services(say)
    reports = [Path(file) for file in arguments.report]
    given = given and with_edited_lanes(given, services.secrets.masked)
    plan = given or services.history.open(arguments.resume, "benchmark").run.plan
    plan = replace(plan, spending_cap_usd=arguments.cap or plan.spending_cap_usd)
    if arguments.require_slo and plan.slo is None:
        raise UserError("--require-slo needs an [slo] in the plan.")
    for path in reports:
        check_destination(path)
    lanes = [lane.as_lane() for lane in plan.plan_lanes]
    if plan.judge and not any(lane.base_url for lane in lanes):  # --key-env can only be for it
        lanes.append(plan.judge.as_lane())
    options = saved_run_options(arguments, lanes)
    if arguments.dry_run:
        expected = asyncio.run(_forecast(services, plan, options))
        if arguments.json:
            print_json(forecast_json(expected))
        else:
            print(printable(forecast_text(expected, plan)))
        return 0
    results, judged = asyncio.run(_benchmark(services, plan, given, options, arguments))
    saved = services.history.open(results.id)
    if arguments.prompts == "withhold":
        saved = saved.without_text()
        results = saved.results()
    results = replace(results, votes=saved.votes())
    slo_passed = print_results(saved, results, arguments.json)
    for path in reports:
        say(write_report([saved], path, arguments.prompts))
    if judged == "interrupted":
        return EXIT_INTERRUPTED
    return _exit_status(results, slo_passed or not arguments.require_slo) or int(judged is None)


async def _forecast(services: Services, plan: Plan, options: Options) -> Forecast:
    with closing(services):
        return await forecast(services, plan, options)


async def _benchmark(
    services: Services,
    plan: Plan,
    given: Plan | None,
    options: Options,
    arguments: argparse.Namespace,
) -> tuple[Results, JudgingEnd | None]:
    """And how its judge ended, which is None if that failed."""
    with closing(services):
        if arguments.resume:
            benchmark = await Benchmark.resume(
                services, arguments.resume, options, arguments.cap, given
            )
        else:
            estimates = await set_up(services, checked(plan), options)
            ask_about_prompt_keys(estimates.setup, arguments.allow_key_in_prompt)
            benchmark = await Benchmark.begin(services, estimates)
        loop = asyncio.get_running_loop()
        cancel = partial(loop.call_soon_threadsafe, benchmark.cancel)
        with handling(signal.SIGINT, signal.SIGTERM, by=cancel):
            results = await _follow(benchmark, arguments)
        if not (results.state == "complete" and (lane := benchmark.plan.judge)):
            return results, "complete"
        try:
            return results, await judge(services, results, lane, options, None)
        except UserError as error:  # what was measured is still worth printing
            say(str(error))
            return results, None


async def _follow(benchmark: Benchmark, arguments: argparse.Namespace) -> Results:
    say(f"Benchmark {benchmark.id}")
    say(forecast_text(benchmark.forecast, benchmark.plan))
    warn_before_sending(benchmark.setup)
    mention_retention(benchmark.setup)
    running = asyncio.create_task(benchmark.run())
    try:
        await show_progress(benchmark, running)
        results = await running
    except UserError as error:
        raise UserError(f"{error} {_how_to_resume(benchmark.results(), arguments)}") from error
    if results.state != "complete":
        say(_how_to_resume(results, arguments))
    return results


def _how_to_resume(results: Results, arguments: argparse.Namespace) -> str:
    plan = f" {shlex.quote(arguments.plan)}" if results.private and arguments.plan else ""
    command = f"tpsgui bench{plan} --resume {results.id[:8]}"
    command += f" --key-env {arguments.key_env}" if arguments.key_env else ""
    command += f" --cap {results.cap_to_finish_usd:g}" if results.cap_to_finish_usd else ""
    saved = f"{len(results.samples):,} of {results.planned_requests:,} requests are saved."
    return f"{saved} To continue, run: {command}"


def _exit_status(results: Results, slo_is_met: bool) -> int:
    if results.state == "interrupted":
        return EXIT_INTERRUPTED
    succeeded = {sample.lane for sample in results.samples if sample.figures.status == "ok"}
    if never := [lane.label for at, lane in enumerate(results.lanes) if at not in succeeded]:
        say(f"No request succeeded for {', '.join(never)}.")
    if not slo_is_met:
        say("Not every lane passed the SLO.")
    return 1 if never or results.set_aside or not slo_is_met else 0
