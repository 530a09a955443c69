"""The answers at full height and from their beginning, for an audience to read."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter

from tpsgui.drawing.block_layout import TextStyle
from tpsgui.drawing.fonts import font
from tpsgui.drawing.markdown import TextBlock
from tpsgui.drawing.names import fitted_title
from tpsgui.drawing.reply_blocks import reply_blocks
from tpsgui.drawing.scene import Scene, draw_footer, scaled
from tpsgui.drawing.shapes import (
    CENTRE,
    draw_badge,
    draw_panel,
    draw_text,
    fill_rounded,
    text_width,
)
from tpsgui.drawing.stage import FOOTER_PX, MARGIN_PX, draw_header, panels_in
from tpsgui.drawing.stage_lane import warning_patches
from tpsgui.drawing.text_painter import Scroll, TextPainter

_HEADER_PX, _NAME_PX = 72, 44


class Reader:
    def __init__(self) -> None:
        self.rewind()

    def rewind(self) -> None:
        self.enlarged: int | None = None
        self._texts: dict[int, TextPainter] = {}
        self._pages = self._last_page = 0.0

    @property
    def position(self) -> tuple[int | None, float]:
        return self.enlarged, self._pages

    def scroll(self, pages: float) -> None:
        """All answers move together, and each stops at its own end."""
        self._pages = max(0.0, min(self._pages + pages, self._last_page))

    def enlarge(self, index: int) -> None:
        """For the one that is enlarged already, shows them all again."""
        self.enlarged, self._pages = None if index == self.enlarged else index, 0.0

    def draw(self, painter: QPainter, size: QSize, scene: Scene) -> None:
        painter.fillRect(0, 0, size.width(), size.height(), QColor(scene.theme.page))
        shown = range(len(scene.lanes)) if self.enlarged is None else [self.enlarged]
        with scaled(painter, size) as page:
            room = page.adjusted(MARGIN_PX, _HEADER_PX, -MARGIN_PX, -FOOTER_PX)
            draw_header(painter, QRectF(room.left(), 4, room.width(), _HEADER_PX - 4), 0, scene, [])
            footer = QRectF(room.left(), room.bottom(), room.width(), FOOTER_PX)
            draw_footer(painter, scene, footer, scene.footnote or scene.recorded)
            panels = zip(shown, panels_in(room, len(shown)), strict=True)
            ended = [self._draw_answer(painter, panel, scene, index) for index, panel in panels]
        self._last_page = self._pages if all(ended) else self._pages + 1

    def _draw_answer(self, painter: QPainter, panel: QRectF, scene: Scene, index: int) -> bool:
        """Returns whether its end is in view."""
        theme, lane, box = scene.theme, scene.lanes[index], panel.adjusted(16, 12, -16, -12)
        chosen = index in scene.favourites
        draw_panel(painter, panel, theme, theme.lane(index) if chosen else "")
        draw_badge(painter, QRectF(box.left(), box.top(), 30, 30), index, theme)
        name = QRectF(box.left() + 40, box.top(), box.width() - 40, 30)
        if chosen:
            mark = "★ Room's choice" if len(scene.favourites) == 1 else "★ Tie"
            width_px = text_width(mark, 14, True) + 24
            pill = QRectF(panel.right() - width_px - 12, panel.top() - 11, width_px, 22)
            fill_rounded(painter, pill, 11, theme.lane(index))
            draw_text(painter, pill, mark, 14, theme.card, CENTRE, True)
        title = fitted_title(scene.titles[index], scene.titles, font(20, True), name.width())
        draw_text(painter, name, title, 20, theme.lane(index), strong=True)
        box.setTop(box.top() + _NAME_PX)
        warnings, below_px = warning_patches(box, lane, 14, theme)
        for patch in warnings:
            patch.paint(painter)
        box.setTop(below_px)
        size_px = round(max(14, min(26, 11 + box.width() / 45)))
        text = self._texts.setdefault(index, TextPainter())
        blocks = scene.blinded(reply_blocks(lane).answer) or [TextBlock("aside", "No answer.")]
        text.show(blocks, TextStyle(box.width(), size_px, theme.lane(index), theme))
        end = text.end(box.height())
        top = min(end, text.moved(Scroll(), round(self._pages * (panel.height() - 2 * _NAME_PX))))
        text.draw(painter, box, top)
        if top < end:
            more = QRectF(panel.center().x() - 36, panel.bottom() - 16, 72, 22)
            fill_rounded(painter, more, 11, theme.raised)
            draw_text(painter, more, "more ↓", 13, theme.text, CENTRE)
        return top == end
