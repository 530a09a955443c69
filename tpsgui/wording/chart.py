"""A chart as data. pyqtgraph draws it on screen, and Qt's painter draws it into files."""

from dataclasses import dataclass
from typing import Literal

Point = tuple[float, float]
PEAK_TITLE = "Your peak"


@dataclass(frozen=True)
class Axis:
    title: str
    unit: str = ""
    log: bool = False
    ticks: tuple[float, ...] = ()
    """Where the plan or the clock fixes them."""

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class Series:
    lane: int
    points: list[Point]
    name: str = ""
    """Short enough to stand at the end of its line."""


@dataclass(frozen=True)
class Limit:
    """The SLO's line."""

    value: float
    axis: Literal["x", "y"] = "y"
    title: str = "SLO"


@dataclass(frozen=True)
class Chart:
    key: str
    """distribution, progress, cost, finish, rate, load, input or time. Several may share one."""
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    note: str
    style: Literal["lines", "dots", "lines_and_dots"] = "lines"
    limit: Limit | None = None
    peak: float | None = None
    """The planned peak rate, on the x axis."""
