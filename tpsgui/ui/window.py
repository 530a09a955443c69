"""The main window: the top bar, the banner and one screen at a time, or else the presentation."""

import asyncio
import sys
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenuBar, QStackedLayout, QStackedWidget, QWidget

from tpsgui.drawing.fonts import font
from tpsgui.model.round import Round
from tpsgui.ui.banner import Banner, Toast
from tpsgui.ui.context import Context
from tpsgui.ui.dropped_logs import dropped_logs
from tpsgui.ui.help_menu import fill_help_menu, show_shortcuts
from tpsgui.ui.kit.focus import move_focus
from tpsgui.ui.kit.layouts import GAP_PX, STRETCH, Tabs, boxed, column, row, size_on_screen
from tpsgui.ui.kit.menus import add_shortcut, menu_button, pop_up_menu
from tpsgui.ui.kit.widgets import icon, label
from tpsgui.ui.present.presenter import Presenter
from tpsgui.ui.race.screen import RaceScreen
from tpsgui.ui.settings_menu import fill_settings_menu

if TYPE_CHECKING:
    from tpsgui.ui.bench.screen import BenchScreen
    from tpsgui.ui.history.screen import HistoryScreen
    from tpsgui.ui.providers.screen import ProvidersScreen

_SCREENS = {"Race": "race", "Benchmark": "bench", "History": "history", "Providers": "providers"}
_ROOM_FOR_BRAND_PX = 940
_ROOM_FOR_ADD_LANE_PX = 1100


