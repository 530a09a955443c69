"""The list of saved races, and what can be done with them."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QMenu, QWidget

from tpsgui.decision.changes import Comparison, compare
from tpsgui.measure.figures import Unit
from tpsgui.model.round import Round
from tpsgui.store.history import RunSummary
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import counted
from tpsgui.ui.context import Context
from tpsgui.ui.history.comparison import ComparisonDialog, final_lanes
from tpsgui.ui.history.winners import Winner, Winners
from tpsgui.ui.kit.dialogs import accepted, ask_text, confirm
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.menus import add_shortcut, menu_button
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import button, label
from tpsgui.ui.sharing import fill_share_menu
from tpsgui.ui.side_by_side import SideBySide
from tpsgui.wording.explanations import AMOUNTS, UNITS

_DETAIL_COLUMNS = (3, 4, 7)
_ROOM_FOR_DETAIL_PX = 1050


def _titles(unit: Unit, length: int) -> list[str]:
    figures = (
        ">First token",
        f">{UNITS[unit][0].capitalize()}",
        f">{length:,} {AMOUNTS[unit]} take",
    )
    return ["When", "Race", "Winner", *figures, "", "Lanes", "Notes"]


def _row(race: RunSummary, winner: Winner) -> tuple[str, ...]:
    notes = {
        "Simulated": race.simulated,
        **dict.fromkeys(winner.warnings, True),
        "Private": race.private,
        f"{race.failed} failed": race.failed,
        race.location: race.location,
    }
    return (
        f"{datetime.fromisoformat(race.created_at).astimezone():%Y-%m-%d %H:%M}",
        race.name,
        *(winner.name, winner.first_token, winner.speed, winner.time),
        "",
        ", ".join(race.shown_names),
        " · ".join(note for note, holds in notes.items() if holds),
    )


def _offer(
    box: QComboBox, anything: str, names: Sequence[str], titles: Mapping[str, str] = {}
) -> None:
    chosen = box.currentData()
    with QSignalBlocker(box):
        box.clear()
        box.addItem(anything, "")
        for name in dict.fromkeys(filter(None, [*names, chosen])):
            box.addItem(titles.get(name, name), name)
        box.setCurrentIndex(max(0, box.findData(chosen)))


class RaceList(QWidget):
    replay_wanted = Signal(object)
    rerun_wanted = Signal(object)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._history = context, context.racer.history
        self._races: list[RunSummary] = []
        self._loading: asyncio.Task[None] | None = None
        self.search = QLineEdit(placeholderText="Search prompts, names, notes and locations")
        self.search.setClearButtonEnabled(True)
        self.search.setAccessibleName("Search races")
        self.provider_box, self.model_box = QComboBox(), QComboBox()
        for box, name in ((self.provider_box, "Provider"), (self.model_box, "Model")):
            box.setAccessibleName(name)
            box.setFixedWidth(210)
        self.table = TextTable(
            "Saved races", self._titles(), [], [130, 0, 0, 84, 128, 112, 20, 0, 130]
        )
        self._winners = Winners(context, self.table.viewport().update)
        self.empty = label(role="muted")
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.count = label(role="muted")
        self.replay_button = button(
            "Replay", partial(self._open, self.replay_wanted.emit), "primary"
        )
        self.rerun_button = button("Race again", partial(self._open, self.rerun_wanted.emit))
        self.read_button = button("Read answers", partial(self._open, self._read))
        self.compare_button = button(
            "Compare",
            lambda: context.spawn(self._compare()),
            tip="With the race before it, or select any two races.",
        )
        self.rename_button = button("Rename…", lambda: context.spawn(self._rename()), tip="F2")
        self.share_button = menu_button("Share", self._fill_share_menu, role="")
        self.delete_button = button("Delete…", lambda: context.spawn(self._delete()), tip="Delete")
        self._for_one = (
            self.replay_button,
            self.rerun_button,
            self.read_button,
            self.rename_button,
            self.share_button,
        )

        context.race_saved.connect(self._forget_winners)
        self.search.textChanged.connect(self.reload)
        self.provider_box.currentIndexChanged.connect(self._choose_provider)
        self.model_box.currentIndexChanged.connect(self.reload)
        self.search.returnPressed.connect(self.table.setFocus)
        self.table.activated.connect(self.replay_button.click)
        self.table.selectionModel().selectionChanged.connect(self._enable_buttons)
        add_shortcut(self, ["Ctrl+F"], self.search.setFocus)
        add_shortcut(self, ["F2"], self.rename_button.click)
        add_shortcut(self, ["Del"], self.delete_button.click)
        layout = column(
            row(self.search, self.provider_box, self.model_box),
            self.table,
            self.empty,
            row(*self._for_one, self.compare_button, self.delete_button, STRETCH, self.count),
        )
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self._enable_buttons()

    def reload(self) -> None:
        if self._loading:
            self._loading.cancel()
        self._loading = self._context.spawn(self._load())

    def resizeEvent(self, event: QResizeEvent) -> None:
        for index in _DETAIL_COLUMNS:
            self.table.setColumnHidden(index, self.width() < _ROOM_FOR_DETAIL_PX)

    def _forget_winners(self) -> None:
        self._winners.forget()

    def _titles(self) -> list[str]:
        return _titles(self._context.settings.unit, self._context.settings.answer_tokens)

    def _choose_provider(self) -> None:
        self.model_box.setCurrentIndex(0)
        self.reload()

    async def _load(self) -> None:
        history, search = self._history, self.search.text()
        provider, model = self.provider_box.currentData() or "", self.model_box.currentData() or ""
        races, providers, models = await in_background(
            lambda: (
                history.races(search, provider, model),
                history.providers(),
                history.models(provider),
            )
        )
        titles = {name: each.title for name, each in self._context.racer.catalog.all().items()}
        _offer(self.provider_box, "All providers", providers, titles)
        _offer(self.model_box, "All models", models)
        chosen = {race.id for race in self._chosen()}
        self._races = races
        self.table.set_titles(self._titles())
        self.table.show_rows(len(races), lambda i: _row(races[i], self._winners.of(races[i].id)))
        self.table.selectRow(next((i for i, race in enumerate(races) if race.id in chosen), 0))
        self.table.setVisible(bool(races))
        self.empty.setVisible(not races)
        filtered = search.strip() or provider or model
        self.empty.setText(
            "No race matches." if filtered else "Every race you run is saved here, ready to replay."
        )
        self.count.setText(counted(len(races), "race"))
        self._enable_buttons()

    def _chosen(self) -> list[RunSummary]:
        return [self._races[index] for index in self.table.chosen_rows()]

    def _enable_buttons(self) -> None:
        chosen = self._chosen()
        for each in self._for_one:
            each.setEnabled(len(chosen) == 1)
        self.rerun_button.setEnabled(len(chosen) == 1 and not chosen[0].private)
        self.delete_button.setEnabled(bool(chosen))
        self.compare_button.setEnabled(len(self._compared()) == 2)

    def _compared(self) -> list[RunSummary]:
        """The chosen races, or the only chosen one and the one below it."""
        rows = self.table.chosen_rows()
        return self._races[rows[0] : rows[0] + 2] if len(rows) == 1 else self._chosen()

    async def _compare(self) -> None:
        ids = [race.id for race in reversed(self._compared())]  # the earlier first
        length, theme = self._context.settings.answer_tokens, self._context.theme

        def load() -> tuple[list[Round], Comparison]:
            old, new = map(self._history.load, ids)
            return [old, new], compare(old.results(length), new.results(length))

        races, found = await in_background(load)
        await accepted(ComparisonDialog(self, races, found, theme))

    def _read(self, race: Round) -> None:
        lanes = final_lanes(race, self._context.settings.unit)
        self._context.spawn(accepted(SideBySide(self, lanes, self._context.theme)))

    def _open(self, deliver: Callable[[Round], None]) -> None:
        race_id = self._chosen()[0].id

        async def load() -> None:
            deliver(await in_background(lambda: self._history.load(race_id)))

        self._context.spawn(load())

    def _fill_share_menu(self, menu: QMenu) -> None:
        fill_share_menu(
            menu, self, self._context, partial(self._history.load, self._chosen()[0].id)
        )

    async def _rename(self) -> None:
        race = self._chosen()[0]
        title = await ask_text(self, "Rename", "Name of the race", race.name)
        if title is not None and title != race.name:
            await in_background(lambda: self._history.rename(race.id, title))
            self.reload()

    async def _delete(self) -> None:
        chosen = self._chosen()
        what = f"“{chosen[0].name}”" if len(chosen) == 1 else f"{len(chosen):,} races"
        if await confirm(self, "Delete for good?", f"{what} will be gone, with no undo.", "Delete"):
            await in_background(lambda: self._history.delete(*(race.id for race in chosen)))
            self.reload()
