"""A chart as SVG, in the subset that both browsers and Qt draw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from tpsgui.bench.analysis.charts import Axis, Chart, Limit
from tpsgui.measure.formatting import axis_number
from tpsgui.reports.bench.look import BORDER, MUTED, is_second_use, lane_colour

WIDTH, HEIGHT = 340, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 54, WIDTH - 16, 8, HEIGHT - 36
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
    highest = max(values) or 1
    power = 10.0 ** math.floor(math.log10(highest / _MOST_STEPS))
    step = next(n * power for n in (1, 2, 5, 10, 20) if n * power * _MOST_STEPS >= highest)
    return [n * step for n in range(math.ceil(highest / step - 1e-9) + 1)]


def _text(x: float, y: float, text: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{escape(text)}</text>'


def _frame(chart: Chart, x: _Scale, y: _Scale) -> Iterator[str]:
    for tick in y.ticks:
        level, colour = y.place(tick), MUTED if tick == y.ticks[0] else BORDER
        yield f'<path d="M{_LEFT} {level:.1f}H{_RIGHT}" stroke="{colour}" stroke-width="0.6"/>'
        yield _text(_LEFT - 7, level + 3.3, axis_number(tick), "end")
    labelled = -math.inf
    for tick in x.ticks:
        yield f'<path d="M{x.place(tick):.1f} {_BOTTOM}v3" stroke="{MUTED}" stroke-width="0.6"/>'
        if x.place(tick) - labelled >= _LABEL_SPACING:
            labelled = x.place(tick)
            yield _text(labelled, _BOTTOM + 15, axis_number(tick))
    yield _text((_LEFT + _RIGHT) / 2, HEIGHT - 5, chart.x.label)
    yield _text(-(_TOP + _BOTTOM) / 2, 11, chart.y.label, extra=' transform="rotate(-90)"')


def _marks(chart: Chart, x: _Scale, y: _Scale) -> Iterator[str]:
    for series in chart.series:
        colour, second = lane_colour(series.lane), is_second_use(series.lane)
        points = [(x.place(across), y.place(up)) for across, up in series.points]
        stroke = f'stroke="{colour}" stroke-width="1.4" stroke-linejoin="round"'
        if chart.style != "dots":
            path = " ".join(f"{across:.1f},{up:.1f}" for across, up in points)
            dashes = ' stroke-dasharray="4 2.5"' if second else ""
            yield f'<polyline points="{path}" fill="none" {stroke}{dashes}/>'
        if chart.style != "lines" or len(points) == 1:
            radius, fill = 3.6 if len(points) == 1 else 1.8, "#ffffff" if second else colour
            for across, up in points:
                centre = f'cx="{across:.1f}" cy="{up:.1f}"'
                yield f'<circle {centre} r="{radius}" fill="{fill}" {stroke}/>'


def _limit_line(limit: Limit, x: _Scale, y: _Scale) -> str:
    if limit.axis == "x":
        at = x.place(limit.value)
        path, title = f"M{at:.1f} {_TOP}V{_BOTTOM}", _text(at - 4, _BOTTOM - 5, limit.title, "end")
    else:
        at = y.place(limit.value)
        below = at + 11 if at < _TOP + 14 else at - 4
        path, title = f"M{_LEFT} {at:.1f}H{_RIGHT}", _text(_LEFT + 3, below, limit.title, "start")
    return f'<path d="{path}" stroke="{MUTED}" stroke-width="1" stroke-dasharray="4 3"/>{title}'


def svg_of(chart: Chart) -> str:
    across, up = zip(*(point for series in chart.series for point in series.points), strict=True)
    values = {"x": list(across), "y": list(up)}
    if chart.limit:
        values[chart.limit.axis].append(chart.limit.value)
    x = _Scale(_ticks(chart.x, values["x"]), chart.x.log, _LEFT, _RIGHT)
    y = _Scale(_ticks(chart.y, values["y"]), chart.y.log, _BOTTOM, _TOP)
    frame = "".join(_frame(chart, x, y)) + (_limit_line(chart.limit, x, y) if chart.limit else "")
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(chart.title)}">'
        f'<g font-family="Inter" font-size="9.5" fill="{MUTED}">{frame}</g>'
        f"{''.join(_marks(chart, x, y))}</svg>"
    )
