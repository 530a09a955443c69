"""A run's charts, as data."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, median
from typing import Literal

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.dependence import round_of
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED, TIME_FOR_ANSWER
from tpsgui.analysis.statistics import percentile
from tpsgui.decision.contest import peak_rate
from tpsgui.model.names import lane_names
from tpsgui.racing.standings import pace_of
from tpsgui.text.phrases import listed
from tpsgui.wording.bench.measures import metric_title, stage_text
from tpsgui.wording.bench.naming import line_names
from tpsgui.wording.chart import Axis, Chart, Limit, Point, Series

_MOST_POINTS = 200
_PACES_SAMPLED = 500
_FARTHEST_LIMIT = 5
"""Times the highest point. A line farther off would flatten the data."""


_AXES = {FIRST_ANSWER: Axis("First answer", "s"), STANDARD_SPEED: Axis("Speed", "std tokens/s")}


def peak_line(run: Findings) -> list[Limit]:
    peak = peak_rate(run)
    return [Limit(peak, "x", "Your peak", "muted")] if peak else []


def level_axis(run: Findings) -> Axis:
    load = run.load
    return Axis(
        load.title, log=load.levels_double, ticks=() if load.finds_capacity else load.levels
    )


def _styled(series: list[Series], style: Literal["dots", "line_and_dots"]) -> list[Series]:
    return [replace(each, style=style) for each in series]


def _limit(run: Findings, key: str, axis: Literal["x", "y"] = "y") -> list[Limit]:
    value = getattr(run.slo, "tokens_per_s" if key == STANDARD_SPEED else key, None)
    return [Limit(value, axis)] if value else []


def _of_common_cells(run: Findings, points: Callable[[Cell], list[Point]]) -> list[Series]:
    return [Series(cell.lane, points(cell)) for cell in run.common_cells]


def _where(run: Findings) -> str:
    return f"With {stage_text(run, run.common_cells[0].stage)}."


def _distribution(run: Findings, key: str) -> Chart:
    def steps(cell: Cell) -> list[Point]:
        ordered = cell.distributions[key].ordered
        count, points, below = len(ordered), [], 0.0
        for rank in sorted({-(-count * n // _MOST_POINTS) for n in range(1, _MOST_POINTS + 1)}):
            if rank:
                points += [(ordered[rank - 1], below), (ordered[rank - 1], 100 * rank / count)]
                below = 100 * rank / count
        return points

    side = "right" if run.metrics[key].is_speed else "left"
    return Chart(
        "distribution",
        f"{metric_title(run, key)}: distribution",
        _AXES[key],
        Axis("Requests at or below", "%", ticks=(0, 25, 50, 75, 100)),
        _of_common_cells(run, steps),
        f"Further {side} is faster; steeper is steadier. {_where(run)}",
        limits=_limit(run, key, "x"),
    )


def _progress(run: Findings, key: str) -> Chart:
    """Every stage in the order run, so that it keeps moving throughout a sweep."""
    ordered = sorted(run.results.samples, key=lambda sample: sample.started_s)
    numbers: dict[object, int] = {}
    lanes: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for sample in ordered:
        which = (round_of(sample), sample.stage)
        number = numbers.setdefault(which, len(numbers) + 1)
        if (value := run.metrics[key].value(sample)) is not None:
            lanes[sample.lane][number].append(value)
    series = []
    for lane, rounds in sorted(lanes.items()):
        points = [(number, median(values)) for number, values in sorted(rounds.items())]
        size = -(-len(points) // _MOST_POINTS)
        groups = [points[start : start + size] for start in range(0, len(points), size)]
        series.append(
            Series(lane, [(fmean(x for x, _ in g), median(y for _, y in g)) for g in groups])
        )
    note = "Medians, over every stage in the order run."
    note += " Neighbouring rounds share a point." if len(numbers) > _MOST_POINTS else ""
    title = f"{metric_title(run, key)} by round"
    return Chart(
        "progress",
        title,
        Axis("Round", form="whole"),
        _AXES[key],
        series,
        note,
        limits=_limit(run, key),
    )


def _cost(run: Findings) -> Chart:
    def point(cell: Cell) -> list[Point]:
        time_s = cell.median(TIME_FOR_ANSWER)
        return [(1000 * cell.cost.usd, time_s)] if cell.cost and time_s else []

    cells = run.common_cells
    missed = listed(lane_names(run.results)[c.lane] for c in cells if c.slo_status == "fail")
    note = (
        f"Lower left is better, but {missed} missed the SLO." if missed else "Lower left is better."
    )
    return Chart(
        "cost",
        "Speed against cost",
        Axis("Cost per 1,000 requests", "$"),
        Axis(metric_title(run, TIME_FOR_ANSWER), "s"),
        _styled(_of_common_cells(run, point), "dots"),
        f"{note} Vendors with no price are left out. {_where(run)}",
    )


def _finish(run: Findings) -> Chart:
    longest = max(1000, 2 * run.plan.answer_tokens)

    def line(cell: Cell) -> list[Point]:
        paces = [pace for sample in cell.samples if (pace := pace_of(sample.figures))]
        paces = paces[:: 1 + len(paces) // _PACES_SAMPLED]
        lengths = [longest * step / 20 for step in range(21) if paces]
        return [(tokens, median(pace.time_for_s(tokens) for pace in paces)) for tokens in lengths]

    return Chart(
        "finish",
        "Finish time by answer length",
        Axis("Answer length", "std tokens"),
        Axis("Finish time", "s"),
        _of_common_cells(run, line),
        f"Projected from each reply's wait and speed. {_where(run)}",
        limits=_limit(run, "total_s"),
    )


def _sweep_chart(
    run: Findings,
    title: str,
    y: Axis,
    read: Callable[[Cell], float | None],
    limits: Sequence[Limit] = (),
    key: str = "load",
) -> Chart:
    length = run.common_cells[0].stage.input_length
    series = [
        Series(lane, [(c.stage.load, value) for c in cells if (value := read(c)) is not None])
        for (lane, at), cells in sorted(run.sweeps.items(), key=lambda item: item[0][0])
        if at == length and len({each.load for each in run.by_stage}) > 1
    ]
    note = f"With prompts of {length:,} tokens." if length else "With your own prompts."
    limits = [*limits, *peak_line(run)]
    return Chart(
        key, title, level_axis(run), y, _styled(series, "line_and_dots"), note, limits=limits
    )


def _load(run: Findings) -> Iterator[Chart]:
    def medians(title: str, key: str) -> Chart:
        limit = _limit(run, key)
        return _sweep_chart(run, title, _AXES[key], lambda cell: cell.median(key), limit)

    aggregate, hourly = Axis("Aggregate", "tokens/s"), Axis("Requests per hour")
    yield medians("Speed of each stream under load", STANDARD_SPEED)
    yield _sweep_chart(
        run, "All streams together under load", aggregate, lambda c: c.aggregate_tokens_per_s
    )
    yield medians("Time to first answer under load", FIRST_ANSWER)
    yield _sweep_chart(run, "Requests served under load", hourly, lambda c: c.requests_per_hour)


def _against_rate(run: Findings) -> Iterator[Chart]:
    """The percentile that the SLO is about, so that a curve meets its line where the SLO fails."""
    if not (run.capacity and (slo := run.slo)):
        return

    def tail_s(key: str, cell: Cell) -> float | None:
        ordered = cell.distributions[key].ordered
        return percentile(ordered, slo.attainment, 1).value if ordered else None

    for key in (FIRST_ANSWER, "ttft_s", "total_s"):
        if limit := _limit(run, key):
            title = f"{metric_title(run, key)} against rate"
            y = Axis(f"p{100 * slo.attainment:g} of answered requests", "s")
            yield _sweep_chart(run, title, y, partial(tail_s, key), limit, "rate")
    yield _sweep_chart(
        run,
        "SLO attainment against rate",
        Axis("Requests that met the SLO", "%", ticks=(0, 25, 50, 75, 100)),
        lambda cell: 100 * cell.slo.share if cell.slo else None,
        [Limit(100 * slo.attainment)],
        "rate",
    )


def _input(run: Findings) -> Chart:
    series = [
        Series(lane, [(c.stage.input_length or 0, s) for c in cells if (s := c.median("ttft_s"))])
        for lane, cells in run.by_length.items()
    ]
    lengths = tuple(filter(None, run.plan.input_lengths))
    return Chart(
        "input",
        "Time to first token by input length",
        Axis("Input length", "tokens", log=True, ticks=lengths),
        Axis("First token", "s"),
        _styled(series, "line_and_dots"),
        f"Medians with {run.load.label(run.common_cells[0].stage)}.",
        limits=_limit(run, "ttft_s"),
    )


def _time_of_day(run: Findings, key: str) -> Chart:
    series = [
        Series(trend.lane, [(h, m) for h, at in trend.by_hour.items() if (m := at[key].median)])
        for trend in run.over_time
        if trend.stage == run.common_cells[0].stage
    ]
    # A line would suggest figures for hours that the run never saw.
    gaps = any(s.points and s.points[-1][0] - s.points[0][0] >= len(s.points) for s in series)
    return Chart(
        "time",
        f"{metric_title(run, key)} by hour of day",
        Axis(f"Hour ({run.results.time_zone})", form="hour", high=24),
        _AXES[key],
        _styled(series, "dots" if gaps else "line_and_dots"),
        f"Medians over all days. {_where(run)}",
        limits=_limit(run, key),
    )


def _without_far_limit(chart: Chart) -> Chart:
    if not chart.limits or chart.key == "rate":
        return chart
    limit, *others = chart.limits
    highest = max(point[limit.axis == "y"] for series in chart.series for point in series.points)
    return chart if limit.value <= _FARTHEST_LIMIT * highest else replace(chart, limits=others)


def run_charts(run: Findings) -> list[Chart]:
    """Only those that have points, each with only the lanes that have some."""
    if not run.cells:
        return []
    made = [
        *_against_rate(run),
        *(_distribution(run, key) for key in _AXES),
        *(_progress(run, key) for key in _AXES),
        _cost(run),
        _finish(run),
        *_load(run),
        _input(run),
        *(_time_of_day(run, key) for key in _AXES),
    ]
    names = line_names(dict(enumerate(lane_names(run.results))))
    made = [
        replace(
            chart, series=[replace(s, name=names[int(s.colour)]) for s in chart.series if s.points]
        )
        for chart in made
    ]
    return [_without_far_limit(chart) for chart in made if chart.series]
