"""Colours and cell styles that the web page and the PDF share."""

from dataclasses import dataclass

from tpsgui.bench.analysis.slo import STATUS_TITLES
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.bench.analysis.tables import TOO_CLOSE, TOO_FEW
from tpsgui.bench.analysis.vendors import TestOutcome
from tpsgui.drawing.theme import LIGHT, Theme

TEXT, MUTED, BORDER, PAGE = LIGHT.text, LIGHT.muted, LIGHT.border, LIGHT.page
ACCENT, WARNING = LIGHT.accent, LIGHT.warning
WARNING_TINT = "#fdf3d7"

_STATUS_COLOURS = {STATUS_TITLES["pass"]: LIGHT.good, STATUS_TITLES["fail"]: LIGHT.danger}

PART_OPACITIES = (1, 0.5, 0.22)
"""Of the parts of a bar, from its start."""
MARKS: dict[TestOutcome, list[list[tuple[float, float]]]] = {
    "pass": [[(1, 6.5), (4.5, 10), (11, 2)]],
    "fail": [[(2, 2), (10, 10)], [(10, 2), (2, 10)]],
    "undecided": [[(3, 3), (4.5, 1), (7.5, 1), (9, 3.3), (6, 6), (6, 7.3)], [(6, 11), (6, 11.1)]],
    "not_tested": [],
}
"""A tick, a cross and a question mark, as lines in a square of 12."""


def outcome_colour(theme: Theme, outcome: TestOutcome | None) -> str:
    colours = {"pass": theme.good, "fail": theme.danger, "undecided": theme.warning}
    return colours.get(outcome or "", theme.muted)


def is_second_use(lane: int) -> bool:
    """Past the last colour, marks are hollow and lines are dashed."""
    return lane >= len(LIGHT.lanes)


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
            StyledCell(text, colour=MUTED)
            if text in (TOO_CLOSE, TOO_FEW)
            else StyledCell(text, strong=True)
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
