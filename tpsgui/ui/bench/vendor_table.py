"""The decision page's table, where each figure opens the requests behind it."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QSizePolicy

from tpsgui.drawing.fonts import font
from tpsgui.drawing.theme import Theme
from tpsgui.model.names import SEPARATOR
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import counted, printable
from tpsgui.ui.kit.layouts import Card, rule
from tpsgui.ui.kit.widgets import Button, label, tooltip
from tpsgui.wording.table import TICKS, Link, Table, TableCell

_TEXT_PX, _NOTE_PX, _BADGE_PX, _TICK_PX, _INSET_PX = 14, 11, 22, 17, 5
_LEAST_NAME_PX, _MOST_NAME_PX = 150, 320


class CellButton(Button):
    """A button, so that the pointer, Tab and screen readers all find a figure that has a link."""

    def __init__(self, cell: TableCell, is_figure: bool, theme: Theme, height_px: int) -> None:
        super().__init__()
        self.cell, self._theme, self._height_px = cell, theme, height_px
        self._side = Qt.AlignmentFlag.AlignRight if is_figure else Qt.AlignmentFlag.AlignLeft
        self.setText(printable(cell.text))
        self.setAccessibleName(f"{cell.link.title}: {cell}" if cell.link else str(cell))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if cell.link else Qt.FocusPolicy.NoFocus)
        if link := cell.link:
            action = f"Click to see {counted(sum(map(len, link.requests)), 'request')}."
            self.setToolTip(tooltip(f"{link.explanation} {action}".strip()))
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        elif cell.lane is not None:
            self.setToolTip(tooltip(cell.text))

    @property
    def _font(self) -> QFont:
        return font(_TEXT_PX, strong=self.cell.tone not in (None, "muted"))

    @property
    def _indent_px(self) -> int:
        return _TICK_PX if self.cell.tick else 0 if self.cell.lane is None else _BADGE_PX + 9

    def sizeHint(self) -> QSize:
        text_px = QFontMetrics(self._font).horizontalAdvance(self.text())
        note_px = QFontMetrics(font(_NOTE_PX)).horizontalAdvance(self.cell.note)
        width_px = self._indent_px + max(text_px, note_px) + 2 * _INSET_PX + 2
        return QSize(
            width_px if self.cell.lane is None else min(width_px, _MOST_NAME_PX), self._height_px
        )

    def minimumSizeHint(self) -> QSize:
        """Only a name gives way."""
        whole = self.sizeHint()
        return whole if self.cell.lane is None else whole.boundedTo(QSize(_LEAST_NAME_PX, 999))

    def _draw_mark(self, painter: QPainter, line: QRectF) -> None:
        cell, theme = self.cell, self._theme
        painter.setFont(font(12, strong=True))
        if cell.tick:
            mark, tone = TICKS[cell.tick]
            painter.setPen(QColor(getattr(theme, tone)))
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, mark)
        elif cell.lane is not None:
            badge = QRectF(line.left(), (self.height() - _BADGE_PX) / 2, _BADGE_PX, _BADGE_PX)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.lane(cell.lane)))
            painter.drawRoundedRect(badge, 6, 6)
            painter.setPen(QColor(theme.card))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, lane_letter(cell.lane))

    def lines(self) -> tuple[str, str]:
        """The text and the note, as they fit. A long name's model moves beneath its host."""
        room_px = self.width() - 2 * _INSET_PX - self._indent_px
        text, note, metrics = self.text(), printable(self.cell.note), QFontMetrics(self._font)
        if not note and metrics.horizontalAdvance(text) > room_px:
            text, _, note = text.partition(SEPARATOR)
        elide = Qt.TextElideMode.ElideMiddle
        note = QFontMetrics(font(_NOTE_PX)).elidedText(note, elide, room_px)
        return metrics.elidedText(text, elide, room_px), note

    def paintEvent(self, event: QPaintEvent) -> None:
        cell, theme, area = self.cell, self._theme, QRectF(self.rect())
        text, note = self.lines()
        top = area.center().y() - (17 if note else 10)
        line = QRectF(_INSET_PX, top, area.width() - 2 * _INSET_PX, 20)
        words, placing = line.adjusted(self._indent_px, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if cell.link and (self.underMouse() or self.hasFocus()):
                painter.setPen(QPen(QColor(theme.accent), 1.5))
                painter.drawRoundedRect(area.adjusted(1, 1, -1, -1), 6, 6)
            self._draw_mark(painter, line)
            painter.setFont(self._font)
            painter.setPen(QColor(getattr(theme, cell.tone or "text")))
            painter.drawText(words, self._side | placing, text)
            painter.setFont(font(_NOTE_PX))
            painter.setPen(QColor(theme.muted))
            painter.drawText(words.translated(0, 16), self._side | placing, note)


class VendorTable(Card):
    link_chosen = Signal(Link)

    def __init__(self, table: Table, theme: Theme) -> None:
        super().__init__(role="well")
        grid = QGridLayout()
        grid.setSpacing(0)
        self.hold(grid, 10, 6)
        has_notes = any(cell.note for row in table.rows for cell in row)
        height_px = 38 if has_notes else 34
        for column, heading in enumerate(table.headings):
            title = label("\n".join(filter(None, (heading.text, heading.note))), "muted", wrap=True)
            side = Qt.AlignmentFlag.AlignRight if heading.is_figure else Qt.AlignmentFlag.AlignLeft
            title.setAlignment(side | Qt.AlignmentFlag.AlignBottom)
            title.setContentsMargins(_INSET_PX, 2, _INSET_PX, 5)
            grid.addWidget(title, 0, column)
        self.buttons: list[CellButton] = []
        for number, row in enumerate(table.rows, 1):
            grid.addWidget(rule(), 2 * number - 1, 0, 1, len(row))
            for column, (cell, heading) in enumerate(zip(row, table.headings, strict=True)):
                button = CellButton(cell, heading.is_figure, theme, height_px)
                grid.addWidget(button, 2 * number, column)
                if cell.link:
                    button.clicked.connect(partial(self._choose, cell.link))
                    self.buttons.append(button)

    def _choose(self, link: Link) -> None:
        self.link_chosen.emit(link)
