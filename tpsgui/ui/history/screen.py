"""The History screen."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from tpsgui.ui.context import Context
from tpsgui.ui.history.diagnoses import DiagnosisList
from tpsgui.ui.history.leaderboard import Leaderboard
from tpsgui.ui.history.races import RaceList
from tpsgui.ui.kit.layouts import STRETCH, Card, Tabs, column, row
from tpsgui.ui.kit.widgets import button
from tpsgui.ui.sharing import import_file


class HistoryScreen(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.races, self.leaderboard = RaceList(context), Leaderboard(context)
        self.diagnoses = DiagnosisList(context)
        self._lists = (self.races, self.leaderboard, self.diagnoses)
        self._pages = QStackedWidget()
        for each in self._lists:
            self._pages.addWidget(each)
        self.tabs = Tabs(["Races", "Leaderboard", "Diagnoses"], self._pages.setCurrentIndex)
        self.import_button = button("Import…", lambda: context.spawn(self._import()))
        self.setLayout(
            column(Card(column(row(self.tabs, STRETCH, self.import_button), self._pages)))
        )
        self.setFocusProxy(self.races.search)
        self._pages.currentChanged.connect(self._reload)
        context.race_saved.connect(self._reload)
        context.theme_changed.connect(self._reload)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _reload(self) -> None:
        if self.isVisible():
            self._lists[self._pages.currentIndex()].reload()

    async def _import(self) -> None:
        await import_file(self, self._context)
        self._reload()
