"""Each lane's medians over all saved races, and the chosen lane's figures over time."""

import asyncio
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from tpsgui.store.leaderboard import LaneSummary
from tpsgui.system.threads import in_background
from tpsgui.text.formatting import duration, rate, usd
from tpsgui.text.phrases import marked
from tpsgui.ui.context import Context
from tpsgui.ui.history.trend import Trend
from tpsgui.ui.kit.layouts import STRETCH, column, row, rule
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import label


def _name(lane: LaneSummary) -> str:
    """Without the provider, which has its own column."""
    name = marked(lane.title.removeprefix(f"{lane.provider}/"), lane.simulated)
    short = f"⚠ {name}: prompt or answer cut in {lane.fell_short:,} of {lane.n:,}"
    return short if lane.fell_short else name


# For each column: its width, what it sorts by, and its text.
_COLUMNS: dict[str, tuple[int, Callable[[LaneSummary], Any], Callable[[LaneSummary], str]]] = {
    "Lane": (0, lambda s: _name(s).lower(), _name),
    "Provider": (130, lambda s: s.provider_title.lower(), lambda s: s.provider_title),
    ">First token": (100, lambda s: s.ttft_s, lambda s: duration(s.ttft_s)),
    ">Std tokens/s": (
        110,
        lambda s: s.standard_tokens_per_s,
        lambda s: rate(s.standard_tokens_per_s, s.standard_is_estimate),
    ),
    ">Provider's tokens/s": (
        140,
        lambda s: s.tokens_per_s,
        lambda s: rate(s.tokens_per_s, s.rate_is_estimate),
    ),
    ">Per reply": (100, lambda s: s.cost_usd, lambda s: usd(s.cost_usd, s.cost_is_estimate)),
    ">Per million out": (
        122,
        lambda s: s.usd_per_million,
        lambda s: usd(s.usd_per_million, s.cost_is_estimate),
    ),
    ">n": (58, lambda s: s.n, lambda s: f"{s.n:,}"),
    ">Failed": (70, lambda s: s.failures, lambda s: f"{s.failures:,}"),
    ">First": (100, lambda s: s.first_at, lambda s: f"{s.first_at:%Y-%m-%d}"),
    ">Last": (100, lambda s: s.last_at, lambda s: f"{s.last_at:%Y-%m-%d}"),
}
_USUAL_SORT = list(_COLUMNS).index(">Std tokens/s")


class Leaderboard(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._history = context, context.racer.history
        self._lanes: list[LaneSummary] = []
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.note = label(role="muted")
        self.simulated = QCheckBox("Show the simulated lanes instead")
        self.simulated.toggled.connect(self.reload)
        widths_px = [width for width, _, _ in _COLUMNS.values()]
        self.table = TextTable("Leaderboard", list(_COLUMNS), [], widths_px)
        self.table.setSelectionMode(TextTable.SelectionMode.SingleSelection)
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(_USUAL_SORT, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(lambda: self._show(self._lanes))
        self.table.selectionModel().selectionChanged.connect(self._chose)
        self.trend = Trend(context)
        layout = column(row(self.note, STRETCH, self.simulated), self.table, rule(), self.trend)
        layout.setStretch(1, 3)
        layout.setStretch(3, 2)
        self.setLayout(layout)

    def reload(self) -> None:
        simulated = self.simulated.isChecked()

        async def load() -> None:
            self._show(await in_background(lambda: self._history.leaderboard(simulated)))

        self._replace_task("table", self._context.spawn(load()))

    def _show(self, lanes: list[LaneSummary]) -> None:
        chosen = [self._lanes[index].key for index in self.table.chosen_rows()]
        header, columns = self.table.horizontalHeader(), list(_COLUMNS.values())
        key = columns[header.sortIndicatorSection()][1]
        descending = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        known = sorted(
            (lane for lane in lanes if key(lane) is not None), key=key, reverse=descending
        )
        self._lanes = lanes = known + [lane for lane in lanes if key(lane) is None]
        self.table.show_rows(
            len(lanes), lambda index: [text(lanes[index]) for _, _, text in columns]
        )
        self.trend.setVisible(bool(lanes))
        self.note.setText(
            "Medians over saved races. Their prompts may differ, so this is a guide and no verdict."
            if lanes
            else f"No {'simulated' if self.simulated.isChecked() else 'real'} lane has raced yet."
        )
        self.table.selectRow(next((i for i, lane in enumerate(lanes) if lane.key in chosen), 0))

    def _chose(self) -> None:
        async def load(lane: LaneSummary) -> None:
            self.trend.show_lane(lane, await in_background(lambda: self._history.trend(lane.key)))

        for index in self.table.chosen_rows():
            self._replace_task("trend", self._context.spawn(load(self._lanes[index])))

    def _replace_task(self, name: str, task: asyncio.Task[None]) -> None:
        """A slow, outdated answer must not overwrite a newer one."""
        if name in self._tasks:
            self._tasks[name].cancel()
        self._tasks[name] = task
