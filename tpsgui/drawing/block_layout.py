"""One block of a reply, broken into lines and painted."""

import functools
import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import bidirectional

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QPainter,
    QTextCharFormat,
    QTextLayout,
    QTextLine,
    QTextOption,
)

from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.fonts import CODE_SHARE, code_font, font
from tpsgui.drawing.inline_text import StyledText, cells
from tpsgui.drawing.markdown import TextBlock
from tpsgui.drawing.shapes import RIGHT, draw_text, faded, fill_rounded, qt_colour
from tpsgui.drawing.table_columns import TableShape
from tpsgui.drawing.theme import Theme

_LINE_SPACING = 1.36
_CODE_BREAK = re.compile(r".*\S(?:\s+|(?<=[,;(\[{]))(?=\S)")
_CODE_SEAM = re.compile(r".*\w(?=\.\D|[/=&|?:])")
_NAME_SEAM = re.compile(r".*[^\W_](?:_(?=\w)|(?<=[a-z])(?=[A-Z]))")
# Each with the least share of the line that it must leave filled.
_CODE_BREAKS = (
    (_CODE_BREAK, 1 / 2),
    (_CODE_SEAM, 1 / 2),
    (_CODE_BREAK, 1 / 3),
    (_NAME_SEAM, 1 / 3),
)
_MOST_STRIPS = 6
_CELL_DIVIDER = ("\u00a0| ", frozenset({"comment"}))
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


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


@functools.lru_cache(maxsize=512)
def _format(styles: frozenset[str], size_px: int, colour: str, theme: Theme) -> QTextCharFormat:
    found = QTextCharFormat()
    if styles & {"code", "math"}:
        found.setFont(code_font(round(size_px * CODE_SHARE)))
    if "code" in styles:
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
def _option(leftwards: bool, is_code: bool) -> QTextOption:
    option, modes = QTextOption(), QTextOption.WrapMode
    option.setWrapMode(modes.WrapAnywhere if is_code else modes.WrapAtWordBoundaryOrAnywhere)
    if leftwards:
        option.setTextDirection(Qt.LayoutDirection.RightToLeft)
        option.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute)
    return option


def _runs_leftwards(text: str) -> bool:
    return next((way for c in text if (way := bidirectional(c)) in ("L", "R", "AL")), "L") != "L"


def _face(block: TextBlock, size_px: int) -> QFont:
    if block.kind in ("code", "call"):
        return code_font(round(size_px * CODE_SHARE))
    if block.kind == "heading":
        return font(round(size_px * 1.12), strong=True)
    if block.kind == "table":
        return font(size_px, strong=block.first)
    return font(size_px, italic=block.kind == "aside")


def _is_divisible(block: TextBlock, spans: list[list[StyledText]]) -> bool:
    texts = (text for text, _ in spans[0] if not text.isascii())
    return block.kind != "table" and not any(map(_NOT_DIVISIBLE.search, texts))


def _extends(spans: list[StyledText], earlier: list[StyledText]) -> bool:
    if not 0 < len(earlier) <= len(spans):
        return False
    (text, styles), (start, earlier_styles) = spans[len(earlier) - 1], earlier[-1]
    same_before = spans[: len(earlier) - 1] == earlier[:-1]
    return same_before and styles == earlier_styles and text.startswith(start)


def _spans_from(spans: list[StyledText], offset: int) -> list[StyledText]:
    found = []
    for text, styles in spans:
        if offset < len(text):
            found.append((text[max(0, offset) :], styles))
        offset -= len(text)
    return found


def _break_between_tokens(line: QTextLine, code: str) -> None:
    """Shortens a full line to its last space, comma or bracket, or else a dot or a name's seam."""
    start, length = line.textStart(), line.textLength()
    if start + length < len(code) == utf16_length(code):
        fitted = code[start : start + length + 1]
        for rule, least in _CODE_BREAKS:
            if (found := rule.match(fitted)) and least * length <= found.end() <= length:
                line.setNumColumns(found.end())
                return


@dataclass
class _Strip:
    """The lines that were laid out together, and their picture. The next strip covers the last."""

    top_px: float
    bottom_px: float
    cells: list[QTextLayout]
    unseen_px: float = math.inf
    """Lines at the top that have never been in view are not painted."""
    picture: CachedPicture = field(default_factory=CachedPicture)


