"""The main window: the top bar, the banner and one screen at a time, or else the presentation."""

import asyncio
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMenu, QStackedLayout, QStackedWidget, QWidget

from tpsgui.measure.record import RaceRecord
from tpsgui.ui.banner import Banner
from tpsgui.ui.bench.screen import BenchScreen
from tpsgui.ui.context import Context
from tpsgui.ui.history.screen import HistoryScreen
from tpsgui.ui.present.view import StageView
from tpsgui.ui.providers.screen import ProvidersScreen
from tpsgui.ui.race.screen import RaceScreen
from tpsgui.ui.settings_menu import add_switch, fill_settings_menu
from tpsgui.ui.widgets import (
    GAP_PX,
    STRETCH,
    Tabs,
    add_action,
    add_shortcut,
    boxed,
    column,
    icon,
    label,
    menu_button,
    row,
)


class Window(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("tpsgui")
        self.setWindowIcon(icon("tpsgui"))
        self.closed = asyncio.Event()
        self.context = context = Context()
        self.banner = Banner()
        context.message.connect(self.banner.add)
        context.news.connect(self.banner.show_news)
        context.load()

        self.race = RaceScreen(context)
        self.bench = BenchScreen(context, self.race)
        self.history = HistoryScreen(context)
        self.providers = ProvidersScreen(context)
        self.stage = StageView(context, self.race)
        screens = {
            "Race": self.race,
            "Benchmark": self.bench,
            "History": self.history,
            "Providers": self.providers,
        }
        self._screens = QStackedWidget()
        self.tabs = Tabs(list(screens), self._screens.setCurrentIndex)
        for index, screen in enumerate(screens.values()):
            self._screens.addWidget(screen)
            add_shortcut(self.tabs, [f"Ctrl+{index + 1}"], partial(self.tabs.choose, index))
        self._views = QStackedLayout(self)
        self._views.addWidget(self._lay_out())
        self._views.addWidget(self.stage)
        self._state_before_presenting = Qt.WindowState.WindowNoState
        self._connect()
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 900)))
        self.race.prompt_bar.editor.setFocus()

    def _lay_out(self) -> QWidget:
        tools = boxed(row(self.race.tools, menu_button("Present", self._fill_present_menu)))
        self._screens.currentChanged.connect(lambda index: tools.setVisible(index == 0))
        self._screens.currentChanged.connect(lambda index: self._focus(self._screens.widget(index)))
        self.private_mark = label("Private mode", "warning")
        self._show_private_mark()
        self.settings_button = menu_button(
            "Settings", partial(fill_settings_menu, self, self.context)
        )
        top = row(
            label("tpsgui", "brand"),
            self.tabs,
            STRETCH,
            self.private_mark,
            tools,
            self.settings_button,
        )
        top.insertSpacing(1, 14)
        layout = column(top, self.banner, self._screens, gap=GAP_PX)
        layout.setStretch(2, 1)
        layout.setContentsMargins(16, 10, 16, 14)
        return boxed(layout)

    def _connect(self) -> None:
        add_shortcut(self, ["Ctrl+Q"], self.close)
        add_shortcut(self, ["F11"], lambda: self.present(not self.stage.isVisible()))
        self.context.changed.connect(self._show_private_mark)
        self.race.started.connect(self._race_started)
        self.bench.driver.started.connect(self.banner.dismiss)
        self.race.board.standings.repeat_button.clicked.connect(self._repeat_race)
        self.context.provider_wanted.connect(self._show_provider)
        self.providers.lane_wanted.connect(self._add_lane)
        self.history.races.replay_wanted.connect(self.replay)
        self.history.races.rerun_wanted.connect(
            lambda record: self.context.spawn(self._race_again(record))
        )
        self.stage.leave_wanted.connect(lambda: self.present(False))

    def show_screen(self, screen: QWidget) -> None:
        self.tabs.choose(self._screens.indexOf(screen))

    def replay(self, record: RaceRecord) -> None:
        self.show_screen(self.race)
        self.race.show_replay(record)

    def present(self, presenting: bool) -> None:
        if presenting == self.stage.isVisible():
            return
        if presenting:
            self.show_screen(self.race)
            self.stage.show_runner.open()
            self._state_before_presenting = self.windowState()
            self._views.setCurrentWidget(self.stage)
            self.showFullScreen()
        else:
            self._views.setCurrentIndex(0)
            self.stage.show_runner.close()
            self.setWindowState(self._state_before_presenting)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.set()

    async def _race_again(self, record: RaceRecord) -> None:
        self.race.race_again(record)
        self.show_screen(self.race)

    def _focus(self, screen: QWidget | None) -> None:
        """Qt would hand the focus, ring and all, to whichever button comes first."""
        if screen:
            (screen.focusProxy() or screen).setFocus()

    def _race_started(self) -> None:
        self.banner.dismiss()
        if self.bench.driver.running:
            self.banner.add("A benchmark is running too. They may slow each other down.")

    def _repeat_race(self) -> None:
        self.show_screen(self.bench)
        self.bench.repeat_race()

    def _show_private_mark(self) -> None:
        self.private_mark.setHidden(not self.context.settings.private)

    def _show_provider(self, name: str) -> None:
        self.show_screen(self.providers)
        self.providers.select(name)

    def _add_lane(self, provider: str) -> None:
        self.show_screen(self.race)
        self.race.show_replay(None)
        self.context.spawn(self.race.lane_actions.add(provider))

    def _fill_present_menu(self, menu: QMenu) -> None:
        add_action(menu, "Full screen\tF11", lambda: self.present(True))
        menu.addSeparator()
        add_switch(menu, self.context, "countdown", "Count down from 3")
        add_switch(menu, self.context, "blind", "Blind: hide names until R reveals them")
        add_switch(menu, self.context, "booth_loop", "Loop for a booth: replay the race")
