"""What is pasted or dropped on the prompt box: a request, an image, a file, or only text."""

from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from tpsgui.cases.pasted import looks_like_request
from tpsgui.ui.dropped_logs import dropped_files, dropped_logs
from tpsgui.ui.kit.editor import GrowingEditor

AS_TEXT_KEYS = "Ctrl+Shift+V"
_AS_TEXT_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class PromptEditor(GrowingEditor):
    """A request never enters the box as text, since its key would then be sent as a prompt."""

    request_pasted = Signal(str)
    image_pasted = Signal(QMimeData)
    file_dropped = Signal(Path)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        if dropped_logs(source, on_prompt=True):  # the window takes those
            return False
        return source.hasImage() or bool(dropped_files(source)) or source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if files := dropped_files(source):
            for path in files:
                self.file_dropped.emit(path)
        elif source.hasImage() and (not source.text().strip() or source.hasUrls()):
            self.image_pasted.emit(source)
        elif looks_like_request(source.text()):
            self.request_pasted.emit(source.text())
        else:
            super().insertFromMimeData(source)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_V and event.modifiers() == _AS_TEXT_MODIFIERS:
            self.insertPlainText(QApplication.clipboard().text())
        else:
            super().keyPressEvent(event)
