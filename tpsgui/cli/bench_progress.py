"""What `tpsgui bench` says before and while it runs."""

import asyncio
import sys
import time
from contextlib import nullcontext

from rich.live import Live
from rich.text import Text

from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.preparing.forecast import Forecast
from tpsgui.bench.results import Results
from tpsgui.bench.running.progress import Status
from tpsgui.bench.running.runner import Benchmark
from tpsgui.cli.output import console, say
from tpsgui.measure.formatting import rough_duration, spending, usd
from tpsgui.measure.wording import printable

_REFRESH_S = 0.25
_LOG_EVERY_S = 5.0


def forecast_text(forecast: Forecast, plan: Plan) -> str:
    lines = [
        f"Requests: {forecast.requests:,}, and {forecast.warmups:,} to warm up. "
        f"Time: about {rough_duration(forecast.duration_s)}."
    ]
    if forecast.likely_usd is not None:
        most = "" if forecast.most_usd is None else f", at most {usd(forecast.most_usd)}"
        lines.append(f"Cost: about {usd(forecast.likely_usd)}{most}.")
    if plan.spending_cap_usd:
        lines.append(f"Spending cap: {usd(plan.spending_cap_usd)}.")
    return "\n".join(lines + forecast.notes)


def forecast_json(forecast: Forecast) -> dict[str, object]:
    return {name: value for name, value in vars(forecast).items() if name != "entries"}


def _line(status: Status) -> str:
    facts = (
        f"{status.done:,} of {status.planned:,} requests",
        f"{status.errors:,} failed" if status.errors else "",
        f"{spending(status.spent_usd, status.some_unpriced)} spent" if status.spent_usd else "",
        f"about {rough_duration(status.remaining_s)} left" if status.remaining_s else "",
    )
    return printable(f"{status.phase} {', '.join(filter(None, facts))}.")


async def show_progress(benchmark: Benchmark, running: asyncio.Task[Results]) -> None:
    """In place on a terminal. A log gets a line now and then, and one for a schedule's wait."""
    in_place = sys.stderr.isatty()
    logged_s, logged = time.monotonic(), benchmark.status
    live = Live(console=console(stderr=True), auto_refresh=False, transient=True)
    with live if in_place else nullcontext():
        while not (await asyncio.wait([running], timeout=_REFRESH_S))[0]:
            status = benchmark.status
            changed = (status.done, status.next_repeat_at) != (logged.done, logged.next_repeat_at)
            changed |= status.phase[:7] != logged.phase[:7]  # not a countdown's every step
            if in_place:
                live.update(Text(_line(status)), refresh=True)
            elif changed and time.monotonic() - logged_s >= _LOG_EVERY_S:
                logged_s, logged = time.monotonic(), status
                say(_line(status))
    say(_line(benchmark.status))
