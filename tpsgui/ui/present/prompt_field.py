"""Where the presenter types a prompt during a show."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget


class PromptField(QLineEdit):
    ended = Signal(str)
    """With the prompt after Enter, and with nothing after Esc."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, placeholderText="Type a prompt, then press Enter")
        self.setAccessibleName("Prompt")

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ShortcutOverride:  # no key is the show's while one types
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            text = "" if event.key() == Qt.Key.Key_Escape else self.text().strip()
            self.clear()
            self.ended.emit(text)
        else:
            super().keyPressEvent(event)
