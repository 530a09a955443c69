"""The saved benchmarks, newest first."""

from datetime import datetime

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from tpsgui.store.history import RunSummary
from tpsgui.ui.bench.run_view import STATES
from tpsgui.ui.kit.widgets import tooltip

_ROW_PX = 54  # Qt would drop the second line under a title in a taller font


class RunList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.runs: list[RunSummary] = []
        self.setAccessibleName("Saved benchmarks")
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def chosen(self) -> list[RunSummary]:
        return [self.runs[index] for index in sorted(map(self.row, self.selectedItems()))]

    def show_runs(self, runs: list[RunSummary], chosen_ids: list[str]) -> None:
        self.runs = runs
        with QSignalBlocker(self):
            self.clear()
            for run in runs:
                when = datetime.fromisoformat(run.created_at).astimezone()
                state = "" if run.state == "complete" else STATES[run.state]
                notes = (
                    f"{when.day} {when:%b %H:%M}",
                    state,
                    run.location,
                    "simulated" if run.simulated else "",
                )
                item = QListWidgetItem(f"{run.name[:60]}\n{' · '.join(filter(None, notes))}")
                item.setToolTip(tooltip("\n".join([item.text(), *run.shown_names])))
                item.setSizeHint(QSize(0, _ROW_PX))
                self.addItem(item)
                item.setSelected(run.id in chosen_ids)
