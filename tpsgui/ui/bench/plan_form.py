"""A plan, to edit: the same things that a plan file holds.

A question sets the fields that it decides and hides those that it does not need. A field that
holds a value is never hidden, so the short form and the full one show the same plan.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QLineEdit, QScrollArea, QWidget

from tpsgui.measure.timeline import Lane
from tpsgui.model.plan import Plan, Schedule, Slo
from tpsgui.model.plan_file import checked, read_plan, write_plan
from tpsgui.model.presets import SLOS
from tpsgui.model.redaction import with_edited_lanes
from tpsgui.system.errors import UserError
from tpsgui.ui.bench.goals_form import ChecksForm, SloForm
from tpsgui.ui.bench.lane_list import LaneList
from tpsgui.ui.bench.load_form import RATE, WORKERS, LoadForm
from tpsgui.ui.bench.questions import Question, QuestionCards, question_of
from tpsgui.ui.bench.workload_form import WorkloadForm
from tpsgui.ui.context import Context
from tpsgui.ui.copy_command import COPY_COMMAND
from tpsgui.ui.kit.dialogs import choose_file, choose_save_path, confirm
from tpsgui.ui.kit.inputs import OptionalNumber, spin_box, with_unit
from tpsgui.ui.kit.layouts import STRETCH, Part, boxed, column, form, row, rule
from tpsgui.ui.kit.widgets import button, label

_TWO_COLUMNS_PX = 860
_UNDER_LOAD = (Question.PEAK, Question.BUY)
_BY_SPEED, _BY_COST = "The fastest vendor that passes", "The cheapest vendor that passes"


def _section(title: str, content: Part) -> QWidget:
    return boxed(column(label(title, "strong"), content, gap=6))


class PlanForm(QWidget):
    def __init__(self, context: Context, race_lanes: Callable[[], Sequence[Lane]]) -> None:
        super().__init__()
        self._context = context
        self._base = Plan([])
        self.kept_plan: Plan | None = None
        """The form's plan when it was last filled in, saved or run."""
        self.title = QLineEdit(placeholderText="A title for the report", maxLength=200)
        self.title.setAccessibleName("Title")
        self.lanes = LaneList(context, race_lanes)
        self.workload, self.slo, self.checks = WorkloadForm(context), SloForm(), ChecksForm(context)
        self.load = LoadForm()
        self.warmup = spin_box(1, 0, 100)
        self.one_at_a_time = QCheckBox("One lane at a time, for a shared machine")
        self.every_minutes = OptionalNumber("Minutes between passes", "once", decimals=True)
        self.for_hours = OptionalNumber("Hours to keep repeating", "72", decimals=True)
        self.monthly_requests = OptionalNumber("Requests a month", "unknown")
        self.prefer = QComboBox()
        self.prefer.addItems([_BY_SPEED, _BY_COST])
        self._prefer_is_chosen = False
        self._last_slo: Slo = SLOS["Chat"]
        self.questions = QuestionCards()
        self.all_settings = QCheckBox("Show all settings")
        self.start_button = button("Review and start…", role="primary")
        self.open_button = button("Open a plan…", lambda: context.spawn(self._open()))
        self.save_button = button("Save the plan…", lambda: context.spawn(self._save()))
        self.copy_button = button(COPY_COMMAND, role="quiet")
        self._lay_out()
        self._show_fields()
        self.questions.chosen.connect(self._ask)
        self.all_settings.toggled.connect(self._show_fields)
        self.slo.edited.connect(self._propose_preference)
        self.prefer.activated.connect(lambda: setattr(self, "_prefer_is_chosen", True))

    def _lay_out(self) -> None:
        running = {
            "Warm-ups": self.warmup,
            "": self.one_at_a_time,
            "Repeat every": with_unit(self.every_minutes, "minutes"),
            "For": with_unit(self.for_hours, "hours"),
        }
        volume = with_unit(self.monthly_requests, "requests a month")
        self._choice = _section("Choice", form({"Your volume": volume, "Recommend": self.prefer}))
        self._load = _section("Traffic", self.load)
        self._slo = _section("Service level (SLO)", self.slo)
        self._checks = _section("Answers", self.checks)
        self._running = _section("Running", form(running))
        left = (_section("Workload", self.workload), self._load, self._running)
        right = (self._slo, self._choice, self._checks)
        self._columns = columns = row(
            column(*left, STRETCH, gap=16), column(*right, STRETCH, gap=16), gap=36
        )
        columns.setStretch(0, 1)
        columns.setStretch(1, 1)
        page = column(self.lanes, columns, STRETCH, gap=12)
        page.setContentsMargins(0, 0, 12, 0)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(boxed(page))
        top = row(label("New benchmark", "heading"), self.title, self.copy_button, gap=18)
        files = row(self.open_button, self.save_button)
        buttons = row(self.start_button, self.all_settings, STRETCH, files, gap=16)
        self.setLayout(column(top, self.questions, scroller, rule(), buttons, gap=10))

    def _ask(self, question: Question) -> None:
        if question is Question.SOUND:
            self.workload.choose_suite()
            self.load.rounds.clear()  # or some cases might not be sent
        elif question is Question.BUY:
            self.workload.choose_file()
        else:
            self.workload.choose_usual()
        kind = self.load.kind
        if question not in _UNDER_LOAD:
            kind.setCurrentIndex(WORKERS)
        elif kind.currentIndex() == WORKERS and (question is Question.PEAK or not self.load.is_set):
            kind.setCurrentIndex(RATE)
        self._last_slo = self.slo.slo() or self._last_slo
        self.slo.set_slo(self._last_slo if question in _UNDER_LOAD else None)
        if question is Question.FASTEST:
            self._prefer_is_chosen = False
        self._propose_preference()
        self._show_fields()

    def _propose_preference(self) -> None:
        """Once an SLO says what is fast enough, more speed is not worth paying for."""
        if not self._prefer_is_chosen:
            self.prefer.setCurrentText(_BY_COST if self.slo.slo() else _BY_SPEED)

    def _show_fields(self) -> None:
        question, everything = self.questions.question, self.all_settings.isChecked()
        has_slo = question in _UNDER_LOAD or self.slo.slo()
        repeats = self.every_minutes.text() or self.for_hours.text()
        sections = {
            self._load: question in _UNDER_LOAD or self.load.is_set,
            self._slo: has_slo,
            self._choice: has_slo or self.monthly_requests.text() or self.prefer.currentIndex(),
            self._checks: self.checks.is_set,
            self._running: repeats or self.one_at_a_time.isChecked() or self.warmup.value() != 1,
        }
        for section, wanted in sections.items():
            section.setVisible(everything or bool(wanted))
        for part in (self.workload, self.load, self.slo):
            part.show_all(everything)

    def resizeEvent(self, event: QResizeEvent) -> None:
        across = self.width() >= _TWO_COLUMNS_PX
        direction = QBoxLayout.Direction
        self._columns.setDirection(direction.LeftToRight if across else direction.TopToBottom)
        self._columns.setSpacing(36 if across else 16)

    @property
    def has_changes(self) -> bool:
        """Whether it holds work that is in no file or benchmark."""
        try:
            return bool(self.lanes.lanes) and self.plan() != self.kept_plan
        except UserError:
            return True

    async def may_replace(self) -> bool:
        if not self.has_changes:
            return True
        question = "The plan in the form has changes that were neither saved nor run."
        return await confirm(self, "Replace the plan?", question, "Replace it")

    def plan(self) -> Plan:
        if not self.lanes.lanes:
            raise UserError("Add at least one lane.")
        every_minutes, for_hours = self.every_minutes.number(), self.for_hours.number()
        if every_minutes is None and for_hours is not None:
            raise UserError("Say how many minutes lie between repeats, or clear the hours.")
        schedule = None if every_minutes is None else Schedule(every_minutes)
        plan = replace(
            self.load.applied_to(self._base),
            lanes=[*self.lanes.lanes],
            title=self.title.text().strip(),
            warmup=self.warmup.value(),
            one_at_a_time=self.one_at_a_time.isChecked(),
            monthly_requests=self.monthly_requests.whole_number(),
            prefer="cost" if self.prefer.currentText() == _BY_COST else "speed",
            workload=self.workload.workload(),
            slo=self.slo.slo(),
            checks=self.checks.checks(),
            schedule=schedule
            if not schedule or for_hours is None
            else replace(schedule, for_hours=for_hours),
        )
        return checked(plan)

    def set_plan(self, plan: Plan) -> None:
        self._base = plan  # what the form does not show, such as the timeout, stays
        self.title.setText(plan.title)
        self.lanes.set_lanes(plan.plan_lanes)
        self.load.set_plan(plan)
        self.warmup.setValue(plan.warmup)
        self.one_at_a_time.setChecked(plan.one_at_a_time)
        self.monthly_requests.set_number(plan.monthly_requests)
        self.workload.set_workload(plan.workload)
        self.slo.set_slo(plan.slo)
        self.checks.judge.propose_for(plan.plan_lanes)
        self.checks.set_checks(plan.checks)
        self.every_minutes.set_number(plan.schedule.every_minutes if plan.schedule else None)
        self.for_hours.set_number(plan.schedule.for_hours if plan.schedule else None)
        self.prefer.setCurrentText(_BY_COST if plan.prefer == "cost" else _BY_SPEED)
        self._prefer_is_chosen = plan.prefer == "cost" or bool(plan.slo)
        self.questions.show_question(question_of(plan))
        self._show_fields()
        with suppress(UserError):  # starting it will say what is wrong
            self.kept_plan = self.plan()

    async def _open(self) -> None:
        if path := await choose_file(self, "Open a plan", "Plans (*.toml);;All files (*)"):
            plan = with_edited_lanes(read_plan(path), self._context.racer.secrets.masked)
            if await self.may_replace():
                self.set_plan(plan)

    async def _save(self) -> None:
        plan = self.plan()
        if path := await choose_save_path(self, "Plan", "plan", ".toml"):
            write_plan(plan, path)
            self.kept_plan = plan
            self._context.news.emit(f"Saved {path}")
            await self._context.save_secrets([lane.as_lane() for lane in plan.plan_lanes])
