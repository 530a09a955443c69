"""The main window: the top bar, the banner and one screen at a time."""

import asyncio
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from tpsgui.ui.banner import Banner
from tpsgui.ui.context import Context
from tpsgui.ui.providers.screen import ProvidersScreen
from tpsgui.ui.race.screen import RaceScreen
from tpsgui.ui.widgets import (
    GAP_PX,
    STRETCH,
    Tabs,
    add_action,
    add_shortcut,
    column,
    icon,
    label,
    menu_button,
    row,
)

_THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


class Window(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("tpsgui")
        self.setWindowIcon(icon("tpsgui"))
        self.closed = asyncio.Event()
        self.context = context = Context()
        self.banner = Banner()
        context.message.connect(self.banner.add)
        context.load()

        self.race = RaceScreen(context)
        self.providers = ProvidersScreen(context)
        screens = {"Race": self.race, "Providers": self.providers}
        self._stack = QStackedWidget()
        self.tabs = Tabs(list(screens), self._stack.setCurrentIndex)
        for index, screen in enumerate(screens.values()):
            self._stack.addWidget(screen)
            add_shortcut(self, [f"Ctrl+{index + 1}"], partial(self.tabs.choose, index))
        add_shortcut(self, ["Ctrl+Q"], self.close)
        self.race.started.connect(self.banner.dismiss)
        self.race.providers_wanted.connect(self._show_provider)
        self.providers.lane_wanted.connect(self._add_lane)

        settings = menu_button("Settings", self._fill_settings)
        top = row(label("tpsgui", "brand"), self.tabs, STRETCH, self.race.tools, settings)
        top.insertSpacing(1, 14)
        self._stack.currentChanged.connect(lambda index: self.race.tools.setVisible(index == 0))
        layout = column(top, self.banner, self._stack, gap=GAP_PX)
        layout.setStretch(2, 1)
        layout.setContentsMargins(16, 10, 16, 14)
        self.setLayout(layout)
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 900)))
        self.race.prompt_bar.editor.setFocus()

    def show_screen(self, screen: QWidget) -> None:
        self.tabs.choose(self._stack.indexOf(screen))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.set()

    def _show_provider(self, name: str) -> None:
        self.show_screen(self.providers)
        self.providers.select(name)

    def _add_lane(self, provider: str) -> None:
        self.show_screen(self.race)
        self.context.spawn(self.race.add_lane(provider))

    def _fill_settings(self, menu: QMenu) -> None:
        context, settings = self.context, self.context.settings
        for choice, title in _THEMES.items():
            choose = partial(context.change, theme=choice)
            add_action(menu, title, choose, checked=settings.theme == choice)
        menu.addSeparator()
        toggle = partial(context.change, reduced_motion=not settings.reduced_motion)
        add_action(menu, "Reduce motion", toggle, checked=settings.reduced_motion)
