"""The inspector's window."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QPlainTextEdit,
    QStackedWidget,
    QWidget,
)

from tpsgui.drawing.names import lane_subtitle
from tpsgui.drawing.theme import Theme
from tpsgui.measure.timeline import Timeline
from tpsgui.racing.snapshot import LaneProgress, Snapshot, snapshots
from tpsgui.text.failures import failure_message
from tpsgui.ui.kit.charts import ChartView
from tpsgui.ui.kit.dialogs import BareDialog
from tpsgui.ui.kit.layouts import STRETCH, Card, Tabs, column, row, size_on_screen
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, show_message
from tpsgui.wording import facts
from tpsgui.wording.explanations import warning_sentences
from tpsgui.wording.lane_text import state_title
from tpsgui.wording.race_charts import gaps_chart
from tpsgui.wording.waterfalls import reply_waterfall

_REFRESH_MS = 250
_LONGEST_REQUEST_SHOWN = 50_000


class _Overview(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.reply = TextTable("The reply", ["Reply", ""], [], [190])
        self.reply.setMinimumHeight(90)
        self._timings = TextTable("Timings", ["Timings", ">Ours", ">Server's"], [], [0, 88, 88])
        self._timings.setFixedWidth(326)
        self._trouble = label(wrap=True)
        self._waterfall = ChartView(theme, 13)
        self._waterfall.setAccessibleName("Waterfall")
        self._waterfall.setFixedHeight(127)
        tables = row(self.reply, self._timings, gap=24)
        self.setLayout(column(self._trouble, self._waterfall, tables, gap=14))

    def show_lane(self, lane: Snapshot) -> None:
        notes = warning_sentences(lane.figures.warnings, lane.tally)
        failure = failure_message(lane.tally.end)
        show_message(self._trouble, failure or "\n".join(notes), "danger" if failure else "warning")
        self._waterfall.show_chart(reply_waterfall(lane), self._waterfall.theme)
        _fill(self.reply, facts.reply_facts(lane))
        _fill(self._timings, facts.timings(lane))


class _Gaps(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._summary, self._plot = label(wrap=True), ChartView(theme)
        self._plot.setAccessibleName("Gaps between arrivals, over time")
        page = column(self._summary, self._plot)
        page.setStretch(1, 1)
        self.setLayout(page)

    def show_lane(self, lane: Snapshot) -> None:
        self._plot.show_chart(gaps_chart(lane), self._plot.theme)
        self._summary.setText(facts.gap_summary(lane))


def _fill(table: TextTable, rows: facts.Rows) -> None:
    if rows != table.texts():  # or a selection would be lost for nothing
        table.show_rows(len(rows), rows.__getitem__)


class Inspector(BareDialog):
    """It follows its lane for as long as it is open."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        current: Callable[[], LaneProgress],
        colour: str,
        theme: Theme,
        curls: list[str],
        step: int | None = None,
        diagnose: Callable[[Timeline], object] | None = None,
    ) -> None:
        """There is a curl command for each step so far, empty if it cannot be made again."""
        super().__init__(parent)
        self._current, self._curls = current, curls
        self.step_box = QComboBox()
        self.step_box.setAccessibleName("Step")
        self.step_box.addItems([f"Step {n} of {len(curls)}" for n in range(1, len(curls) + 1)])
        self.step_box.setCurrentIndex(len(curls) - 1 if step is None else step)
        self.step_box.currentIndexChanged.connect(self._show_step)
        self._shown: object = None
        self.setWindowTitle(f"Inspect {title}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(size_on_screen(self, QSize(900, 668)))
        theme = replace(theme, lanes=(colour,))
        self.overview, self._gaps = _Overview(theme), _Gaps(theme)
        self.events = TextTable("Events", facts.EVENT_TITLES, [], [90, 80, 70, 130])
        self._headers = TextTable("Headers", ["Name", "Value"], [], [280])
        self.calls = QPlainTextEdit(readOnly=True)
        self.calls.setProperty("role", "code")
        self.calls.setAccessibleName("Tool calls")
        self._request = request = QPlainTextEdit(readOnly=True)
        request.setPlaceholderText("Its provider or its prompt is no longer here.")
        request.setProperty("role", "code")
        request.setAccessibleName("The request as a curl command")
        pages = {
            "Overview": self.overview,
            "Events": self.events,
            "Gaps and stalls": self._gaps,
            "Response headers": self._headers,
            "Request": request,
            "Tool calls": self.calls,
        }
        stack = QStackedWidget()
        for page in pages.values():
            stack.addWidget(page)
        self.tabs = Tabs(list(pages), stack.setCurrentIndex)
        self.curl_button = button(
            "Copy as curl", self._copy, tip="With a variable in place of the key"
        )
        heading, self.about = ElidedLabel("heading"), ElidedLabel("muted")
        heading.setText(title)
        buttons = row(self.tabs, STRETCH, self.curl_button, button("Close", self.close))
        self.diagnose_button = button(
            "Why is it slow?",
            lambda: diagnose and diagnose(current().timeline.steps[self.step_box.currentIndex()]),
        )
        top = row(column(heading, self.about, gap=0), self.step_box, self.diagnose_button)
        top.setStretch(0, 1)
        layout = column(top, buttons, Card(column(stack)), gap=10)
        layout.setContentsMargins(18, 14, 18, 16)
        self.setLayout(layout)
        self.setFocus()  # or the first tab would keep a ring while another is open
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        self._timer.start()
        self.step_box.setVisible(len(curls) > 1)
        self.diagnose_button.setVisible(bool(diagnose and all(curls)))
        self._show_step()

    def _show_step(self) -> None:
        curl = self._curls[self.step_box.currentIndex()]
        cut = "\n… The rest is copied, but not shown." if len(curl) > _LONGEST_REQUEST_SHOWN else ""
        self._request.setPlainText(curl[:_LONGEST_REQUEST_SHOWN] + cut)
        self.curl_button.setText("Copy as curl")
        self.curl_button.setEnabled(bool(curl))
        self._refresh()

    def _refresh(self) -> None:
        progress, step = self._current(), self.step_box.currentIndex()
        if step < len(progress.earlier_steps):
            progress = LaneProgress(progress.earlier_steps[step].timeline.alone)
        (lane,) = snapshots([progress])
        self.about.setText(f"{lane_subtitle(lane)} · {state_title(lane.state)}")
        shown = (step, lane.tally.sent, len(lane.timeline.events), lane.timeline.cost)
        if shown == self._shown:
            return
        self._shown, events = shown, list(lane.timeline.events)
        self.events.show_rows(len(events), lambda index: facts.event_row(events, index))
        self.overview.show_lane(lane)
        self._gaps.show_lane(lane)
        _fill(self._headers, facts.header_rows(lane))
        calls = facts.call_list(lane)
        self.tabs.buttons[-1].setVisible(bool(calls))
        if calls != self.calls.toPlainText():
            scrolled = self.calls.verticalScrollBar().value()
            self.calls.setPlainText(calls)
            self.calls.verticalScrollBar().setValue(scrolled)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._curls[self.step_box.currentIndex()])
        self.curl_button.setText("Copied")
