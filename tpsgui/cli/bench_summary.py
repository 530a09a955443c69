"""A benchmark's summary in the terminal."""

from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.bench.analysis.tables import tables
from tpsgui.cli import output
from tpsgui.measure.wording import printable

_WIDEST_PROSE = 100


def _grid(table: Table) -> RichTable:
    grid = output.table(*map(printable, table.columns))
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid


def print_summary(analysis: Analysis, console: Console) -> None:
    """The decision comes last, where it is still on the screen."""

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style), width=min(console.width, _WIDEST_PROSE))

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
