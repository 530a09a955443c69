"""Small things that several painters draw."""

import functools

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPixmap

from tpsgui.drawing.fonts import font
from tpsgui.drawing.theme import Theme
from tpsgui.text.formatting import lane_letter

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0

_HALF_CAP_HEIGHT = 0.364
_MARK_WIDTH_SHARE = 0.52


@functools.lru_cache(maxsize=4096)
def text_width(text: str, size_px: float, strong: bool = False, steady: bool = False) -> float:
    return QFontMetricsF(font(round(size_px), strong, steady)).horizontalAdvance(text)


@functools.lru_cache(maxsize=256)
def qt_colour(colour: str) -> QColor:
    return QColor(colour)


def _draw_line(painter: QPainter, left: float, box: QRectF, text: str, face: QFont) -> None:
    """At a baseline, which costs a fraction of having Qt lay text out in a box."""
    painter.setFont(face)
    painter.drawText(QPointF(left, box.center().y() + face.pixelSize() * _HALF_CAP_HEIGHT), text)


def draw_text(
    painter: QPainter,
    box: QRectF,
    text: str,
    size_px: float,
    colour: str,
    align: float = LEFT,
    strong: bool = False,
) -> None:
    """One line, cut short with an ellipsis if it must be."""
    if not text:
        return
    face, text = font(round(size_px), strong), text.replace("\n", " ")
    if text_width(text, size_px, strong) > box.width() + 1:
        text = QFontMetricsF(face).elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1)
    painter.setPen(qt_colour(colour))
    slack_px = box.width() - text_width(text, size_px, strong)
    _draw_line(painter, box.left() + slack_px * align, box, text, face)


def draw_figure(
    painter: QPainter, box: QRectF, text: str, size_px: float, colour: str, align: float = LEFT
) -> None:
    """A figure shrinks to fit, since it must never lose a digit. Its ≈ is set smaller."""
    mark, number = ("≈", text[2:]) if text.startswith("≈ ") else ("", text)
    mark_px = max(9.0, _MARK_WIDTH_SHARE * size_px) if mark else 0.0
    number_px = text_width(number, size_px, True, True)
    shrink = min(1.0, box.width() / max(1.0, number_px + mark_px))
    left = box.left() + (box.width() - (mark_px + number_px) * shrink) * align
    painter.setPen(qt_colour(colour))
    if mark:
        _draw_line(painter, left, box, mark, font(max(12, round(size_px * shrink * 0.62))))
    _draw_line(
        painter, left + mark_px * shrink, box, number, font(round(size_px * shrink), True, True)
    )


def fill_rounded(painter: QPainter, box: QRectF, radius: float, colour: str | QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(qt_colour(colour) if isinstance(colour, str) else colour)
    painter.drawRoundedRect(box, radius, radius)


def draw_badge(painter: QPainter, box: QRectF, lane_index: int, theme: Theme) -> None:
    """The letter names a lane wherever its colour alone might not."""
    fill_rounded(painter, box, box.height() * 0.27, theme.lane(lane_index))
    draw_text(painter, box, lane_letter(lane_index), box.height() * 0.58, theme.card, CENTRE, True)


def badge_pixmap(lane_index: int, theme: Theme, size_px: int) -> QPixmap:
    sharpness = 3
    pixmap = QPixmap(size_px * sharpness, size_px * sharpness)
    pixmap.setDevicePixelRatio(sharpness)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_badge(painter, QRectF(0, 0, size_px, size_px), lane_index, theme)
    return pixmap


@functools.lru_cache(maxsize=256)
def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def draw_panel(painter: QPainter, box: QRectF, theme: Theme, outline: str = "") -> None:
    painter.setPen(QPen(QColor(outline or theme.border), 2.5 if outline else 1))
    painter.setBrush(QColor(theme.card))
    painter.drawRoundedRect(box, 12, 12)


def fitting_size(text: str, width_px: float, most_px: int, least_px: int, strong: bool) -> int:
    """The largest size of type, within these limits, at which the text fits the width."""
    fits_px = int(0.98 * most_px * width_px / max(1.0, text_width(text, most_px, strong)))
    return max(least_px, min(most_px, fits_px))


def wrapped(text: str, width_px: float, size_px: int, strong: bool = False) -> list[str]:
    lines: list[str] = []
    for word in text.split(" "):
        if lines and text_width(f"{lines[-1]} {word}", size_px, strong) <= width_px:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
