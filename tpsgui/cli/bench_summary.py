"""A benchmark's summary in the terminal."""

from rich.console import Console
from rich.text import Text

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.answer_tables import decision_table
from tpsgui.bench.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED
from tpsgui.bench.analysis.tables import tables
from tpsgui.cli.output import filled_table
from tpsgui.text.phrases import printable

_WIDEST_PROSE = 100


def print_summary(analysis: Analysis, console: Console) -> None:
    """The decision comes last, where it is still on the screen."""

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style), width=min(console.width, _WIDEST_PROSE))

    left_to_reports = analysis.metrics.keys() - {FIRST_ANSWER, STANDARD_SPEED}
    shown = [table for table in tables(analysis) if table.key not in left_to_reports]
    shown.sort(key=lambda table: (table.key == "summary", table.key not in analysis.metrics))
    shown.sort(key=lambda table: table.key == "capacity")
    for table in [*shown, decision_table(analysis.recommendation)] if shown else []:
        say(table.title, "bold")
        console.print(filled_table(table.columns, table.rows))
        say(table.note, "dim")
        console.print()
    say(analysis.recommendation.headline, "bold")
    for sentence in analysis.recommendation.sentences:
        say(sentence)
    console.print()
    for caveat in analysis.caveats:
        say(f"- {caveat}")
