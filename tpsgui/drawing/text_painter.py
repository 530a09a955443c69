"""Paints blocks of a reply, in panes, on stage and in video. Only blocks in view are laid out."""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import bidirectional

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QLinearGradient,
    QPainter,
    QTextCharFormat,
    QTextLayout,
    QTextLine,
    QTextOption,
)

from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.fonts import code_font, font
from tpsgui.drawing.markdown import Block, Span, cells
from tpsgui.drawing.shapes import RIGHT, draw_text, faded, fill_rounded
from tpsgui.drawing.theme import Theme

_LINE_SPACING = 1.36
_CODE_SHARE = 0.9
_MOST_BANDS = 6
_ORIGIN = QPointF()
# Text whose direction, shapes or height reach across lines, or whose offsets differ in UTF-16.
_NOT_DIVISIBLE = re.compile(
    "[\u0300-\u036f\u0590-\u1dff\u200e\u200f\u202a-\u202e\u2066-\u2069\ufb1d-\ufeff"
    "\U00010000-\U0010ffff]"
)


class TextStyle(NamedTuple):
    width_px: float
    size_px: int
    colour: str
    """The lane's, for keywords and the caret."""
    theme: Theme


class Scroll(NamedTuple):
    """The first block in view, and how much of it is above the view."""

    block: int = 0
    hidden_px: float = 0.0


class Position(NamedTuple):
    """A place in the text. Its offset counts UTF-16 units, as Qt does."""

    block: int
    offset: int


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


@functools.lru_cache(maxsize=512)
def _format(styles: frozenset[str], size_px: int, colour: str, theme: Theme) -> QTextCharFormat:
    found = QTextCharFormat()
    if "code" in styles:
        found.setFont(code_font(round(size_px * _CODE_SHARE)))
        found.setBackground(QColor(theme.raised))
    if "strong" in styles:
        found.setFontWeight(QFont.Weight.DemiBold)
    found.setFontItalic("em" in styles)
    found.setFontStrikeOut("s" in styles)
    found.setFontUnderline("a" in styles)
    colours = {"keyword": colour, "string": theme.good, "comment": theme.muted}
    for style in styles & colours.keys():
        found.setForeground(QColor(colours[style]))
    return found


def _format_range(start: int, length: int, style: QTextCharFormat) -> QTextLayout.FormatRange:
    found = QTextLayout.FormatRange()
    found.start, found.length, found.format = start, length, style
    return found


@functools.cache
def _option(leftwards: bool) -> QTextOption:
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    if leftwards:
        option.setTextDirection(Qt.LayoutDirection.RightToLeft)
        option.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute)
    return option


@functools.lru_cache(maxsize=64)
def _fade(top_px: float, height_px: float, colour: str) -> QBrush:
    fade = QLinearGradient(0, top_px, 0, top_px + height_px)
    fade.setStops([(0.0, QColor(colour)), (1.0, faded(colour, 0.0))])
    return QBrush(fade)


def _runs_leftwards(text: str) -> bool:
    return next((way for c in text if (way := bidirectional(c)) in ("L", "R", "AL")), "L") != "L"


def _face(block: Block, size_px: int) -> QFont:
    if block.kind in ("code", "call"):
        return code_font(round(size_px * _CODE_SHARE))
    if block.kind == "heading":
        return font(round(size_px * 1.12), strong=True)
    if block.kind == "table":
        return font(round(size_px * _CODE_SHARE), strong=block.first)
    return font(size_px, italic=block.kind == "aside")


def _is_divisible(block: Block, spans: list[list[Span]]) -> bool:
    texts = (text for text, _ in spans[0] if not text.isascii())
    return not block.columns and not any(map(_NOT_DIVISIBLE.search, texts))


def _extends(spans: list[Span], earlier: list[Span]) -> bool:
    if not 0 < len(earlier) <= len(spans):
        return False
    (text, styles), (start, earlier_styles) = spans[len(earlier) - 1], earlier[-1]
    same_before = spans[: len(earlier) - 1] == earlier[:-1]
    return same_before and styles == earlier_styles and text.startswith(start)


