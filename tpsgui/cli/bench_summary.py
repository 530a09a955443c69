"""A benchmark's summary in the terminal."""

from rich.console import Console
from rich.text import Text

from tpsgui.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED
from tpsgui.cli.output import WIDEST_PROSE, print_table
from tpsgui.decision.decision import Decision
from tpsgui.providers.provider import DEMO
from tpsgui.text.phrases import printable
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.details import detail_tables
from tpsgui.wording.bench.page import decision_page

_LAST = ("summary", "capacity", "bill")


def print_summary(decision: Decision, console: Console) -> None:
    """The decision comes last, where it is still on the screen."""

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style), width=min(console.width, WIDEST_PROSE))

    metrics, page = decision.contest.runs[0].metrics, decision_page(decision)
    left_to_reports = metrics.keys() - {FIRST_ANSWER, STANDARD_SPEED}
    shown = [table for table in detail_tables(decision) if table.key not in left_to_reports]
    shown.sort(key=lambda table: (table.key in _LAST, table.key not in metrics))
    for table in [*shown, page.vendors] if shown else []:
        print_table(table, console)
        console.print()
    say(page.context, "dim")
    say(page.advice.headline, "bold")
    for sentence in page.advice.sentences:
        say(sentence)
    results = decision.contest.runs[0].results
    if page.awaits_votes and not results.private:
        judge = f"{DEMO}/judge" if all(e.simulated for e in results.lanes) else "PROVIDER/MODEL"
        say("To review the answers, open this run under Benchmark in the window.")
        say(f"To ask a judge, run: tpsgui judge {results.id[:8]} --lane {judge}")
    console.print()
    for caveat in caveat_texts(decision):
        say(f"- {caveat}")
