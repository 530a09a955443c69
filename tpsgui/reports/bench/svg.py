"""A chart as SVG, in the subset that both browsers and Qt draw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from tpsgui.drawing.theme import LIGHT, Theme
from tpsgui.reports.bench.look import is_second_use
from tpsgui.text.formatting import axis_number
from tpsgui.wording.chart import PEAK_TITLE, Axis, Chart, Limit

WIDTH, HEIGHT = 340, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 20, 8, 34
_NAME_HEIGHT, _CHARACTER_WIDTH = 10, 6.5
_MOST_STEPS = 5
_LABEL_SPACING = 26


@dataclass(frozen=True)
class _Scale:
    ticks: list[float]
    log: bool
    start: float
    end: float

    def place(self, value: float) -> float:
        warp = math.log if self.log else float
        low, high = warp(self.ticks[0]), warp(self.ticks[-1])
        share = (warp(value) - low) / (high - low) if high > low else 0.5
        return self.start + share * (self.end - self.start)


def _ticks(axis: Axis, values: list[float]) -> list[float]:
    """From zero unless the axis has its own, so that a small gap looks small."""
    if axis.ticks:
        return list(axis.ticks)
    if axis.log:
        low, high = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
        ticks = [n * 10.0**power for power in range(low, high + 1) for n in (1, 3)]
        first = max(index for index, tick in enumerate(ticks) if tick <= min(values) or not index)
        return ticks[first : 1 + sum(tick < max(values) for tick in ticks)]
    highest = max(values) or 1
    power = 10.0 ** math.floor(math.log10(highest / _MOST_STEPS))
    step = next(n * power for n in (1, 2, 5, 10, 20) if n * power * _MOST_STEPS >= highest)
    return [n * step for n in range(math.ceil(highest / step - 1e-9) + 1)]


def _text(x: float, y: float, text: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{escape(text)}</text>'


def _frame(chart: Chart, x: _Scale, y: _Scale, theme: Theme) -> Iterator[str]:
    for tick in y.ticks:
        level, colour = y.place(tick), theme.muted if tick == y.ticks[0] else theme.border
        yield f'<path d="M{x.start} {level:.1f}H{x.end:.1f}" stroke="{colour}" stroke-width="0.6"/>'
        yield _text(x.start - 7, level + 3.3, axis_number(tick), "end")
    labelled = -math.inf
    for tick in x.ticks:
        at = x.place(tick)
        yield f'<path d="M{at:.1f} {y.start:.1f}v3" stroke="{theme.muted}" stroke-width="0.6"/>'
        if at - labelled >= _LABEL_SPACING:
            labelled = at
            yield _text(at, y.start + 15, axis_number(tick))
    yield _text((x.start + x.end) / 2, y.start + 29, chart.x.label)
    yield _text(-(y.start + y.end) / 2, 10, chart.y.label, extra=' transform="rotate(-90)"')


def _marks(chart: Chart, x: _Scale, y: _Scale, theme: Theme) -> Iterator[str]:
    for series in chart.series:
        colour, second = theme.lane(series.lane), is_second_use(series.lane)
        points = [(x.place(across), y.place(up)) for across, up in series.points]
        stroke = f'stroke="{colour}" stroke-width="1.4" stroke-linejoin="round"'
        if chart.style != "dots":
            path = " ".join(f"{across:.1f},{up:.1f}" for across, up in points)
            dashes = ' stroke-dasharray="4 2.5"' if second else ""
            yield f'<polyline points="{path}" fill="none" {stroke}{dashes}/>'
        if chart.style != "lines" or len(points) == 1:
            radius, fill = 3.6 if len(points) == 1 else 1.8, theme.card if second else colour
            for across, up in points:
                centre = f'cx="{across:.1f}" cy="{up:.1f}"'
                yield f'<circle {centre} r="{radius}" fill="{fill}" {stroke}/>'


def _names(chart: Chart, x: _Scale, y: _Scale, theme: Theme) -> Iterator[str]:
    """Each lane's name at the end of its line, moved aside where two would overlap."""
    ends = sorted(
        (y.place(series.points[-1][1]) + 3, x.place(series.points[-1][0]) + 6, index)
        for index, series in enumerate(chart.series)
    )
    taken: list[tuple[float, float]] = []
    for up, across, index in ends:
        series = chart.series[index]
        beside = [at for left, at in taken if abs(left - across) < _names_width(chart)]
        # Those that are still to come must fit above the axis.
        later = sum(abs(left - across) < _names_width(chart) for _, left, _ in ends[len(taken) :])
        up = min(up, y.start - 2 - (later - 1) * _NAME_HEIGHT)
        up = max(up, _NAME_HEIGHT, *(at + _NAME_HEIGHT for at in beside))
        taken.append((across, up))
        style = f' fill="{theme.lane(series.lane)}" font-weight="600"'
        yield _text(across, up, series.name, "start", style)


def _names_width(chart: Chart) -> float:
    return _CHARACTER_WIDTH * max(len(series.name) for series in chart.series)


def _peak_line(peak: float, x: _Scale, y: _Scale, colour: str) -> str:
    at = x.place(peak)
    line = f'<path d="M{at:.1f} {y.end}V{y.start:.1f}" stroke="{colour}" stroke-dasharray="3 3"/>'
    return line + _text(at, y.end - 3, PEAK_TITLE, extra=' font-weight="600"')


def _limit_line(limit: Limit, x: _Scale, y: _Scale, colour: str) -> str:
    fill = f' fill="{colour}"'
    if limit.axis == "x":
        at = x.place(limit.value)
        path = f"M{at:.1f} {y.end}V{y.start:.1f}"
        title = _text(at - 4, y.start - 5, limit.title, "end", fill)
    else:
        at = y.place(limit.value)
        path = f"M{x.start} {at:.1f}H{x.end:.1f}"
        title = _text(x.end - 5, at + 11 if at < y.end + 14 else at - 4, limit.title, "end", fill)
    return f'<path d="{path}" stroke="{colour}" stroke-width="1" stroke-dasharray="4 3"/>{title}'


def svg_of(
    chart: Chart,
    theme: Theme = LIGHT,
    size: tuple[float, float] = (WIDTH, HEIGHT),
    named: bool = False,
) -> str:
    across, up = zip(*(point for series in chart.series for point in series.points), strict=True)
    values, (width, height) = {"x": list(across), "y": list(up)}, size
    if chart.limit:
        values[chart.limit.axis].append(chart.limit.value)
    values["x"] += [chart.peak] if chart.peak else []
    right = max(_RIGHT + 6 * bool(chart.peak), (_names_width(chart) + 8) * named)
    x = _Scale(_ticks(chart.x, values["x"]), chart.x.log, _LEFT, width - right)
    top = _TOP + 6 * bool(chart.peak)
    y = _Scale(_ticks(chart.y, values["y"]), chart.y.log, height - _BOTTOM, top)
    parts = [*_frame(chart, x, y, theme)]
    parts += [_peak_line(chart.peak, x, y, theme.muted)] if chart.peak else []
    parts += _marks(chart, x, y, theme)
    parts += [_limit_line(chart.limit, x, y, theme.danger)] if chart.limit else []
    parts += _names(chart, x, y, theme) if named else []
    return (
        f'<svg viewBox="0 0 {width:.1f} {height:.1f}" role="img" '
        f'aria-label="{escape(chart.title)}">'
        f'<g font-family="Inter" font-size="9.5" fill="{theme.muted}">{"".join(parts)}</g></svg>'
    )
