"""Reading a log in the window: its progress, and whatever the reader has to ask."""

import asyncio
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QProgressBar, QWidget

from tpsgui.cases.log import LogSource, candidate_fields, read_in_background
from tpsgui.cases.rows import UnknownLayout
from tpsgui.cases.traces import UnknownUnit
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import without_overrides
from tpsgui.ui.context import Context
from tpsgui.ui.kit.layouts import STRETCH, boxed, column, row
from tpsgui.ui.kit.widgets import button, label, show_message

_STEPS = 1000
_WIDTH_PX = 560
_MOST_FIELDS_IN_SIGHT = 8
_FIELDS_QUESTION = "Which fields make up each prompt? They are sent together, in this order."


class LogReader(QWidget):
    finished = Signal(object)
    """With the `RequestLog`, whose `source` holds the user's answers."""
    cancelled = Signal()
    busy = Signal()
    """It has begun to read or to ask."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._source, self._unit_key = context, LogSource(()), ""
        self._task: asyncio.Task[None] | None = None
        self.heading, self.message = label(role="strong", wrap=True), label(wrap=True)
        self.progress = QProgressBar(maximum=_STEPS, textVisible=False)
        self.progress.setAccessibleName("Share of the file that has been read")
        self.cancel_button = button("Cancel", self._cancel)
        self.fields = QListWidget()
        self.fields.setAccessibleName("Fields of the prompts")
        self.fields.setProperty("role", "boxed")
        self.unit = QComboBox(minimumContentsLength=14)
        self.unit.setAccessibleName("Unit of the trace")
        self.answer_button = button("Continue", self._answer, "primary")
        self._progress_row = boxed(row(self.progress, self.cancel_button, gap=12))
        self._answer_row = boxed(row(self.unit, self.answer_button, STRETCH))
        parts = (self.heading, self.message, self._progress_row, self.fields, self._answer_row)
        panel = boxed(column(STRETCH, *parts, STRETCH, gap=12))
        panel.setFixedWidth(_WIDTH_PX)
        self.setLayout(row(STRETCH, panel, STRETCH))

    def read(self, source: LogSource) -> None:
        self.stop()
        self._source = source
        count = len(source.paths)
        name = source.paths[0].name if count == 1 else f"{count} files"
        self._show(f"Reading {without_overrides(name)}…", "", self._progress_row)
        self.progress.setValue(0)
        self._task = self._context.spawn(self._read())

    def ask_for_fields(self) -> None:
        """Although the file's layout may be a known one."""
        self.stop()
        self._task = self._context.spawn(self._offer_fields("", []))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._answer_row.isVisible():
            self._answer()
        else:
            super().keyPressEvent(event)

    def _cancel(self) -> None:
        self.stop()
        self._show("The reading was cancelled.", "")
        self.cancelled.emit()

    async def _read(self) -> None:
        try:
            log = await read_in_background(self._source, self._show_progress)
        except UnknownLayout as error:
            await self._offer_fields(error.fault, error.fields)
        except UnknownUnit as error:
            self._unit_key = error.key
            self.unit.clear()
            for title, value in error.choices.items():
                self.unit.addItem(title, value)
            self._show(error.question, "", self._answer_row, self.unit)
            self.unit.setFocus()
        except UserError as error:
            self.show_fault(str(error))
        else:
            self.finished.emit(log)

    async def _offer_fields(self, fault: str, names: list[str]) -> None:
        try:
            names = names or await in_background(partial(candidate_fields, self._source.paths[0]))
        except UserError as error:
            fault = str(error)
        if not names:
            self.show_fault(fault or "It has no fields to choose from.")
            return
        self._unit_key = ""
        self.fields.clear()
        for name in names:
            item = QListWidgetItem(without_overrides(name[:60]), self.fields)
            item.setData(Qt.ItemDataRole.UserRole, name)
            is_chosen = name in self._source.fields
            item.setCheckState(Qt.CheckState.Checked if is_chosen else Qt.CheckState.Unchecked)
        rows = min(len(names), _MOST_FIELDS_IN_SIGHT)
        self.fields.setFixedHeight(rows * self.fields.sizeHintForRow(0) + 12)
        self.fields.setCurrentRow(0)
        note = fault or "With none ticked, the layout is detected."
        self._show(_FIELDS_QUESTION, note, self.fields, self._answer_row)
        self.fields.setFocus()

    def _answer(self) -> None:
        if self._unit_key:
            self.read(self._source._replace(**{self._unit_key: self.unit.currentData()}))
            return
        items = map(self.fields.item, range(self.fields.count()))
        ticked = (item for item in items if item.checkState() == Qt.CheckState.Checked)
        fields = tuple(item.data(Qt.ItemDataRole.UserRole) for item in ticked)
        self.read(self._source._replace(fields=fields))

    def _show_progress(self, share: float) -> None:
        self.progress.setValue(round(share * _STEPS))

    def show_fault(self, fault: str) -> None:
        self._show("The file cannot be used.", fault, role="danger")

    def _show(self, heading: str, message: str, *parts: QWidget, role: str = "muted") -> None:
        self.heading.setText(heading)
        show_message(self.message, without_overrides(SecretFinder().text(message)), role)
        self.message.setVisible(bool(message))
        for part in (self._progress_row, self.fields, self._answer_row, self.unit):
            part.setVisible(part in parts)
        self.busy.emit()