class BlockLayout:
    def __init__(
        self, block: TextBlock, style: TextStyle, last: bool, table: TableShape | None
    ) -> None:
        """`last` is whether a box of code ends with this block."""
        style = style._replace(size_px=table.size_px) if table else style
        self._block, self._style, self._last, self._table = block, style, last, table
        self._boxed = block.kind in ("code", "call")
        self._leftwards = not self._boxed and _runs_leftwards(block.source)
        self._face, size_px = _face(block, style.size_px), style.size_px
        self._line_px = round(self._face.pixelSize() * _LINE_SPACING)
        self.gap_px = round(size_px * 0.6) if block.spaced else 0
        self._pad_px = pad_px = round(size_px * 0.55) if self._boxed else 0
        self._cell_pad_px = 3 if table else 0
        self._top_px = self.gap_px + (pad_px if block.first else 0) + self._cell_pad_px
        self._indent_px = block.indent * size_px * 1.6
        self._across_px = style.width_px - self._indent_px - 2 * pad_px
        self._spans = cells(block)
        if table and not table.columns:
            divided = [span for cell in self._spans for span in (*cell, _CELL_DIVIDER)]
            self._spans = [divided[:-1]]
        self._hang_px = 0.0
        if self._boxed:  # a line that is wrapped goes on beyond its own indentation
            indent = len(block.source) - len(block.source.lstrip()) + 2
            self._hang_px = min(indent * self._face.pixelSize() * 0.6, self._across_px / 3)
        self._strips: list[_Strip] = []
        self._lay_out_whole()

    def grow_into(self, block: TextBlock, last: bool) -> bool:
        """Lays out only the last line and what has joined it. False if more than that changed."""
        alike = block._replace(source=self._block.source, growing=True) == self._block
        if not alike or self._boxed or len(self._strips) >= _MOST_STRIPS:
            return False
        spans = cells(block)
        if not (_is_divisible(block, spans) and _extends(spans[0], self._spans[0])):
            return False
        self._block, self._last, self._spans = block, last, spans
        (cell,) = self._strips[-1].cells
        if settled := cell.lineCount() - 1:
            self._start += self._last_line.textStart()
            self._settled_lines += settled
        else:
            self._strips.pop()
        self._lay_out([_spans_from(spans[0], self._start)])
        return True

    def _lay_out_whole(self) -> None:
        self._strips, self._start, self._settled_lines = [], 0, 0
        self._lay_out(self._spans)

    def _lay_out(self, texts: list[list[StyledText]]) -> None:
        """Adds a strip with the text from `_start` on."""
        top_px = self._top_px + self._settled_lines * self._line_px
        left_px = self._pad_px + (0 if self._leftwards else self._indent_px)
        layouts, lines = [self._text_layout(spans) for spans in texts], 0
        columns = (self._table and self._table.columns) or [(left_px, self._across_px)]
        for cell, column in zip(layouts, columns, strict=False):
            lines = max(lines, self._wrap(cell, *column, top_px))
        below_px = (self._pad_px if self._last else 0) + self._cell_pad_px
        self.height_px = top_px + lines * self._line_px + below_px
        self._strips.append(_Strip(top_px if self._strips else 0, self.height_px, layouts))

    def _text_layout(self, spans: list[StyledText]) -> QTextLayout:
        layout = QTextLayout("".join(text for text, _ in spans), self._face)
        layout.setTextOption(_option(self._leftwards, self._boxed))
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

    def _wrap(self, layout: QTextLayout, left_px: float, width_px: float, top_px: float) -> int:
        """Returns the number of lines."""
        lines, baseline_px = 0, top_px + round(self._line_px * 0.76)
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            hang_px = self._hang_px if lines else 0
            line.setLineWidth(max(1.0, width_px - hang_px))
            if self._boxed:
                _break_between_tokens(line, layout.text())
            y = baseline_px + lines * self._line_px - line.ascent()
            line.setPosition(QPointF(left_px + hang_px, y))
            self._last_line, lines = line, lines + 1
        layout.endLayout()
        return lines

    def whole_cells(self) -> list[QTextLayout]:
        if len(self._strips) > 1:
            self._lay_out_whole()
        return self._strips[0].cells

    def offset_at(self, point: QPointF) -> int:
        layouts = self.whole_cells()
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
            self.whole_cells()
        (left_px, top_px), style = corner_px, self._style
        for strip in self._strips:
            if strip.bottom_px > hidden_px:
                strip.unseen_px = min(strip.unseen_px, max(strip.top_px, hidden_px))
                height_px = strip.bottom_px - strip.top_px + 1
                box = (left_px, top_px + strip.top_px, style.width_px, height_px)
                paint = functools.partial(self._paint, strip, selected)
                strip.picture.draw(
                    painter, box, style.theme.card, (strip.unseen_px, selected), paint
                )

    def _paint(self, strip: _Strip, selected: tuple[int, int] | None, painter: QPainter) -> None:
        block, theme = self._block, self._style.theme
        painter.translate(0, -strip.top_px)
        if block.marker or block.kind not in ("prose", "heading", "aside"):
            self._paint_ground(painter)
        painter.setPen(qt_colour(theme.muted if block.kind in ("aside", "quote") else theme.text))
        seen, start = QRectF(0, strip.unseen_px, self._style.width_px, self.height_px), 0
        for cell in strip.cells:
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
            for number in range(1, self._strips[0].cells[0].lineCount()):
                top_px, right_px = (
                    self._top_px + number * self._line_px,
                    self._pad_px + self._hang_px,
                )
                place = QRectF(0, top_px, right_px - 2, self._line_px)
                draw_text(painter, place, "↳", 0.8 * size_px, theme.muted, RIGHT)
        elif block.kind == "quote":
            left = width_px - 7 if self._leftwards else 4
            painter.fillRect(QRectF(left, box.top(), 3, box.height()), QColor(theme.faint))
        elif block.kind in ("rule", "table"):
            y = box.center().y() if block.kind == "rule" else box.bottom() - 1
            painter.fillRect(QRectF(0, round(y), width_px, 1), QColor(theme.border))
        if block.marker:
            left = width_px - self._indent_px if self._leftwards else self._indent_px - 105
            place = QRectF(left + (5 if self._leftwards else 0), self._top_px, 100, self._line_px)
            draw_text(painter, place, block.marker, size_px, theme.muted, RIGHT - self._leftwards)
