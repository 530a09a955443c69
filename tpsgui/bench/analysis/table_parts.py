"""A table as text, and the parts that most tables share."""

from collections.abc import Iterable
from dataclasses import dataclass

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.cells import Setting
from tpsgui.bench.analysis.metrics import (
    Distribution,
    Metric,
)
from tpsgui.text.formatting import DASH, count, request_rate

UNSUPPORTED = "†"


@dataclass(frozen=True)
class Table:
    key: str
    """By which a page picks and places it. A table of percentiles has its metric's."""
    title: str
    columns: list[str]
    """A leading ">" makes a column right-aligned."""
    rows: list[list[str]]
    note: str
    lanes: list[int | None]
    """The lane that each row's first cell names, if it names one."""


_Row = tuple[int, Setting, list[str]]


def setting_cells(analysis: Analysis, setting: Setting) -> dict[str, str]:
    """Only the rate, and what the plan varies."""
    cells = {}
    if len(analysis.plan.input_lengths) > 1:
        cells[">Tokens in"] = count(setting.input_length)
    if len(analysis.plan.concurrencies) > 1:
        cells[">Concurrency"] = count(setting.concurrency)
    if analysis.plan.has_rate:
        cells[">Requests/s"] = request_rate(setting.rate or 0)
    return cells


def by_lane(
    analysis: Analysis, key: str, title: str, columns: list[str], rows: Iterable[_Row], note: str
) -> Table:
    ordered = sorted(rows, key=lambda row: row[0])
    return Table(
        key,
        title,
        ["Vendor", *setting_cells(analysis, Setting(1, None)), *columns],
        [
            [analysis.names[lane], *setting_cells(analysis, setting).values(), *cells]
            for lane, setting, cells in ordered
        ],
        note,
        [lane for lane, _, _ in ordered],
    )


def figure_text(metric: Metric, found: Distribution, at: int = 50, interval: bool = False) -> str:
    if (figure := found.percentiles.get(at)) is None:
        return DASH
    text = metric.text(figure.value, found.estimate)
    if not figure.supported:
        return text + UNSUPPORTED
    return f"{text} ({metric.text(figure.low)} – {metric.text(figure.high)})" if interval else text
