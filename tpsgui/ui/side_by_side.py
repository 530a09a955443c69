"""A race's answers next to each other at full height, scrolling together."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractSlider, QCheckBox, QLabel, QScrollArea, QWidget

from tpsgui.drawing.names import lane_subtitle
from tpsgui.drawing.shapes import badge_pixmap
from tpsgui.drawing.theme import Theme
from tpsgui.model.names import timeline_names
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text.failures import failure_title
from tpsgui.text.phrases import SAVED_WITHOUT_TEXT
from tpsgui.ui.kit.dialogs import BareDialog
from tpsgui.ui.kit.layouts import GAP_PX, STRETCH, Card, boxed, column, row, rule, size_on_screen
from tpsgui.ui.kit.widgets import ElidedLabel, button
from tpsgui.ui.race.board.reply_view import ReplyView
from tpsgui.wording.lane_text import state_title
from tpsgui.wording.standings_text import SHORTFALL_MARK, shortfall_text

_COLUMN_PX, _LEAST_COLUMN_PX = 620, 280


def _heading(lane: Snapshot, name: str, index: int, theme: Theme) -> QWidget:
    badge, title = QLabel(), ElidedLabel("strong")
    badge.setPixmap(badge_pixmap(index, theme, 22))
    title.setText(name)
    end, trouble = lane.tally.end, shortfall_text(lane)
    if lane.state is not State.FINISHED:
        trouble = failure_title(end) if end and end.cause else state_title(lane.state)
    subtitle = ElidedLabel("warning" if trouble else "muted")
    parts = (trouble and f"{SHORTFALL_MARK} {trouble}", lane_subtitle(lane, name))
    subtitle.setText(" · ".join(filter(None, parts)))
    line = row(badge, column(title, subtitle, gap=0))
    line.setStretch(1, 1)
    return boxed(line)


class SideBySide(BareDialog):
    def __init__(self, parent: QWidget, lanes: Sequence[Snapshot], theme: Theme) -> None:
        super().__init__(parent)
        self.setWindowTitle("Answers side by side")
        self._following = False
        self.together = QCheckBox("Scroll together")
        self.together.setChecked(True)
        self.replies: list[ReplyView] = []
        columns = row(gap=GAP_PX)
        names = timeline_names([lane.timeline for lane in lanes])
        for index, (lane, name) in enumerate(zip(lanes, names, strict=True)):
            reply = ReplyView(theme, theme.lane(index))
            reply.setAccessibleName(f"Answer of {name}")
            reply.set_text_size(14)
            kept = lane.timeline.prompt.has_content or lane.state is State.READY
            reply.setPlaceholderText("No answer." if kept else SAVED_WITHOUT_TEXT)
            reply.show_lane(lane)
            reply.verticalScrollBar().valueChanged.connect(partial(self._follow, reply))
            self.replies.append(reply)
            card = Card(column(_heading(lane, name, index, theme), rule(), reply))
            card.setMinimumWidth(_LEAST_COLUMN_PX)
            columns.addWidget(card, 1)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(boxed(columns))
        layout = column(
            scroller, row(self.together, STRETCH, button("Close", self.accept, "primary"))
        )
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        self.resize(size_on_screen(self, QSize(_COLUMN_PX * len(lanes), 10_000)))
        self.replies[0].setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        """A reply's view starts at the end of its text, and has no height until it is shown."""
        super().showEvent(event)
        QTimer.singleShot(0, self, partial(self._scroll, self.replies, 0.0))

    def _follow(self, leader: ReplyView, value: int) -> None:
        """Answers differ in length, so the others go to the same share of theirs."""
        end = leader.verticalScrollBar().maximum()
        if end and self.together.isChecked() and not self._following:
            self._scroll([each for each in self.replies if each is not leader], value / end)

    def _scroll(self, replies: Sequence[ReplyView], share: float) -> None:
        self._following = True
        for bar in (reply.verticalScrollBar() for reply in replies):
            bar.setSliderPosition(round(share * bar.maximum()))
            bar.triggerAction(QAbstractSlider.SliderAction.SliderMove)
        self._following = False
