"""Charts on screen. pyqtgraph holds the view: zooming, panning and the values under the pointer."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QSizePolicy, QWidget

# isort: split
import pyqtgraph  # after PySide6, or it would look for PyQt

from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.charts.axes import Extent, Scale
from tpsgui.drawing.charts.frame import ChartFrame
from tpsgui.drawing.charts.hover import reading_at, region_at
from tpsgui.drawing.charts.paint import draw_chart, extents_of
from tpsgui.drawing.fonts import font
from tpsgui.drawing.theme import Theme
from tpsgui.text.phrases import without_overrides
from tpsgui.ui.kit.layouts import column
from tpsgui.ui.kit.widgets import ElidedLabel, label, show_message
from tpsgui.wording.chart import Chart

_DEEPEST_ZOOM = 1e-3
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_PAN_KEYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


class _ChartItem(pyqtgraph.GraphicsWidget):  # type: ignore[misc]
    def __init__(self, draw: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._draw = draw

    def paint(self, painter: QPainter, *_: object) -> None:
        self._draw(painter)


class ChartView(pyqtgraph.GraphicsView):  # type: ignore[misc]
    """Drag or turn the wheel to zoom, then drag to pan. A double click shows everything again."""

    row_chosen = Signal(int, int)
    """The indexes of a row that was clicked, and of its part."""

    def __init__(self, theme: Theme, text_px: int = 11) -> None:
        super().__init__(background=None)
        self.chart, self.theme, self.rows_are_links = Chart(), theme, False
        self.frame: ChartFrame | None = None
        self._text_px, self._picture, self._revision = text_px, CachedPicture(), 0
        self._whole: tuple[Extent, Extent] | None = None
        """While zoomed, the axes as they were, so that a live chart does not slide away."""
        self._pointer: QPointF | None = None
        self._item = _ChartItem(self._draw)
        # Its ranges are shares of each axis, which suits linear and logarithmic ones alike.
        self.view_box = pyqtgraph.ViewBox(enableMenu=False, defaultPadding=0)
        self.view_box.setRange(xRange=(0, 1), yRange=(0, 1))
        self.view_box.setLimits(xMin=0, xMax=1, yMin=0, yMax=1)
        self.view_box.setLimits(minXRange=_DEEPEST_ZOOM, minYRange=_DEEPEST_ZOOM)
        self.view_box.sigRangeChanged.connect(self._zoomed)
        self._ring = pyqtgraph.ScatterPlotItem([0], [0], size=11, brush=None)
        self.reading = pyqtgraph.TextItem()
        self.reading.setFont(font(text_px))
        for level, item in enumerate((self._item, self.view_box, self._ring, self.reading)):
            item.setZValue(level)
            self.addItem(item)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(40)
        self._apply_theme()
        self._zoomed()

    def show_chart(self, chart: Chart, theme: Theme) -> None:
        before, self.chart = self.chart, chart
        if theme != self.theme:
            self.theme = theme
            self._apply_theme()
        if (chart.key, chart.title) != (before.key, before.title):
            self.show_whole()
            self.view_box.setMouseEnabled(y=not chart.rows)
        self.setAccessibleDescription(". ".join(f"{row.name}: {row.figure}" for row in chart.rows))
        self._redraw()

    def show_whole(self) -> None:
        self.view_box.setRange(xRange=(0, 1), yRange=(0, 1))

    def _apply_theme(self) -> None:
        theme = self.theme
        self._ring.setPen(theme.text, width=1.5)
        self.view_box.rbScaleBox.setPen(pyqtgraph.mkPen(theme.accent))
        self.view_box.rbScaleBox.setBrush(pyqtgraph.mkBrush(theme.accent + "30"))
        self.reading.setColor(theme.text)
        self.reading.fill = pyqtgraph.mkBrush(theme.raised)

    def _redraw(self) -> None:
        self._revision += 1
        self.viewport().update()

    def _zoomed(self) -> None:
        ranges = self.view_box.viewRange()
        zoomed = any(high - low < 0.999 for low, high in ranges)
        self._whole = (self._whole or extents_of(self.chart)) if zoomed else None
        self.view_box.setMouseMode(self.view_box.PanMode if zoomed else self.view_box.RectMode)
        self._show_reading()
        self._redraw()

    def _extents(self) -> tuple[Extent, Extent] | None:
        if self._whole is None:
            return None
        x, y = Scale(self._whole[0], self.chart.x.log), Scale(self._whole[1], self.chart.y.log)
        (left, right), (bottom, top) = self.view_box.viewRange()
        return (x.value_at(left), x.value_at(right)), (y.value_at(bottom), y.value_at(top))

    def _draw(self, painter: QPainter) -> None:
        width, height = self.viewport().width(), self.viewport().height()

        def paint(inner: QPainter) -> None:
            area, extents = QRectF(0, 0, width, height), self._extents()
            self.frame = draw_chart(
                inner, area, self.chart, self.theme, self._text_px, extents, self._hint_text()
            )
            if self._pointer is not None:
                self._show_reading()

        self._picture.draw(painter, (0, 0, width, height), self.theme.card, self._revision, paint)

    def _hint_text(self) -> str:
        if self._whole and self._pointer is None and self.hasFocus():
            return "Arrows move, and 0 shows all"
        if self._whole:
            return "Double-click to show all"
        if self._pointer is not None:
            return "Drag to zoom"
        return "+ and − zoom" if self.hasFocus() else ""

    def _show_reading(self) -> None:
        text, at, pointer, frame = "", None, self._pointer, self.frame
        if frame and pointer is not None:
            plot = frame.plot  # only the pointer needs the view box to follow a live chart
            self.view_box.setGeometry(plot.left, plot.top, plot.width, plot.height)
            text, at = reading_at(self.chart, frame, pointer.x(), pointer.y())
            hand, arrow = Qt.CursorShape.PointingHandCursor, Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(hand if text and self.rows_are_links else arrow)
        self._ring.setVisible(at is not None)
        self._ring.setPos(*(at or (0, 0)))
        self.reading.setPlainText(without_overrides(text))
        self.reading.setVisible(bool(text))
        if pointer is not None:
            size = self.reading.textItem.boundingRect()
            x, y = pointer.x() + 14, pointer.y() - size.height() - 8
            x = x if x + size.width() <= self.width() else pointer.x() - 14 - size.width()
            self.reading.setPos(max(0, x), max(0, y))

    def sizeHint(self) -> QSize:
        return QSize(240, 100)  # Qt's would follow the scene, which follows the widget

    def close(self) -> bool:
        """pyqtgraph's own empties the scene, which crashes PySide."""
        return QWidget.close(self)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:  # pyqtgraph calls this itself, while it is being made
            self._item.setGeometry(0, 0, self.width(), self.height())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self._pointer is None:
            self._redraw()  # with the hint
        self._pointer = event.position()
        self._show_reading()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged = bool(self.scene().dragButtons)
        super().mouseReleaseEvent(event)
        found = self.frame and region_at(self.frame, event.position().x(), event.position().y())
        clicked = event.button() is Qt.MouseButton.LeftButton and not dragged
        if clicked and found and found.row is not None:
            self.row_chosen.emit(found.row, found.part)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_whole()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self._show_reading()
        self._redraw()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._redraw()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._redraw()

    def _is_on_scrolling_page(self) -> bool:
        page = self.parentWidget()
        while page and not isinstance(page, QAbstractScrollArea):
            page = page.parentWidget()
        return bool(page and page.verticalScrollBar().maximum())

    def wheelEvent(self, event: QWheelEvent) -> None:
        """On a page that scrolls the wheel is the page's, unless Ctrl is held."""
        held = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if self._is_on_scrolling_page() and not held:
            event.ignore()
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if factor := _ZOOM_KEYS.get(key):
            self.view_box.scaleBy((factor, 1 if self.chart.rows else factor))
        elif key in _PAN_KEYS and self._whole:
            spans = [high - low for low, high in self.view_box.viewRange()]
            self.view_box.translateBy(
                [n * s / 5 for n, s in zip(_PAN_KEYS[key], spans, strict=True)]
            )
        elif key is Qt.Key.Key_0:
            self.show_whole()
        else:
            event.ignore()


def show_charts_whole(page: QWidget) -> None:
    """For a page that turns to another subject, where the old zoom would hide the data."""
    for view in page.findChildren(ChartView):
        view.show_whole()


class ChartPanel(QWidget):
    """A chart under its title and its note."""

    def __init__(self, theme: Theme, text_px: int = 12) -> None:
        super().__init__()
        self.title, self.note = ElidedLabel("strong"), label(role="muted", wrap=True)
        self.view = ChartView(theme, text_px)
        layout = column(self.title, self.note, self.view, gap=2)
        layout.insertSpacing(2, 6)
        layout.setStretchFactor(self.view, 1)
        self.setLayout(layout)

    def show_chart(self, chart: Chart, theme: Theme) -> None:
        if (chart, theme) != (self.view.chart, self.view.theme):
            self.title.setText(chart.title)
            show_message(self.note, chart.note, "muted")
            self.view.setAccessibleName(f"{chart.title}. {chart.note}".strip())
            self.view.show_chart(chart, theme)
