"""From a log to a purchase: what the log holds, above the few terms that a run needs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QStackedWidget, QWidget

from tpsgui.bench.proposal import purchase_plan
from tpsgui.bench.workloads.logs import source_of
from tpsgui.cases.log import LogSource, RequestLog
from tpsgui.model.plan import Plan
from tpsgui.model.plan_file import read_plan
from tpsgui.providers.provider import DEMO
from tpsgui.system.paths import manual_dir
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.phrases import simulated_mark
from tpsgui.ui.bench.log_reader import LogReader
from tpsgui.ui.bench.purchase_bar import PurchaseBar
from tpsgui.ui.bench.questions import Question
from tpsgui.ui.bench.workload_form import PROMPT_FILES
from tpsgui.ui.context import Context
from tpsgui.ui.kit.charts import ChartPanel, show_charts_whole
from tpsgui.ui.kit.dialogs import Dialog, accepted, choose_files
from tpsgui.ui.kit.layouts import STRETCH, Card, boxed, column, row
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, show_message
from tpsgui.wording.traffic_page import traffic_page

_INVITATION = (
    "tpsgui sends a fair sample of it to each vendor, and works out who keeps up, whose answers "
    "hold and what a year would cost. It reads JSON Lines, CSV, HAR and the exports of Langfuse, "
    "LiteLLM, LangSmith, Helicone, OpenTelemetry and Bedrock. Nothing is sent until you start."
)


def _well(content: QWidget) -> Card:
    well = Card(role="well")
    well.hold(column(content), 14, 10)
    well.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return well


class _Tile(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figure, self.meaning = ElidedLabel("heading"), ElidedLabel("muted")
        self.setLayout(column(self.figure, self.meaning, gap=2))


class TrafficView(QWidget):
    left = Signal()

    def __init__(self, context: Context, bar: PurchaseBar) -> None:
        super().__init__()
        self._context, self.bar = context, bar
        self._draft, self._is_sample = Plan([]), False
        self._log: RequestLog | None = None
        self._sampled_tokens: Sequence[int] = ()
        self.back_button = button("‹ Benchmarks", self._leave, "quiet")
        self._source, self._mark = ElidedLabel("muted"), label(role="mark")
        self._another = button("Another log…", lambda: context.spawn(self._choose()), "quiet")
        self.reader = LogReader(context)
        self._pages = QStackedWidget()
        self._invitation, self._profile = self._lay_out_invitation(), self._lay_out_profile()
        for page in (self._invitation, self.reader, self._profile):
            self._pages.addWidget(page)
        top = row(self.back_button, self._source, self._mark, self._another, gap=12)
        top.setStretch(1, 1)
        self.setLayout(column(top, self._pages, gap=2))
        self.reader.busy.connect(lambda: self._show(self.reader))
        self.reader.cancelled.connect(lambda: self._show(self._invitation))
        self.reader.finished.connect(self._propose)
        bar.sample_drawn.connect(self._show_sample)
        context.theme_changed.connect(self._show_log)

    def _lay_out_invitation(self) -> QWidget:
        spawn = self._context.spawn
        self.choose_button = button("Choose a log…", lambda: spawn(self._choose()), "primary")
        self.sample_button = button("Try a simulated log", self._try_sample)
        words = (
            label("Drop a log of your requests here", "headline"),
            label(_INVITATION, "lead", True),
        )
        for each in words:
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(STRETCH, self.choose_button, self.sample_button, STRETCH)
        panel = boxed(column(STRETCH, *words, buttons, STRETCH, gap=16))
        panel.setFixedWidth(640)
        return boxed(row(STRETCH, panel, STRETCH))

    def _lay_out_profile(self) -> QWidget:
        self.headline, self.omissions = ElidedLabel("headline"), label(role="lead", wrap=True)
        self.left_out_button = button(
            "See them", lambda: self._context.spawn(self._show_left_out()), "link"
        )
        self.tiles = [_Tile() for _ in range(4)]
        self.panels = [ChartPanel(self._context.theme) for _ in range(2)]
        self._wells = {each: _well(each) for each in (*self.tiles, *self.panels)}
        for panel in self.panels:
            panel.setMinimumHeight(180)
        omissions = row(self.omissions, self.left_out_button)
        omissions.setStretch(0, 1)
        tiles, charts = (
            row(*map(self._wells.__getitem__, each), gap=10) for each in (self.tiles, self.panels)
        )
        page = column(column(self.headline, omissions, gap=2), tiles, charts, gap=10)
        page.setStretch(2, 1)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(sheet := boxed(page))
        sheet.setAutoFillBackground(False)  # which `setWidget` turns on
        return boxed(column(scroller, self.bar, gap=10))

    def open(self, draft: Plan, paths: Sequence[Path] = ()) -> None:
        """`draft` has the lanes. Without paths, it asks for a log."""
        self._draft = draft
        if paths:
            self._read(LogSource(tuple(paths)), is_sample=False)
        else:
            self._show(self._invitation)
            self.choose_button.setFocus()

    def _read(self, source: LogSource, is_sample: bool) -> None:
        self._is_sample = is_sample
        self.reader.read(source)

    def _leave(self) -> None:
        self.reader.stop()
        self.left.emit()

    async def _choose(self) -> None:
        if paths := await choose_files(self, "Choose a log", PROMPT_FILES):
            self._read(LogSource(tuple(paths)), is_sample=False)

    def _try_sample(self) -> None:
        self._read(source_of(_sample_plan().workload), is_sample=True)

    def _show(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        self._another.setVisible(page is not self._invitation)
        if page is not self._profile:
            self._source.setText(Question.BUY.value[0])
            self._mark.hide()

    def _propose(self, log: RequestLog) -> None:
        self._log, self._sampled_tokens = log, ()
        show_charts_whole(self)
        plan = _sample_plan() if self._is_sample else purchase_plan(self._draft, log)
        self.bar.propose(plan, log)
        self._show(self._profile)
        self._show_log()
        self.bar.start_button.setFocus()

    def _show_sample(self, tokens: list[int]) -> None:
        self._sampled_tokens = tokens
        self._show_log()

    def _show_log(self) -> None:
        if self._log is None or self._pages.currentWidget() is not self._profile:
            return
        page, theme = traffic_page(self._log, self._sampled_tokens), self._context.theme
        self._source.setText(f"{Question.BUY.value[0]} · {page.source}")
        simulated = (lane.as_lane().provider == DEMO for lane in self.bar.lanes)
        show_message(self._mark, simulated_mark(simulated).upper(), "mark")
        self.headline.setText(page.headline)
        self.omissions.setText(page.omissions)
        self.left_out_button.setVisible(bool(self._log.notes.examples))
        for tile, (figure, meaning) in zip(self.tiles, page.tiles, strict=False):
            tile.figure.setText(figure)
            tile.meaning.setText(meaning)
        for panel, chart in zip(self.panels, page.charts, strict=False):
            panel.show_chart(chart, replace(theme, card=theme.page))
        in_use = (*self.tiles[: len(page.tiles)], *self.panels[: len(page.charts)])
        for content, well in self._wells.items():
            well.setVisible(content in in_use)

    async def _show_left_out(self) -> None:
        assert self._log
        masked = SecretFinder().text
        rows = [
            (each.place, masked(each.reason), " ".join(masked(each.start).split()))
            for each in self._log.notes.examples
        ]
        table = TextTable("Rows left out", ("Where", "Why", "It begins"), rows, (150, 380, 0))
        table.setMinimumSize(860, 360)
        some = ", the first of each kind" if len(rows) < self._log.traffic.left_out else ""
        dialog = Dialog(self, "Rows left out", "Close", reject="")
        dialog.lay_out(label(f"Rows left out{some}", "heading"), table)
        await accepted(dialog)


def _sample_plan() -> Plan:
    return read_plan(manual_dir() / "sample-plan.toml")
