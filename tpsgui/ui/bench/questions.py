"""The questions that a benchmark can answer, as a row of cards to choose from."""

from enum import Enum

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from tpsgui.model.loads import load_of
from tpsgui.model.plan import SUITE_CASES, Plan
from tpsgui.ui.kit.layouts import column, row
from tpsgui.ui.kit.widgets import Button, ElidedLabel


class Question(Enum):
    FASTEST = "Which is fastest?", "The same prompts, many times over."
    PEAK = "Which holds my peak?", "Your request rate, against an SLO."
    SOUND = "Is this host sound?", f"{SUITE_CASES} cases with known answers."
    BUY = "Which should I buy?", "Your own traffic, SLO and volume."


def question_of(plan: Plan) -> Question:
    if plan.workload.suite:
        return Question.SOUND
    if plan.workload.prompts and (plan.slo or plan.monthly_requests):
        return Question.BUY
    return Question.PEAK if load_of(plan).keeps_a_timetable else Question.FASTEST


class _Card(Button):
    def __init__(self, title: str, detail: str) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setProperty("role", "choice")
        self.setAccessibleName(title)
        self.setAccessibleDescription(detail)
        texts = ElidedLabel("strong"), ElidedLabel("muted")
        for text, words in zip(texts, (title, detail), strict=True):
            text.setText(words)
            text.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._layout = column(*texts, gap=2)
        self._layout.setContentsMargins(12, 9, 8, 9)
        self.setLayout(self._layout)

    def sizeHint(self) -> QSize:
        """A button would measure its own text, and not the labels in it."""
        return self._layout.sizeHint()


class QuestionCards(QWidget):
    chosen = Signal(Question)

    def __init__(self) -> None:
        super().__init__()
        self.cards = {question: _Card(*question.value) for question in Question}
        self._group = QButtonGroup(self)
        layout = row()
        for question, card in self.cards.items():
            self._group.addButton(card)
            layout.addWidget(card, 1)
            card.clicked.connect(lambda _=False, asked=question: self.chosen.emit(asked))
        self.setLayout(layout)
        self.show_question(Question.FASTEST)

    @property
    def question(self) -> Question:
        return next(question for question, card in self.cards.items() if card.isChecked())

    def show_question(self, question: Question) -> None:
        self.cards[question].setChecked(True)
