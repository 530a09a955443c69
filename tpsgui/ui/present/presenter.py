"""Puts the stage on its screen and takes it off again, and fills the Present menu."""

from functools import cached_property, partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QMenu, QStackedLayout, QWidget

from tpsgui.ui.context import Context
from tpsgui.ui.kit.menus import add_action
from tpsgui.ui.present.console import Console
from tpsgui.ui.present.saved_shows import SavedShows
from tpsgui.ui.present.view import StageView
from tpsgui.ui.race.screen import RaceScreen
from tpsgui.ui.settings_menu import add_switch


def _screen_title(screen: QScreen) -> str:
    size = screen.size() * screen.devicePixelRatio()
    return f"{screen.model() or screen.name()}, {size.width()}×{size.height()}"


class Presenter(QObject):
    def __init__(
        self, window: QWidget, views: QStackedLayout, context: Context, race: RaceScreen
    ) -> None:
        """`views` is the window's, and shows its usual screens at index 0."""
        super().__init__(window)
        self._window, self._views, self._context, self._race = window, views, context, race
        self.presenting = False
        self.stage = StageView(context, race)
        self.stage.leave_wanted.connect(self.leave)
        views.addWidget(self.stage)
        self._shows = SavedShows(context, race, self.stage.show_runner, self.enter)
        self._state_before = Qt.WindowState.WindowNoState
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.screenAdded.connect(self._screens_changed)
        application.screenRemoved.connect(self._screens_changed)

    @cached_property
    def console(self) -> Console:
        self._views.addWidget(console := Console(self.stage))
        return console

    def enter(self) -> None:
        if not self.presenting:
            self.presenting, self._state_before = True, self._window.windowState()
            self.stage.show_runner.open()
            self._place()

    def leave(self) -> None:
        if self.presenting:
            self.presenting = False
            self._take_back_stage()
            self._views.setCurrentIndex(0)
            self.stage.show_runner.close()
            self._window.setWindowState(self._state_before)
            self._race.setFocus()

    def stage_and_console_screens(self) -> tuple[QScreen, QScreen] | None:
        """None unless the stage has been given a screen, and there is another one besides."""
        name, screens = self._context.settings.stage_screen, QGuiApplication.screens()
        chosen = [each for each in screens if name and each.name() == name]
        others = [s for s in (self._window.screen(), *screens) if s in screens and s not in chosen]
        return (chosen[0], others[0]) if chosen and others else None

    def _place(self) -> None:
        window, stage = self._window, self.stage
        if (screens := self.stage_and_console_screens()) is None:
            self._take_back_stage()
            self._views.setCurrentWidget(stage)
            window.showFullScreen()
            return
        window.setWindowState(self._state_before)
        if window.screen() is not screens[1]:
            room = screens[1].availableGeometry()
            window.resize(window.size().boundedTo(room.size()))
            window.move(room.topLeft())
        self._views.setCurrentWidget(self.console)
        self._views.removeWidget(stage)
        stage.setParent(None)
        stage.type_prompt = self.console.prompt_field.setFocus
        stage.setScreen(screens[0])
        stage.setGeometry(screens[0].geometry())
        stage.showFullScreen()
        window.activateWindow()
        self.console.setFocus()

    def _take_back_stage(self) -> None:
        if self.stage.isWindow():
            self.stage.hide()
            self.stage.setWindowState(Qt.WindowState.WindowNoState)
            self.stage.type_prompt = self.stage.type_on_stage
            self._views.addWidget(self.stage)

    def _screens_changed(self) -> None:
        """A projector's cable can fall out, and be put back, in the middle of a show."""
        if self.presenting and self.stage.isWindow() != bool(self.stage_and_console_screens()):
            self._place()

    def _rehearse(self) -> None:
        show = self.stage.show_runner
        show.prompt_index = 0
        prompts = show.prompts or [self._race.prompt_bar.prompt()]
        self._context.spawn(show.rehearsals.rehearse(prompts))

    def fill_menu(self, menu: QMenu) -> None:
        context = self._context
        add_action(menu, "Full screen\tF11", self.enter)
        self._shows.fill_menu(menu)
        add_action(menu, "Rehearse…", self._rehearse, not self._race.busy)
        menu.addSeparator()
        screens, chosen = menu.addMenu("Stage's screen"), self.stage_and_console_screens()
        here = partial(context.change, stage_screen="")
        add_action(screens, "Where this window is", here, checked=chosen is None)
        if len(connected := QGuiApplication.screens()) == 1:
            add_action(screens, "Connect a second screen to keep controls here", here, False)
        for screen in connected if len(connected) > 1 else ():
            choose = partial(context.change, stage_screen=screen.name())
            title = f"{_screen_title(screen)}, with controls on another"
            add_action(screens, title, choose, checked=bool(chosen and chosen[0] is screen))
        add_switch(menu, context, "countdown", "Count down from 3")
        add_switch(menu, context, "blind", "Blind: shuffle the lanes and hide their names")
        add_switch(menu, context, "booth_loop", "Loop for a booth: replay the race")
