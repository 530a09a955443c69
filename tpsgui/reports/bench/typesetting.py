"""Measured pieces of a page, and their flow onto pages. Lengths are in 96ths of an inch."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPen,
    QTextCharFormat,
    QTextLayout,
    QTextOption,
)

from tpsgui.drawing.fonts import FAMILY, load_fonts
from tpsgui.drawing.theme import Theme
from tpsgui.reports.bench import look
from tpsgui.text.phrases import without_overrides

WIDTH = 690.0
DOT_WIDTH = 13.0

_LEADING = 1.42
# Type is laid out large and drawn small, since font sizes and hinted advances are whole pixels.
_MAGNIFIED = 8

Draw = Callable[[QPainter], None]


@dataclass
class Piece:
    """Something that is never split between pages, drawn from its top left corner."""

    height: float
    draw: Draw = lambda painter: None
    space_above: float = 0
    keep_with_next: bool = False
    starts_page: bool = False
    header: "Piece | None" = field(default=None, repr=False)
    """Goes above this piece when it opens a page."""
    links: list[tuple[QRectF, Any]] = field(default_factory=list)
    """The areas that a reader can click, and what each stands for."""

    def scaled(self, factor: float) -> "Piece":
        def draw(painter: QPainter) -> None:
            painter.scale(factor, factor)
            self.draw(painter)

        links = [(QRectF(a.topLeft() * factor, a.size() * factor), to) for a, to in self.links]
        height, space = self.height * factor, self.space_above * factor
        return replace(self, height=height, draw=draw, space_above=space, links=links)


@functools.cache
def _font(size: float, strong: bool) -> QFont:
    load_fonts()
    font = QFont(FAMILY)
    font.setPixelSize(round(size * _MAGNIFIED))
    font.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    # Alternate glyphs have no character of their own, and would be lost to search and copying.
    font.setFeature(QFont.Tag("calt"), 0)
    return font


@functools.lru_cache(maxsize=4096)
def text_width(words: str, size: float, strong: bool = False) -> float:
    metrics = QFontMetricsF(_font(size, strong))
    return max(map(metrics.horizontalAdvance, words.split("\n"))) / _MAGNIFIED + 1


def text(
    words: str,
    size: float,
    width: float = WIDTH,
    colour: str = look.TEXT,
    strong: bool = False,
    right: bool = False,
    tinted: tuple[str, str, str] | None = None,
) -> Piece:
    """Always plain text, wrapped to `width`. `tinted` is (text before, phrase, colour)."""
    layout = QTextLayout(without_overrides(words).replace("\n", "\u2028"), _font(size, strong))
    option = QTextOption(Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    if tinted:
        span, style = QTextLayout.FormatRange(), QTextCharFormat()
        style.setForeground(QColor(tinted[2]))
        span.start, span.length = (
            len(each.encode("utf-16-le", "replace")) // 2 for each in tinted[:2]
        )
        span.format = style
        layout.setFormats([span])
    layout.beginLayout()
    height = 0.0
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width * _MAGNIFIED)
        line.setPosition(QPointF(0, (height + 1.07 * size) * _MAGNIFIED - line.ascent()))
        height += size * _LEADING
    layout.endLayout()

    def draw(painter: QPainter) -> None:
        painter.scale(1 / _MAGNIFIED, 1 / _MAGNIFIED)
        painter.setPen(QColor(colour))
        layout.draw(painter, QPointF())

    return Piece(height, draw)


def place(painter: QPainter, piece: Piece, x: float, y: float) -> None:
    painter.save()
    painter.translate(x, y)
    piece.draw(painter)
    painter.restore()


def group(parts: Sequence[tuple[float, float, Piece]], padding_below: float = 0) -> Piece:
    def draw(painter: QPainter) -> None:
        for x, y, part in parts:
            place(painter, part, x, y)

    links = [(area.translated(x, y), to) for x, y, part in parts for area, to in part.links]
    return Piece(max(y + part.height for _, y, part in parts) + padding_below, draw, links=links)


def stack(pieces: Iterable[Piece], gap: float = 0) -> Piece:
    parts, y = [], 0.0
    for piece in pieces:
        parts.append((0.0, y, piece))
        y += piece.height + gap
    return group(parts)


def panel(width: float, height: float, colour: str, radius: float = 0) -> Piece:
    def draw(painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRectF(0, 0, width, height), radius, radius)

    return Piece(height, draw)


def with_dot(lane: int, label: Piece, size: float, theme: Theme) -> Piece:
    def draw(painter: QPainter) -> None:
        colour = QColor(theme.lane(lane))
        painter.setPen(QPen(colour, 1.4))
        painter.setBrush(QColor("white") if look.is_second_use(lane) else colour)
        painter.drawEllipse(QPointF(4, 0.72 * size), 3, 3)

    return group([(0, 0, Piece(0, draw)), (DOT_WIDTH, 0, label)])


def flow(pieces: Sequence[Piece]) -> Piece:
    """As one page of any length."""
    return group([(0, y, piece) for y, piece in paginate(pieces, math.inf)[0]])


def paginate(pieces: Sequence[Piece], height: float) -> list[list[tuple[float, Piece]]]:
    pages: list[list[tuple[float, Piece]]] = [[]]
    y = 0.0
    for index, piece in enumerate(pieces):
        last = index
        while pieces[last].keep_with_next and last + 1 < len(pieces):
            last += 1
        needed = sum(kept.space_above + kept.height for kept in pieces[index : last + 1])
        needed = needed if needed <= height else piece.space_above + piece.height
        if pages[-1] and (piece.starts_page or y + needed > height):
            pages.append([(0, piece.header)] if piece.header else [])
            y = piece.header.height if piece.header else 0
        elif pages[-1]:
            y += piece.space_above
        pages[-1].append((y, piece))
        y += piece.height
    return pages
