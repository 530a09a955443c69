"""The prompts of a plan."""

from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from tpsgui.model.plan import Workload
from tpsgui.model.presets import WORKLOADS
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import choose_file
from tpsgui.ui.kit.editor import GrowingEditor
from tpsgui.ui.kit.inputs import NumberList, OptionalNumber
from tpsgui.ui.kit.layouts import boxed, form, row
from tpsgui.ui.kit.widgets import button

_GENERATED, _ONE_PROMPT, _FILE = (
    "Generated, other lengths",
    "One prompt of my own",
    "My prompts from a file",
)
_PROMPT_FILES = "Prompts (*.txt *.md *.csv *.tsv *.jsonl *.xlsx);;All files (*)"


class WorkloadForm(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.kind = QComboBox(maxVisibleItems=12)
        self.kind.addItems([*WORKLOADS, _GENERATED, _ONE_PROMPT, _FILE])
        self.input_tokens = NumberList("Input tokens", "500, or several: 1000, 10000")
        self.prompt = GrowingEditor("Prompt", "The prompt", bare=False)
        self.file = QLineEdit(placeholderText="text, CSV, JSON Lines or xlsx")
        self.file.setAccessibleName("Prompt file")
        self._file_row = boxed(
            row(self.file, button("Choose…", lambda: context.spawn(self._choose())))
        )
        self.output_tokens = OptionalNumber("Answer length in tokens", "200")
        self.max_tokens = OptionalNumber("Token limit", "none")
        self.system = GrowingEditor("System prompt", "none", bare=False)
        self.temperature = OptionalNumber("Temperature", "default", decimals=True)
        self.cached = QCheckBox("Repeat the prompt exactly, to measure caches")
        self._form = form(
            {
                "Prompts": self.kind,
                "Input tokens": self.input_tokens,
                "Prompt": self.prompt,
                "File": self._file_row,
                "Answer tokens": self.output_tokens,
                "Token limit": self.max_tokens,
                "System prompt": self.system,
                "Temperature": self.temperature,
                "": self.cached,
            }
        )
        self.setLayout(self._form)
        self.kind.currentTextChanged.connect(self._show_kind)
        for field in (self.input_tokens, self.output_tokens):
            field.textEdited.connect(self._leave_preset)

    def workload(self) -> Workload:
        kind = self.kind.currentText()
        workload = Workload(
            output_tokens=self.output_tokens.whole_number(),
            max_tokens=self.max_tokens.whole_number(),
            system=self.system.text(),
            temperature=self.temperature.number(),
            cached=self.cached.isChecked(),
        )
        if kind == _ONE_PROMPT:
            if not self.prompt.text().strip():
                raise UserError("The prompt is empty.")
            return replace(workload, prompt=self.prompt.text())
        if kind == _FILE:
            if not self.file.text().strip():
                raise UserError("Choose the file of prompts.")
            return replace(
                workload, prompts=str(Path(self.file.text().strip()).expanduser().absolute())
            )
        return replace(workload, input_tokens=self.input_tokens.value())

    def set_workload(self, workload: Workload) -> None:
        lengths = (workload.input_tokens or 500, workload.output_tokens or 200)
        presets = (t for t, w in WORKLOADS.items() if (w.input_tokens, w.output_tokens) == lengths)
        kind = (
            _ONE_PROMPT
            if workload.prompt
            else _FILE
            if workload.prompts
            else next(presets, _GENERATED)
        )
        self.kind.setCurrentText(kind)
        self._show_kind(kind)
        self._show_lengths(workload)
        self.prompt.set_text(workload.prompt)
        self.file.setText(workload.prompts)
        self.system.set_text(workload.system)
        self.temperature.set_number(workload.temperature)
        self.cached.setChecked(workload.cached)

    def _show_kind(self, kind: str) -> None:
        self._form.setRowVisible(self.input_tokens, kind not in (_ONE_PROMPT, _FILE))
        self._form.setRowVisible(self.prompt, kind == _ONE_PROMPT)
        self._form.setRowVisible(self._file_row, kind == _FILE)
        if kind in WORKLOADS:
            self._show_lengths(WORKLOADS[kind])

    def _show_lengths(self, workload: Workload) -> None:
        self.input_tokens.set_value(workload.input_tokens)
        self.output_tokens.set_number(workload.output_tokens)
        self.max_tokens.set_number(workload.max_tokens)

    def _leave_preset(self) -> None:
        if self.kind.currentText() in WORKLOADS:
            self.kind.setCurrentText(_GENERATED)

    async def _choose(self) -> None:
        if path := await choose_file(self, "Choose the prompts", _PROMPT_FILES):
            self.file.setText(str(path))
