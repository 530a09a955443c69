"""The big button of the prompt bar and the replay bar."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from tpsgui.drawing.shapes import CENTRE, draw_text
from tpsgui.ui.kit.widgets import Button


class StartButton(Button):
    """The action in large type, with its keys beneath."""

    def __init__(self) -> None:
        super().__init__()
        self._keys = ""
        self.setProperty("role", "start")
        self.setFixedWidth(120)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)

    def show_action(self, action: str, keys: str) -> None:
        self._keys = keys
        self.setText(action)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        line = QRectF(0, self.height() / 2 + 4, self.width(), 16)
        with QPainter(self) as painter:
            painter.setOpacity(0.7)
            draw_text(
                painter, line, self._keys, 11, self.palette().buttonText().color().name(), CENTRE
            )
