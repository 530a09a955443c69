"""The lanes' answers to one prompt, side by side, since speed is not quality."""

from dataclasses import dataclass
from itertools import islice

from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QScrollArea, QWidget

from tpsgui.bench.results import Results, Sample
from tpsgui.bench.saved.runs import Runs
from tpsgui.measure.formatting import duration, lane_letter, rate
from tpsgui.measure.wording import SAVED_WITHOUT_TEXT, marked
from tpsgui.ui.kit.layouts import STRETCH, boxed, column, row
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, set_role

_MOST_REQUESTS = 3000
_LONGEST_SHOWN = 20_000
_MOST_COLUMNS = 4


@dataclass(frozen=True)
class Comparison:
    prompt: str
    answers: dict[int, tuple[Sample, str]]


def comparisons(runs: Runs, results: Results) -> list[Comparison]:
    """Reads the database."""
    found: dict[tuple[int, int, int | None, int, int], Comparison] = {}
    pairs = zip(results.samples, runs.texts(results.id), strict=False)
    for sample, (prompt, answer, _) in islice(pairs, _MOST_REQUESTS):
        key = (sample.repeat, sample.concurrency, sample.input_length, sample.round, sample.worker)
        comparison = found.setdefault(key, Comparison(prompt[:_LONGEST_SHOWN], {}))
        comparison.answers[sample.lane] = (sample, answer[:_LONGEST_SHOWN])
    return list(found.values())


def _remark(sample: Sample) -> tuple[str, str]:
    figures = sample.figures
    if sample.error:
        return sample.error, "danger"
    if sample.failed_checks:
        return f"Failed: {', '.join(sample.failed_checks).replace('_', ' ')}", "danger"
    speed = rate(figures.tokens_per_s, figures.rate_is_estimate)
    return f"First answer {duration(figures.first_answer_s)}, {speed} tokens/s", "muted"


class AnswersView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._comparisons: list[Comparison] = []
        self._index = 0
        self.position = label(role="muted")
        self.back_button = button("‹ Previous", lambda: self._turn(-1), "quiet")
        self.next_button = button("Next ›", lambda: self._turn(1), "quiet")
        self.prompt = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.prompt.setAccessibleName("Prompt")
        self.prompt.setFixedHeight(66)
        self.columns: list[tuple[ElidedLabel, QPlainTextEdit]] = []
        self._scroller = QScrollArea(widgetResizable=True)
        top = row(self.position, STRETCH, self.back_button, self.next_button)
        self.setLayout(column(top, self.prompt, self._scroller))

    def show_answers(self, results: Results, found: list[Comparison]) -> None:
        self._comparisons, self.columns = found, []
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        withheld = SAVED_WITHOUT_TEXT * results.private
        self.prompt.setPlaceholderText(withheld)
        for index, lane in enumerate(results.lanes):
            name, remark = ElidedLabel("strong"), ElidedLabel()
            name.setText(f"{lane_letter(index)} · {marked(lane.label, lane.simulated)}")
            text = QPlainTextEdit(readOnly=True, tabChangesFocus=True, placeholderText=withheld)
            text.setAccessibleName(f"Answer of {lane.label}")
            text.setMinimumHeight(160)
            self.columns.append((remark, text))
            line, place = divmod(index, _MOST_COLUMNS)
            grid.addLayout(column(name, remark, text, gap=3), line, place)
            grid.setColumnStretch(place, 1)
        self._scroller.setWidget(boxed(grid))
        self._turn(0)

    def _turn(self, step: int) -> None:
        count = len(self._comparisons)
        self._index = max(0, min(self._index + step, count - 1))
        self.back_button.setEnabled(self._index > 0)
        self.next_button.setEnabled(self._index < count - 1)
        self.position.setText(
            f"Prompt {self._index + 1} of {count:,}" if count else "No answers yet."
        )
        shown = self._comparisons[self._index] if count else Comparison("", {})
        self.prompt.setPlainText(shown.prompt)
        for lane, (remark, text) in enumerate(self.columns):
            sample, answer = shown.answers.get(lane, (None, ""))
            said, role = _remark(sample) if sample else ("Not sent", "muted")
            remark.setText(said)
            set_role(remark, role)
            text.setPlainText(answer.strip())
