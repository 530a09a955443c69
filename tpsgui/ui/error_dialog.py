"""Tells the user of an error that no code expected."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tpsgui.system.error_log import describe, log_error
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.widgets import label


class ErrorReporter:
    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._seen: set[str] = set()

    def report(self, error: BaseException) -> None:
        """Once for each error, as one in a paint event would come back with every frame."""
        if (details := describe(error)) in self._seen:
            return
        self._seen.add(details)
        path = log_error(error)
        where = f"They are also in {path}." if path else "They could not be written to the log."
        text = QPlainTextEdit(details, readOnly=True)
        text.setProperty("role", "code")
        text.setAccessibleName("Details")
        dialog = Dialog(self._window, "Unexpected error", "Close", reject="")
        dialog.lay_out(
            label("Something went wrong that should not have", "strong"),
            label(
                "This is a bug in tpsgui. Saved results are safe, and you can go on. The details "
                f"below hold no keys or prompts, so they can go in a bug report. {where}",
                wrap=True,
            ),
            text,
        )
        dialog.resize(640, 380)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
