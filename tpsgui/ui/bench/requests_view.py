"""Every request of a benchmark, to sort and filter, and the lanes' answers to the chosen one."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QPlainTextEdit,
    QScrollArea,
    QSplitter,
    QWidget,
)

from tpsgui.analysis.slo import meets
from tpsgui.grading.grade import MARK_TITLES
from tpsgui.measure.timeline import Timeline
from tpsgui.model.names import lane_names
from tpsgui.model.plan import Slo
from tpsgui.model.results import Results, Sample, sample_of
from tpsgui.model.round import Round
from tpsgui.model.run import Outcome
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.run.setup import Options
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text import formatting
from tpsgui.text.failures import FAILURES
from tpsgui.text.formatting import count, duration, lane_letter, rate, request_rate
from tpsgui.text.phrases import SAVED_WITHOUT_TEXT, counted, shortened
from tpsgui.ui.context import Context
from tpsgui.ui.diagnosis.window import diagnose
from tpsgui.ui.inspector.dialog import Inspector
from tpsgui.ui.kit.layouts import STRETCH, boxed, column, row
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, set_role
from tpsgui.wording.bench.naming import place_names
from tpsgui.wording.call_text import answer_with_calls, expected_text
from tpsgui.wording.explanations import warning_title
from tpsgui.wording.lane_text import UNFINISHED
from tpsgui.wording.table import Link

_LONGEST_SHOWN = 20_000
_MOST_COLUMNS = 5

Found = TypeVar("Found")
Filter = Callable[[Sample], object]
_FILTERS: dict[str, Filter] = {
    "All requests": lambda sample: True,
    "Failed": lambda sample: sample.error_kind,
    "Wrong answer": lambda sample: sample.correct is False,
    MARK_TITLES["unsettled"]: lambda sample: sample.grade and sample.grade.mark == "unsettled",
    "Unfinished task": lambda sample: _why_unfinished(sample),
    "Failed a check": lambda sample: sample.failed_checks,
    "With a warning": lambda sample: sample.figures.warnings,
}


def _why_unfinished(sample: Sample) -> str:
    return UNFINISHED.get(sample.task.status, "") if sample.task else ""


def _result_text(sample: Sample, slo: Slo | None = None) -> str:
    if sample.error_kind:
        return FAILURES.get(sample.error_kind, ("Failed", ""))[0]
    if reason := _why_unfinished(sample):
        return f"Did not finish: {reason}"
    if sample.grade and sample.correct is False:
        return MARK_TITLES[sample.grade.mark]
    if sample.failed_checks:
        return f"Failed: {', '.join(sample.failed_checks).replace('_', ' ')}"
    missed = ["Missed the SLO"] if slo and meets(slo, sample) is False else []
    if sample.grade and sample.grade.mark == "unsettled":
        missed.append(MARK_TITLES["unsettled"])
    return ", ".join([*missed, *map(warning_title, sample.figures.warnings)]) or "OK"


def _load_text(sample: Sample) -> str:
    return f"{request_rate(sample.rate)}/s" if sample.rate else count(sample.concurrency)


def _speed_text(sample: Sample) -> str:
    return rate(sample.figures.standard_tokens_per_s, sample.figures.standard_is_estimate)


# For each column between the vendor and the result: its width, what it sorts by, and its text.
_COLUMNS: dict[str, tuple[int, Callable[[Sample], Any], Callable[[Sample], str]]] = {
    ">Load": (76, lambda s: s.stage.load, _load_text),
    ">Round": (66, lambda s: (s.repeat, s.round), lambda s: count(s.round + 1)),
    ">First answer": (
        104,
        lambda s: s.figures.first_answer_s,
        lambda s: duration(s.figures.first_answer_s),
    ),
    ">Std tokens/s": (108, lambda s: s.figures.standard_tokens_per_s, _speed_text),
    ">Total": (76, lambda s: s.duration_s, lambda s: duration(s.duration_s)),
    ">Cost": (92, lambda s: s.cost and s.cost.usd, lambda s: formatting.cost(s.cost)),
}
_TITLES = (">No.", "Vendor", *_COLUMNS, "Result")
_HIGHER_IS_WORSE = (">First answer", ">Total", ">Cost")


class RequestsView(QWidget):
    replay_wanted = Signal(Round)

    def __init__(self, context: Context, options: Callable[[], Options]) -> None:
        super().__init__()
        self._context, self._options = context, options
        self._results: Results | None = None
        self._numbers: list[int] = []
        """Those of the requests in the table, from 1."""
        self._sorted_by = 0
        self._runs: Sequence[Results] = []
        self._link: Link | None = None
        """The figure of the decision page whose requests the last filter shows."""
        self.place_box = QComboBox()
        self.place_box.setAccessibleName("Location")
        self.place_box.hide()
        self.place_box.currentIndexChanged.connect(lambda index: self._show_run(self._runs[index]))
        self.expected = ElidedLabel("strong")
        self._loading: asyncio.Task[None] | None = None
        self.lane_box, self.filter_box = QComboBox(), QComboBox()
        self.lane_box.setAccessibleName("Vendor")
        self.filter_box.setAccessibleName("Which requests")
        self.filter_box.addItems(list(_FILTERS))
        self.filter_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.position = label(role="muted")
        self.inspect_button = button("Inspect…", lambda: context.spawn(self._inspect()))
        self.replay_button = button("Replay as a race", lambda: context.spawn(self._replay()))
        widths_px = [72, 0, *(width for width, _, _ in _COLUMNS.values()), 140]
        self.table = TextTable("Requests", _TITLES, [], widths_px)
        self.table.setSelectionMode(TextTable.SelectionMode.SingleSelection)
        self.prompt = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.prompt.setAccessibleName("Prompt")
        self.prompt.setFixedHeight(48)
        self.columns: list[tuple[ElidedLabel, QPlainTextEdit]] = []
        self._scroller = QScrollArea(widgetResizable=True)
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        halves.addWidget(self.table)
        halves.addWidget(
            boxed(
                column(row(label("Prompt", "strong"), self.prompt), self.expected, self._scroller)
            )
        )
        halves.setSizes([1000, 1000])
        filters = (self.place_box, self.lane_box, self.filter_box, self.position)
        self.setLayout(
            column(row(*filters, STRETCH, self.inspect_button, self.replay_button), halves)
        )
        header = self.table.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        self.lane_box.currentIndexChanged.connect(self._show_rows)
        self.filter_box.currentIndexChanged.connect(self._show_rows)
        self.table.selectionModel().selectionChanged.connect(self._show_chosen)
        self.table.activated.connect(self.inspect_button.click)

    def show_results(self, results: Results) -> None:
        """The same run with more requests keeps its filters."""
        if self._results is None or self._results.id != results.id:
            self._set_link(None)
        self._show_run(results)

    def show_link(self, runs: Sequence[Results], link: Link | None) -> None:
        """The requests behind a figure, or all, in the first of `runs` that has any."""
        self._runs = runs
        self._set_link(link)
        first = next(n for n, numbers in enumerate(link.requests) if numbers) if link else 0
        with QSignalBlocker(self.place_box), QSignalBlocker(self.lane_box):
            self.place_box.clear()
            self.place_box.addItems([shortened(place, 24) for place in place_names(runs)])
            self.place_box.setCurrentIndex(first)
            self.lane_box.setCurrentIndex(0)
        self.place_box.setVisible(len(runs) > 1)
        self._numbers = []
        self._show_run(runs[first])

    def _set_link(self, link: Link | None) -> None:
        self._link = link
        with QSignalBlocker(self.filter_box):
            if self.filter_box.currentIndex() == len(_FILTERS):
                self.filter_box.setCurrentIndex(0)
            self.filter_box.removeItem(len(_FILTERS))
            if link:
                self.filter_box.addItem(shortened(link.title, 48))
                self.filter_box.setCurrentIndex(len(_FILTERS))

    def _filtered(self, samples: list[Sample]) -> list[int]:
        if self._link and self.filter_box.currentIndex() == len(_FILTERS):
            return self._link.requests[self.place_box.currentIndex()]
        holds = _FILTERS[self.filter_box.currentText()]
        return [number for number, sample in enumerate(samples, 1) if holds(sample)]

    def _show_run(self, results: Results) -> None:
        is_another = self._results is None or self._results.id != results.id
        self._results = results
        if is_another:
            self._numbers = []
            self._lay_out_lanes(results)
        unneeded = {
            ">Load": all(sample.concurrency == 1 for sample in results.samples),
            ">Cost": not any(sample.cost for sample in results.samples),
        }
        for title, is_hidden in unneeded.items():
            self.table.setColumnHidden(_TITLES.index(title), is_hidden)
        self._show_rows()

    def _lay_out_lanes(self, results: Results) -> None:
        self.columns, grid = [], QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        withheld = SAVED_WITHOUT_TEXT if results.private else ""
        self.prompt.setPlaceholderText(withheld)
        names = lane_names(results)
        with QSignalBlocker(self.lane_box):
            self.lane_box.clear()
            self.lane_box.addItems(["All vendors", *(name[:40] for name in names)])
        for index, title in enumerate(names):
            name, remark = ElidedLabel("strong"), ElidedLabel()
            name.setText(f"{lane_letter(index)} · {title}")
            text = QPlainTextEdit(readOnly=True, tabChangesFocus=True, placeholderText=withheld)
            text.setAccessibleName(f"Answer of {title}")
            text.setMinimumHeight(70)
            self.columns.append((remark, text))
            line, place = divmod(index, _MOST_COLUMNS)
            grid.addLayout(column(name, remark, text, gap=3), line, place)
            grid.setColumnStretch(place, 1)
        self._scroller.setWidget(boxed(grid))

    def _sort(self, section: int) -> None:
        """A first click on a figure puts the worst first, since those are what people look for."""
        header = self.table.horizontalHeader()
        is_another, self._sorted_by = section != self._sorted_by, section
        if is_another and _TITLES[section] in _HIGHER_IS_WORSE:
            header.setSortIndicator(section, Qt.SortOrder.DescendingOrder)
        self._show_rows()

    def _show_rows(self) -> None:
        if (results := self._results) is None:
            return
        samples, header, chosen = results.samples, self.table.horizontalHeader(), self._chosen()
        lane = self.lane_box.currentIndex() - 1
        numbered = ((number, samples[number - 1]) for number in self._filtered(samples))
        result = partial(_result_text, slo=results.terms.slo)
        keys = (key for _, key, _ in _COLUMNS.values())
        by: list[Callable[[Sample], Any]] = [lambda _: 0, lambda s: s.lane, *keys, result]
        key = by[header.sortIndicatorSection()]
        found = [(key(s), n) for n, s in numbered if lane in (-1, s.lane)]
        descending = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        known = sorted((each for each in found if each[0] is not None), reverse=descending)
        self._numbers = numbers = [n for _, n in known] + [n for value, n in found if value is None]

        names = lane_names(results)

        def row_at(index: int) -> list[str]:
            sample = samples[numbers[index] - 1]
            name = f"{lane_letter(sample.lane)} · {names[sample.lane]}"
            figures = (text(sample) for *_, text in _COLUMNS.values())
            return [count(numbers[index]), name, *figures, result(sample)]

        self.table.show_rows(len(numbers), row_at)
        self.position.setText(f"{len(numbers):,} of {len(samples):,} requests")
        self.table.selectRow(
            numbers.index(chosen) if chosen in numbers and self.sender() is None else 0
        )
        self._show_chosen()

    def _chosen(self) -> int:
        """The request's number, or 0."""
        rows = self.table.chosen_rows()
        return self._numbers[rows[0]] if rows and self._numbers else 0

    def _show_chosen(self) -> None:
        if self._loading:
            self._loading.cancel()
        for control in (self.inspect_button, self.replay_button):
            control.setEnabled(bool(self._chosen()))
        self._loading = self._context.spawn(self._show_answers())

    async def _read(self, read: Callable[[SavedRun, int], Found]) -> Found:
        assert self._results
        history, run_id, number = self._context.racer.history, self._results.id, self._chosen()
        return await in_background(lambda: read(history.open(run_id), number))

    async def _show_answers(self) -> None:
        outcomes: list[Outcome] = []
        expected = ""
        with suppress(UserError):  # it has just been deleted
            outcomes = await self._read(SavedRun.same_round) if self._chosen() else []
            if any(outcome.grade for outcome in outcomes):
                case = outcomes[0].request.case
                expected = expected_text(await self._read(lambda run, _: run.expected(case)))
        self.expected.setText(f"Expected: {' '.join(expected[:_LONGEST_SHOWN].split())}")
        self.expected.setVisible(bool(expected))
        prompt = outcomes[0].timeline.first_step.prompt if outcomes else None
        self.prompt.setPlainText(" ".join(prompt.text[:_LONGEST_SHOWN].split()) if prompt else "")
        by_lane = {outcome.request.lane: outcome for outcome in outcomes}
        for lane, (remark, text) in enumerate(self.columns):
            outcome = by_lane.get(lane)
            sample = sample_of(outcome) if outcome else None
            said, role = _remark(sample) if sample else ("Not sent" if outcomes else "", "muted")
            remark.setText(said)
            set_role(remark, role)
            answer = answer_with_calls(outcome.timeline)[:_LONGEST_SHOWN].strip() if outcome else ""
            error = sample.error if sample else None
            text.setPlainText(f"{error}\n\n{answer}".strip() if error else answer)

    async def _inspect(self) -> None:
        assert self._results
        theme = self._context.theme_for(self._results.plan.plan_lanes)
        outcome = await self._read(SavedRun.outcome)
        steps = outcome.timeline.steps
        curls = [""] * len(steps)
        with suppress(UserError):  # its provider has been removed since
            if outcome.timeline.prompt.has_content:
                curls = [await self._context.racer.curl(step, self._options()) for step in steps]
        lane, index = LaneProgress(outcome.timeline), outcome.request.lane
        name = lane_names(self._results)[index]
        colour, diagnose = theme.lane(index), self._diagnose
        Inspector(self, name, lambda: lane, colour, theme, curls, diagnose=diagnose).show()

    def _diagnose(self, timeline: Timeline) -> None:
        context, prompt = self._context, timeline.given_prompt
        context.spawn(diagnose(self, context, timeline.lane, prompt, self._options()))

    async def _replay(self) -> None:
        self.replay_wanted.emit(await self._read(SavedRun.race))


def _remark(sample: Sample) -> tuple[str, str]:
    if sample.error or sample.failed_checks or sample.correct is False or _why_unfinished(sample):
        return _result_text(sample), "danger"
    if sample.task:
        steps = counted(sample.task.steps, "step")
        return f"Whole task {duration(sample.figures.total_s)}, in {steps}", "muted"
    first = duration(sample.figures.first_answer_s)
    if sample.correct:
        return f"Right, first answer {first}", "good"
    return f"First answer {first}, {_speed_text(sample)} standard tokens/s", "muted"
