"""What changed between two saved benchmarks, by date."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tpsgui.decision.changes import compare
from tpsgui.drawing.rich_text import paragraph, table_text
from tpsgui.drawing.theme import Theme
from tpsgui.model.results import Results
from tpsgui.store.history import RunSummary
from tpsgui.ui.bench.findings_view import FindingsView
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.widgets import button, label
from tpsgui.wording.bench.changes import NOTHING_IN_COMMON, changes_page


def is_rerun(runs: Sequence[RunSummary]) -> bool:
    """Two runs are a before and an after, unless they name different locations."""
    return len(runs) == 2 and len({run.location for run in runs} - {""}) < 2


def changes_text(runs: Sequence[Results], theme: Theme) -> str:
    """It takes a while, so call it off the window's thread."""
    found = compare(*sorted(runs, key=lambda run: run.created_s))
    if not found.changes:
        return paragraph(NOTHING_IN_COMMON)
    page = changes_page(found)
    notes = "".join(map(paragraph, page.notes))
    return paragraph(page.headline, "title") + notes + table_text(page.table, theme)


class ChangesView(QWidget):
    def __init__(self, report_button: QWidget) -> None:
        super().__init__()
        self.locations_button = button("Compare as locations")
        self.page = FindingsView("Changes")
        top = row(label("What changed", "heading"), STRETCH, self.locations_button, report_button)
        self.setLayout(column(top, self.page, gap=12))
