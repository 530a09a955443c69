"""Paints blocks of a reply, in panes, on stage and in video. Only blocks in view are laid out."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import bidirectional

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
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
from tpsgui.drawing.shapes import RIGHT, draw_text, faded, fill_rounded
from tpsgui.drawing.theme import Theme

_LINE_SPACING = 1.36
_CODE_SHARE = 0.9
_MOST_KEPT_BLOCKS = 24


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


class BlockLayout:
    def __init__(self, block: Block, style: TextStyle, last: bool) -> None:
        """`last` is whether a box of code ends with this block."""
        self._block, self._style, self._last = block, style, last
        self._picture = CachedPicture()
        self._boxed = block.kind in ("code", "call")
        self._leftwards = not self._boxed and _runs_leftwards(block.source)
        face, size_px = _face(block, style.size_px), style.size_px
        self._line_px = round(face.pixelSize() * _LINE_SPACING)
        self.gap_px = round(size_px * 0.6) * block.spaced
        pad_px = round(size_px * 0.55) * self._boxed
        cell_pad_px = 3 * (block.kind == "table")
        self._top_px = self.gap_px + pad_px * block.first + cell_pad_px
        self._indent_px = block.indent * size_px * 1.6
        across_px = (style.width_px - self._indent_px - 2 * pad_px) / max(1, block.columns)
        left_px = pad_px + self._indent_px * (not self._leftwards)
        self._cells: list[QTextLayout] = []
        for index, spans in enumerate(cells(block)):
            self._cells.append(self._lay_out(spans, face, across_px - 2 * cell_pad_px))
            self._cells[-1].setPosition(QPointF(left_px + index * across_px, self._top_px))
        lines = max(cell.lineCount() for cell in self._cells)
        self.height_px = self._top_px + lines * self._line_px + pad_px * last + cell_pad_px

    def _lay_out(self, spans: list[Span], face: QFont, width_px: float) -> QTextLayout:
        layout = QTextLayout("".join(text for text, _ in spans), face)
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
        layout.beginLayout()
        baseline_px = round(self._line_px * 0.76)
        while (line := layout.createLine()).isValid():
            line.setLineWidth(max(1.0, width_px))
            line.setPosition(QPointF(0, baseline_px - line.ascent()))
            baseline_px += self._line_px
        layout.endLayout()
        return layout

    def offset_at(self, point: QPointF) -> int:
        before = [cell for cell in self._cells[1:] if cell.position().x() <= point.x()]
        cell = self._cells[len(before)]
        number = min(max(0, int((point.y() - self._top_px) // self._line_px)), cell.lineCount() - 1)
        start = sum(utf16_length(each.text()) + 1 for each in self._cells[: len(before)])
        return start + cell.lineAt(number).xToCursor(point.x() - cell.position().x())

    def caret(self) -> QRectF:
        cell = self._cells[-1]
        line = cell.lineAt(cell.lineCount() - 1)
        text = line.naturalTextRect().translated(cell.position())
        left = text.left() - 6 if self._leftwards else text.right() + 3
        return QRectF(left, text.top() + 1, 3, text.height() - 2)

    def draw(self, painter: QPainter, corner: QPointF, selected: tuple[int, int] | None) -> None:
        def paint(inner: QPainter) -> None:
            inner.translate(corner)
            self._paint(inner, selected)

        if self._block.growing:  # it will be another block by the next frame
            painter.save()
            paint(painter)
            painter.restore()
        else:
            box = QRectF(corner.x(), corner.y(), self._style.width_px, self.height_px + 1)
            self._picture.draw(painter, box, self._style.theme.card, selected, paint)

    def _paint(self, painter: QPainter, selected: tuple[int, int] | None) -> None:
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
        start = 0
        for cell in self._cells:
            ranges = []
            if selected:
                shade = QTextCharFormat()
                shade.setBackground(faded(theme.accent, 0.4))
                first = max(0, selected[0] - start)
                ranges = [_format_range(first, max(0, selected[1] - start - first), shade)]
                start += utf16_length(cell.text()) + 1
            cell.draw(painter, QPointF(), ranges)


class TextPainter:
    def __init__(self) -> None:
        self.blocks: Sequence[Block] = ()
        self._style: TextStyle | None = None
        self._layouts: dict[tuple[Block, bool], BlockLayout] = {}
        self._used: set[tuple[Block, bool]] = set()

    def show(self, blocks: Sequence[Block], style: TextStyle) -> None:
        if style != self._style:
            self._layouts = {}
        elif len(self._layouts) > len(self._used) + _MOST_KEPT_BLOCKS:
            self._layouts = {key: self._layouts[key] for key in self._used}
        self.blocks, self._style, self._used = blocks, style, set()

    def layout(self, index: int) -> BlockLayout:
        assert self._style
        block, following = self.blocks[index], self.blocks[index + 1 : index + 2]
        if index == 0:
            block = block._replace(spaced=False)
        last = block.kind in ("code", "call") and all(each.spaced for each in following)
        self._used.add(key := (block, last))
        if key not in self._layouts:
            self._layouts[key] = BlockLayout(block, self._style, last)
        return self._layouts[key]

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
        for index, top_px in self.in_view(scroll, box.height()):
            layout, corner = self.layout(index), QPointF(box.left(), box.top() + top_px)
            selected = None
            if selection and selection[0].block <= index <= selection[1].block:
                start, end = selection
                selected = (
                    start.offset * (index == start.block),
                    end.offset if index == end.block else 2 * len(self.blocks[index].source),
                )
            layout.draw(painter, corner, selected)
            if caret and index == len(self.blocks) - 1:
                painter.fillRect(layout.caret().translated(corner), QColor(self._style.colour))
        if fade_top and scroll != Scroll():  # or half a line would stand at the top
            card, edge = self._style.theme.card, QRectF(box)
            edge.setHeight(min(1.3 * self._style.size_px, box.height() / 4))
            fade = QLinearGradient(edge.topLeft(), edge.bottomLeft())
            fade.setStops([(0.0, QColor(card)), (1.0, faded(card, 0.0))])
            painter.fillRect(edge, fade)
        painter.restore()
