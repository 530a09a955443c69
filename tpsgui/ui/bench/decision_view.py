"""The decision page in the window, where each figure opens the requests behind it."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget

from tpsgui.bench.analysis.decision_page import DecisionPage, Link
from tpsgui.drawing.theme import DARK, Theme
from tpsgui.reports.bench.decision_layout import screen_pieces
from tpsgui.reports.bench.typesetting import Piece, flow
from tpsgui.text.phrases import counted
from tpsgui.ui.kit.widgets import Button, tooltip

_SCROLL_BAR_PX = 16


class _FigureButton(Button):
    """Lies over a painted figure, so that the pointer, Tab and screen readers all find it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__()
        self.setParent(parent)
        self.link, self.colour = Link("", []), QColor()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def show_link(self, link: Link, area: QRectF, theme: Theme) -> None:
        self.link, self.colour = link, QColor(theme.accent)
        action = f"Click to see {counted(sum(map(len, link.requests)), 'request')}."
        self.setAccessibleName(link.title)
        self.setToolTip(tooltip(f"{link.explanation} {action}".strip()))
        self.setGeometry(area.toRect())
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.underMouse() or self.hasFocus():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(self.colour, 1.5))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 6, 6)


class _Sheet(QWidget):
    piece = Piece(0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.piece.draw(painter)


class DecisionView(QScrollArea):
    requests_wanted = Signal(Link)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Summary")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.page, self._theme = DecisionPage("", "", "", ""), DARK
        self.buttons: list[_FigureButton] = []
        self._sheet, self._laid_out_for = _Sheet(), QSize()
        self.setWidget(self._sheet)
        self._sheet.setAutoFillBackground(False)  # which `setWidget` turns on
        copy = QAction("Copy as text", self)
        copy.triggered.connect(lambda: QApplication.clipboard().setText(self.page.text))
        self.addAction(copy)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def show_page(self, page: DecisionPage, theme: Theme) -> None:
        if (page, theme) != (self.page, self._theme):
            self.page, self._theme = page, theme
            self.setAccessibleDescription(page.text)
            self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._laid_out_for != self.size():
            self._lay_out()

    def _page_width(self) -> int:
        """The same with and without a scroll bar, or each layout could call for the other."""
        return max(200, self.width() - _SCROLL_BAR_PX)

    def _lay_out(self) -> None:
        self._laid_out_for = self.size()
        piece = flow(screen_pieces(self.page, self._theme, self._page_width(), self.height() - 2))
        self._sheet.piece = piece
        self._sheet.resize(self._page_width(), round(piece.height) + 8)
        self._sheet.update()
        while len(self.buttons) < len(piece.links):
            self.buttons.append(button := _FigureButton(self._sheet))
            button.clicked.connect(partial(self._open, button))
        for button, (area, link) in zip(self.buttons, piece.links, strict=False):
            button.show_link(link, area, self._theme)
        for button in self.buttons[len(piece.links) :]:
            button.hide()

    def _open(self, button: _FigureButton) -> None:
        self.requests_wanted.emit(button.link)
