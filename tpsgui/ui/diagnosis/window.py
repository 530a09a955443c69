"""A diagnosis in a window of its own: its progress, then its findings."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QApplication, QComboBox, QProgressBar, QScrollArea, QWidget

from tpsgui.bench.diagnosing.preparing import forecast_diagnosis, set_up_diagnosis
from tpsgui.bench.diagnosing.saved import earlier_findings, saved_findings
from tpsgui.bench.diagnosing.sending import Diagnosis
from tpsgui.bench.estimates import Estimates
from tpsgui.diagnosis.findings import DiagnosisFindings
from tpsgui.measure.timeline import Lane
from tpsgui.model.names import saved_names
from tpsgui.model.probe import Probe
from tpsgui.prompts.prompt import Prompt
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text.formatting import usd
from tpsgui.text.phrases import counted, without_overrides
from tpsgui.ui.consent import may_send
from tpsgui.ui.context import Context
from tpsgui.ui.diagnosis.forecast_dialog import DiagnosisDialog
from tpsgui.ui.diagnosis.page_view import ChartCard, PageView, cleared_html
from tpsgui.ui.kit.dialogs import BareDialog, accepted
from tpsgui.ui.kit.layouts import GAP_PX, boxed, column, row, size_on_screen
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, show_message
from tpsgui.wording.diagnosis.page import LanePage, lane_pages, sharing_sentence
from tpsgui.wording.diagnosis.progress import probing_sentence, waits_chart
from tpsgui.wording.diagnosis.ticket import ticket_text

_TITLE = "Why is it slow?"
_REFRESH_MS = 200


async def diagnose(
    parent: QWidget,
    context: Context,
    lane: Lane,
    prompt: Prompt,
    options: Options,
    line_up: Sequence[Lane] = (),
) -> None:
    """Shows the forecast first. `line_up` holds the lanes that may be checked together."""
    if estimates := await _agreed(parent, context, [lane], prompt, options, line_up):
        window = DiagnosisWindow(parent, context, options)
        await window.run(estimates)


async def open_saved(parent: QWidget, context: Context, run_id: str, old_id: str = "") -> None:
    """Beside the diagnosis `old_id`, or else the one before it."""
    await DiagnosisWindow(parent, context, Options(context.settings.timeout_s)).load(run_id, old_id)


async def _agreed(
    parent: QWidget,
    context: Context,
    lanes: Sequence[Lane],
    prompt: Prompt,
    options: Options,
    line_up: Sequence[Lane] = (),
) -> Estimates | None:
    context.save()  # private mode is read from the file
    estimates = await set_up_diagnosis(context.racer, lanes, prompt, options)
    dialog = DiagnosisDialog(parent, estimates, len(line_up))
    if not await accepted(dialog):
        return None
    if dialog.wants_all_lanes:
        return await _agreed(parent, context, line_up, prompt, options)
    estimates = dialog.estimates
    return estimates if await may_send(parent, context, estimates.setup) else None


def _is_baseline(found: DiagnosisFindings) -> bool:
    return found.state == "complete" and any(lane.checks for lane in found.lanes)


class DiagnosisWindow(BareDialog):
    """Closing it stops the diagnosis. What had been measured stays in the history."""

    def __init__(self, parent: QWidget, context: Context, options: Options) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(_TITLE)
        self.setModal(True)  # a race or another diagnosis would disturb it
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(size_on_screen(self, QSize(1400, 760)))
        self._context, self._options = context, options
        self.running: Diagnosis | None = None
        self.found: DiagnosisFindings | None = None
        self._earlier: DiagnosisFindings | None = None
        self._pages: list[LanePage] = []
        self._prompt: Prompt | None = None
        """None for a private run that was opened from the history."""
        self._is_closed = False
        self._asking: asyncio.Task[None] | None = None
        self.about, self.mark = ElidedLabel("lead"), label(role="warning")
        self.lane_box = QComboBox()
        self.lane_box.setAccessibleName("Lane")
        self.lane_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.lane_box.activated.connect(self._show_findings)
        self._body = QScrollArea(widgetResizable=True)
        self._body.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._body.setAccessibleName("Findings")
        self.problem, self.cleared = label(wrap=True), label(role="lead", wrap=True)
        self.cleared.setTextFormat(Qt.TextFormat.RichText)
        self.stop_button = button("Stop", self._stop)
        self.copy_button = button("Copy as text", self._copy, tip="Without the prompt or replies")
        self.again_button = button("Check again", self._ask_again, "primary")
        top = row(self.about, self.mark, self.lane_box, gap=14)
        foot = row(self.cleared, self.stop_button, self.copy_button, self.again_button)
        layout = column(top, self._body, self.problem, foot, gap=GAP_PX)
        for each, stretching in ((top, 0), (foot, 0), (layout, 1)):
            each.setStretch(stretching, 1)
        layout.setContentsMargins(24, 16, 24, 16)
        self.setLayout(layout)
        self.problem.hide()
        context.theme_changed.connect(self._show_findings)

    @property
    def page(self) -> QWidget | None:
        return self._body.widget()

    async def run(self, estimates: Estimates) -> None:
        context = self._context
        # A try that was stopped, or that met a restarting server, must not lose the "before".
        known = (each for each in (self.found, self._earlier) if each and _is_baseline(each))
        old_id = next((each.run.id for each in known), "")
        self._prompt = estimates.setup.cases[Probe.OWN].prompt
        self.running = diagnosis = await Diagnosis.begin(context.racer, estimates)
        progress = _ProgressView(context, diagnosis, forecast_diagnosis(estimates).requests)
        self._show(progress, _TITLE, any(each.simulated for each in estimates.setup.targets), "")
        try:
            await diagnosis.run()
        except UserError as error:
            self._complain(error)
        finally:
            self.running = None
            context.race_saved.emit()
        if not self._is_closed:
            await self.load(diagnosis.id, old_id)

    async def load(self, run_id: str, old_id: str = "") -> None:
        history = self._context.racer.history

        def work() -> None:
            saved = history.open(run_id)
            self.found = saved_findings(saved)
            self._prompt = self._prompt or next((case.prompt for case in saved.cases()), None)
            old = saved_findings(history.open(old_id)) if old_id else None
            self._earlier = old if old and _is_baseline(old) else earlier_findings(history, saved)
            self._pages = lane_pages(self.found, self._earlier)

        await in_background(work)
        if self._is_closed:
            return
        self.lane_box.clear()
        for page in self._pages:
            verdict = counted(len(page.cards), "cause") if page.cards else "no cause"
            self.lane_box.addItem(f"{page.name}: {verdict if page.time_chart else 'no result'}")
        self._show_findings()

    def done(self, result: int) -> None:
        self._is_closed = True
        self._stop()
        if self._asking and not self.running:
            self._asking.cancel()
        super().done(result)

    def _show_findings(self) -> None:
        if self.running or not self.found:
            return
        page = self._pages[self.lane_box.currentIndex()]
        is_shared = any(each.is_slowed for each in self.found.sharing)
        view = PageView(page, sharing_sentence(self.found), is_shared, self._context.theme)
        about = " · ".join(filter(None, (_TITLE, page.name, page.host, page.extent)))
        self._show(view, about, page.simulated, cleared_html(page, self._context.theme))

    def _show(self, view: QWidget, about: str, simulated: bool, cleared: str) -> None:
        self._body.setWidget(view)
        self.about.setText(about)
        show_message(self.mark, "SIMULATED" if simulated else "", "mark")
        self.cleared.setText(cleared)
        self.lane_box.setVisible(not self.running and len(self._pages) > 1)
        self.stop_button.setVisible(bool(self.running))
        self.copy_button.setText("Copy as text")
        self.copy_button.setHidden(bool(self.running))
        self.again_button.setVisible(not self.running and self._prompt is not None)
        self.show()
        if not self.lane_box.hasFocus():
            self.setFocus()  # or the view would open with a ring around it

    def _complain(self, error: UserError) -> None:
        if not self._is_closed:
            show_message(self.problem, str(error), "danger")

    def _stop(self) -> None:
        if self.running:
            self.running.cancel()

    def _copy(self) -> None:
        if self.found:
            QApplication.clipboard().setText(ticket_text(self.found, self._earlier))
            self.copy_button.setText("Copied")

    def _ask_again(self) -> None:
        if self._asking is None or self._asking.done():
            self._asking = self._context.spawn(self._check_again())

    async def _check_again(self) -> None:
        if not (self.found and self._prompt):
            return
        self.problem.hide()
        lanes = [each.as_lane() for each in self.found.run.plan.plan_lanes]
        options = replace(self._options, private=self.found.run.private)
        try:
            if estimates := await _agreed(self, self._context, lanes, self._prompt, options):
                await self.run(estimates)
        except UserError as error:
            self._complain(error)


class _ProgressView(QWidget):
    def __init__(self, context: Context, diagnosis: Diagnosis, expected: int) -> None:
        super().__init__()
        self._context, self._diagnosis, self._expected = context, diagnosis, expected
        lanes = [target.description for target in diagnosis.setup.targets]
        self._names = saved_names(diagnosis.plan, lanes)
        self._headline, self._counts = ElidedLabel("headline"), ElidedLabel("lead")
        self._bar = QProgressBar(maximum=expected, textVisible=False)
        self._bar.setAccessibleName("Progress of the diagnosis")
        card = ChartCard(waits_chart([], expected), context.theme)
        self._chart = card.panel
        heading = boxed(column(self._headline, self._counts, gap=2))
        layout = column(heading, self._bar, card, gap=GAP_PX)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        timer = QTimer(self, interval=_REFRESH_MS)
        timer.timeout.connect(self._refresh)
        timer.start()
        self._refresh()

    def _refresh(self) -> None:
        diagnosis, (lane, probe, at_once) = self._diagnosis, self._diagnosis.probing
        samples = diagnosis.samples
        self._headline.setText(f"{probing_sentence(self._names[lane], probe, at_once)}…")
        spent_usd = sum(each.cost.usd for each in samples if each.cost)
        failed = sum(bool(each.error) for each in samples)
        facts = (
            f"{counted(len(samples), 'request')} so far",
            f"{failed} failed" if failed else "",
            usd(spent_usd, estimate=True) if spent_usd else "",
            *diagnosis.notices[-1:],
        )
        self._counts.setText(without_overrides(" · ".join(filter(None, facts))))
        self._bar.setValue(min(len(samples), self._expected - 1))
        self._chart.show_chart(waits_chart(samples, self._expected), self._context.theme)
