"""The prompts of a plan."""

from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from tpsgui.bench.workloads.logs import source_of, with_source
from tpsgui.cases.log import LogSource
from tpsgui.model.plan import Workload
from tpsgui.model.presets import WORKLOADS
from tpsgui.system.errors import UserError
from tpsgui.system.limits import DEFAULT_STEPS
from tpsgui.text.phrases import counted
from tpsgui.ui.bench.preview_dialog import PreviewDialog
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted, choose_file, choose_files
from tpsgui.ui.kit.editor import GrowingEditor
from tpsgui.ui.kit.inputs import NumberList, OptionalNumber
from tpsgui.ui.kit.layouts import boxed, form, row
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, tooltip

_GENERATED, _ONE_PROMPT, _FILE = (
    "Generated, other lengths",
    "One prompt of my own",
    "My prompts from a file",
)
_REQUEST = "One whole request"
_SUITE = "Vendor check"
_SUITE_NOTE = (
    "Fresh cases each run: tool calls, JSON, facts in a long prompt, arithmetic and a long answer. "
    "They catch a host that is broken or cuts corners, but not mild quantisation."
)
PROMPT_FILES = (
    "Prompts (*.txt *.md *.csv *.tsv *.json *.jsonl *.ndjson *.log *.log.* *.har *.xlsx "
    "*.parquet *.curl *.gz);;"
    "All files (*)"
)
_CACHE_MODES = {
    None: "Automatic",
    "none": "None: no cache can help",
    "prefix": "Prefix: as in production",
    "exact": "Exact: prompts go unchanged",
}


_BETWEEN_FILES = " | "


def _absolute(name: str) -> str:
    return name.strip() and str(Path(name.strip()).expanduser().absolute())


