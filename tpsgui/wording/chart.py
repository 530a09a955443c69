"""A chart as data. `ui/kit/charts.py` shows it on screen, and `drawing/charts` draws it into files.

A chart holds either marks against two axes (`series` and `columns`), or `rows` against the x axis.
"""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Literal

from tpsgui.text.formatting import duration, in_millions, usd

Point = tuple[float, float]
Colour = int | Literal["text", "muted", "faint", "accent", "good", "warning", "danger"]
"""A lane's index, or one of the theme's colours."""


def _digits(value: float) -> str:
    return f"{value:,.9f}".rstrip("0").removesuffix(".")


def _abridged(value: float, least_in_thousands: float) -> str:
    if millions := in_millions(value):
        return millions
    return f"{_digits(value / 1000)}k" if value >= least_in_thousands else _digits(value)


@dataclass(frozen=True)
class Axis:
    title: str = ""
    """Drawn beside the axis. Leave it out where the chart's note says what the axis is."""
    unit: str = ""
    """Ticks spell out "s", "$" and "%". Any other follows the title, or else the last x tick."""
    log: bool = False
    ticks: Sequence[float] = ()
    """Where the plan fixes them."""
    _: KW_ONLY
    form: Literal["number", "whole", "signed", "hour", "date"] = "number"
    """An hour of the day reads 08:00. A date is in seconds since 1970, and reads in local time."""
    low: float | None = None
    high: float | None = None
    """The ends, which cut off what lies beyond. Otherwise the axis holds zero and every mark."""
    hidden: bool = False

    @property
    def word_unit(self) -> str:
        return "" if self.unit in ("s", "$", "%") else self.unit

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.title and self.word_unit else self.title

    def _sign(self, value: float) -> str:
        if value < 0:
            return "−"
        return "+" if value and self.form == "signed" else ""

    def tick_text(self, value: float, last_tick: float = 0) -> str:
        """The last tick decides if all are written in thousands."""
        if self.form == "hour":
            hours, minutes = divmod(round(value * 60), 60)
            return f"{hours if value == 24 else hours % 24:02}:{minutes:02}"
        if self.form == "date":
            when = datetime.fromtimestamp(value)
            if when.hour or when.minute or when.second:
                return f"{when:%H:%M:%S}" if when.second else f"{when:%H:%M}"
            return f"{when.day} {when:%b}"
        size = abs(value)
        if self.unit == "s":
            in_ms = size > 0 and (size < 0.1 if not last_tick or last_tick > 1 else last_tick < 0.5)
            text = f"{_digits(size * 1000)} ms" if in_ms else f"{_digits(size)} s"
        elif self.unit == "$":
            in_cents = size % 1 and round(size, 2) == size
            text = f"${size:,.2f}" if in_cents else f"${_abridged(size, 1000)}"
        else:
            least = 1000 if last_tick >= 100_000 else 100_000
            text = f"{_digits(size)}%" if self.unit == "%" else _abridged(size, least)
        return self._sign(value) + text

    def value_text(self, value: float) -> str:
        """For the value under the pointer."""
        if self.form == "date":
            when = datetime.fromtimestamp(value)
            return f"{when.day} {when:%b %Y, %H:%M}"
        if self.form == "hour":
            return self.tick_text(value)
        size = abs(value)
        if self.unit == "s":
            text = duration(size)
        elif self.unit == "$":
            text = usd(size) if size < 1000 else f"${size:,.0f}"
        else:
            text = _digits(round(size, max(0, 2 - math.floor(math.log10(size or 1)))))
            text += "%" if self.unit == "%" else f" {self.unit}"
        return self._sign(value) + text.rstrip()


@dataclass(frozen=True)
class Series:
    colour: Colour
    points: Sequence[Point]
    name: str = ""
    """Stands at the end of its line."""
    style: Literal["line", "line_and_dots", "steps", "dashes", "ghost", "dots", "rings"] = "line"
    """Steps hold each value until the next point. A ghost is an earlier run, pale and broad."""
    _: KW_ONLY
    weight: float = 1
    """Scales the width of its line, or of its dots if it has no line."""
    hover_name: str = ""
    """Names it under the pointer, in place of `name`."""


@dataclass(frozen=True)
class Columns:
    """A histogram."""

    colour: Colour
    edges: Sequence[float]
    """One more than there are heights."""
    heights: Sequence[float]
    highlighted: int | None = None
    hover_name: str = ""


@dataclass(frozen=True)
class BarPart:
    amount: float
    name: str = ""
    """Shown under the pointer, with the amount."""
    opacity: float = 1
    colour: Colour | None = None
    """If not the row's."""
    caption: str = ""
    """Written beneath, where there is room."""
    detail: str = ""
    """More lines for under the pointer."""


@dataclass(frozen=True)
class BarRow:
    colour: Colour
    name: str
    parts: Sequence[BarPart]
    """End to end."""
    figure: str = ""
    remark: str = ""
    """Small, after the figure."""
    _: KW_ONLY
    start: float = 0
    notches: Sequence[float] = ()
    """Values that are marked across the bar."""
    figure_colour: Colour = "text"


@dataclass(frozen=True)
class IntervalRow:
    """A dot on the line of its interval."""

    colour: Colour
    name: str
    value: float
    low: float
    high: float
    figure: str = ""
    remark: str = ""
    _: KW_ONLY
    figure_colour: Colour = "text"


@dataclass(frozen=True)
class Limit:
    """A labelled line across the chart, at a value of one axis."""

    value: float
    axis: Literal["x", "y"] = "y"
    title: str = "SLO"
    colour: Colour = "danger"
    solid: bool = False


@dataclass(frozen=True)
class Band:
    """A shaded range of one axis. Either end may be infinite."""

    low: float
    high: float
    axis: Literal["x", "y"] = "x"
    colour: Colour = "danger"


@dataclass(frozen=True)
class Callout:
    """Words beside a point."""

    point: Point
    text: str
    colour: Colour = "text"


@dataclass(frozen=True)
class LegendEntry:
    name: str
    colour: Colour = "muted"
    opacity: float = 1
    shape: Literal["square", "dot", "notch"] = "square"


@dataclass(frozen=True)
class Chart:
    key: str = ""
    """What kind of chart it is, by which a report may group it."""
    title: str = ""
    x: Axis = Axis()
    y: Axis = Axis()
    series: Sequence[Series] = ()
    note: str = ""
    """The title and the note are set by the page that holds the chart."""
    _: KW_ONLY
    columns: Sequence[Columns] = ()
    rows: Sequence[BarRow | IntervalRow] = ()
    limits: Sequence[Limit] = ()
    bands: Sequence[Band] = ()
    callouts: Sequence[Callout] = ()
    legend: Sequence[LegendEntry] = ()
    names_above: bool = False
    """Names stand above the ends of their lines, and so need no room at the right."""
