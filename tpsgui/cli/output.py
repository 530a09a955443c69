"""Results go to standard output and everything else to standard error, always as plain text."""

import json
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tpsgui.text.phrases import printable
from tpsgui.wording import table as tables

WIDEST_PROSE = 100
_PIPE_WIDTH = 400


def console(stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def table(*columns: str) -> Table:
    """A title that starts with ">" makes a right-aligned column."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in columns:
        result.add_column(
            title.lstrip(">"), justify="right" if title.startswith(">") else "left", overflow="fold"
        )
    return result


def filled_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Cells are shown as text, whatever markup or control characters they hold."""
    result = table(*map(printable, columns))
    for row in rows:
        result.add_row(*(Text(printable(cell)) for cell in row))
    return result


def print_table(made: tables.Table, console: Console) -> None:
    """With its title and its note."""
    headings = [f">{each}" if each.is_figure else str(each) for each in made.headings]
    console.print(Text(printable(made.title), "bold"))
    console.print(filled_table(headings, made.texts))
    console.print(Text(printable(made.note), "dim"), width=min(console.width, WIDEST_PROSE))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)
