"""Small things that several painters draw."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPixmap

from tpsgui.drawing.theme import Theme, font
from tpsgui.measure.formatting import lane_letter

LEFT = Qt.AlignmentFlag.AlignLeft
CENTRE = Qt.AlignmentFlag.AlignHCenter
RIGHT = Qt.AlignmentFlag.AlignRight

_MARK_WIDTH_SHARE = 0.52


def text_width(text: str, size_px: float, strong: bool = False) -> float:
    return QFontMetricsF(font(round(size_px), strong)).horizontalAdvance(text)


def draw_text(
    painter: QPainter,
    box: QRectF,
    text: str,
    size_px: float,
    colour: str,
    align: Qt.AlignmentFlag = LEFT,
    strong: bool = False,
) -> None:
    """One line, cut short with an ellipsis if it must be."""
    painter.setFont(font(round(size_px), strong))
    painter.setPen(QColor(colour))
    fitted = painter.fontMetrics().elidedText(
        text, Qt.TextElideMode.ElideRight, int(box.width()) + 1
    )
    flags = align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
    painter.drawText(box, flags | Qt.TextFlag.TextDontClip, fitted)


def draw_figure(
    painter: QPainter,
    box: QRectF,
    text: str,
    size_px: float,
    colour: str,
    align: Qt.AlignmentFlag = LEFT,
) -> None:
    """A figure shrinks to fit, since it must never lose a digit. Its ≈ is set smaller."""
    mark, number = ("≈", text[2:]) if text.startswith("≈ ") else ("", text)
    mark_share = max(_MARK_WIDTH_SHARE, 9 / size_px) if mark else 0.0
    number_px = QFontMetricsF(font(round(size_px), True, True)).horizontalAdvance(number)
    shrink = min(1.0, box.width() / max(1.0, number_px + mark_share * size_px))
    mark_px, width_px = mark_share * size_px * shrink, number_px * shrink
    slack_share = {LEFT: 0.0, CENTRE: 0.5, RIGHT: 1.0}[align]
    left = box.left() + (box.width() - mark_px - width_px) * slack_share
    flags = LEFT | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
    painter.setPen(QColor(colour))
    if mark:
        painter.setFont(font(max(12, round(size_px * shrink * 0.62))))
        painter.drawText(QRectF(left, box.top(), mark_px, box.height()), flags, mark)
    painter.setFont(font(round(size_px * shrink), True, True))
    painter.drawText(QRectF(left + mark_px, box.top(), width_px, box.height()), flags, number)


def fill_rounded(painter: QPainter, box: QRectF, radius: float, colour: str | QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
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
