"""Lays panes out in as few rows as their least width allows, and scrolls when they do not fit."""

import math

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from tpsgui.ui.kit.layouts import GAP_PX
from tpsgui.ui.race.board.pane import Pane

_LEAST_WIDTH_PX = 218
_LEAST_HEIGHT_PX = 168


def grid_shape(panes: int, width_px: int) -> tuple[int, int]:
    """Rows and columns, with the rows as even as they can be."""
    rows = math.ceil(panes / max(1, (width_px + GAP_PX) // (_LEAST_WIDTH_PX + GAP_PX)))
    return rows, math.ceil(panes / rows)


class PaneGrid(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.panes: list[Pane] = []
        self.setAccessibleName("Lanes")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(_LEAST_HEIGHT_PX + 1)  # the style sheet draws a line at the top
        self._canvas = QWidget()
        self.setWidget(self._canvas)
        self.viewport().installEventFilter(self)

    def add(self, pane: Pane) -> None:
        pane.setParent(self._canvas)
        self.panes.append(pane)
        self._arrange()
        pane.show()

    def remove_last(self) -> None:
        pane = self.panes.pop()
        pane.hide()
        pane.deleteLater()
        self._arrange()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize and watched is not self._canvas:
            self._arrange()
        return super().eventFilter(watched, event)

    def _arrange(self) -> None:
        if not self.panes:
            return
        rows, columns = grid_shape(len(self.panes), self.width())
        room = self.viewport().size()
        across = (room.width() + GAP_PX) / columns
        down = max(_LEAST_HEIGHT_PX + GAP_PX, (room.height() + GAP_PX) // rows)
        self._canvas.resize(room.width(), rows * down - GAP_PX)
        for index, pane in enumerate(self.panes):
            line, place = divmod(index, columns)
            pane.setGeometry(
                round(place * across), line * down, int(across) - GAP_PX, down - GAP_PX
            )
