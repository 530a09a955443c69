"""The charts that the window and the reports both draw, as points."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, median
from typing import Literal

from tpsgui.analysis.statistics import percentile
from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.cells import Cell
from tpsgui.bench.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED, TIME_FOR_ANSWER, round_of
from tpsgui.bench.analysis.wording import load_words, setting_text
from tpsgui.model.loads import load_of
from tpsgui.model.names import brief_names
from tpsgui.model.plan import Plan
from tpsgui.racing.standings import pace_of
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import listed, shortened
from tpsgui.wording.chart import Axis, Chart, Limit, Point, Series

_MOST_POINTS = 200
_PACES_SAMPLED = 500
_MOST_NAMED_LINES, _LONGEST_LINE_NAME = 8, 18
_FARTHEST_LIMIT = 5
"""Times the highest point. A line farther off would flatten the data."""


_AXES = {FIRST_ANSWER: Axis("First answer", "s"), STANDARD_SPEED: Axis("Speed", "std tokens/s")}


def planned_peak(plan: Plan) -> float | None:
    """The highest rate that the plan names. A search names none."""
    return load_of(plan).peak_rate


def peak_line(peak: float | None) -> list[Limit]:
    return [Limit(peak, "x", "Your peak", "muted")] if peak else []


def styled(series: list[Series], style: Literal["dots", "line_and_dots"]) -> list[Series]:
    return [replace(each, style=style) for each in series]


def line_names(names: Mapping[int, str]) -> dict[int, str]:
    """By lane. Letters stand in for names that are too many to fit, or alike once shortened."""
    brief = [shortened(name, _LONGEST_LINE_NAME) for name in brief_names([*names.values()])]
    if len(brief) > _MOST_NAMED_LINES or len(set(brief)) < len(brief):
        brief = [*map(lane_letter, names)]
    return dict(zip(names, brief, strict=True))


def _limit(analysis: Analysis, key: str, axis: Literal["x", "y"] = "y") -> list[Limit]:
    value = getattr(analysis.plan.slo, "tokens_per_s" if key == STANDARD_SPEED else key, None)
    return [Limit(value, axis)] if value else []


def _headline(analysis: Analysis, points: Callable[[Cell], list[Point]]) -> list[Series]:
    return [Series(cell.lane, points(cell)) for cell in analysis.headline_cells]


def _where(analysis: Analysis) -> str:
    return f"With {setting_text(analysis.headline_cells[0].setting)}."


def _distribution(analysis: Analysis, key: str) -> Chart:
    def steps(cell: Cell) -> list[Point]:
        ordered = cell.distributions[key].ordered
        count, points, below = len(ordered), [], 0.0
        for rank in sorted({-(-count * n // _MOST_POINTS) for n in range(1, _MOST_POINTS + 1)}):
            if rank:
                points += [(ordered[rank - 1], below), (ordered[rank - 1], 100 * rank / count)]
                below = 100 * rank / count
        return points

    side = "right" if analysis.metrics[key].is_speed else "left"
    return Chart(
        "distribution",
        f"{analysis.metrics[key].title}: distribution",
        _AXES[key],
        Axis("Requests at or below", "%", ticks=(0, 25, 50, 75, 100)),
        _headline(analysis, steps),
        f"Further {side} is faster; steeper is steadier. {_where(analysis)}",
        limits=_limit(analysis, key, "x"),
    )


def _progress(analysis: Analysis, key: str) -> Chart:
    """Every setting in the order run, so that it keeps moving throughout a sweep."""
    ordered = sorted(analysis.results.samples, key=lambda sample: sample.started_s)
    numbers: dict[object, int] = {}
    lanes: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for sample in ordered:
        which = (round_of(sample), sample.stage)
        number = numbers.setdefault(which, len(numbers) + 1)
        if (value := analysis.metrics[key].value(sample)) is not None:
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
    title = f"{analysis.metrics[key].title} by round"
    return Chart(
        "progress",
        title,
        Axis("Round", form="whole"),
        _AXES[key],
        series,
        note,
        limits=_limit(analysis, key),
    )


def _cost(analysis: Analysis) -> Chart:
    def point(cell: Cell) -> list[Point]:
        time_s = cell.median(TIME_FOR_ANSWER)
        return [(cell.costs.per_thousand_usd, time_s)] if cell.costs and time_s else []

    cells = analysis.headline_cells
    missed = listed(analysis.names[c.lane] for c in cells if c.slo_status == "fail")
    note = (
        f"Lower left is better, but {missed} missed the SLO." if missed else "Lower left is better."
    )
    return Chart(
        "cost",
        "Speed against cost",
        Axis("Cost per 1,000 requests", "$"),
        Axis(analysis.metrics[TIME_FOR_ANSWER].title, "s"),
        styled(_headline(analysis, point), "dots"),
        f"{note} Vendors with no price are left out. {_where(analysis)}",
    )


def _finish(analysis: Analysis) -> Chart:
    longest = max(1000, 2 * analysis.plan.answer_tokens)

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
        _headline(analysis, line),
        f"Projected from each reply's wait and speed. {_where(analysis)}",
        limits=_limit(analysis, "total_s"),
    )


def _sweep_chart(
    analysis: Analysis,
    title: str,
    y: Axis,
    read: Callable[[Cell], float | None],
    limits: Sequence[Limit] = (),
    key: str = "load",
) -> Chart:
    length = analysis.headline_cells[0].setting.input_length
    series = [
        Series(lane, [(c.setting.load, value) for c in cells if (value := read(c)) is not None])
        for (lane, at), cells in sorted(analysis.sweeps.items(), key=lambda item: item[0][0])
        if at == length and len({each.load for each in analysis.by_setting}) > 1
    ]
    x = Axis("Concurrency", log=True, ticks=tuple(analysis.plan.concurrencies))
    x = Axis("Rate offered", "requests/s") if analysis.plan.has_rate else x
    note = f"With prompts of {length:,} tokens." if length else "With your own prompts."
    limits = [*limits, *peak_line(planned_peak(analysis.plan))]
    return Chart(key, title, x, y, styled(series, "line_and_dots"), note, limits=limits)


def _load(analysis: Analysis) -> Iterator[Chart]:
    def medians(title: str, key: str) -> Chart:
        limit = _limit(analysis, key)
        return _sweep_chart(analysis, title, _AXES[key], lambda cell: cell.median(key), limit)

    aggregate, hourly = Axis("Aggregate", "tokens/s"), Axis("Requests per hour")
    yield medians("Speed of each stream under load", STANDARD_SPEED)
    yield _sweep_chart(
        analysis, "All streams together under load", aggregate, lambda c: c.aggregate_tokens_per_s
    )
    yield medians("Time to first answer under load", FIRST_ANSWER)
    yield _sweep_chart(
        analysis, "Requests served under load", hourly, lambda c: c.requests_per_hour
    )


def _against_rate(analysis: Analysis) -> Iterator[Chart]:
    """The percentile that the SLO is about, so that a curve meets its line where the SLO fails."""
    if not (analysis.plan.has_rate and (slo := analysis.plan.slo)):
        return

    def tail_s(key: str, cell: Cell) -> float | None:
        ordered = cell.distributions[key].ordered
        return percentile(ordered, slo.attainment, 1).value if ordered else None

    for key in (FIRST_ANSWER, "ttft_s", "total_s"):
        if limit := _limit(analysis, key):
            title = f"{analysis.metrics[key].title} against rate"
            y = Axis(f"p{100 * slo.attainment:g} of answered requests", "s")
            yield _sweep_chart(analysis, title, y, partial(tail_s, key), limit, "rate")
    yield _sweep_chart(
        analysis,
        "SLO attainment against rate",
        Axis("Requests that met the SLO", "%", ticks=(0, 25, 50, 75, 100)),
        lambda cell: 100 * cell.slo.share if cell.slo else None,
        [Limit(100 * slo.attainment)],
        "rate",
    )


def _input(analysis: Analysis) -> Chart:
    series = [
        Series(lane, [(c.setting.input_length or 0, s) for c in cells if (s := c.median("ttft_s"))])
        for lane, cells in analysis.by_length.items()
    ]
    lengths = tuple(filter(None, analysis.plan.input_lengths))
    return Chart(
        "input",
        "Time to first token by input length",
        Axis("Input length", "tokens", log=True, ticks=lengths),
        Axis("First token", "s"),
        styled(series, "line_and_dots"),
        f"Medians with {load_words(analysis.cells[0].setting)}.",
        limits=_limit(analysis, "ttft_s"),
    )


def _time_of_day(analysis: Analysis, key: str) -> Chart:
    series = [
        Series(trend.lane, [(h, m) for h, at in trend.by_hour.items() if (m := at[key].median)])
        for trend in analysis.over_time
        if trend.setting == analysis.headline_cells[0].setting
    ]
    # A line would suggest figures for hours that the run never saw.
    gaps = any(s.points and s.points[-1][0] - s.points[0][0] >= len(s.points) for s in series)
    return Chart(
        "time",
        f"{analysis.metrics[key].title} by hour of day",
        Axis(f"Hour ({analysis.results.time_zone})", form="hour", high=24),
        _AXES[key],
        styled(series, "dots" if gaps else "line_and_dots"),
        f"Medians over all days. {_where(analysis)}",
        limits=_limit(analysis, key),
    )


def _without_far_limit(chart: Chart) -> Chart:
    if not chart.limits or chart.key == "rate":
        return chart
    limit, *others = chart.limits
    highest = max(point[limit.axis == "y"] for series in chart.series for point in series.points)
    return chart if limit.value <= _FARTHEST_LIMIT * highest else replace(chart, limits=others)


def charts(analysis: Analysis) -> list[Chart]:
    """Only those that have points, each with only the lanes that have some."""
    if not analysis.cells:
        return []
    made = [
        *_against_rate(analysis),
        *(_distribution(analysis, key) for key in _AXES),
        *(_progress(analysis, key) for key in _AXES),
        _cost(analysis),
        _finish(analysis),
        *_load(analysis),
        _input(analysis),
        *(_time_of_day(analysis, key) for key in _AXES),
    ]
    names = line_names(dict(enumerate(analysis.names)))
    made = [
        replace(
            chart, series=[replace(s, name=names[int(s.colour)]) for s in chart.series if s.points]
        )
        for chart in made
    ]
    return [_without_far_limit(chart) for chart in made if chart.series]