class Window(QWidget):
    def __init__(self) -> None:
        QApplication.setFont(font(13))  # first, since a widget keeps the font it is made with
        super().__init__()
        self.setWindowTitle("tpsgui")
        self.setAcceptDrops(True)
        self.setWindowIcon(icon("tpsgui"))
        self.closed = asyncio.Event()
        self.context = context = Context()
        self.banner = Banner()
        context.message.connect(self.banner.add)
        self.toast = Toast(self)
        context.news.connect(self.toast.show_news)
        context.load()

        self.race = RaceScreen(context)
        self._screens = QStackedWidget()
        self._screens.addWidget(self.race)
        self.tabs = Tabs(list(_SCREENS), self._open_screen)
        for index in range(len(_SCREENS)):
            add_shortcut(self.tabs, [f"Ctrl+{index + 1}"], partial(self.tabs.choose, index))
        views = QStackedLayout(self)
        self.presenter = Presenter(self, views, context, self.race)
        self.stage = self.presenter.stage
        views.insertWidget(0, self._lay_out())
        views.setCurrentIndex(0)
        if sys.platform == "darwin":  # Qt moves About to the application's menu, beside Quit
            self._menu_bar = QMenuBar()
            fill_help_menu(self, context, self._menu_bar.addMenu("Help"))
        self._connect()
        self.setMinimumSize(self.screen().availableSize().boundedTo(QSize(850, 400)))
        self.resize(size_on_screen(self, QSize(1440, 900)))
        self.race.prompt_bar.editor.setFocus()

    # The other screens are loaded when first opened, which keeps the launch quick.

    @cached_property
    def bench(self) -> "BenchScreen":
        from tpsgui.ui.bench.screen import BenchScreen

        screen = BenchScreen(self.context, self.race)
        screen.driver.started.connect(self.banner.dismiss)
        screen.view.requests.replay_wanted.connect(self.replay)
        self._screens.addWidget(screen)
        return screen

    @cached_property
    def history(self) -> "HistoryScreen":
        from tpsgui.ui.history.screen import HistoryScreen

        screen = HistoryScreen(self.context)
        screen.races.replay_wanted.connect(self.replay)
        screen.races.rerun_wanted.connect(lambda race: self.context.spawn(self._race_again(race)))
        self._screens.addWidget(screen)
        return screen

    @cached_property
    def providers(self) -> "ProvidersScreen":
        from tpsgui.ui.providers.screen import ProvidersScreen

        screen = ProvidersScreen(self.context)
        screen.lane_wanted.connect(self._add_lane)
        self._screens.addWidget(screen)
        return screen

    def _lay_out(self) -> QWidget:
        context = self.context
        self.present_button = menu_button("Present", self.presenter.fill_menu)
        self._race_tools = boxed(row(self.race.tools, self.present_button))
        self.private_mark = label("Private mode", "warning")
        self._show_private_mark()
        self.settings_button = menu_button("Settings", partial(fill_settings_menu, self, context))
        self.help_button = menu_button("Help", partial(fill_help_menu, self, context))
        self._brand = label("tpsgui", "brand")
        self._brand.setContentsMargins(0, 0, 14, 0)
        menus = (self._race_tools, self.settings_button, self.help_button)
        top = row(self._brand, self.tabs, STRETCH, self.private_mark, *menus)
        layout = column(top, self.banner, self._screens, gap=GAP_PX)
        layout.setStretch(2, 1)
        layout.setContentsMargins(16, 10, 16, 14)
        return boxed(layout)

    def _connect(self) -> None:
        add_shortcut(self, ["Ctrl+Q", "Ctrl+W"], self.close)
        add_shortcut(
            self, ["F11", "Ctrl+Meta+F"], lambda: self.present(not self.presenter.presenting)
        )
        add_shortcut(self.tabs, ["F1"], lambda: self.context.spawn(show_shortcuts(self)))
        add_shortcut(self.tabs, ["Ctrl+,"], partial(pop_up_menu, self.settings_button))
        self.context.changed.connect(self._show_private_mark)
        self.context.provider_wanted.connect(self._show_provider)
        self.race.started.connect(self._race_started)
        self.race.board.standings.repeat_button.clicked.connect(self._repeat_race)

    def restore_geometry(self) -> None:
        self.restoreGeometry(QByteArray(self.context.settings.geometry))

    def remember_geometry(self) -> None:
        self.present(False)
        self.context.change(geometry=bytes(self.saveGeometry().data()))

    def show_screen(self, screen: QWidget) -> None:
        self.tabs.choose([vars(self).get(name) for name in _SCREENS.values()].index(screen))

    def _open_screen(self, index: int) -> None:
        screen = getattr(self, list(_SCREENS.values())[index])
        self._screens.setCurrentWidget(screen)
        self._race_tools.setVisible(screen is self.race)
        screen.setFocus()  # or Qt would give it, ring and all, to whichever button comes first

    def replay(self, record: Round) -> None:
        self.show_screen(self.race)
        self.race.show_replay(record)

    def present(self, presenting: bool) -> None:
        if presenting:
            self.show_screen(self.race)
            self.presenter.enter()
        else:
            self.presenter.leave()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._brand.setVisible(self.width() >= _ROOM_FOR_BRAND_PX)
        self.race.place_add_button(in_top_bar=self.width() >= _ROOM_FOR_ADD_LANE_PX)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_logs(event.mimeData())) and not self.stage.isVisible())

    def dropEvent(self, event: QDropEvent) -> None:
        self.show_screen(self.bench)
        self.bench.open_traffic(dropped_logs(event.mimeData()))

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.set()

    async def _race_again(self, record: Round) -> None:
        self.race.race_again(record)
        self.show_screen(self.race)

    def _race_started(self) -> None:
        self.banner.dismiss()
        if "bench" in vars(self) and self.bench.driver.running:
            self.banner.add("A benchmark is running too. They may slow each other down.")

    def _repeat_race(self) -> None:
        self.show_screen(self.bench)
        self.context.spawn(self.bench.repeat_race())

    def _show_private_mark(self) -> None:
        self.private_mark.setHidden(not self.context.settings.private)

    def _show_provider(self, name: str) -> None:
        self.show_screen(self.providers)
        self.providers.select(name)

    def _add_lane(self, provider: str) -> None:
        self.show_screen(self.race)
        self.race.show_replay(None)
        self.context.spawn(self.race.lane_actions.add(provider))
