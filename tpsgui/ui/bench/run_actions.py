"""What can be done with saved benchmarks: reports, new terms, regrading and deleting."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from tpsgui.bench.workloads.logs import cases_in
from tpsgui.model.results import Results
from tpsgui.reports.background import ChangesOrder, ReportOrder
from tpsgui.reports.formats import BENCH_FORMATS, PAGE_FORMATS, REPORT_FORMATS, PromptChoice
from tpsgui.store.history import RunSummary
from tpsgui.store.regrading import regrade
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import counted
from tpsgui.ui.bench.terms_dialog import TermsDialog
from tpsgui.ui.bench.workload_form import PROMPT_FILES
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted, ask_text, choose_file, choose_save_path, confirm
from tpsgui.ui.kit.menus import add_action
from tpsgui.ui.sharing import export_with_progress, suggested_name

_PROMPT_CHOICES: dict[PromptChoice, str] = {
    "include": "Include a prompt file's text in reports",
    "withhold": "Withhold prompts and answers",
}


class RunActions:
    def __init__(
        self, screen: QWidget, context: Context, reload: Callable[[], Awaitable[None]]
    ) -> None:
        self._screen, self._context, self._reload = screen, context, reload
        self._history = context.racer.history
        self._prompts: PromptChoice = "default"

    def fill_report_menu(self, menu: QMenu, chosen: list[RunSummary]) -> None:
        def export(suffix: str) -> None:
            self._context.spawn(self._export(chosen, suffix))

        for suffix, (kind, _) in BENCH_FORMATS.items():
            possible = suffix in REPORT_FORMATS or len(chosen) == 1
            add_action(menu, f"{kind}…", partial(export, suffix), possible)
        menu.addSeparator()
        for choice, title in _PROMPT_CHOICES.items():
            is_on = self._prompts == choice
            switch = partial(setattr, self, "_prompts", "default" if is_on else choice)
            add_action(menu, title, switch, checked=is_on)

    def fill_changes_menu(self, menu: QMenu, chosen: list[RunSummary]) -> None:
        def export(suffix: str) -> None:
            self._context.spawn(self._export_changes(chosen, suffix))

        for suffix, (kind, _) in PAGE_FORMATS.items():
            add_action(menu, f"{kind}…", partial(export, suffix))

    async def _export_changes(self, chosen: list[RunSummary], suffix: str) -> None:
        old, new = sorted(chosen, key=lambda run: datetime.fromisoformat(run.created_at))
        name = suggested_name(new.created_at, f"{new.name} changes")
        if path := await choose_save_path(self._screen, PAGE_FORMATS[suffix].title, name, suffix):
            order = ChangesOrder(old.id, new.id, str(path))
            await export_with_progress(self._screen, self._context, order)

    def add_changes(self, menu: QMenu, results: Results, running: bool) -> None:
        """A run that is under way shows the heading that it started with."""
        spawn = self._context.spawn
        gradable = not (running or results.private)
        add_action(menu, "Regrade from a file…", lambda: spawn(self._regrade(results)), gradable)
        add_action(menu, "Rename…", lambda: spawn(self._rename(results)), not running)
        add_action(menu, "Set the location…", lambda: spawn(self._locate(results)), not running)
        add_action(menu, "Delete…", lambda: spawn(self._delete(results)), not running)

    async def _export(self, chosen: list[RunSummary], suffix: str) -> None:
        name = suggested_name(chosen[0].created_at, chosen[0].name)
        if path := await choose_save_path(self._screen, BENCH_FORMATS[suffix].title, name, suffix):
            order = ReportOrder([run.id for run in chosen], str(path), self._prompts)
            await export_with_progress(self._screen, self._context, order)

    async def change_terms(self, results: Results) -> None:
        dialog = TermsDialog(self._screen, results)
        if await accepted(dialog):
            terms = dialog.terms()
            await in_background(
                lambda: self._history.change(results.id, lambda run: run.with_terms(terms))
            )
            await self._reload()

    async def _regrade(self, results: Results) -> None:
        title = "Choose the prompts with corrected expected answers"
        if path := await choose_file(self._screen, title, PROMPT_FILES):
            workload = results.plan.workload
            cases, requests = await in_background(
                lambda: regrade(self._history, results.id, cases_in(path, workload))
            )
            self._context.news.emit(
                f"Changed {counted(cases, 'expected answer')} and {counted(requests, 'grade')}."
            )
            await self._reload()

    async def _rename(self, results: Results) -> None:
        title = await ask_text(self._screen, "Rename", "Title of the benchmark", results.plan.title)
        if title is not None:
            await in_background(lambda: self._history.rename(results.id, title))
            await self._reload()

    async def _locate(self, results: Results) -> None:
        place = await ask_text(self._screen, "Location", "Where did it run?", results.location)
        if place is not None:
            await in_background(lambda: self._history.locate(results.id, place))
            await self._reload()

    async def _delete(self, results: Results) -> None:
        requests = counted(len(results.samples), "request")
        question = f"“{results.title}” and its {requests} will be gone, with no undo."
        if await confirm(self._screen, "Delete for good?", question, "Delete"):
            await in_background(lambda: self._history.delete(results.id))
            await self._reload()
