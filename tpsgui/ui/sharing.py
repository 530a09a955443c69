"""Exporting a race from any screen."""

import asyncio
import re
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication, QMenu, QProgressBar, QWidget

from tpsgui.measure.record import RaceRecord
from tpsgui.reports.background import export_in_background
from tpsgui.reports.formats import FORMATS
from tpsgui.reports.markdown import standings_markdown
from tpsgui.system.threads import in_background
from tpsgui.ui.context import Context
from tpsgui.ui.dialogs import Dialog, accepted, choose_save_path
from tpsgui.ui.widgets import add_action, label


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, file_name: str) -> None:
        super().__init__(parent, "Exporting", "Cancel", reject="")
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setAccessibleName("Progress of the export")
        self.lay_out(label(f"Writing {file_name}…", wrap=True), self.bar)

    def show_share(self, share: float) -> None:
        self.bar.setValue(round(1000 * share))


def suggested_name(record: RaceRecord) -> str:
    words = re.findall(r"\w+", record.name.lower())[:5]
    return "-".join([record.created_at[:10], *words])[:70]


async def _export(parent: QWidget, context: Context, record: RaceRecord, suffix: str) -> None:
    path = await choose_save_path(parent, FORMATS[suffix][0], suggested_name(record), suffix)
    if path is None:
        return
    context.save()  # pictures follow the saved theme, unit and answer length
    dialog = ExportDialog(parent, path.name)

    def show_progress(share: float) -> None:
        if not shown.done():
            dialog.show_share(share)

    shown = asyncio.ensure_future(accepted(dialog))
    writing = asyncio.ensure_future(export_in_background(record, path, show_progress))
    try:
        await asyncio.wait([shown, writing], return_when=asyncio.FIRST_COMPLETED)
    finally:
        shown.cancel()
        writing.cancel()
    if writing.done():
        writing.result()
        context.news.emit(f"Saved {path}")


def fill_share_menu(
    menu: QMenu, parent: QWidget, context: Context, record: Callable[[], RaceRecord] | None
) -> None:
    """`record` may read the database. Without it there is nothing to share yet."""

    async def export(suffix: str) -> None:
        if record:
            await _export(parent, context, await in_background(record), suffix)

    async def copy() -> None:
        if record:
            text = standings_markdown(await in_background(record), context.settings.answer_tokens)
            QApplication.clipboard().setText(text)
            context.news.emit("The standings are on the clipboard.")

    def start_export(suffix: str) -> None:
        context.spawn(export(suffix))

    add_action(menu, "Copy as Markdown", lambda: context.spawn(copy()), bool(record))
    menu.addSeparator()
    for suffix, (title, _) in FORMATS.items():
        add_action(menu, f"{title}…", partial(start_export, suffix), bool(record))
