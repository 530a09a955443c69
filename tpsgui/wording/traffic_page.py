"""A log at a glance, before anything is sent: its size, its pace and its prompts' lengths."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tpsgui.cases.exports import FIRST_CLOCK_S
from tpsgui.cases.log import RequestLog
from tpsgui.cases.profile import DAY_S, MINUTE_S, SHORTEST_DAY_S
from tpsgui.prompts.traffic import Traffic
from tpsgui.text.formatting import disk_space, in_millions, request_rate, rough_duration
from tpsgui.text.phrases import listed
from tpsgui.wording.chart import Axis, Chart, Columns, LegendEntry, Limit, Series
from tpsgui.wording.traffic import omission_counts, requests_text

_HOUR_S = 3600
_STEPS_S = {MINUTE_S: "minute", 600: "ten minutes", _HOUR_S: "hour", DAY_S: "day"}
_MOST_COLUMNS = 72
_LENGTH_COLUMNS = 16
_LONGEST_SHOWN_PERCENT = 99


@dataclass(frozen=True)
class TrafficPage:
    source: str
    headline: str
    omissions: str
    tiles: list[tuple[str, str]]
    """A figure, and what it is."""
    charts: list[Chart]


def _large(number: float) -> str:
    return in_millions(number, ",.1f") or f"{number:,.0f}"


def _span(span_s: float | None) -> str:
    if not span_s:
        return ""
    if span_s < SHORTEST_DAY_S:
        return f", over {rough_duration(span_s)}"
    days = max(1, round(span_s / DAY_S))
    return ", over one day" if days == 1 else f", over {days} days"


def _omissions(log: RequestLog) -> str:
    if not (total := log.traffic.left_out):
        return "All of it was read, and no row was left out."
    rows = "1 row was" if total == 1 else f"{total:,} rows were"
    return f"All of it was read. {rows} left out: {listed(omission_counts(log))}."


def _tiles(traffic: Traffic) -> Iterator[tuple[str, str]]:
    average = traffic.average
    if traffic.monthly_requests:
        yield _large(traffic.monthly_requests), "requests a month, at this pace"
    yield f"{traffic.requests / traffic.conversations:.1f} turns", "in the average conversation"
    output = f", {average.output_tokens:,.0f} out" if average.output_tokens else ""
    yield f"{average.input_tokens:,.0f} in{output}", "tokens in the average request"
    yield f"{traffic.repeated_share:.0%}", "of the input repeats, so could be cached"


def _arrivals(log: RequestLog) -> Chart | None:
    times_s, peak = log.arrivals_s, log.traffic.peak_rate
    if not peak or (span_s := times_s[-1] - times_s[0]) < 2 * MINUTE_S:
        return None
    step_s = next((each for each in _STEPS_S if span_s <= each * _MOST_COLUMNS), DAY_S)
    is_clock = times_s[0] >= FIRST_CLOCK_S
    if is_clock and span_s <= DAY_S:  # by the log's own clock
        times_s = times_s + log.utc_offset_s
        times_s, axis, unit_s = times_s - times_s[0] // DAY_S * DAY_S, Axis(form="hour"), _HOUR_S
    elif is_clock:
        axis, unit_s = Axis(form="date"), 1
    else:
        times_s, axis, unit_s = times_s - times_s[0], Axis(unit="min"), MINUTE_S
    steps = np.arange(times_s[0] // step_s, times_s[-1] // step_s + 2)
    rates = np.histogram(times_s, steps * step_s)[0] / step_s
    edges = (steps * step_s / unit_s).tolist()
    return Chart(
        "arrivals",
        "When do requests come?",
        Axis(unit=axis.unit, form=axis.form, low=edges[0], high=edges[-1]),
        note=f"Requests a second, by {_STEPS_S[step_s]}",
        columns=[Columns(0, edges, rates.tolist(), int(rates.argmax()), "Requests a second")],
        limits=[
            Limit(peak, title=f"Busiest minute: {request_rate(round(peak, 2))}", colour="muted")
        ],
    )


def _lengths(log: RequestLog, sampled_tokens: Sequence[int]) -> Chart:
    tokens = log.input_tokens
    low, high = int(tokens.min()), np.percentile(tokens, _LONGEST_SHOWN_PERCENT)
    width = max(1, math.ceil((high + 1 - low) / _LENGTH_COLUMNS))
    edges = low + width * np.arange(_LENGTH_COLUMNS + 1)

    def percents(sizes: Sequence[int] | np.ndarray) -> list[float]:
        counts = np.histogram(np.minimum(sizes, edges[-1]), edges)[0]
        return [100 * int(count) / len(sizes) for count in counts]

    legend, series = [LegendEntry("Your log", 0)], []
    if sampled_tokens:
        middles = (edges[:-1] + width / 2).tolist()
        shares = zip(middles, percents(sampled_tokens), percents(tokens), strict=True)
        points = [(middle, sampled) for middle, sampled, logged in shares if logged]
        series.append(Series(1, points, style="dots", hover_name="The sample"))
        legend.append(LegendEntry("The sample to send", 1, shape="dot"))
    rest = ". The last column holds all the longer ones" if tokens.max() > edges[-1] else ""
    return Chart(
        "lengths",
        "How long are the prompts?",
        Axis(form="whole", low=float(edges[0]), high=float(edges[-1])),
        Axis(unit="%"),
        series,
        f"Share of requests, by input tokens{rest}",
        columns=[Columns(0, edges.tolist(), percents(tokens), hover_name="Your log")],
        legend=legend,
    )


def traffic_page(log: RequestLog, sampled_tokens: Sequence[int] = ()) -> TrafficPage:
    """`sampled_tokens` are the input lengths of the requests that a run would send."""
    names = [path.name for path in log.source.paths]
    files = listed(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"
    kind = f"{log.tool} export, " if log.tool else ""
    return TrafficPage(
        f"{files} · {kind}{disk_space(log.size_bytes)}",
        requests_text(log.traffic) + _span(log.traffic.span_s),
        _omissions(log),
        list(_tiles(log.traffic)),
        [chart for chart in (_arrivals(log), _lengths(log, sampled_tokens)) if chart],
    )
