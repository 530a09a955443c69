"""Colours and cell styles that the web page and the PDF share.

The colours are the window's light theme, repeated because HTML must export without Qt.
"""

from dataclasses import dataclass

from tpsgui.bench.analysis.slo import STATUS_TITLES
from tpsgui.bench.analysis.tables import TOO_CLOSE, Table

TEXT = "#171b22"
MUTED = "#596372"
BORDER = "#d8dde5"
PAGE = "#f1f3f6"
ACCENT = "#0b6bc2"
WARNING = "#8a5d00"
WARNING_TINT = "#fdf3d7"
LANES = ("#0072b2", "#a86500", "#b04a8a", "#007f5c", "#5a52cc", "#6b7500", "#4d5563", "#7d3b1e")

_STATUS_COLOURS = {STATUS_TITLES["pass"]: "#007a59", STATUS_TITLES["fail"]: "#bd2a20"}


def lane_colour(lane: int) -> str:
    return LANES[lane % len(LANES)]


def is_second_use(lane: int) -> bool:
    """Past the last colour, marks are hollow and lines are dashed."""
    return lane >= len(LANES)


@dataclass(frozen=True)
class StyledCell:
    text: str
    below: str = ""
    """An interval, set small under its figure."""
    numeric: bool = False
    colour: str = TEXT
    strong: bool = False
    lane: int | None = None


def _styled(title: str, text: str, lane: int | None) -> StyledCell:
    if title.startswith(">"):
        figure, _, interval = text.partition(" (")
        return StyledCell(figure, interval.removesuffix(")"), numeric=True)
    if title == "SLO":
        return StyledCell(text, colour=_STATUS_COLOURS.get(text, WARNING), strong=True)
    if title == "Fastest":
        return (
            StyledCell(text, colour=MUTED) if text == TOO_CLOSE else StyledCell(text, strong=True)
        )
    return StyledCell(text, lane=lane)


def styled_header(table: Table) -> list[StyledCell]:
    return [
        StyledCell(title.removeprefix(">"), "", title.startswith(">"), MUTED, strong=True)
        for title in table.columns
    ]


def styled_rows(table: Table) -> list[list[StyledCell]]:
    return [
        [
            _styled(title, text, None if column else lane)
            for column, (title, text) in enumerate(zip(table.columns, row, strict=True))
        ]
        for row, lane in zip(table.rows, table.lanes, strict=True)
    ]
