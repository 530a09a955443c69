"""What an axis spans, where its ticks fall, and where a value lies along it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from typing import Literal

from tpsgui.wording.chart import Axis, BarRow, Chart

Extent = tuple[float, float]

_CLOCK_STEPS_S = (1, 5, 15, 60, 300, 900, 1800, *(3600 * hours for hours in (1, 2, 4, 6, 12)))
_DAY_S = 86_400
_MOST_ROUNDED_UP = {"x": 0.1, "y": 0.25}
_MARGIN = 0.04
_LEAST_DATE_MARGIN_S = 30


def _round_steps(least: float) -> Iterator[float]:
    powers = (10.0**power for power in count(math.floor(math.log10(least))))
    return (n * power for power in powers for n in (1, 2, 5) if n * power >= least * (1 - 1e-9))


def _multiples(step: float, low: float, high: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [round(index * step, 12) for index in range(first, last + 1)]


def _clock_step_s(least_s: float) -> float:
    days = next(_round_steps(max(1, least_s / _DAY_S)))
    return next((step_s for step_s in _CLOCK_STEPS_S if step_s >= least_s), days * _DAY_S)


def _date_ticks(low: float, high: float, least_s: float) -> list[float]:
    """Counted on the wall clock, so that they stay round when summer time begins or ends."""
    start = datetime(2001, 1, 1)
    ends_s = [(datetime.fromtimestamp(end) - start).total_seconds() for end in (low, high)]
    ticks_s = _multiples(_clock_step_s(least_s), *ends_s)
    return [(start + timedelta(seconds=tick_s)).timestamp() for tick_s in ticks_s]


def _log_ticks(low: float, high: float, most: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in ((1, 2, 5), (1, 3), (1,)):
        ticks = [t for power in powers for n in digits if low <= (t := n * 10.0**power) <= high]
        if len(ticks) <= most + 1:
            break
    return ticks


def ticks_of(axis: Axis, extent: Extent, most: float) -> list[float]:
    """Round values that part the extent into about `most` steps, or fewer."""
    low, high = extent
    least = (high - low) / max(2, most)
    if len(fixed := [tick for tick in axis.ticks if low <= tick <= high]) > 1 or (
        fixed and len(axis.ticks) == 1
    ):
        return fixed
    if axis.form == "date":
        return _date_ticks(low, high, least)
    if axis.form == "hour":
        return _multiples(max(60, _clock_step_s(least * 3600)) / 3600, low, high)
    if axis.log and high > 5 * low:
        return _log_ticks(low, high, most)
    least = max(1, least) if axis.form == "whole" else least
    return _multiples(next(_round_steps(least)), low, high)


def _values(chart: Chart, which: Literal["x", "y"]) -> list[float]:
    at = int(which == "y")
    values = [point[at] for series in chart.series for point in series.points]
    values += (callout.point[at] for callout in chart.callouts)
    values += (limit.value for limit in chart.limits if limit.axis == which)
    values += (end for band in chart.bands if band.axis == which for end in (band.low, band.high))
    for columns in chart.columns:
        values += columns.heights if at else columns.edges
    for row in () if at else chart.rows:
        if isinstance(row, BarRow):
            values.append(row.start + sum(part.amount for part in row.parts))
        else:
            values += (row.low, row.value, row.high)
    return values


def _natural_extent(chart: Chart, which: Literal["x", "y"], axis: Axis) -> Extent:
    values = filter(math.isfinite, (*_values(chart, which), *axis.ticks))
    usable = [value for value in values if value > 0 or not axis.log] or [1.0]
    low, high = min(usable), max(usable)
    if which == "x" and chart.columns and low < high:
        return low, high
    if axis.log:
        margin = max(1.1, (high / low) ** _MARGIN)
        return low / margin, high * margin
    if axis.form == "date":
        margin = max(_LEAST_DATE_MARGIN_S, _MARGIN * (high - low))
        return low - margin, high + margin
    low, high = min(0, low), max(0, high)  # from zero, so that a small gap looks small
    if low == high:
        return 0, 1
    if axis.hidden or (axis.ticks and high == max(axis.ticks)):
        return low, high
    span = high - low
    step = next(_round_steps(span / 5))
    rounded = math.ceil(high / step - 1e-9) * step
    high = rounded if rounded - high <= _MOST_ROUNDED_UP[which] * span else high + _MARGIN * span
    return (low - 2 * _MARGIN * span if low else 0), high


def extent_of(chart: Chart, which: Literal["x", "y"]) -> Extent:
    axis = chart.x if which == "x" else chart.y
    low, high = axis.low, axis.high
    if low is None and high is not None and not axis.log and not chart.rows:
        low = 0  # live charts give their own tops, and need no search through their points
    if low is None or high is None:
        natural = _natural_extent(chart, which, axis)
        low, high = natural[0] if low is None else low, natural[1] if high is None else high
    return (low, high) if low < high else (low, low + 1)


@dataclass(frozen=True)
class Scale:
    """Turns an axis's values into pixels, and back."""

    extent: Extent
    log: bool = False
    start_px: float = 0
    length_px: float = 1
    """Negative for an axis that runs up the page."""

    def _warped(self, value: float) -> float:
        return math.log(max(value, 1e-300)) if self.log else value

    def places(self, values: list[float]) -> list[float]:
        low, high = map(self._warped, self.extent)
        px_per_unit, start_px = self.length_px / (high - low), self.start_px
        warped = map(self._warped, values) if self.log else values
        return [start_px + (value - low) * px_per_unit for value in warped]

    def place(self, value: float) -> float:
        return self.places([value])[0]

    def clamped(self, value: float) -> float:
        return self.place(min(max(value, self.extent[0]), self.extent[1]))

    def holds(self, value: float) -> bool:
        return self.extent[0] <= value <= self.extent[1]

    def value_at(self, place_px: float) -> float:
        low, high = map(self._warped, self.extent)
        value = low + (place_px - self.start_px) / self.length_px * (high - low)
        return math.exp(value) if self.log else value
