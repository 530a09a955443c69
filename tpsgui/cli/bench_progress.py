"""What `tpsgui bench` says before and while it runs."""

import asyncio
import sys
import time
from contextlib import nullcontext
from dataclasses import replace

from rich.cells import cell_len, set_cell_size
from rich.live import Live
from rich.text import Text

from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.forecast import Forecast
from tpsgui.bench.live import Strip
from tpsgui.bench.progress import RunStatus
from tpsgui.cli.output import console, say
from tpsgui.model.loads import load_of
from tpsgui.model.plan import Plan
from tpsgui.model.results import Results
from tpsgui.text.formatting import disk_space, duration, rough_duration, spending, usd
from tpsgui.text.phrases import printable

_REFRESH_S = 0.25
_LOG_EVERY_S = 5.0
_WIDTH_BESIDE_NAME, _NARROW_WIDTH_BESIDE_NAME, _LEAST_NAME_WIDTH = 115, 40, 12
_STYLES = {"idle": "dim", "good": "green", "strained": "yellow", "bad": "bold red"}


def forecast_text(forecast: Forecast, plan: Plan) -> str:
    up_to = "up to " if load_of(plan).finds_capacity else ""
    lines = [
        f"Requests: {up_to}{forecast.requests:,}, "
        f"and {forecast.warmups:,} to warm up. "
        f"Time: {up_to or 'about '}{rough_duration(forecast.duration_s)}. "
        f"Disk space: about {disk_space(forecast.disk_bytes)}."
    ]
    if forecast.likely_usd is not None:
        most = "" if forecast.most_usd is None else f", at most {usd(forecast.most_usd)}"
        if plan.spending_cap_usd and forecast.likely_usd > plan.spending_cap_usd:
            most = " for the whole plan"
        lines.append(f"Cost: about {usd(forecast.likely_usd)}{most}.")
    if plan.spending_cap_usd:
        lines.append(f"Spending cap: {usd(plan.spending_cap_usd)}.")
    return "\n".join(lines + forecast.notes)


def forecast_json(forecast: Forecast) -> dict[str, object]:
    return {name: value for name, value in vars(forecast).items() if name != "estimates"}


def _counts(status: RunStatus) -> str:
    facts = (
        f"{status.done:,} of {status.planned:,} requests",
        f"{status.errors:,} failed" if status.errors else "",
        f"{spending(status.spent_usd, status.some_unpriced)} spent" if status.spent_usd else "",
        f"about {rough_duration(status.remaining_s)} left" if status.remaining_s else "",
    )
    return f"{_joined(*facts)}."


def _joined(*facts: str) -> str:
    return ", ".join(filter(None, facts))


def _name(strip: Strip, width: int) -> str:
    """Names differ at either end, so a long one loses its middle."""
    name = printable(strip.name)
    if cell_len(name) > width:
        end = set_cell_size(name[::-1], width // 2)[::-1]
        name = f"{set_cell_size(name, width - width // 2 - 1)}…{end}"
    return set_cell_size(name, width)


def _strip_lines(strip: Strip, name_width: int, is_narrow: bool) -> list[Text]:
    limit = f" (SLO {duration(strip.limit_s)})" if strip.limit_s else ""
    recent = _joined(
        f"{strip.offered_rate:.1f}/s sent, {strip.served_rate:.1f}/s served",
        f"{strip.in_flight:,} in flight",
        f"wait {duration(strip.recent_wait_s)}{limit}" if strip.recent_wait_s else "",
    )
    totals = _joined(
        f"{strip.errors:,} failed" if strip.errors else "",
        usd(strip.spent_usd) if strip.spent_usd else "",
    )
    start = Text.assemble(
        f"  {_name(strip, name_width)}  ", (f"{strip.headline:12} ", _STYLES[strip.health])
    )
    return (
        [start + totals, Text(f"    {recent}")] if is_narrow else [start + _joined(recent, totals)]
    )


def picture(status: RunStatus, strips: list[Strip], width: int) -> Text:
    """Where a line might not fit, it is always split, so that the figures keep their places."""
    strips = [] if status.next_repeat_at else strips
    name_width = max((cell_len(printable(strip.name)) for strip in strips), default=0)
    is_narrow = width < name_width + _WIDTH_BESIDE_NAME
    name_width = min(name_width, max(_LEAST_NAME_WIDTH, width - _NARROW_WIDTH_BESIDE_NAME))
    heading = Text("\n" if is_narrow else " ").join(
        [Text(printable(status.phase)), Text(_counts(status))]
    )
    lines = (line for strip in strips for line in _strip_lines(strip, name_width, is_narrow))
    return Text("\n").join([heading, *lines])


async def show_progress(benchmark: Benchmark, running: asyncio.Task[Results]) -> None:
    """In place on a terminal. A log gets a line now and then. Both get each wait and its cause."""
    in_place, notices_said = sys.stderr.isatty(), 0
    logged_s, logged = time.monotonic(), replace(benchmark.status, next_repeat_at=None)
    live = Live(console=console(stderr=True), auto_refresh=False, transient=True)
    with live if in_place else nullcontext():
        while not running.done():
            await asyncio.wait([running], timeout=_REFRESH_S)
            status = benchmark.status
            for notice in status.notices[notices_said:]:
                say(notice)
            notices_said = len(status.notices)
            is_due = status.done != logged.done and time.monotonic() - logged_s >= _LOG_EVERY_S
            width = live.console.width
            if in_place:
                live.update(picture(status, benchmark.strips(), width), refresh=True)
            elif (is_due or status.next_repeat_at != logged.next_repeat_at) and not running.done():
                logged_s, logged = time.monotonic(), status
                for line in picture(status, benchmark.strips(), width).plain.splitlines():
                    say(line)
    say(f"{benchmark.status.phase} {_counts(benchmark.status)}")
