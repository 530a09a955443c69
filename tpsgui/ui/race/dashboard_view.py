"""A lane's painted instruments as a widget, with each figure explained on hover."""

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QFocusEvent, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from tpsgui.drawing import readouts
from tpsgui.drawing.dashboard import Explained, draw_dashboard
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.theme import Theme
from tpsgui.measure.snapshot import Snapshot
from tpsgui.ui.widgets import tooltip


class DashboardView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.explained: Explained = []
        self._frame: tuple[Snapshot, Dial, str, Theme] | None = None

    def show_lane(self, lane: Snapshot, dial: Dial, colour: str, theme: Theme) -> None:
        before, self._frame = self._frame, (lane, dial, colour, theme)
        if before != self._frame:
            self.update()
        if before is None or (before[0].state, before[0].unit) != (lane.state, lane.unit):
            self.setAccessibleDescription(readouts.spoken(lane))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._frame:
            theme = self._frame[-1]
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), QColor(theme.card))
                if self.hasFocus():
                    painter.setPen(QColor(theme.accent))
                    painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.explained = draw_dashboard(painter, QRectF(self.rect()), *self._frame)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """The keyboard's way to the explanations."""
        self.update()
        if self._frame and event.reason() in (
            Qt.FocusReason.TabFocusReason,
            Qt.FocusReason.BacktabFocusReason,
        ):
            self.setAccessibleDescription(readouts.spoken(self._frame[0]))
            text = "\n\n".join(text for _, text in self.explained[:3])
            QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), tooltip(text), self)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            under = (text for box, text in self.explained if box.contains(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(next(under, "")), self)
            return True
        return super().event(event)
