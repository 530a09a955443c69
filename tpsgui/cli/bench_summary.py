"""A benchmark's summary in the terminal."""

import re

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED
from tpsgui.bench.analysis.tables import Table, tables

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WIDEST_PROSE = 100


def _plain(text: str, style: str = "") -> Text:
    """Labels and servers' messages must not be able to steer the terminal."""
    return Text(_CONTROL_CHARACTERS.sub("", text), style)


def _grid(table: Table) -> RichTable:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in table.columns:
        numeric = title.startswith(">")
        heading = _plain(title.removeprefix(">"))
        grid.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_plain, row))
    return grid


def print_summary(analysis: Analysis, console: Console) -> None:
    """The decision comes last, where it is still on the screen."""

    def say(text: str, style: str = "") -> None:
        console.print(_plain(text, style), width=min(console.width, _WIDEST_PROSE))

    left_to_reports = analysis.metrics.keys() - {FIRST_ANSWER, STANDARD_SPEED}
    shown = [table for table in tables(analysis) if table.key not in left_to_reports]
    for table in sorted(shown, key=lambda t: (t.key == "summary", t.key not in analysis.metrics)):
        say(table.title, "bold")
        console.print(_grid(table))
        say(table.note, "dim")
        console.print()
    say(analysis.recommendation.headline, "bold")
    say(" ".join(analysis.recommendation.sentences))
    console.print()
    for caveat in analysis.caveats:
        say(f"- {caveat}")
