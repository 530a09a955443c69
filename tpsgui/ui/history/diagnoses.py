"""The list of saved diagnoses."""

from contextlib import suppress
from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tpsgui.bench.diagnosing.saved import saved_findings
from tpsgui.reports.background import ReportOrder
from tpsgui.store.history import RunSummary
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.ui.context import Context
from tpsgui.ui.diagnosis.window import open_saved
from tpsgui.ui.kit.dialogs import choose_save_path, confirm
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import button, label
from tpsgui.ui.sharing import export_with_progress, suggested_name
from tpsgui.wording.diagnosis.page import summary_line

_TITLES = ["When", "Lanes", "Request", "Found", "Notes"]
_EMPTY = "To find out why a lane is slow, choose “Why is it slow?” in its menu."


class DiagnosisList(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._history = context, context.racer.history
        self._runs: list[RunSummary] = []
        self._found: dict[tuple[str, int, str], str] = {}
        """By a run's id, size and state, which change while it is under way."""
        self.table = TextTable("Saved diagnoses", _TITLES, [], [130, 0, 0, 0, 170])
        self.empty = label(_EMPTY, "muted")
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        spawn, tip = context.spawn, "Select two to see before and after."
        self.open_button = button("Open", lambda: spawn(self._open()), "primary", tip)
        self.export_button = button("Export…", lambda: spawn(self._export()))
        self.delete_button = button("Delete…", lambda: spawn(self._delete()), tip="Delete")
        self.table.activated.connect(self.open_button.click)
        self.table.selectionModel().selectionChanged.connect(self._enable_buttons)
        add_shortcut(self, ["Del"], self.delete_button.click)
        buttons = row(self.open_button, self.export_button, self.delete_button, STRETCH)
        layout = column(self.table, self.empty, buttons)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._enable_buttons()

    def reload(self) -> None:
        self._context.spawn(self._load())

    async def _load(self) -> None:
        self._runs = runs = await in_background(lambda: self._history.runs(kind="diagnosis"))
        self.table.show_rows(len(runs), lambda number: self._row(runs[number]))
        self.table.selectRow(0)
        self.table.setVisible(bool(runs))
        self.empty.setVisible(not runs)
        self._enable_buttons()

    def _row(self, run: RunSummary) -> tuple[str, ...]:
        """Its findings are worked out once it comes into view."""
        if (key := (run.id, run.done, run.state)) not in self._found:
            self._found[key] = ""
            self._context.spawn(self._find(run.id, key))
        notes = {
            "Simulated": run.simulated,
            "Private": run.private,
            "Unfinished": run.state != "complete",
        }
        return (
            f"{datetime.fromisoformat(run.created_at).astimezone():%Y-%m-%d %H:%M}",
            ", ".join(run.shown_names),
            run.name,
            self._found[key],
            " · ".join(note for note, holds in notes.items() if holds),
        )

    async def _find(self, run_id: str, key: tuple[str, int, str]) -> None:
        with suppress(UserError):  # opening it tells of the damage
            found = await in_background(lambda: saved_findings(self._history.open(run_id)))
            self._found[key] = summary_line(found)
            self.table.viewport().update()

    def _chosen(self) -> list[RunSummary]:
        return [self._runs[number] for number in self.table.chosen_rows()]

    def _enable_buttons(self) -> None:
        count = len(self._chosen())
        self.open_button.setText("Compare" if count == 2 else "Open")
        self.open_button.setEnabled(count in (1, 2))
        self.export_button.setEnabled(count == 1)
        self.delete_button.setEnabled(count > 0)

    async def _open(self) -> None:
        await open_saved(self, self._context, *(run.id for run in self._chosen()))

    async def _export(self) -> None:
        (run,) = self._chosen()
        name = suggested_name(run.created_at, f"diagnosis {run.name}")
        if path := await choose_save_path(self, "Archive for another computer", name, ".tpsgui"):
            await export_with_progress(self, self._context, ReportOrder([run.id], str(path)))

    async def _delete(self) -> None:
        chosen = self._chosen()
        what = "This diagnosis" if len(chosen) == 1 else f"{len(chosen):,} diagnoses"
        if await confirm(self, "Delete for good?", f"{what} will be gone, with no undo.", "Delete"):
            await in_background(lambda: self._history.delete(*(run.id for run in chosen)))
            self.reload()
