"""Small widgets in the house style. They show whatever text they are given as plain text."""

import functools
import html
from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QLabel,
    QPushButton,
    QWidget,
)

from tpsgui.system.paths import resource
from tpsgui.text.phrases import without_overrides


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so this makes it HTML that shows the text as it is."""
    return (
        "<qt>" + html.escape(without_overrides(text)).replace("\n", "<br>") + "</qt>"
        if text
        else ""
    )


@functools.cache
def icon(name: str) -> QIcon:
    return QIcon(str(resource(f"icons/{name}.svg")))


def set_role(widget: QWidget, role: str) -> None:
    """Pick one of the looks in `resources/style.qss`."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel(without_overrides(text), textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("role", role)
    if wrap:
        result.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return result


def show_message(target: QLabel, text: str, role: str = "") -> None:
    target.setText(without_overrides(text))
    set_role(target, role)
    target.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line that gives way to its neighbours, with the whole text on hover."""

    clicked = Signal()

    def __init__(self, role: str = "", cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._cut = cut
        self.setProperty("role", role)

    def setText(self, text: str) -> None:
        if (line := " ".join(without_overrides(text).split())) != self.text():
            super().setText(line)
            self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self._cut, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class Button(QPushButton):
    """With the focus, Enter and Space are its own, whatever a dialog or a shortcut would do."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, autoDefault=False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ShortcutOverride and _presses_a_button(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space or not _presses_a_button(event):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():  # a held key must not answer the question that it raised
            self.click()


def _presses_a_button(event: QEvent) -> bool:
    return (
        isinstance(event, QKeyEvent)
        and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)
        and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    )


def button(
    text: str, on_click: Callable[[], object] | None = None, role: str = "", tip: str = ""
) -> QPushButton:
    result = Button(text)
    result.setProperty("role", role)
    result.setToolTip(tooltip(tip))
    if on_click:
        result.clicked.connect(lambda: on_click())
    return result
