"""Paints blocks of a reply, in panes, on stage and in video. Only blocks in view are laid out."""

import functools
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QLinearGradient,
    QPainter,
)

from tpsgui.drawing.block_layout import BlockLayout, TextStyle
from tpsgui.drawing.markdown import TextBlock
from tpsgui.drawing.shapes import faded, qt_colour
from tpsgui.drawing.table_columns import TableShape, table_shape

_ROWS_MEASURED_TOGETHER = 60


_LayoutKey = tuple[TextBlock, bool, TableShape | None]
"""What a layout depends on: its block, whether that ends a box of code, and its table."""


class Scroll(NamedTuple):
    """The first block in view, and how much of it is above the view."""

    block: int = 0
    hidden_px: float = 0.0


class Position(NamedTuple):
    """A place in the text. Its offset counts UTF-16 units, as Qt does."""

    block: int
    offset: int


@functools.lru_cache(maxsize=64)
def _fade(top_px: float, height_px: float, colour: str) -> QBrush:
    fade = QLinearGradient(0, top_px, 0, top_px + height_px)
    fade.setStops([(0.0, QColor(colour)), (1.0, faded(colour, 0.0))])
    return QBrush(fade)


class TextPainter:
    def __init__(self) -> None:
        self.blocks: Sequence[TextBlock] = ()
        self._style: TextStyle | None = None
        self._layouts: dict[_LayoutKey, BlockLayout] = {}
        self._used: dict[int, BlockLayout] = {}
        self._tables: dict[int, TableShape] = {}
        self._growing: dict[int, _LayoutKey] = {}
        """By their index, the blocks that were still growing when they were laid out."""

    def show(self, blocks: Sequence[TextBlock], style: TextStyle) -> None:
        if style != self._style:
            self._layouts, self._growing = {}, {}
        elif self._used:  # dropped as they leave the view, their memory serves the next ones
            used = set(self._used.values())
            self._growing = {i: key for i, key in self._growing.items() if i in self._used}
            self._layouts = {key: each for key, each in self._layouts.items() if each in used}
        self.blocks, self._style, self._used, self._tables = blocks, style, {}, {}

    def layout(self, index: int) -> BlockLayout:
        if index not in self._used:
            block, following = self.blocks[index], self.blocks[index + 1 : index + 2]
            if index == 0:
                block = block._replace(spaced=False)
            last = block.kind in ("code", "call") and all(each.spaced for each in following)
            key = (block, last, self._table_shape(index) if block.kind == "table" else None)
            found = self._layouts.get(key) or self._new_layout(index, key)
            self._used[index] = self._layouts[key] = found
        return self._used[index]

    def _table_shape(self, index: int) -> TableShape:
        assert self._style
        start = index - self.blocks[index].row % _ROWS_MEASURED_TOGETHER
        if start not in self._tables:
            first, *later = self.blocks[start : start + _ROWS_MEASURED_TOGETHER]
            rows = [first, *takewhile(lambda block: block.row, later)]
            self._tables[start] = table_shape(rows, self._style.width_px, self._style.size_px)
        return self._tables[start]

    def _new_layout(self, index: int, key: _LayoutKey) -> BlockLayout:
        assert self._style
        block, last, table = key
        earlier = self._layouts.pop(old, None) if (old := self._growing.pop(index, None)) else None
        if block.growing:
            self._growing[index] = key
        if earlier and earlier.grow_into(block, last):
            return earlier
        return BlockLayout(block, self._style, last, table)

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
                    start.offset if index == start.block else 0,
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
