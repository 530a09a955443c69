"""What a chart is drawn on. All its text goes through `write`, so no two labels can overlap."""

from collections.abc import Iterable, Sequence
from itertools import islice

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPen

from tpsgui.drawing.charts.geometry import Box, Segment
from tpsgui.drawing.shapes import draw_text, faded, qt_colour, text_width
from tpsgui.drawing.theme import Theme
from tpsgui.wording.chart import Colour, Point

LINE_HEIGHT = 1.3
_NEAR_PLACES = 8
_MOST_LINES_AVOIDED = 150  # a busier chart has no clear place, and the search would slow a frame


def _rect(box: Box) -> QRectF:
    return QRectF(box.left, box.top, box.width, box.height)


class Canvas:
    def __init__(self, painter: QPainter, box: Box, theme: Theme, text_px: float) -> None:
        self.painter, self.box, self.theme, self.text_px = painter, box, theme, text_px
        self.line_px = LINE_HEIGHT * text_px
        self.labels: list[tuple[Box, str]] = []
        self._avoided: list[Segment] = []
        self._is_raster = painter.paintEngine().type() is QPaintEngine.Type.Raster

    def colour(self, colour: Colour) -> str:
        return self.theme.lane(colour) if isinstance(colour, int) else getattr(self.theme, colour)

    def paled(self, colour: Colour, share: float) -> str:
        """Opaque, as a translucent line would darken where its segments meet."""
        own, card = (bytes.fromhex(each[1:]) for each in (self.colour(colour), self.theme.card))
        pairs = zip(own, card, strict=True)
        return "#" + "".join(f"{round(back + share * (front - back)):02x}" for front, back in pairs)

    def width_of(self, text: str, strong: bool = False) -> float:
        return text_width(text, self.text_px, strong)

    def fill(self, box: Box, colour: str, radius_px: float = 0) -> None:
        if radius_px:
            self.painter.setPen(Qt.PenStyle.NoPen)
            self.painter.setBrush(qt_colour(colour))
            self.painter.drawRoundedRect(_rect(box), radius_px, radius_px)
        else:
            self.painter.fillRect(_rect(box), qt_colour(colour))

    def stroke(
        self, lines: Sequence[Segment], colour: str, width_px: float, dashed: bool = False
    ) -> None:
        pen = QPen(qt_colour(colour), width_px, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap)
        if dashed:
            pen.setDashPattern([4, 3.5])
        self._avoided += lines
        if self._is_raster and not dashed:  # many times quicker than one joined line
            self.painter.setPen(pen)
            self.painter.drawLines([QLineF(*line) for line in lines])
            return
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        self.painter.setPen(pen)
        runs: list[list[QPointF]] = []
        for x0, y0, x1, y1 in lines:
            if not runs or runs[-1][-1] != QPointF(x0, y0):
                runs.append([QPointF(x0, y0)])
            runs[-1].append(QPointF(x1, y1))
        for run in runs:
            self.painter.drawPolyline(run)

    def dots(self, points: Sequence[Point], colour: str, radius_px: float, hollow: bool) -> None:
        self.painter.setPen(QPen(qt_colour(colour), 1.4) if hollow else Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(0, 0, 0, 0) if hollow else qt_colour(colour))
        for x, y in points:
            self.painter.drawEllipse(QPointF(x, y), radius_px, radius_px)
        self._avoided += ((x - radius_px, y, x + radius_px, y) for x, y in points)

    def _is_free(self, place: Box) -> bool:
        left, top, right, bottom = place
        if not (self.box.holds(left, top, 0.5) and self.box.holds(right, bottom, 0.5)):
            return False
        return not any(
            left < other[2]
            and other[0] < right
            and top < other[3] - 0.01
            and other[1] < bottom - 0.01
            for other, _ in self.labels
        )

    def write(
        self,
        text: str,
        colour: Colour,
        corners: Iterable[Point],
        strong: bool = False,
        most_px: float = float("inf"),
    ) -> Box | None:
        """At the first place that is free, or the first near it that no line crosses either.

        Each place is given by its left edge and its middle. Without a free one, nothing is written.
        """
        width_px, half_px = min(most_px, self.width_of(text, strong)), self.line_px / 2
        if not text or width_px < min(self.text_px, self.width_of(text, strong)):
            return None
        places = (Box(x, y - half_px, x + width_px, y + half_px) for x, y in corners)
        lines = self._avoided if len(self._avoided) <= _MOST_LINES_AVOIDED else None
        first = None
        for place in islice(filter(self._is_free, places), _NEAR_PLACES):
            first = first or place
            if lines is None or not place.is_crossed_by(lines):
                break
        else:
            if first is None:
                return None
            place, lines = first, None
        if lines is None and self._avoided:
            self.painter.fillRect(_rect(place), faded(self.theme.card, 0.75))
        self.labels.append((place, text))
        draw_text(
            self.painter, _rect(place), text, self.text_px, self.colour(colour), strong=strong
        )
        return place
