"""The blind review: one key for each vote, and nothing that tells whose answer is whose."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from tpsgui.analysis.pairs import Pair
from tpsgui.drawing.theme import Theme
from tpsgui.judging.review import Review
from tpsgui.judging.texts import PairText
from tpsgui.model.votes import Score, Vote
from tpsgui.ui.kit.dialogs import BareDialog
from tpsgui.ui.kit.layouts import STRETCH, column, row, size_on_screen
from tpsgui.ui.kit.menus import add_shortcut, native_keys
from tpsgui.ui.kit.widgets import button, label
from tpsgui.ui.review.pair_view import PairView

REVIEW_SIZE = QSize(1500, 860)
_KEYS: dict[Score, tuple[str, str]] = {1: ("Left", "←"), 0: ("Down", "↓"), -1: ("Right", "→")}
_BLIND = ("Left is better", "About the same", "Right is better")
_AGAINST_EXPECTED = ("No, it is wrong", "Yes, it says the same")


class ReviewDialog(BareDialog):
    """It is accepted with the last vote, and rejected if it is left before that."""

    def __init__(
        self,
        parent: QWidget,
        theme: Theme,
        review: Review,
        texts: Mapping[Pair, PairText],
        save: Callable[[Vote], None],
        mark: str,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Review answers")
        self._review, self._texts, self._save = review, texts, save
        self._is_blind = review.pairs[0].against != "expected"
        self.view, self.count = PairView(theme), label(role="lead")
        self.bar = QProgressBar(textVisible=False, maximum=len(review.pairs))
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedWidth(260)
        self.choices = []
        titles = _BLIND if self._is_blind else _AGAINST_EXPECTED
        for title, (score, (key, arrow)) in zip(titles, _KEYS.items(), strict=False):
            self.choices.append(button(f"{title}   {arrow}", partial(self._vote, score), "vote"))
            add_shortcut(self, [key], partial(self._vote, score))
        self.undo_button = button(f"Undo   {native_keys('Ctrl+Z')}", self._undo, "quiet")
        add_shortcut(self, ["Ctrl+Z"], self._undo)
        self._arrange(mark)
        self._show_pair()
        self.resize(size_on_screen(self, REVIEW_SIZE))
        self.setFocus()

    def _arrange(self, mark: str) -> None:
        question = "Is one answer clearly better?"
        hint = "If both would do, they are about the same, whatever their style or length."
        if not self._is_blind:
            question = "Does the answer say what was expected?"
            hint = "Rules could not tell. Other words will do, as long as they say the same."
        hidden = label("Review answers · names, colours and times are hidden until you finish")
        hidden.setProperty("role", "muted")
        progress = row(self.count, self.bar, gap=14)
        progress.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        asked = column(label(question, "headline"), label(hint, "lead"), gap=0)
        saved = label("Votes are saved as you go, and count once the review is finished.", "muted")
        layout = column(
            row(hidden, STRETCH, label(mark.upper(), "mark")),
            row(asked, STRETCH, progress),
            self.view,
            row(STRETCH, *self.choices, STRETCH, gap=14),
            row(self.undo_button, STRETCH, saved, button("Finish later", self.reject, "quiet")),
            gap=10,
        )
        layout.setStretch(2, 1)
        layout.setContentsMargins(28, 18, 28, 14)
        self.setLayout(layout)

    def _show_pair(self) -> None:
        review = self._review
        if (pair := review.pair) is None:
            self.accept()
            return
        titles = ("Left", "Right") if self._is_blind else ("Expected answer", "Answer given")
        self.view.show_pair(self._texts[pair], review.is_on_the_left(pair), titles)
        self.count.setText(f"Pair {len(review.votes) + 1} of {len(review.pairs)}")
        self.bar.setValue(len(review.votes))
        self.undo_button.setEnabled(bool(review.votes))

    def _vote(self, for_left: Score) -> None:
        if self._review.pair:
            self._save(self._review.vote(for_left))
            self._show_pair()

    def _undo(self) -> None:
        if self._review.votes:
            self._save(self._review.undo())
            self._show_pair()