class WorkloadForm(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.kind = QComboBox(maxVisibleItems=12)
        self.kind.addItems([*WORKLOADS, _GENERATED, _ONE_PROMPT, _FILE, _SUITE])
        self._shows_all = True
        self._usual_kind = self._shown_kind = self.kind.currentText()
        self._suite_note = label(_SUITE_NOTE, "muted", wrap=True)
        self._opened = Workload()
        """It holds what has no field here: a whole request, and an agent's results and steps."""
        self._task_note = label(role="muted", wrap=True)
        self.input_tokens = NumberList("Input tokens", "500, or several: 1000, 10000")
        self.prompt = GrowingEditor("Prompt", "The prompt", bare=False)
        self.file = QLineEdit(placeholderText="a chat log")
        self.file.setAccessibleName("Prompt file")
        self._context, self._answers = context, LogSource(())
        """What the user said about the files: their fields and units."""
        self.choose_button = button("Choose…", lambda: context.spawn(self._choose()))
        self.preview_button = button("Preview…", lambda: context.spawn(self._preview()))
        self._file_row = boxed(row(self.file, self.choose_button, self.preview_button))
        self._answers_label = ElidedLabel()
        self._answers_label.setContentsMargins(0, 6, 0, 0)
        self.output_tokens = OptionalNumber("Answer length in tokens", "200")
        self.max_tokens = OptionalNumber("Token limit", "none")
        self.system = GrowingEditor("System prompt", "none", bare=False)
        self.temperature = OptionalNumber("Temperature", "default", decimals=True)
        self.system_file = QLineEdit(clearButtonEnabled=True)
        self.system_file.hide()
        self.system_file.setAccessibleName("File of the system prompt")
        self.system_button = button("From a file…", lambda: context.spawn(self._choose_system()))
        self.cache = QComboBox(minimumContentsLength=12)
        self.cache.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.cache.setToolTip(
            tooltip("Automatic is Prefix for a file of conversations, else None.")
        )
        for mode, title in _CACHE_MODES.items():
            self.cache.addItem(title, mode)
        self._system_row = boxed(row(self.system, self.system_file, self.system_button))
        self._form = form(
            {
                "Prompts": self.kind,
                "": self._suite_note,
                " ": self._task_note,
                "Input tokens": self.input_tokens,
                "Prompt": self.prompt,
                "File": self._file_row,
                "Read with": self._answers_label,
                "Answer tokens": self.output_tokens,
                "Token limit": self.max_tokens,
                "System prompt": self._system_row,
                "Temperature": self.temperature,
                "Prompt cache": self.cache,
            }
        )
        self.setLayout(self._form)
        self.kind.currentTextChanged.connect(self._show_kind)
        self.system_file.textChanged.connect(self._show_system)
        self.file.textEdited.connect(lambda: self._set_answers(LogSource(())))
        for field in (self.input_tokens, self.output_tokens):
            field.textEdited.connect(self._leave_preset)

    def workload(self) -> Workload:
        kind, system_file = self.kind.currentText(), _absolute(self.system_file.text())
        workload = Workload(
            output_tokens=self.output_tokens.whole_number(),
            max_tokens=self.max_tokens.whole_number(),
            system="" if system_file else self.system.text(),
            system_file=system_file,
            temperature=self.temperature.number(),
            cache=self.cache.currentData(),
        )
        if self._shows_task:
            opened = self._opened
            workload = replace(
                workload, tool_results=opened.tool_results, max_steps=opened.max_steps
            )
        if kind == _SUITE:
            return replace(workload, suite="vendor-check")
        if kind == _REQUEST:
            return replace(workload, request=self._opened.request)
        if kind == _ONE_PROMPT:
            if not self.prompt.text().strip():
                raise UserError("The prompt is empty.")
            return replace(workload, prompt=self.prompt.text())
        if kind == _FILE:
            if not self.file.text().strip():
                raise UserError("Choose the file of prompts.")
            names = filter(None, map(_absolute, self.file.text().split(_BETWEEN_FILES)))
            return with_source(workload, self._answers._replace(paths=tuple(map(Path, names))))
        return replace(workload, input_tokens=self.input_tokens.value())

    def set_workload(self, workload: Workload) -> None:
        lengths = (workload.input_tokens or 500, workload.output_tokens or 200)
        presets = (t for t, w in WORKLOADS.items() if (w.input_tokens, w.output_tokens) == lengths)
        kind = (
            _ONE_PROMPT
            if workload.prompt
            else _FILE
            if workload.prompts
            else _SUITE
            if workload.suite
            else next(presets, _GENERATED)
        )
        self._opened = workload
        steps = counted(workload.max_steps or DEFAULT_STEPS, "step")
        self._task_note.setText(f"Run as an agent's task, of up to {steps}.")
        self.kind.removeItem(self.kind.findText(_REQUEST))
        if workload.request:
            self.kind.addItem(kind := _REQUEST)
        self.kind.setCurrentText(kind)
        self._show_kind(kind)
        self._show_lengths(workload)
        self.prompt.set_text(workload.prompt)
        self.file.setText(_BETWEEN_FILES.join(workload.files))
        self.system.set_text(workload.system)
        self.temperature.set_number(workload.temperature)
        self.system_file.setText(workload.system_file)
        self._set_answers(source_of(workload))
        self.cache.setCurrentIndex(list(_CACHE_MODES).index(workload.cache))
        self.show_all(self._shows_all)

    def choose_suite(self) -> None:
        self.kind.setCurrentText(_SUITE)

    def choose_file(self) -> None:
        self.kind.setCurrentText(_FILE)

    def choose_usual(self) -> None:
        """Go back to the prompts that the vendor check, or a file yet to be chosen, replaced."""
        if not self._is_usual(self.kind.currentText()):
            self.kind.setCurrentIndex(max(0, self.kind.findText(self._usual_kind)))

    def show_all(self, everything: bool) -> None:
        """Otherwise it shows what the kind of prompts needs, and whatever else is set."""
        self._shows_all, kind = everything, self.kind.currentText()
        preset, limit = WORKLOADS.get(kind), self.max_tokens.whole_number()
        rows: dict[QWidget, object] = {
            self._suite_note: kind == _SUITE,
            self._task_note: self._shows_task,
            self.input_tokens: kind == _GENERATED or (preset and everything),
            self.prompt: kind == _ONE_PROMPT,
            self._file_row: kind == _FILE,
            self.output_tokens: everything
            or kind == _GENERATED
            or (self.output_tokens.text() and not preset),
            self.max_tokens: everything or limit != (preset and preset.max_tokens),
            self._system_row: everything or self.system.text() or self.system_file.text(),
            self.temperature: everything or self.temperature.text(),
            self.cache: everything or self.cache.currentData(),
        }
        for field, wanted in rows.items():
            self._form.setRowVisible(field, bool(wanted))

    @property
    def _shows_task(self) -> bool:
        kind = _REQUEST if self._opened.request else _FILE
        return self._opened.is_task and self.kind.currentText() == kind

    def _is_usual(self, kind: str) -> bool:
        return kind != _SUITE and (kind != _FILE or bool(self.file.text().strip()))

    def _set_answers(self, answers: LogSource) -> None:
        self._answers = answers
        said = [
            ", ".join(answers.fields),
            {"s": "times in seconds", "ms": "times in milliseconds", None: ""}[answers.time_unit],
            f"blocks of {answers.block_tokens} tokens" if answers.block_tokens else "",
        ]
        self._answers_label.setText("; ".join(filter(None, said)))
        self._form.setRowVisible(
            self._answers_label, any(said) and self.kind.currentText() == _FILE
        )

    def _show_system(self, file: str) -> None:
        self.system_file.setVisible(bool(file))
        self.system.setVisible(not file)

    def _show_kind(self, kind: str) -> None:
        before, self._shown_kind = self._shown_kind, kind
        if self._is_usual(before):
            self._usual_kind = before
        self._set_answers(self._answers)
        if kind in WORKLOADS:
            self._show_lengths(WORKLOADS[kind])
        elif kind in (_FILE, _SUITE) and before in WORKLOADS:
            # A preset's answer length would fail every vendor whose answers are rightly short.
            self._show_lengths(Workload())
        self.show_all(self._shows_all)

    def _show_lengths(self, workload: Workload) -> None:
        self.input_tokens.set_value(workload.input_tokens)
        self.output_tokens.set_number(workload.output_tokens)
        self.max_tokens.set_number(workload.max_tokens)

    def _leave_preset(self) -> None:
        if self.kind.currentText() in WORKLOADS:
            self.kind.setCurrentText(_GENERATED)

    async def _choose(self) -> None:
        if paths := await choose_files(self, "Choose the prompts, or a log's files", PROMPT_FILES):
            self.file.setText(_BETWEEN_FILES.join(map(str, paths)))
            self._set_answers(LogSource(()))
            await self._preview()

    async def _preview(self) -> None:
        dialog = PreviewDialog(self, self._context, self.workload())
        if await accepted(dialog):
            self._set_answers(source_of(dialog.workload))

    async def _choose_system(self) -> None:
        kinds = "Text (*.txt *.md);;All files (*)"
        if path := await choose_file(self, "Choose the system prompt", kinds):
            self.system_file.setText(str(path))
