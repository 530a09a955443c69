"""The prompts of a file as they will be sent, once the file has been read."""

import asyncio
from functools import lru_cache, partial
from html import escape
from statistics import median

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QTextBrowser, QWidget

from tpsgui.bench.workloads.caching import MODE_NOTES
from tpsgui.bench.workloads.logs import source_of, with_source
from tpsgui.bench.workloads.preview import Preview
from tpsgui.cases.log import RequestLog
from tpsgui.measure.counting import estimate_tokens
from tpsgui.model.plan import Workload
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.system.threads import in_background
from tpsgui.text.formatting import count
from tpsgui.text.phrases import counted, without_overrides
from tpsgui.ui.bench.log_reader import LogReader
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.layouts import boxed, column, row, size_on_screen
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, show_message
from tpsgui.wording.traffic import file_names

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
        self._context, self.workload = context, workload
        """With the answers that the user gave about its files."""
        self._preview: Preview | None = None
        self._drawing: asyncio.Task[None] | None = None
        self.summary = label(wrap=True)
        self.reader = LogReader(context)
        self.reader.cancel_button.hide()  # the dialog has its own
        self.fields_button = button("Choose fields…", self.reader.ask_for_fields)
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
        self._cases = boxed(column(self.summary, boxed(cases), self.notes, gap=12))
        title = ElidedLabel("heading")
        title.setText(file_names(workload))
        top = row(title, self.fields_button)
        top.setStretch(0, 1)
        self.lay_out(top, self.reader, self._cases)
        self.resize(size_on_screen(self, QSize(1040, 620)))
        self.table.selectionModel().currentRowChanged.connect(lambda at: self._show_case(at.row()))
        self.reader.busy.connect(self._show_reader)
        self.reader.finished.connect(self._use)
        self.finished.connect(self._stop_reading)
        self.reader.read(source_of(workload))

    def _stop_reading(self) -> None:
        self.reader.stop()
        if self._drawing:
            self._drawing.cancel()

    def _show_reader(self) -> None:
        self._cases.hide()
        self.reader.show()
        self.accept_button.setEnabled(False)

    def _use(self, log: RequestLog) -> None:
        self.workload = with_source(self.workload, log.source)
        self._drawing = self._context.spawn(self._draw_cases())

    async def _draw_cases(self) -> None:
        vocabulary = self._context.racer.vocabulary
        vocabulary.start_loading()
        await vocabulary.settled_locally()
        count_tokens = vocabulary.count_tokens or estimate_tokens
        try:
            preview = await in_background(partial(Preview.of, self.workload, count_tokens))
        except UserError as error:
            self.reader.show_fault(str(error))
        else:
            self._show(preview, await in_background(preview.sampled_lengths))

    def _show(self, preview: Preview, lengths: list[int]) -> None:
        self._preview, total = preview, len(preview.cases)
        whole = preview.traffic.requests if preview.traffic else total
        shown = f", of which a fair sample of {total:,} is shown" if total < whole else ""
        sampled = f" in {len(lengths)} of them" if len(lengths) < total else ""
        show_message(
            self.summary,
            f"{counted(whole, 'prompt')}{shown}. Standard tokens{sampled}: {lengths[0]:,} to "
            f"{lengths[-1]:,}, with a median of {median(lengths):,.0f}. "
            + MODE_NOTES[preview.plan.workload.cache_mode],
        )
        self.table.show_rows(total, lru_cache(256)(partial(_cells, preview)))
        self.table.selectRow(0)
        self.notes.setPlainText(without_overrides("\n".join(preview.notes)))
        self.notes.setVisible(bool(preview.notes))
        self.reader.hide()
        self._cases.show()
        self.accept_button.setEnabled(True)
        self.accept_button.setFocus()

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
