"""Exporting and importing, from any screen."""

import asyncio
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QMenu, QProgressBar, QWidget

from tpsgui.model.plan import Plan
from tpsgui.model.round import Round
from tpsgui.reports.background import Order, RaceOrder, export_in_background
from tpsgui.reports.formats import PICTURE_SUFFIXES, RACE_FORMATS
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.reports.race.markdown import standings_markdown
from tpsgui.run.prompts import check_prompt_kept
from tpsgui.run.race_plans import plan_of_race, with_typed_results
from tpsgui.run.setup import Options
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import counted
from tpsgui.ui.context import Context
from tpsgui.ui.copy_command import COPY_COMMAND, copy_command
from tpsgui.ui.kit.dialogs import Dialog, accepted, choose_file, choose_save_path
from tpsgui.ui.kit.menus import add_action
from tpsgui.ui.kit.widgets import label


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, file_name: str) -> None:
        super().__init__(parent, "Exporting", "Cancel", reject="")
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setAccessibleName("Progress of the export")
        self.lay_out(label(f"Writing {file_name}…", wrap=True), self.bar)

    def show_share(self, share: float) -> None:
        self.bar.setValue(round(1000 * share))


def suggested_name(created_at: str, title: str) -> str:
    return "-".join([created_at[:10], *re.findall(r"\w+", title.lower())[:5]])[:70]


async def import_file(parent: QWidget, context: Context) -> None:
    from tpsgui.reports.importing import import_files  # it brings all of the benchmark code

    if path := await choose_file(
        parent, "Import results", "tpsgui exports (*.tpsgui *.json);;All files (*)"
    ):
        found = await in_background(lambda: import_files(context.racer.history, [path]))
        place = "Benchmark" if any(each.kind == "benchmark" for each, _ in found) else "History"
        news = f"That is already in {place}."
        if any(each.is_new for _, each in found):
            news = f"Imported into {place}."
        elif merged := sum(each.merged_votes for _, each in found):
            news = f"Merged {counted(merged, 'vote')} into the saved run."
        context.news.emit(news)


async def export_with_progress(parent: QWidget, context: Context, order: Order) -> None:
    path = Path(order.path)
    context.save()  # pictures follow the saved theme, unit and answer length
    dialog = ExportDialog(parent, path.name)

    def show_progress(share: float) -> None:
        if not shown.done():
            dialog.show_share(share)

    shown = asyncio.ensure_future(accepted(dialog))
    writing = asyncio.ensure_future(export_in_background(order, show_progress))
    try:
        await asyncio.wait([shown, writing], return_when=asyncio.FIRST_COMPLETED)
    finally:
        shown.cancel()
        writing.cancel()
    if writing.done():
        writing.result()
        context.news.emit(f"Saved {path}")


def fill_share_menu(
    menu: QMenu,
    parent: QWidget,
    context: Context,
    record: Callable[[], Round] | None,
    colours: Sequence[int] = (),
    set_up: Callable[[], tuple[Plan, Options]] | None = None,
) -> None:
    """`record` may read the database. `set_up` gives a live race, which need not have run yet."""

    async def copy_as_command() -> None:
        if set_up:
            await copy_command(context, "race", *set_up())
        elif record:
            check_prompt_kept(race := await in_background(record))
            prompts = with_typed_results(
                [t.first_step.given_prompt for t in race.lanes], race.lanes
            )
            lanes, ran = [timeline.lane for timeline in race.lanes], race.run.plan
            plan = plan_of_race(lanes, prompts, ran.one_at_a_time, ran.timeout_s)
            await copy_command(context, "race", plan, Options())

    async def export(suffix: str, options: PictureOptions) -> None:
        if record:
            race = await in_background(record)
            name = suggested_name(race.run.created_at, race.name)
            if path := await choose_save_path(parent, RACE_FORMATS[suffix].title, name, suffix):
                await export_with_progress(parent, context, RaceOrder(race, str(path), options))

    async def copy() -> None:
        if record:
            length, unit = context.settings.answer_tokens, context.settings.unit
            text = standings_markdown(await in_background(record), length, unit)
            QApplication.clipboard().setText(text)
            context.news.emit("The standings are on the clipboard.")

    async def preview() -> None:
        from tpsgui.ui.picture_dialog import PictureDialog  # loaded late, for a quick launch

        if record:
            context.save()  # pictures follow the saved theme, unit and answer length
            dialog = PictureDialog(parent, context, await in_background(record), colours)
            if await accepted(dialog):
                await export(dialog.suffix, dialog.options)

    def start_export(suffix: str) -> None:
        context.spawn(export(suffix, PictureOptions()))

    add_action(menu, "Picture or video…", lambda: context.spawn(preview()), bool(record))
    add_action(menu, "Copy as Markdown", lambda: context.spawn(copy()), bool(record))
    add_action(menu, COPY_COMMAND, lambda: context.spawn(copy_as_command()), bool(record or set_up))
    menu.addSeparator()
    for suffix, (title, _) in RACE_FORMATS.items():
        if suffix not in PICTURE_SUFFIXES:
            add_action(menu, f"{title}…", partial(start_export, suffix), bool(record))
