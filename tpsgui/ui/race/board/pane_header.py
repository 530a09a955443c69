"""The top of a pane: who the lane is, its state, and its menu."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QMenu, QWidget

from tpsgui.drawing.dashboard import state_colour
from tpsgui.drawing.names import fitted_title, lane_subtitle
from tpsgui.drawing.shapes import badge_pixmap
from tpsgui.drawing.theme import Theme
from tpsgui.providers.model_names import short_model
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text.formatting import lane_letter
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.menus import menu_button
from tpsgui.ui.kit.widgets import ElidedLabel, button, icon, label, tooltip
from tpsgui.wording.lane_text import state_title


class LaneTitle(ElidedLabel):
    """A name that, when cut short, keeps what tells it from the other lanes' names."""

    others: Sequence[str] = ()

    def shown_text(self) -> str:
        return fitted_title(self.text(), self.others, self.font(), self.width() + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.shown_text())


class PaneHeader(QWidget):
    def __init__(self, index: int, fill_menu: Callable[[QMenu], None]) -> None:
        super().__init__()
        self._index, letter = index, lane_letter(index)
        self._low = self._narrow = False
        self._badge = QLabel()
        self.title, self.subtitle = LaneTitle(), ElidedLabel("muted")
        self.subtitle.setMinimumWidth(26)
        self.state = label(role="strong")
        self.menu_button = menu_button("", fill_menu)
        self.menu_button.setFixedWidth(22)
        self.menu_button.setAccessibleName(f"Lane {letter} menu")
        self.menu_button.setToolTip(tooltip("Edit, stop, rerun, move or remove this lane"))
        self.title.clicked.connect(
            lambda: self.open_menu(self.mapToGlobal(self.title.geometry().bottomLeft()))
        )
        tip = "Inspect: waterfall, events, headers, curl"
        self.inspect_button = button("", role="fold", tip=tip)
        self.inspect_button.setIcon(icon("inspect"))
        self.inspect_button.setIconSize(QSize(14, 14))
        self.inspect_button.setAccessibleName(f"Inspect lane {letter}")
        self._second_line = row(self.subtitle, gap=6)
        self._second_line.setStretch(0, 1)
        self._names = column(
            row(self.title, self.menu_button, STRETCH, gap=0), self._second_line, gap=0
        )
        self.line = row(self._badge, self._names, self.state, self.inspect_button, gap=7)
        self.line.setStretch(1, 1)
        self.setLayout(self.line)

    def open_menu(self, on_screen: QPoint) -> None:
        self.menu_button.menu().popup(on_screen)

    def set_theme(self, theme: Theme) -> None:
        self._badge.setPixmap(badge_pixmap(self._index, theme, 22))

    def arrange(self, low: bool, narrow: bool) -> None:
        """A low pane has one line. In a narrow one the state leaves the first line to the name."""
        self._low, self._narrow = low, narrow
        direction = QBoxLayout.Direction
        self._names.setDirection(direction.LeftToRight if low else direction.TopToBottom)
        self._names.setStretch(1, int(low and not narrow))
        self.line.removeWidget(self.state)
        self._second_line.removeWidget(self.state)
        if narrow and not low:
            self._second_line.addWidget(self.state)
        else:
            self.line.insertWidget(self.line.indexOf(self.inspect_button), self.state)

    def show_lane(self, lane: Snapshot, theme: Theme) -> None:
        name = self.title.others[self._index]
        self.title.setText(name)
        brief = "sim." if lane.timeline.simulated else ""  # a demo must stay marked
        subtitle = lane_subtitle(lane, name)
        model = lane.timeline.lane.sent_model  # its folders alone can fill a narrow pane
        shown = subtitle.replace(model, short_model(model)) if self._narrow else subtitle
        self.subtitle.setText(brief if self._low and self._narrow else shown)
        self.subtitle.setToolTip(tooltip(subtitle))
        self.state.setText(state_title(lane.state))
        # In the smallest panes the name needs the room, and the figures show the usual states.
        cramped = self._low and self._narrow
        usual = lane.state not in (State.STALLED, State.QUEUED)
        finished = lane.state is State.FINISHED
        self.state.setHidden((cramped and usual) or (finished and (self._low or self._narrow)))
        self.subtitle.setHidden(cramped and not brief)
        colour = state_colour(lane, theme.lane(self._index), theme)
        if (look := f"color: {colour}; font-size: 12px") != self.state.styleSheet():
            self.state.setStyleSheet(look)
        self.inspect_button.setHidden(lane.state is State.READY or self._low)
