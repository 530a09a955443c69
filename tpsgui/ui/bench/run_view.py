"""One benchmark, running or saved: its progress, findings, charts and requests."""

from dataclasses import dataclass
from datetime import datetime
from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QProgressBar, QStackedWidget, QWidget

from tpsgui.bench.progress import RunStatus
from tpsgui.decision.decision import decide
from tpsgui.drawing.theme import Theme
from tpsgui.judging.judge import Judging
from tpsgui.model.loads import load_of
from tpsgui.model.names import lane_names
from tpsgui.model.results import Results
from tpsgui.text.formatting import day_and_time, lane_letter, rough_duration, spending
from tpsgui.text.phrases import simulated_mark
from tpsgui.ui.bench.charts_view import ChartsView
from tpsgui.ui.bench.decision_view import DecisionView
from tpsgui.ui.bench.findings_view import FindingsView, details_page
from tpsgui.ui.bench.live_view import LiveView
from tpsgui.ui.bench.requests_view import RequestsView
from tpsgui.ui.kit.charts import show_charts_whole
from tpsgui.ui.kit.layouts import STRETCH, Tabs, boxed, column, row
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, show_message
from tpsgui.wording.bench.charts import run_charts
from tpsgui.wording.bench.page import DecisionPage, decision_page
from tpsgui.wording.chart import Chart
from tpsgui.wording.table import Link

LIVE, SUMMARY, CHARTS, DETAILS, REQUESTS = range(5)
STATES = {
    "complete": "Finished",
    "running": "Under way",
    "interrupted": "Stopped early",
    "capped": "Stopped at the spending cap",
}


@dataclass(frozen=True)
class Pages:
    """What the view shows. Making it takes a while, so that is done off the window's thread."""

    results: Results
    theme: Theme
    summary: DecisionPage
    details: str
    charts: list[Chart]

    @classmethod
    def of(cls, results: Results, theme: Theme) -> "Pages":
        decision = decide(results)
        charts = run_charts(decision.contest.runs[0])
        charts.sort(key=lambda chart: chart.key not in ("rate", "progress"))
        return cls(results, theme, decision_page(decision), details_page(decision, theme), charts)


class RunView(QWidget):
    pairs_wanted = Signal(Link)

    def __init__(
        self, report_button: QWidget, more_button: QWidget, requests: RequestsView
    ) -> None:
        super().__init__()
        self.title, self.status = ElidedLabel("heading"), ElidedLabel("muted")
        self.simulated = label()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.pause_button, self.stop_button = button("Pause"), button("Stop")
        self.resume_button = button("Resume…")
        self.terms_button = button("Change terms…")
        self.summary, self.details = DecisionView(), FindingsView("Details")
        self.charts, self.requests = ChartsView(), requests
        self._shown: list[Results] = []
        self._has_text = False
        self.summary.requests_wanted.connect(self._show_requests)
        self._legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.pages = QStackedWidget()
        self.live = LiveView()
        for page in (
            self.live,
            self.summary,
            boxed(column(self._legend, self.charts)),
            self.details,
            self.requests,
        ):
            self.pages.addWidget(page)
        self.tabs = Tabs(
            ["Live", "Summary", "Charts", "Details", "Requests"], self.pages.setCurrentIndex
        )
        self.tabs.choose(SUMMARY)
        controls = (
            self.pause_button,
            self.stop_button,
            self.resume_button,
            self.terms_button,
            more_button,
            report_button,
        )
        top = row(self.title, self.simulated, STRETCH, *controls)
        self.setLayout(column(top, self.status, self.bar, row(self.tabs, STRETCH), self.pages))

    def _show_requests(self, link: Link) -> None:
        if link.are_pairs and self._has_text:
            self.pairs_wanted.emit(link)
            return
        self.tabs.choose(REQUESTS)
        self.requests.show_link(self._shown, link)

    def show_pages(self, pages: Pages) -> None:
        results, theme = pages.results, pages.theme
        if [(each.id, each.terms) for each in self._shown] != [(results.id, results.terms)]:
            show_charts_whole(self)
        self._shown = [results]
        self.title.setText(results.title)
        mark = simulated_mark(lane.simulated for lane in results.lanes)
        show_message(self.simulated, mark, "warning")
        self.summary.show_page(pages.summary, theme)
        self.details.show_page(pages.details, theme)
        self.charts.show_charts(pages.charts, theme)
        keys = (
            f'<span style="color: {theme.lane(index)}"><b>{lane_letter(index)}</b>'
            f"&nbsp;{escape(name)}</span>"
            for index, name in enumerate(lane_names(results))
        )
        waiting = "" if pages.charts else "<br><br>Charts appear as requests finish."
        self._legend.setText(" &nbsp; &nbsp; ".join(keys) + waiting)

    def show_running(self, status: RunStatus) -> None:
        parts = (
            f"{status.done:,} of {status.planned:,} requests",
            status.errors and f"{status.errors:,} failed",
            status.spent_usd and f"{spending(status.spent_usd, status.some_unpriced)} spent",
            status.remaining_s and f"≈ {rough_duration(status.remaining_s)} left",
        )
        self.status.setText(f"{status.phase} " + " · ".join(part for part in parts if part))
        self.bar.setMaximum(max(1, status.planned))
        self.bar.setValue(status.done)
        self.pause_button.setText("Continue" if status.paused else "Pause")
        self._show_controls(running=True, resumable=False)

    def show_judging(self, judging: Judging) -> None:
        done = judging.planned - judging.left
        spent = f" · {spending(judging.spent_usd, False)} spent" if judging.spent_usd else ""
        self.status.setText(
            f"{judging.name} is judging: {done:,} of {judging.planned:,} votes{spent}"
        )
        self.bar.setMaximum(judging.planned)
        self.bar.setValue(done)
        self._show_controls(running=False, resumable=False, is_judging=True)

    def show_saved(self, results: Results, resumable: bool, has_text: bool) -> None:
        when = datetime.fromisoformat(results.created_at)
        spent = spending(results.spent_usd, results.some_unpriced)
        paid = "at the later prices" if results.terms.prices else "spent"
        spared = load_of(results.plan).spares_requests and results.state == "complete"
        planned = "" if spared else f" of {results.planned_requests:,}"
        parts = (
            STATES[results.state],
            f"{len(results.samples):,}{planned} requests",
            f"{day_and_time(when)} {results.time_zone}",
            results.location,
            f"{spent} {paid}, without warm-ups" if results.spent_usd else "",
        )
        self.status.setText(" · ".join(filter(None, parts)))
        self._has_text = has_text
        self._show_controls(running=False, resumable=resumable, can_vote=has_text)

    def _show_controls(
        self, running: bool, resumable: bool, can_vote: bool = False, is_judging: bool = False
    ) -> None:
        self.summary.offer_votes(can_vote)
        for control in (self.bar, self.stop_button):
            control.setVisible(running or is_judging)
        for control in (self.pause_button, self.tabs.buttons[LIVE]):
            control.setVisible(running)
        if not running and self.pages.currentIndex() == LIVE:
            self.tabs.choose(SUMMARY)
        self.resume_button.setVisible(resumable)
        self.terms_button.setVisible(not running)
