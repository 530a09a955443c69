"""The inspector's window."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QStackedWidget, QWidget

from tpsgui.drawing.names import lane_subtitle, lane_title
from tpsgui.drawing.theme import Theme
from tpsgui.measure import facts
from tpsgui.measure.explanations import warning_sentences
from tpsgui.measure.failures import failure_message
from tpsgui.measure.gaps import gaps_of, stalls_in
from tpsgui.measure.snapshot import Snapshot
from tpsgui.ui.inspector.waterfall import Waterfall
from tpsgui.ui.kit.layouts import STRETCH, Card, Tabs, boxed, column, row, size_on_screen
from tpsgui.ui.kit.plot import Plot, seconds_text
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import ElidedLabel, button, label

_MOST_GAPS_DRAWN = 1500
_LONGEST_REQUEST_SHOWN = 50_000


def _overview(lane: Snapshot, colour: str, theme: Theme) -> QWidget:
    reply = TextTable("The reply", ["Reply", ""], facts.reply_facts(lane), [190])
    timings = TextTable(
        "Timings", ["Timings", ">Ours", ">Server's"], facts.timings(lane), [0, 88, 88]
    )
    timings.setFixedWidth(326)
    notes = warning_sentences(lane.figures.warnings, lane.tally)
    failure = failure_message(lane.tally.end)
    trouble = label(failure or "\n".join(notes), "danger" if failure else "warning", wrap=True)
    trouble.setHidden(not trouble.text())
    reply.setMinimumHeight(90)
    tables = row(reply, timings, gap=24)
    return boxed(column(trouble, Waterfall(lane, colour, theme), tables, gap=14))


def _gaps(lane: Snapshot, colour: str, theme: Theme) -> QWidget:
    gaps = gaps_of(lane.tally.text)
    stalls = stalls_in(gaps)[:_MOST_GAPS_DRAWN]
    drawn = gaps[:: 1 + len(gaps) // _MOST_GAPS_DRAWN]
    plot = Plot(theme)
    plot.setAccessibleName("Gaps between arrivals, over time")
    plot.set_axes(seconds_text, seconds_text)
    plot.begin()
    for dots, shade, size_px in ((drawn, colour, 6), (stalls, theme.warning, 11)):
        plot.dots([gap.from_s for gap in dots], [gap.length_s for gap in dots], shade, size_px)
    plot.end((0.0, 1.02 * lane.clock_s or 1.0), lane.tally.text.longest_gap_s or 0.1)
    page = column(label(facts.gap_summary(lane), wrap=True), plot)
    page.setStretch(1, 1)
    return boxed(page)


class Inspector(QDialog):
    """It shows the lane as it stood when opened."""

    def __init__(
        self, parent: QWidget, lane: Snapshot, colour: str, theme: Theme, curl: str
    ) -> None:
        """`curl` is empty if the request cannot be made again."""
        super().__init__(parent)
        title = lane_title(lane.timeline.lane)
        self.setWindowTitle(f"Inspect {title}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(size_on_screen(self, QSize(900, 668)))
        events = list(lane.timeline.events)
        self.events = TextTable("Events", facts.EVENT_TITLES, [], [90, 80, 70, 110])
        self.events.show_rows(len(events), lambda index: facts.event_row(events, index))
        cut = "\n… The rest is copied, but not shown." * (len(curl) > _LONGEST_REQUEST_SHOWN)
        request = QPlainTextEdit(curl[:_LONGEST_REQUEST_SHOWN] + cut, readOnly=True)
        request.setPlaceholderText("Its provider or its prompt is no longer here.")
        request.setProperty("role", "code")
        request.setAccessibleName("The request as a curl command")
        pages = {
            "Overview": _overview(lane, colour, theme),
            "Events": self.events,
            "Gaps and stalls": _gaps(lane, colour, theme),
            "Response headers": TextTable(
                "Headers", ["Name", "Value"], facts.header_rows(lane), [280]
            ),
            "Request": request,
        }
        stack = QStackedWidget()
        for page in pages.values():
            stack.addWidget(page)
        self.tabs = Tabs(list(pages), stack.setCurrentIndex)
        self.curl_button = button(
            "Copy as curl", lambda: self._copy(curl), tip="With a variable in place of the key"
        )
        self.curl_button.setEnabled(bool(curl))
        heading, about = ElidedLabel("heading"), ElidedLabel("muted")
        heading.setText(title)
        about.setText(f"{lane_subtitle(lane)} · {lane.state.value}")
        buttons = row(self.tabs, STRETCH, self.curl_button, button("Close", self.close))
        layout = column(column(heading, about, gap=0), buttons, Card(column(stack)), gap=10)
        layout.setContentsMargins(18, 14, 18, 16)
        self.setLayout(layout)
        self.setFocus()  # or the first tab would keep a ring while another is open

    def _copy(self, curl: str) -> None:
        QApplication.clipboard().setText(curl)
        self.curl_button.setText("Copied")
