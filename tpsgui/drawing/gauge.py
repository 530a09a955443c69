"""The speed gauge."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tpsgui.drawing.patches import Patch, figure_patch, text_patch
from tpsgui.drawing.readouts import Readout
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.shapes import CENTRE, LEFT, RIGHT
from tpsgui.drawing.theme import Theme

HEIGHT_SHARE = 0.9
"""A gauge's height over its width."""

_START_DEGREES = 210
_SWEEP_DEGREES = 240
_SMALLEST_WITH_SCALE_PX = 96


def _draw_arc(painter: QPainter, ring: QRectF, share: float, colour: str, width: float) -> None:
    painter.setPen(QPen(QColor(colour), width, c=Qt.PenCapStyle.RoundCap))
    painter.drawArc(ring, _START_DEGREES * 16, -max(1, round(share * _SWEEP_DEGREES * 16)))


def _draw_notch(painter: QPainter, ring: QRectF, share: float, colour: str, width: float) -> None:
    angle = math.radians(_START_DEGREES - share * _SWEEP_DEGREES)
    outward = QPointF(math.cos(angle), -math.sin(angle))
    radius = ring.width() / 2
    painter.setPen(QPen(QColor(colour), max(1.5, width / 6), c=Qt.PenCapStyle.RoundCap))
    painter.drawLine(
        ring.center() + outward * (radius - width * 1.25),
        ring.center() + outward * (radius - width * 0.8),
    )


def _ring(box: QRectF) -> tuple[QRectF, float]:
    """The circle that the arcs follow, and their thickness."""
    stroke = box.width() * 0.075
    across = box.width() - stroke
    return QRectF(box.left() + stroke / 2, box.top() + stroke / 2, across, across), stroke


def draw_needle(painter: QPainter, box: QRectF, share: float, colour: str) -> None:
    if share > 0.001:
        ring, stroke = _ring(box)
        _draw_arc(painter, ring, share, colour, stroke)


def _arcs_box(box: QRectF) -> QRectF:
    return QRectF(box.left() - 1, box.top() - 1, box.width() + 2, box.width() * 0.78 + 2)


def gauge_face(
    box: QRectF, speed: Readout, dial: Dial, reading_pace: float, theme: Theme
) -> list[Patch]:
    """All but the needle."""
    size, left, top, notch = box.width(), box.left(), box.top(), reading_pace / dial.top_speed

    def draw_ring(painter: QPainter) -> None:
        ring, stroke = _ring(box)
        _draw_arc(painter, ring, 1.0, theme.raised, stroke)
        _draw_notch(painter, ring, notch, theme.muted, stroke)

    def row(centre_share: float, width_share: float) -> QRectF:
        x, y = left + size * (1 - width_share) / 2, top + size * (centre_share - 0.1)
        return QRectF(x, y, size * width_share, size * 0.2)

    caption_px, shade = max(10, size * 0.078), theme.muted if speed.provisional else theme.text
    patches = [
        Patch(_arcs_box(box), (notch, theme), draw_ring),
        figure_patch(row(0.45, 0.64), speed.value, size * 0.24, shade, CENTRE),
    ]
    if size < _SMALLEST_WITH_SCALE_PX:
        return [*patches, text_patch(row(0.88, 1.1), speed.title, caption_px, theme.muted, CENTRE)]
    most = f"{dial.top_speed / 1000:g}k" if dial.top_speed >= 1000 else f"{dial.top_speed:g}"
    return [
        *patches,
        text_patch(row(0.63, 0.72), speed.title, caption_px * 1.05, theme.muted, CENTRE),
        text_patch(row(0.85, 0.62), speed.detail, caption_px * 0.92, theme.muted, CENTRE),
        text_patch(row(0.85, 0.86), "0", caption_px * 0.92, theme.muted, LEFT),
        text_patch(row(0.85, 0.96), most, caption_px * 0.92, theme.muted, RIGHT),
    ]


def plain_gauge(
    box: QRectF, speed: Readout, share: float, colour: str, theme: Theme
) -> list[Patch]:
    """For an audience: the speed and its unit, with no small print."""
    size, (ring, stroke) = box.width(), _ring(box)

    def draw_arcs(painter: QPainter) -> None:
        _draw_arc(painter, ring, 1.0, theme.raised, stroke)
        draw_needle(painter, box, share, colour)

    figure = QRectF(box.left() + size * 0.16, box.top(), size * 0.68, size * 0.96)
    shade = theme.muted if speed.provisional else theme.text
    unit = QRectF(box.left() - 6, box.top() + size * 0.83, size + 12, size * 0.14)
    return [
        Patch(_arcs_box(box), (share, colour), draw_arcs),
        figure_patch(figure, speed.value, size * 0.29, shade, CENTRE),
        text_patch(unit, speed.title, max(10, size * 0.12), theme.muted, CENTRE),
    ]
