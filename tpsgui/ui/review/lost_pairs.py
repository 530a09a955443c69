"""The pairs that a vendor lost, with names shown and what each voter said."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from tpsgui.drawing.theme import Theme
from tpsgui.judging.texts import PairText
from tpsgui.ui.kit.dialogs import BareDialog
from tpsgui.ui.kit.layouts import STRETCH, column, row, size_on_screen
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, show_message
from tpsgui.ui.review.pair_view import PairView
from tpsgui.ui.review.review_dialog import REVIEW_SIZE


class LostPair(NamedTuple):
    request: int
    text: PairText
    votes: list[str]


class LostPairsDialog(BareDialog):
    def __init__(
        self,
        parent: QWidget,
        theme: Theme,
        title: str,
        names: tuple[str, str],
        pairs: Sequence[LostPair],
    ) -> None:
        """`names` are the vendor's and the reference's."""
        super().__init__(parent)
        self.setWindowTitle("Lost pairs")
        self._names, self._pairs, self._index = names, pairs, 0
        heading, self.count = ElidedLabel("heading"), label(role="lead")
        heading.setText(title)
        self.view, self.votes = PairView(theme), label(wrap=True)
        self._previous = button("←   Previous", lambda: self._step(-1))
        self._next = button("Next   →", lambda: self._step(1))
        add_shortcut(self, ["Left"], lambda: self._step(-1))
        add_shortcut(self, ["Right"], lambda: self._step(1))
        top = row(heading, self.count)
        top.setStretch(0, 1)
        foot = row(self._previous, self._next, STRETCH, button("Close", self.accept, "primary"))
        layout = column(top, self.view, self.votes, foot, gap=10)
        layout.setStretch(1, 1)
        layout.setContentsMargins(28, 18, 28, 14)
        self.setLayout(layout)
        self._step(0)
        self.resize(size_on_screen(self, REVIEW_SIZE))
        self.setFocus()

    def _step(self, by: int) -> None:
        self._index = max(0, min(len(self._pairs) - 1, self._index + by))
        pair = self._pairs[self._index]
        titles = f"{self._names[0]} · request {pair.request:,}", self._names[1]
        self.view.show_pair(pair.text, True, titles)
        show_message(self.votes, "\n".join(pair.votes))
        self.count.setText(f"{self._index + 1:,} of {len(self._pairs):,}")
        self._previous.setEnabled(self._index > 0)
        self._next.setEnabled(self._index < len(self._pairs) - 1)
