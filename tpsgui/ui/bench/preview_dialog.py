"""The prompts of a file as they will be sent, and the choice of the field that holds them."""

import asyncio
from contextlib import suppress
from functools import lru_cache, partial
from html import escape
from pathlib import Path
from statistics import median

from msgspec.structs import replace
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QComboBox, QTextBrowser, QWidget

from tpsgui.bench.workloads.caching import MODE_NOTES
from tpsgui.bench.workloads.preview import Preview
from tpsgui.cases.prompt_files import candidate_fields
from tpsgui.measure.counting import estimate_tokens
from tpsgui.model.plan import Workload
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.system.threads import in_background
from tpsgui.text.formatting import count
from tpsgui.text.phrases import counted, without_overrides
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.layouts import STRETCH, boxed, row, size_on_screen
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import label, show_message

_COLUMNS = (">#", "Last message", ">Turns", ">Tools", ">Tokens", ">Limit")
_WIDTHS_PX = (62, 0, 58, 58, 72, 62)


def _cells(preview: Preview, number: int) -> list[str]:
    prompt = preview.prompt(number)
    own = preview.cases[number].prompt.last_turn_text or prompt.last_turn_text  # without a marker
    sizes = (len(prompt.messages), len(prompt.tools) or None, preview.tokens(number))
    start = " ".join(SecretFinder().text(own[:400]).split())[:200]
    return [count(number + 1), start, *map(count, (*sizes, prompt.max_tokens))]


class PreviewDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context, workload: Workload) -> None:
        super().__init__(parent, "Preview of the prompts", "Use these prompts")
        self._context, self._workload = context, workload
        self._preview: Preview | None = None
        self._reading: asyncio.Task[None] | None = None
        self.summary = label(wrap=True)
        self.field_box = QComboBox(maxVisibleItems=16)
        self.field_box.setMinimumWidth(220)
        self.field_box.setAccessibleName("Field or column of the prompts")
        self.field_box.addItem("Detect the layout", "")
        self._offer_fields([workload.field] * bool(workload.field))
        self.field_box.setCurrentIndex(self.field_box.count() - 1)
        self.table = TextTable("Prompts", _COLUMNS, widths_px=_WIDTHS_PX)
        self.table.setSelectionMode(TextTable.SelectionMode.SingleSelection)
        self.case_view, self.notes = QTextBrowser(), QTextBrowser()
        self.case_view.setAccessibleName("The chosen prompt as it will be sent")
        self.notes.setAccessibleName("Notes on the file")
        self.notes.setFixedHeight(84)
        for text_view in (self.case_view, self.notes):
            text_view.document().setDocumentMargin(8)
        for view in (self.table, self.case_view, self.notes):
            view.setProperty("role", "boxed")
        cases = row(self.table, self.case_view, gap=12)
        cases.setStretch(0, 3)
        cases.setStretch(1, 2)
        title = label(Path(workload.prompts).name, "heading")
        top = row(title, STRETCH, label("Field or column", "muted"), self.field_box)
        self.lay_out(top, self.summary, boxed(cases), self.notes)
        self.resize(size_on_screen(self, QSize(1040, 620)))
        self.table.selectionModel().currentRowChanged.connect(lambda at: self._show_case(at.row()))
        self.field_box.currentIndexChanged.connect(self._read_again)
        self.finished.connect(self._stop_reading)
        self._read_again()

    @property
    def field(self) -> str:
        return str(self.field_box.currentData())

    def _offer_fields(self, names: list[str]) -> None:
        for name in names:
            if self.field_box.findData(name) < 0:
                self.field_box.addItem(without_overrides(name[:60]), name)

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading.cancel()

    def _read_again(self) -> None:
        self._stop_reading()
        self._preview = None
        self.table.show_rows(0, lambda _: ())
        self.case_view.clear()
        self.notes.hide()
        self.accept_button.setEnabled(False)
        show_message(self.summary, "Reading the file…", "muted")
        self._reading = self._context.spawn(self._read())

    async def _read(self) -> None:
        workload, vocabulary = (
            replace(self._workload, field=self.field),
            self._context.racer.vocabulary,
        )
        with suppress(UserError):  # reading the cases names the same fault
            self._offer_fields(
                await in_background(partial(candidate_fields, Path(workload.prompts)))
            )
        vocabulary.start_loading()
        await vocabulary.settled_locally()
        count_tokens = vocabulary.count_tokens or estimate_tokens
        try:
            preview = await in_background(partial(Preview.of, workload, count_tokens))
        except UserError as error:
            show_message(self.summary, str(error), "danger")
        else:
            self._show(preview, await in_background(preview.sampled_lengths))

    def _show(self, preview: Preview, lengths: list[int]) -> None:
        self._preview, total = preview, len(preview.cases)
        sampled = f" in a sample of {len(lengths)}" * (len(lengths) < total)
        show_message(
            self.summary,
            f"{counted(total, 'prompt')}. Standard tokens{sampled}: {lengths[0]:,} to "
            f"{lengths[-1]:,}, with a median of {median(lengths):,.0f}. "
            + MODE_NOTES[preview.plan.workload.cache_mode],
        )
        self.table.show_rows(total, lru_cache(256)(partial(_cells, preview)))
        self.table.selectRow(0)
        self.notes.setPlainText(without_overrides("\n".join(preview.notes)))
        self.notes.setVisible(bool(preview.notes))
        self.accept_button.setEnabled(True)

    def _show_case(self, number: int) -> None:
        parts = self._preview.parts(number) if self._preview and number >= 0 else []
        self.case_view.setHtml(
            "".join(
                f'<p style="color: {self._context.theme.muted}; margin: 0">{escape(title)}</p>'
                '<p style="white-space: pre-wrap; margin: 2px 0 10px 0">'
                f"{escape(without_overrides(text))}</p>"
                for title, text in parts
            )
        )
