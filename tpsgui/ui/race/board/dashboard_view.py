"""A lane's painted instruments as a widget, with each figure explained on hover."""

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QRegion,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from tpsgui.drawing import readouts
from tpsgui.drawing.dashboard import Dashboard, Explained
from tpsgui.drawing.patches import Patch, Patches
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.theme import Theme
from tpsgui.racing.snapshot import Snapshot
from tpsgui.ui.kit.widgets import tooltip


class DashboardView(QWidget):
    explanation_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.explained: Explained = []
        self._frame: tuple[Snapshot, Dial, str, Theme] | None = None
        self._layout = Dashboard(QRectF(self.rect()))
        self._patches, self._figures = Patches(), QPixmap()
        self._unpainted = QRegion()
        """What is out of date in `_figures`."""
        self._stale = self._bar_due = False
        self._needle_px = self._bar_px = 0

    def show_lane(
        self, lane: Snapshot, dial: Dial, colour: str, theme: Theme, figures_due: bool
    ) -> None:
        """Figures are costly to draw and unreadable at 60 a second, so they wait to be due."""
        before, self._frame = self._frame, (lane, dial, colour, theme)
        turned = before is None or (before[0].state, before[0].unit) != (lane.state, lane.unit)
        if turned:
            self.setAccessibleDescription(readouts.spoken(lane))
        self._stale |= before != self._frame
        needle_px = round(4 * self._layout.gauge.width() * dial.needle_share)
        bar_px = round(self._layout.bar.width() * lane.clock_s / dial.span_s)
        if turned or (figures_due and self._stale):
            self._show_figures()
            self.update(self._layout.bar.toAlignedRect())
        if turned or (before and before[2] != colour):
            self.update()
        if needle_px != self._needle_px:
            self._needle_px = needle_px
            self.update(self._layout.gauge.toAlignedRect())
        self._bar_due = not self._bar_due  # it moves slowly, so every other time will do
        if self._bar_due and bar_px != self._bar_px:
            self._bar_px = bar_px
            self.update(self._layout.bar.toAlignedRect())

    def _show_figures(self) -> None:
        if self._frame:
            (lane, dial, _, theme), box = self._frame, QRectF(self.rect())
            patches, self.explained = self._layout.figures(lane, dial, theme)
            ground = Patch(box, theme, lambda painter: painter.fillRect(box, QColor(theme.card)))
            changed = self._patches.replace([ground, *patches])
            self._unpainted, self._stale = self._unpainted + changed, False
            self.update(changed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._layout = Dashboard(QRectF(self.rect()))
        self._show_figures()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._frame is None:
            return
        lane, dial, colour, theme = self._frame
        sharpness = self.devicePixelRatioF()
        if self._figures.size() != (size := self.size() * sharpness):
            self._figures, self._unpainted = QPixmap(size), QRegion(self.rect())
            self._figures.setDevicePixelRatio(sharpness)
            self._figures.fill(QColor(theme.card))
        if not self._unpainted.isEmpty():
            with QPainter(self._figures) as painter:
                painter.setClipRegion(self._unpainted)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._patches.paint(painter, self._unpainted)
            self._unpainted = QRegion()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._figures)
            if self.hasFocus():
                painter.setPen(QColor(theme.accent))
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if event.region().intersects(self._layout.gauge.toAlignedRect()):
                self._layout.draw_needle(painter, lane, dial, colour, theme)
            self._layout.draw_phases(painter, lane, dial, colour, theme)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.update()
        if self._frame:
            self.setAccessibleDescription(readouts.spoken(self._frame[0]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keyboard's way to the explanations. A tooltip would not stay open."""
        if self._frame and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.explanation_wanted.emit(readouts.explained(self._frame[0]))
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            under = (text for box, text in self.explained if box.contains(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(next(under, "")), self)
            return True
        return super().event(event)
