"""A pyqtgraph plot in the house style: no mouse, no chrome, and curves labelled at their ends."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QGraphicsView, QWidget

from tpsgui.drawing.chart import seconds_text as seconds_text
from tpsgui.drawing.fonts import font
from tpsgui.drawing.shapes import faded
from tpsgui.drawing.theme import Theme
from tpsgui.ui.kit.layouts import column

_REPAINT_DELAY_MS = 14
_UNSEEN_SHARE = 0.002
_LABEL_HEIGHT_PX = 14
_LABEL_STEPS = (0, 1, 2, *range(-1, -9, -1), *range(3, 12))


def _without_straights(xs: Sequence[float], ys: Sequence[float]) -> tuple[list[float], list[float]]:
    """Drop points that do not bend the line visibly: smooth segments are dear to draw."""
    tolerance = _UNSEEN_SHARE * max(ys)
    kept = [0]
    for index in range(1, len(xs) - 1):
        start, end = kept[-1], index + 1
        if xs[start] < xs[index] < xs[end]:
            slope = (ys[end] - ys[start]) / (xs[end] - xs[start])
            checked = (index, (start + end) // 2)
            if all(
                abs(ys[start] + slope * (xs[i] - xs[start]) - ys[i]) <= tolerance for i in checked
            ):
                continue
        kept.append(index)
    kept.append(len(xs) - 1)
    return [xs[index] for index in kept], [ys[index] for index in kept]


class Plot(QWidget):
    """Draw a frame between `begin` and `end`. Items are reused from one frame to the next."""

    def __init__(self, theme: Theme, dated: bool = False) -> None:
        super().__init__()
        import pyqtgraph  # after PySide6, or it would look for PyQt

        self._pg = pyqtgraph
        axes = {"bottom": pyqtgraph.DateAxisItem()} if dated else None
        self.view = pyqtgraph.PlotWidget(enableMenu=False, background=theme.card, axisItems=axes)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        # Left to itself the scene repaints twice for each change of range.
        self.view.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        # A little later, so that laying out and painting do not both fall in one frame.
        self._repaint = QTimer(self, singleShot=True, interval=_REPAINT_DELAY_MS)
        self._repaint.timeout.connect(lambda: self.view.viewport().update())
        self.view.setMouseEnabled(False, False)
        self.view.hideButtons()
        self.view.disableAutoRange()
        self.view.showGrid(x=False, y=True, alpha=1.0)
        self.view.getAxis("left").setWidth(52)
        self.setLayout(column(self.view))
        self._pools: dict[str, list[Any]] = {"curve": [], "label": [], "dots": []}
        self._used = dict.fromkeys(self._pools, 0)
        self._styles: dict[int, object] = {}
        self._labels: list[tuple[Any, float, float]] = []
        self.set_theme(theme)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.view.setBackground(theme.card)
        for side in ("left", "bottom"):
            axis = self.view.getAxis(side)
            axis.setPen(None)
            axis.setTickPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setStyle(
                tickFont=font(11), maxTickLevel=0, maxTextLevel=2, tickLength=0, tickAlpha=255
            )
            axis.setZValue(-1000)

    def set_axes(
        self, x_text: Callable[[float], str] | None, y_text: Callable[[float], str]
    ) -> None:
        for side, text in (("bottom", x_text), ("left", y_text)):
            if text is None:
                continue
            axis = self.view.getAxis(side)
            axis.tickStrings = lambda values, *_, text=text: [text(value) for value in values]
            axis.picture = None
            axis.update()

    def begin(self) -> None:
        self._used = dict.fromkeys(self._pools, 0)
        self._labels = []

    def curve(
        self, xs: Sequence[float], ys: Sequence[float], colour: str, dashed: bool = False
    ) -> None:
        if len(xs) < 2:
            return
        item = self._item("curve", self._pg.PlotCurveItem)
        sharpness = self.devicePixelRatioF()  # pyqtgraph's pens count in the screen's own pixels
        if self._restyled(item, (colour, dashed, sharpness)):
            style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
            item.setPen(self._pg.mkPen(colour, width=sharpness * (1 if dashed else 2), style=style))
            item.setSegmentedLineMode("off" if dashed else "on")  # far quicker for a wide pen
        item.setData(*_without_straights(xs, ys), antialias=True, skipFiniteCheck=True)

    def dots(self, xs: Sequence[float], ys: Sequence[float], colour: str, size_px: int = 8) -> None:
        item = self._item("dots", self._pg.ScatterPlotItem)
        item.setData(list(xs), list(ys), pen=self.theme.card, brush=colour, size=size_px)

    def label(self, x: float, y: float, text: str, colour: str, beside: bool = False) -> None:
        """Above the point, or to its right."""
        item = self._item("label", self._pg.TextItem)
        if self._restyled(item, (text, colour, beside, self.theme)):
            item.setFont(font(11, strong=True))
            item.setText(text, colour)
            item.setAnchor((-0.04, 0.5) if beside else (0.5, 1))
            item.textItem.document().setDocumentMargin(1)
            item.fill = self._pg.mkBrush(faded(self.theme.card, 0.75))
        self._labels.append((item, x, y))

    def end(self, x_range: tuple[float, float], top: float) -> None:
        for kind, pool in self._pools.items():
            for item in pool[self._used[kind] :]:
                item.hide()
        box = self.view.getViewBox()
        height_px = max(60.0, box.height())
        top *= height_px / (height_px - 22)  # room for a label above the highest point
        self.view.setRange(xRange=x_range, yRange=(-top * 0.03, top), padding=0)
        self._place_labels(x_range, top, max(1.0, box.width()), height_px)
        if not self._repaint.isActive():
            self._repaint.start()

    def _place_labels(
        self, x_range: tuple[float, float], top: float, width_px: float, height_px: float
    ) -> None:
        """Keep labels inside the plot, each on the nearest free line, above its point if it can."""
        x_per_px, line = (x_range[1] - x_range[0]) / width_px, _LABEL_HEIGHT_PX * top / height_px
        taken: list[tuple[float, float, float]] = []
        for item, x, y in sorted(self._labels, key=lambda entry: -entry[2]):
            width = item.boundingRect().width() * x_per_px
            left = max(x_range[0], min(x - width * item.anchor.x(), x_range[1] - width))
            rivals = [other for low, high, other in taken if left < high and low < left + width]
            places = (y + step * line / 2 for step in _LABEL_STEPS)
            free = (p for p in places if all(abs(p - rival) >= line * 0.99 for rival in rivals))
            y = next((place for place in free if 0 <= place <= top - line * item.anchor.y()), y)
            taken.append((left, left + width, y))
            item.setPos(left + width * item.anchor.x(), y)

    def _item(self, kind: str, make: Callable[[], Any]) -> Any:
        pool = self._pools[kind]
        if self._used[kind] == len(pool):
            pool.append(make())
            pool[-1].setZValue(list(self._pools).index(kind))
            self.view.addItem(pool[-1], ignoreBounds=True)
        item = pool[self._used[kind]]
        self._used[kind] += 1
        item.show()
        return item

    def _restyled(self, item: object, style: object) -> bool:
        changed = self._styles.get(id(item)) != style
        self._styles[id(item)] = style
        return changed
