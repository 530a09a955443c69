"""Dialogs to await. `exec()` would run a second event loop, which breaks asyncio's tasks."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from tpsgui.system.errors import UserError
from tpsgui.ui.kit.focus import move_focus
from tpsgui.ui.kit.layouts import STRETCH, Part, column, row
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.kit.widgets import button, label, show_message


async def accepted(dialog: QDialog) -> bool:
    """Show the dialog and wait. Read its fields before the next `await`, as it is then deleted."""
    closed = asyncio.Event()
    dialog.finished.connect(lambda: closed.set())
    dialog.open()
    try:
        await closed.wait()
        return dialog.result() == QDialog.DialogCode.Accepted
    finally:
        dialog.hide()
        dialog.deleteLater()


class BareDialog(QDialog):
    """For one that lays itself out."""

    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        add_shortcut(self, ["Ctrl+Q"], self._quit)  # the main window's keys do not reach a dialog

    def _quit(self) -> None:
        widget: QWidget | None = self
        while widget and widget.window().close():
            widget = widget.window().parentWidget()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)


class Dialog(BareDialog):
    """Content above a row of buttons. It stays open while `check` finds fault."""

    def __init__(self, parent: QWidget, title: str, accept: str, reject: str = "Cancel") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(440)
        self.problem = label(role="danger", wrap=True)
        self.problem.hide()
        self.accept_button = button(accept, self.accept, "primary")
        self.accept_button.setDefault(True)
        self._buttons = [button(reject, self.reject)] if reject else []
        self._buttons.append(self.accept_button)

    def add_button(self, text: str, on_click: Callable[[], object]) -> None:
        """A third choice, just before the main one. Call it before `lay_out`."""
        self._buttons.insert(-1, button(text, on_click))

    def lay_out(self, *parts: Part, left_buttons: Sequence[QWidget] = ()) -> None:
        layout = column(*parts, self.problem, row(*left_buttons, STRETCH, *self._buttons), gap=12)
        layout.setContentsMargins(20, 18, 20, 16)
        self.setLayout(layout)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():  # the Enter that opened it may still be held
            super().keyPressEvent(event)

    def check(self) -> None:
        """Raise `UserError` to refuse what was entered."""

    def accept(self) -> None:
        try:
            self.check()
        except UserError as error:
            show_message(self.problem, str(error), "danger")
        else:
            super().accept()


async def confirm(
    parent: QWidget, title: str, text: str, action: str, enter_agrees: bool = False
) -> bool:
    """Enter cancels, unless the action loses nothing and is what the user just asked for."""
    dialog = Dialog(parent, title, action)
    dialog.lay_out(label(title, "strong"), label(text, wrap=True))
    if enter_agrees:
        dialog.accept_button.setFocus()
    return await accepted(dialog)


async def inform(parent: QWidget, title: str, text: str) -> None:
    dialog = Dialog(parent, title, "Close", reject="")
    dialog.setMinimumWidth(620)
    dialog.lay_out(label(title, "strong"), label(text, wrap=True))
    await accepted(dialog)


async def ask_text(parent: QWidget, title: str, question: str, text: str = "") -> str | None:
    dialog = Dialog(parent, title, "Save")
    field = QLineEdit(text, maxLength=200)
    field.setAccessibleName(question)
    field.selectAll()
    dialog.lay_out(label(question, wrap=True), field)
    field.setFocus(Qt.FocusReason.OtherFocusReason)
    return field.text().strip() if await accepted(dialog) else None


async def choose_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return Path(dialog.selectedFiles()[0]) if await accepted(dialog) else None


async def choose_files(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    return list(map(Path, dialog.selectedFiles())) if await accepted(dialog) else []


async def choose_save_path(parent: QWidget, kind: str, name: str, suffix: str) -> Path | None:
    dialog = QFileDialog(parent, f"Save as {kind}", filter=f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name + suffix)
    if not await accepted(dialog):
        return None
    path = Path(dialog.selectedFiles()[0])
    if path.suffix.lower() == suffix:
        return path
    path = path.with_name(path.name + suffix)  # Qt takes the end of "v1.2" for a suffix
    question = f"{path.name} exists already."
    return (
        path
        if not path.exists() or await confirm(parent, "Replace it?", question, "Replace")
        else None
    )
