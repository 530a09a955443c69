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
    QTextOption,
)

from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.fonts import code_font, font
from tpsgui.drawing.markdown import Block, Span, cells
from tpsgui.drawing.shapes import RIGHT, draw_text, faded, fill_rounded, qt_colour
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
    """The lines that were laid out together, and their picture. The next band covers the last."""

    top_px: float
    bottom_px: float
    cells: list[QTextLayout]
    unseen_px: float = math.inf
    """Lines at the top that have never been in view are not painted."""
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
        (cell,) = self._bands[-1].cells
        if settled := cell.lineCount() - 1:
            self._start += self._last_line.textStart()
            self._settled_lines += settled
        else:
            self._bands.pop()
        self._lay_out([_spans_from(spans[0], self._start)])
        return True

    def _lay_out_whole(self) -> None:
        self._bands, self._start, self._settled_lines = [], 0, 0
        self._lay_out(self._spans)

    def _lay_out(self, texts: list[list[Span]]) -> None:
        """Adds a band with the text from `_start` on."""
        top_px = self._top_px + self._settled_lines * self._line_px
        left_px = self._pad_px + self._indent_px * (not self._leftwards)
        layouts, lines = [self._text_layout(spans) for spans in texts], 0
        for index, cell in enumerate(layouts):
            lines = max(lines, self._wrap(cell, left_px + index * self._across_px, top_px))
        below_px = self._pad_px * self._last + self._cell_pad_px
        self.height_px = top_px + lines * self._line_px + below_px
        self._bands.append(_Band(top_px if self._bands else 0, self.height_px, layouts))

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

    def _wrap(self, layout: QTextLayout, left_px: float, top_px: float) -> int:
        """Returns the number of lines."""
        lines, width_px = 0, max(1.0, self._across_px - 2 * self._cell_pad_px)
        place, baseline_px = QPointF(left_px, 0), top_px + round(self._line_px * 0.76)
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width_px)
            place.setY(baseline_px + lines * self._line_px - line.ascent())
            line.setPosition(place)
            self._last_line, lines = line, lines + 1
        layout.endLayout()
        return lines

    def _whole_cells(self) -> list[QTextLayout]:
        if len(self._bands) > 1:
            self._lay_out_whole()
        return self._bands[0].cells

    def offset_at(self, point: QPointF) -> int:
        layouts = self._whole_cells()
        before = [cell for cell in layouts[1:] if cell.lineAt(0).x() <= point.x()]
        cell = layouts[len(before)]
        number = min(max(0, int((point.y() - self._top_px) // self._line_px)), cell.lineCount() - 1)
        start = sum(utf16_length(each.text()) + 1 for each in layouts[: len(before)])
        return start + cell.lineAt(number).xToCursor(point.x())

    def caret(self) -> QRectF:
        text = self._last_line.naturalTextRect()
        left = text.left() - 6 if self._leftwards else text.right() + 3
        return QRectF(left, text.top() + 1, 3, text.height() - 2)

    def draw(
        self,
        painter: QPainter,
        corner_px: tuple[float, float],
        hidden_px: float,
        selected: tuple[int, int] | None,
    ) -> None:
        """`hidden_px` is how much of the block is above the view."""
        if selected:
            self._whole_cells()
        (left_px, top_px), style = corner_px, self._style
        for band in self._bands:
            if band.bottom_px > hidden_px:
                band.unseen_px = min(band.unseen_px, max(band.top_px, hidden_px))
                height_px = band.bottom_px - band.top_px + 1
                box = (left_px, top_px + band.top_px, style.width_px, height_px)
                paint = functools.partial(self._paint, band, selected)
                band.picture.draw(painter, box, style.theme.card, (band.unseen_px, selected), paint)

    def _paint(self, band: _Band, selected: tuple[int, int] | None, painter: QPainter) -> None:
        block, theme = self._block, self._style.theme
        painter.translate(0, -band.top_px)
        if block.marker or block.kind not in ("prose", "heading", "aside"):
            self._paint_ground(painter)
        painter.setPen(qt_colour(theme.muted if block.kind in ("aside", "quote") else theme.text))
        seen, start = QRectF(0, band.unseen_px, self._style.width_px, self.height_px), 0
        for cell in band.cells:
            ranges = []
            if selected:
                shade = QTextCharFormat()
                shade.setBackground(faded(theme.accent, 0.4))
                first = max(0, selected[0] - start)
                ranges = [_format_range(first, max(0, selected[1] - start - first), shade)]
                start += utf16_length(cell.text()) + 1
            cell.draw(painter, _ORIGIN, ranges, seen)

    def _paint_ground(self, painter: QPainter) -> None:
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
    ) -> float:
        """Covers the style's width from the top of the box down to the y that it returns."""
        assert self._style
        painter.save()
        painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
        left_px, view_top_px = box.left(), box.top()
        bottom_px = view_top_px
        for index, below_px in self.in_view(scroll, box.height()):
            layout, top_px = self.layout(index), view_top_px + below_px
            selected = None
            if selection and selection[0].block <= index <= selection[1].block:
                start, end = selection
                selected = (
                    start.offset * (index == start.block),
                    end.offset if index == end.block else 2 * len(self.blocks[index].source),
                )
            layout.draw(painter, (left_px, top_px), -below_px, selected)
            bottom_px = top_px + layout.height_px
            if caret and index == len(self.blocks) - 1:
                mark = layout.caret().translated(left_px, top_px)
                painter.fillRect(mark, qt_colour(self._style.colour))
        if fade_top and scroll != Scroll():  # or half a line would stand at the top
            edge_px = min(1.3 * self._style.size_px, box.height() / 4)
            fade = _fade(view_top_px, edge_px, self._style.theme.card)
            painter.fillRect(QRectF(left_px, view_top_px, self._style.width_px, edge_px), fade)
        painter.restore()
        return bottom_px
