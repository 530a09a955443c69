"""`tpsgui judge`, and the judge of a plan."""

import argparse
import asyncio
import shlex
import signal
from contextlib import closing
from functools import partial

from tpsgui.bench.judge_forecast import judge_notes
from tpsgui.cli.bench_reports import print_results
from tpsgui.cli.consent import mention_retention, warn_before_sending
from tpsgui.cli.interrupts import EXIT_INTERRUPTED, handling
from tpsgui.cli.lane_flags import options_from
from tpsgui.cli.output import say
from tpsgui.judging.judge import Judging, JudgingEnd, known_judges
from tpsgui.model.plan import PlanLane
from tpsgui.model.results import Results
from tpsgui.run.services import Services
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.formatting import usd
from tpsgui.wording.bench.votes import why_not_used

EXIT_STATUSES: dict[JudgingEnd, int] = {
    "complete": 0,
    "capped": 0,
    "untrusted": 0,
    "interrupted": EXIT_INTERRUPTED,
}
_LOG_EVERY_S = 5.0


def _lane(results: Results, spelled: str | None) -> PlanLane:
    """The plan's judge keeps its table of prices and settings."""
    known = known_judges(results)
    if spelled is None and not known:
        raise UserError("Name the judge with --lane, such as --lane openai/gpt-5-mini.")
    masked = spelled and SecretFinder().url(spelled)
    named = (each for each in known if masked in (None, each.lane, each.label))
    return next(named, PlanLane(spelled or ""))


def _say_forecast(judging: Judging, results: Results) -> None:
    left = f"{judging.left:,} left of " if judging.left < judging.planned else ""
    likely_usd, cap_usd = judging.likely_usd, judging.estimates.setup.plan.spending_cap_usd
    cost = judging.estimates.lanes[0].why_free or "Its price is not known"
    cost = cost if likely_usd is None else f"Cost: about {usd(likely_usd)}"
    cap = f" Spending cap: {usd(cap_usd)}." if cap_usd else ""
    say(f"Judge {judging.name}. Requests: {left}{judging.planned:,}. {cost}.{cap}")
    for note in judge_notes(judging.estimates, results.plan):
        say(note)


def _how_to_resume(judging: Judging, results: Results, end: JudgingEnd | None) -> str:
    saved = f"{judging.planned - judging.left:,} of {judging.planned:,} votes are saved."
    if results.private:
        return f"{saved} The run is private, so the judge cannot be resumed."
    lane = shlex.quote(judging.estimates.setup.targets[0].lane.spec)
    cap = f" --cap {judging.proposed_cap_usd:g}" if end == "capped" else ""
    return f"{saved} To continue, run: tpsgui judge {results.id[:8]} --lane {lane}{cap}"


async def judge(
    services: Services, results: Results, lane: PlanLane, options: Options, cap_usd: float | None
) -> JudgingEnd:
    judging = await Judging.prepare(services, results.id, lane, options)
    judging.set_cap(cap_usd or judging.cap_of_plan_usd)
    _say_forecast(judging, results)
    warn_before_sending(judging.estimates.setup)
    mention_retention(judging.estimates.setup)
    stop = partial(asyncio.get_running_loop().call_soon_threadsafe, judging.stop)
    with handling(signal.SIGINT, signal.SIGTERM, by=stop):
        running = asyncio.create_task(judging.run())
        while not (await asyncio.wait([running], timeout=_LOG_EVERY_S))[0]:
            say(f"{judging.planned - judging.left:,} of {judging.planned:,} votes.")
    try:
        end = running.result()
    except UserError as error:
        raise UserError(f"{error} {_how_to_resume(judging, results, None)}") from error
    if end == "untrusted" and judging.record:
        say(why_not_used(judging.record))
    elif end != "complete":
        stopped = "Stopped at the spending cap. " if end == "capped" else "Stopped. "
        say(stopped + _how_to_resume(judging, results, end))
    return end


def run(arguments: argparse.Namespace) -> int:
    services = Services(say)
    results = services.history.open(arguments.id, "benchmark").results()
    lane = _lane(results, arguments.lane)

    async def work() -> JudgingEnd:
        with closing(services):
            options = options_from(arguments, [lane.as_lane()])
            return await judge(services, results, lane, options, arguments.cap)

    end = asyncio.run(work())
    saved = services.history.open(results.id)
    print_results(saved, saved.results(), arguments.json)
    return EXIT_STATUSES[end]
