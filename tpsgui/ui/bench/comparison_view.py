"""Several saved benchmarks, as one decision over their locations."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QStackedWidget, QWidget

from tpsgui.decision.decision import decide
from tpsgui.drawing.theme import Theme
from tpsgui.model.results import Results
from tpsgui.ui.bench.decision_view import DecisionView
from tpsgui.ui.bench.findings_view import FindingsView, details_page
from tpsgui.ui.bench.requests_view import RequestsView
from tpsgui.ui.kit.charts import show_charts_whole
from tpsgui.ui.kit.layouts import STRETCH, Tabs, column, row
from tpsgui.ui.kit.widgets import ElidedLabel
from tpsgui.wording.bench.page import DecisionPage, decision_page
from tpsgui.wording.table import Link

_REQUESTS = 2


@dataclass(frozen=True)
class ComparisonPages:
    runs: Sequence[Results]
    theme: Theme
    summary: DecisionPage
    details: str


def comparison_pages(runs: Sequence[Results], theme: Theme) -> ComparisonPages:
    """It takes a while, so call it off the window's thread."""
    decision = decide(*runs)
    return ComparisonPages(runs, theme, decision_page(decision), details_page(decision, theme))


class ComparisonView(QWidget):
    def __init__(self, report_button: QWidget, requests: RequestsView) -> None:
        super().__init__()
        self.title = ElidedLabel("heading")
        self.summary, self.details = DecisionView(), FindingsView("Details by location")
        self.requests, self.pages = requests, QStackedWidget()
        self._runs: Sequence[Results] = []
        for page in (self.summary, self.details, requests):
            self.pages.addWidget(page)
        self.tabs = Tabs(["Summary", "By location", "Requests"], self._show_tab)
        self.summary.requests_wanted.connect(self._show_requests)
        top = row(self.title, STRETCH, report_button)
        self.setLayout(column(top, row(self.tabs, STRETCH), self.pages))

    def show_pages(self, pages: ComparisonPages) -> None:
        self._runs = pages.runs
        show_charts_whole(self)
        self.title.setText(f"{len(pages.runs)} benchmarks, by location")
        self.summary.show_page(pages.summary, pages.theme)
        self.details.show_page(pages.details, pages.theme)
        self._show_tab(self.pages.currentIndex())

    def _show_tab(self, index: int) -> None:
        self.pages.setCurrentIndex(index)
        if index == _REQUESTS:
            self.requests.show_link(self._runs, None)

    def _show_requests(self, link: Link) -> None:
        self.tabs.choose(_REQUESTS)
        self.requests.show_link(self._runs, link)
