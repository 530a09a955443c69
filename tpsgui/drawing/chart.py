"""A line chart that is cheap enough to repaint during a race, for the window and the card."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tpsgui.drawing.shapes import CENTRE, RIGHT, draw_text, faded, fill_rounded, text_width
from tpsgui.drawing.theme import Theme
from tpsgui.text.formatting import axis_number

Segment = tuple[float, float, float, float]
"""The x and y of one end, and of the other."""

_LABEL_STEPS = (0, -1, -2, *range(1, 9), *range(-3, -12, -1))
_NEAR_STEPS = 6
_MOST_LINES_AVOIDED = 150  # a busier chart has no clear place, and the search would slow a frame
_UNSEEN_PX = 0.4
_GHOST_PX, _GHOST_SHARE = 5.0, 0.28


def seconds_text(value: float) -> str:
    return f"{value * 1000:g} ms" if 0 < value < 0.1 else f"{value:g} s"


def _ticks(top: float, most: float) -> list[float]:
    least = top / max(1.5, most)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
    return [index * step for index in range(int(top / step + 1e-9) + 1)]


def _paled(colour: str, theme: Theme) -> str:
    """Opaque, as a translucent line would darken where its segments meet."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(theme.card[1:]), strict=True)
    return "#" + "".join(f"{round(back + _GHOST_SHARE * (own - back)):02x}" for own, back in pairs)


def _without_straights(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Drops points that do not bend the line visibly: smooth segments are dear to draw."""
    kept = [0]
    for end in range(2, len(points)):
        (x0, y0), (x1, y1) = points[kept[-1]], points[end]
        limit = _UNSEEN_PX * math.hypot(x1 - x0, y1 - y0)
        for x, y in (points[end - 1], points[(kept[-1] + end) // 2]):
            if abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) > limit:
                kept.append(end - 1)
                break
    return [points[index] for index in (*kept, -1)]


def _crosses(line: Segment, left: float, top: float, right: float, bottom: float) -> bool:
    x0, y0, x1, y1 = line
    if (y0 < top > y1) or (y0 > bottom < y1) or (x0 < left > x1) or (x0 > right < x1):
        return False
    sides = [
        (x - x0) * (y1 - y0) - (y - y0) * (x1 - x0) for x in (left, right) for y in (top, bottom)
    ]
    return min(sides) <= 0 <= max(sides)


def clear_place(places: Iterable[QRectF], lines: Sequence[Segment]) -> QRectF | None:
    """The first of the places that no line crosses, or failing that the first."""
    first = None
    for place in places:
        first, edges = first or place, (place.left(), place.top(), place.right(), place.bottom())
        if not any(_crosses(line, *edges) for line in lines):
            return place
    return first


@dataclass
class Chart:
    """Both axes start at zero."""

    x_text: Callable[[float], str] = seconds_text
    y_text: Callable[[float], str] = axis_number
    right: float = 10.0
    top: float = 400.0
    text_px: float = 11
    curves: list[tuple[Sequence[float], Sequence[float], str, bool, float]] = field(
        default_factory=list
    )
    ghosts: list[tuple[Sequence[float], Sequence[float], str]] = field(default_factory=list)
    dots: list[tuple[float, float, str]] = field(default_factory=list)
    labels: list[tuple[float, float, str, str, bool]] = field(default_factory=list)

    def curve(
        self,
        xs: Sequence[float],
        ys: Sequence[float],
        colour: str,
        dashed: bool = False,
        width_px: float = 0,
    ) -> None:
        if len(xs) > 1:
            self.curves.append((xs, ys, colour, dashed, width_px or (1 if dashed else 2)))

    def ghost(self, xs: Sequence[float], ys: Sequence[float], colour: str) -> None:
        """An earlier run's curve: pale and broad, so that it shows beneath one that repeats it."""
        if len(xs) > 1:
            self.ghosts.append((xs, ys, colour))

    def label(self, x: float, y: float, text: str, colour: str, beside: bool = False) -> None:
        """Above the point, or to its right."""
        self.labels.append((x, y, text, colour, beside))

    def draw(self, painter: QPainter, box: QRectF, theme: Theme) -> None:
        size = self.text_px
        plot = box.adjusted(4 * size, 2 * size, -1.5 * size, -2 * size)
        if plot.isEmpty():
            return
        left, bottom = plot.left(), plot.bottom()
        across, up = plot.width() / self.right, plot.height() / self.top
        for tick in _ticks(self.top, plot.height() / (3.2 * size)):
            y = float(round(bottom - tick * up))
            painter.fillRect(QRectF(left, y, plot.width(), 1), QColor(theme.border))
            place = QRectF(box.left() - size, y - size, 4.3 * size, 2 * size)
            draw_text(painter, place, self.y_text(tick), size, theme.muted, RIGHT)
        for tick in _ticks(self.right, plot.width() / (5.5 * size)):
            place = QRectF(left + tick * across - 3 * size, bottom + 3, 6 * size, 2 * size - 3)
            draw_text(painter, place, self.x_text(tick), size, theme.muted, CENTRE)
        painter.save()
        painter.setClipRect(box)
        drawn: list[Segment] = []
        ghosts = [(xs, ys, _paled(c, theme), False, _GHOST_PX) for xs, ys, c in self.ghosts]
        for xs, ys, colour, dashed, width_px in (*ghosts, *self.curves):
            pairs = zip(xs, ys, strict=True)
            points = _without_straights([(left + x * across, bottom - y * up) for x, y in pairs])
            style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(colour), width_px, style, Qt.PenCapStyle.RoundCap))
            lines = [(*start, *end) for start, end in pairwise(points)]
            painter.drawLines([QLineF(*line) for line in lines])
            drawn += lines
        painter.restore()
        if len(drawn) > _MOST_LINES_AVOIDED:
            drawn = []
        taken: list[QRectF] = []
        for x, y, colour in self.dots:
            dot = QRectF(0, 0, size * 0.9, size * 0.9)
            dot.moveCenter(QPointF(left + x * across, bottom - y * up))
            fill_rounded(painter, dot, size, colour)
            taken.append(dot)
        for x, y, text, colour, beside in sorted(self.labels, key=lambda label: -label[1]):
            place = QRectF(0, 0, text_width(text, size, True) + 4, size * 1.3)
            shift = QPointF(place.width() / 2 + 3, 0) if beside else QPointF(0, -size * 1.2)
            place.moveCenter(QPointF(left + x * across, bottom - y * up) + shift)
            place.moveLeft(max(left, min(place.left(), box.right() - place.width())))
            tried = (place.translated(0, step * size * 0.7) for step in _LABEL_STEPS)
            free = (p for p in tried if box.top() <= p.top() and p.bottom() <= bottom)
            unused = (p for p in free if not any(map(p.intersects, taken)))
            place = clear_place(islice(unused, _NEAR_STEPS), drawn) or place
            taken.append(place)
            painter.fillRect(place, faded(theme.card, 0.75))
            draw_text(painter, place, text, size, colour, CENTRE, strong=True)