def _spans_from(spans: list[Span], offset: int) -> list[Span]:
    found = []
    for text, styles in spans:
        if offset < len(text):
            found.append((text[max(0, offset) :], styles))
        offset -= len(text)
    return found


@dataclass
class _Band:
    """Lines that later text will not change, so that they are painted once."""

    top_px: float
    bottom_px: float
    lines: list[QTextLine]
    owners: list[QTextLayout]
    """A line lasts only as long as its layout."""
    unseen_lines: float = math.inf
    """Those at the top that have never been in view are not painted."""
    picture: CachedPicture = field(default_factory=CachedPicture)


class BlockLayout:
    def __init__(self, block: Block, style: TextStyle, last: bool) -> None:
        """`last` is whether a box of code ends with this block."""
        self._block, self._style, self._last = block, style, last
        self._boxed = block.kind in ("code", "call")
        self._leftwards = not self._boxed and _runs_leftwards(block.source)
        self._face, size_px = _face(block, style.size_px), style.size_px
        self._line_px = round(self._face.pixelSize() * _LINE_SPACING)
        self.gap_px = round(size_px * 0.6) * block.spaced
        self._pad_px = pad_px = round(size_px * 0.55) * self._boxed
        self._cell_pad_px = 3 * (block.kind == "table")
        self._top_px = self.gap_px + pad_px * block.first + self._cell_pad_px
        self._indent_px = block.indent * size_px * 1.6
        self._across_px = (style.width_px - self._indent_px - 2 * pad_px) / max(1, block.columns)
        self._spans = cells(block)
        self._bands: list[_Band] = []
        self._lay_out_whole()

    def grow_into(self, block: Block, last: bool) -> bool:
        """Lays out only the last line and what has joined it. False if more than that changed."""
        alike = block._replace(source=self._block.source, growing=True) == self._block
        if not alike or len(self._bands) >= _MOST_BANDS:
            return False
        spans = cells(block)
        if not (_is_divisible(block, spans) and _extends(spans[0], self._spans[0])):
            return False
        self._block, self._last, self._spans = block, last, spans
        self._start += self._open_lines[0].textStart()
        self._lay_out([_spans_from(spans[0], self._start)])
        return True

    def _lay_out_whole(self) -> None:
        self._bands, self._start = [], 0
        self._lay_out(self._spans)

    def _lay_out(self, texts: list[list[Span]]) -> None:
        """The text from `_start` on, below the bands. What may yet change stays out of them."""
        from_px = self._bands[-1].bottom_px if self._bands else 0
        top_px = from_px or self._top_px
        left_px = self._pad_px + self._indent_px * (not self._leftwards)
        self._cells = [self._text_layout(spans) for spans in texts]
        lines, most = [], 0
        for index, cell in enumerate(self._cells):
            lines += self._wrap(cell, left_px + index * self._across_px, top_px)
            most = max(most, cell.lineCount())
        self._last_line, end_px = lines[-1], top_px + most * self._line_px
        self.height_px = end_px + self._pad_px * self._last + self._cell_pad_px
        settled, to_px = len(lines), self.height_px
        if self._block.growing:
            settled = (settled - 1) * _is_divisible(self._block, self._spans)
            to_px = end_px - self._line_px
        self._open_lines = lines[settled:]
        if settled:
            self._bands.append(_Band(from_px, to_px, lines[:settled], self._cells))

    def _text_layout(self, spans: list[Span]) -> QTextLayout:
        layout = QTextLayout("".join(text for text, _ in spans), self._face)
        layout.setTextOption(_option(self._leftwards))
        layout.setCacheEnabled(True)
        ranges, start = [], 0
        for text, styles in spans:
            if styles:
                ranges.append(
                    _format_range(start, utf16_length(text), _format(styles, *self._style[1:]))
                )
            start += utf16_length(text)
        if ranges:
            layout.setFormats(ranges)
        return layout

    def _wrap(self, layout: QTextLayout, left_px: float, top_px: float) -> list[QTextLine]:
        lines, width_px = [], max(1.0, self._across_px - 2 * self._cell_pad_px)
        layout.beginLayout()
        baseline_px = top_px + round(self._line_px * 0.76)
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width_px)
            line.setPosition(QPointF(left_px, baseline_px - line.ascent()))
            lines.append(line)
            baseline_px += self._line_px
        layout.endLayout()
        return lines

    def offset_at(self, point: QPointF) -> int:
        if self._start:
            self._lay_out_whole()
        before = [cell for cell in self._cells[1:] if cell.lineAt(0).x() <= point.x()]
        cell = self._cells[len(before)]
        number = min(max(0, int((point.y() - self._top_px) // self._line_px)), cell.lineCount() - 1)
        start = sum(utf16_length(each.text()) + 1 for each in self._cells[: len(before)])
        return start + cell.lineAt(number).xToCursor(point.x())

    def caret(self) -> QRectF:
        text = self._last_line.naturalTextRect()
        left = text.left() - 6 if self._leftwards else text.right() + 3
        return QRectF(left, text.top() + 1, 3, text.height() - 2)

    def draw(self, painter: QPainter, left_px: float, top_px: float, hidden_px: float) -> None:
        """`hidden_px` is how much of the block is above the view."""
        if self._open_lines:
            painter.save()
            self._paint(painter, left_px, top_px, self._open_lines)
            painter.restore()
        width_px, card = self._style.width_px, self._style.theme.card
        for band in self._bands:
            if band.bottom_px <= hidden_px:
                continue
            above = (hidden_px - max(band.top_px, self._top_px)) // self._line_px
            band.unseen_lines = min(band.unseen_lines, 0 if self._block.columns else max(0, above))
            lines = band.lines[int(band.unseen_lines) :]
            paint = functools.partial(self._paint, left_px=left_px, top_px=top_px, lines=lines)
            box = QRectF(left_px, top_px + band.top_px, width_px, band.bottom_px - band.top_px + 1)
            band.picture.draw(painter, box, card, band.unseen_lines, paint)

    def draw_selected(
        self, painter: QPainter, left_px: float, top_px: float, start: int, end: int
    ) -> None:
        if self._start:
            self._lay_out_whole()
        shade = QTextCharFormat()
        shade.setBackground(faded(self._style.theme.accent, 0.4))
        painter.save()
        self._paint(painter, left_px, top_px, [])
        for cell in self._cells:
            first = max(0, start)
            cell.draw(painter, _ORIGIN, [_format_range(first, max(0, end - first), shade)])
            start, end = (offset - utf16_length(cell.text()) - 1 for offset in (start, end))
        painter.restore()

    def _paint(
        self, painter: QPainter, left_px: float, top_px: float, lines: list[QTextLine]
    ) -> None:
        painter.translate(left_px, top_px)
        block, (width_px, size_px, _, theme) = self._block, self._style
        box = QRectF(0, self.gap_px, width_px, self.height_px - self.gap_px)
        if self._boxed:  # corners in the middle of the code fall outside the block
            painter.setClipRect(box.adjusted(0, 0, 0, 1), Qt.ClipOperation.IntersectClip)
            whole = box.adjusted(0, 0 if block.first else -9, 0, 0 if self._last else 9)
            fill_rounded(painter, whole, 6, theme.page)
        elif block.kind == "quote":
            left = width_px - 7 if self._leftwards else 4
            painter.fillRect(QRectF(left, box.top(), 3, box.height()), QColor(theme.faint))
        elif block.kind in ("rule", "table"):
            y = box.center().y() if block.kind == "rule" else box.bottom() - 1
            painter.fillRect(QRectF(0, round(y), width_px, 1), QColor(theme.border))
        if block.marker:
            left = width_px - self._indent_px if self._leftwards else self._indent_px - 105
            place = QRectF(left + 5 * self._leftwards, self._top_px, 100, self._line_px)
            draw_text(painter, place, block.marker, size_px, theme.muted, RIGHT - self._leftwards)
        painter.setPen(QColor(theme.muted if block.kind in ("aside", "quote") else theme.text))
        for line in lines:
            line.draw(painter, _ORIGIN)


class TextPainter:
    def __init__(self) -> None:
        self.blocks: Sequence[Block] = ()
        self._style: TextStyle | None = None
        self._layouts: dict[tuple[Block, bool], BlockLayout] = {}
        self._used: dict[int, BlockLayout] = {}
        self._growing: dict[int, tuple[Block, bool]] = {}
        """By their index, the blocks that were still growing when they were laid out."""

    def show(self, blocks: Sequence[Block], style: TextStyle) -> None:
        if style != self._style:
            self._layouts, self._growing = {}, {}
        elif self._used:  # dropped as they leave the view, their memory serves the next ones
            used = set(self._used.values())
            self._growing = {i: key for i, key in self._growing.items() if i in self._used}
            self._layouts = {key: each for key, each in self._layouts.items() if each in used}
        self.blocks, self._style, self._used = blocks, style, {}

    def layout(self, index: int) -> BlockLayout:
        if index not in self._used:
            block, following = self.blocks[index], self.blocks[index + 1 : index + 2]
            if index == 0:
                block = block._replace(spaced=False)
            last = block.kind in ("code", "call") and all(each.spaced for each in following)
            found = self._layouts.get((block, last)) or self._new_layout(index, block, last)
            self._used[index] = self._layouts[block, last] = found
        return self._used[index]

    def _new_layout(self, index: int, block: Block, last: bool) -> BlockLayout:
        assert self._style
        earlier = self._layouts.pop(key, None) if (key := self._growing.pop(index, None)) else None
        if block.growing:
            self._growing[index] = (block, last)
        if earlier and earlier.grow_into(block, last):
            return earlier
        return BlockLayout(block, self._style, last)

    def end(self, height_px: float) -> Scroll:
        """The scroll position at which a view of this height shows the last line."""
        for index in reversed(range(len(self.blocks))):
            height_px -= self.layout(index).height_px
            if height_px <= 0:
                return Scroll(index, -height_px)
        return Scroll()

    def moved(self, scroll: Scroll, down_px: float) -> Scroll:
        index, hidden_px = scroll.block, scroll.hidden_px + down_px
        while hidden_px < 0 and index:
            index -= 1
            hidden_px += self.layout(index).height_px
        while index < len(self.blocks) - 1 and hidden_px >= self.layout(index).height_px:
            hidden_px -= self.layout(index).height_px
            index += 1
        return Scroll(index, max(0.0, hidden_px))

    def in_view(self, scroll: Scroll, height_px: float) -> Iterator[tuple[int, float]]:
        """Each block's index, and how far below the top of the view it starts."""
        index, top_px = scroll.block, -scroll.hidden_px
        while index < len(self.blocks) and top_px < height_px:
            yield index, top_px
            top_px += self.layout(index).height_px
            index += 1

    def draw(
        self,
        painter: QPainter,
        box: QRectF,
        scroll: Scroll,
        caret: bool = False,
        selection: tuple[Position, Position] | None = None,
        fade_top: bool = True,
    ) -> None:
        assert self._style
        painter.save()
        painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
        left_px, view_top_px = box.left(), box.top()
        for index, below_px in self.in_view(scroll, box.height()):
            layout, top_px = self.layout(index), view_top_px + below_px
            if selection and selection[0].block <= index <= selection[1].block:
                start, end = selection
                first = start.offset * (index == start.block)
                last = end.offset if index == end.block else 2 * len(self.blocks[index].source)
                layout.draw_selected(painter, left_px, top_px, first, last)
            else:
                layout.draw(painter, left_px, top_px, -below_px)
            if caret and index == len(self.blocks) - 1:
                mark = layout.caret().translated(left_px, top_px)
                painter.fillRect(mark, QColor(self._style.colour))
        if fade_top and scroll != Scroll():  # or half a line would stand at the top
            edge_px = min(1.3 * self._style.size_px, box.height() / 4)
            fade = _fade(view_top_px, edge_px, self._style.theme.card)
            painter.fillRect(QRectF(left_px, view_top_px, box.width(), edge_px), fade)
        painter.restore()
