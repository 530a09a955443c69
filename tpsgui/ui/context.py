"""What every screen is handed: the racer, the settings, the theme and a place to run tasks."""

import asyncio
import sys
from collections.abc import Coroutine, Iterable
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from tpsgui.drawing.fonts import font
from tpsgui.drawing.theme import DARK, LIGHT, Theme
from tpsgui.measure.masked import edited_prompt, masked_prompt
from tpsgui.measure.timeline import Lane
from tpsgui.model.plan import PlanLane
from tpsgui.run.lane_secrets import masks_in
from tpsgui.run.racer import Racer
from tpsgui.store.settings import LineUp, Settings, settings_file
from tpsgui.system.errors import UserError
from tpsgui.system.masks import salted
from tpsgui.system.secrets import SecretFinder
from tpsgui.system.threads import in_background
from tpsgui.ui.kit.stylesheet import palette, stylesheet

_SAVE_DELAY_MS = 400


def _lanes_in(lanes: list[Lane], line_ups: dict[str, LineUp]) -> list[Lane]:
    return [*lanes, *(lane for line_up in line_ups.values() for lane in line_up.lanes)]


class Context(QObject):
    message = Signal(str)
    """For the banner. It may be emitted from any thread."""
    news = Signal(str)
    """Something went well."""
    changed = Signal()
    theme_changed = Signal()
    race_saved = Signal()
    provider_wanted = Signal(str)
    """Go to this provider on the Providers screen."""

    def __init__(self) -> None:
        super().__init__()
        self.theme = DARK
        self.racer = Racer(self.message.emit)
        self.racer.on_saved = self.race_saved.emit
        self.settings = Settings()
        self.unencrypted_allowed: set[str] = set()
        self.prompt_keys_allowed = False
        """While a race that was given --allow-key-in-prompt runs."""
        self.keys_in_prompt: set[str] = set()
        """Lanes' own keys that were found in a prompt, which no shape would give away."""
        self._file = settings_file(self.message.emit)
        self._hints = QGuiApplication.styleHints()  # held, or PySide disowns its parts
        self._closed = False
        self._unsaved: dict[str, Any] = {}
        self._save_timer = QTimer(self, singleShot=True, interval=_SAVE_DELAY_MS)
        self._save_timer.timeout.connect(self.save)
        self._tasks: set[asyncio.Task[Any]] = set()

    def load(self) -> None:
        """Call once something listens for messages."""
        try:
            self.settings = self._file.load()
        except UserError as error:
            self.message.emit(str(error))
        self._mask_old_secrets()
        QApplication.setStyle("Fusion")
        self._hints.colorSchemeChanged.connect(self.apply_theme)
        self.apply_theme()
        # The first style sheet brings back the system's own fonts for menus, tables and tips.
        QApplication.setFont(font(13))

    @property
    def line_up_theme(self) -> Theme:
        """The theme with the colours that the line-up's lanes have kept."""
        return self.theme.with_lane_colours(self.settings.lane_colours)

    def theme_for(self, plan_lanes: Iterable[PlanLane]) -> Theme:
        return self.theme.with_lane_colours(self.settings.colours_for(plan_lanes))

    @property
    def reduced_motion(self) -> bool:
        wish = self._hints.accessibility().motionPreference()
        return self.settings.reduced_motion or wish is Qt.MotionPreference.ReducedMotion

    def change(self, **fields: Any) -> None:
        """Only changed fields are written, so another window's changes survive."""
        if fields.get("private"):
            fields["prompt"] = None
        if fields.get("prompt"):
            fields["prompt"] = masked_prompt(fields["prompt"], SecretFinder(self.keys_in_prompt))
        lanes = _lanes_in(fields.get("lanes", []), fields.get("line_ups", {}))
        if masks_in(lanes):
            self.spawn(self.save_secrets(lanes))
        for name, value in fields.items():
            setattr(self.settings, name, value)
        self._unsaved |= fields
        self._save_timer.start()
        self.changed.emit()
        if "theme" in fields:
            self.apply_theme()

    async def save_secrets(self, lanes: list[Lane]) -> None:
        """For lanes that are saved with masks, and must work after a restart."""
        if not await in_background(lambda: self.racer.secrets.save(lanes)):
            self.message.emit(
                "No system keyring took the secret in a lane's URL or extra JSON. It works until "
                "tpsgui closes, and must then be entered again."
            )

    def _mask_old_secrets(self) -> None:
        """Earlier releases saved them, or unsalted masks. One stays until a keyring holds it."""
        settings, masked = self.settings, self.racer.secrets.masked
        before = _lanes_in(settings.lanes, settings.line_ups)
        for lanes in (settings.lanes, *(each.lanes for each in settings.line_ups.values())):
            lanes[:] = map(masked, lanes)
        after = _lanes_in(settings.lanes, settings.line_ups)

        async def move() -> None:
            if await in_background(lambda: self.racer.secrets.save(after)):
                self.change(lanes=settings.lanes, line_ups=settings.line_ups)

        if after != before:
            self.spawn(move())
        if settings.prompt and masked_prompt(settings.prompt, SecretFinder()) != settings.prompt:
            self.change(prompt=settings.prompt)
        for name, prompt in settings.saved_prompts.items():
            settings.saved_prompts[name] = edited_prompt(prompt, salted)
        for show in filter(None, (each.show for each in settings.line_ups.values())):
            show.prompts[:] = (edited_prompt(prompt, salted) for prompt in show.prompts)

    def save(self) -> None:
        self._save_timer.stop()
        if not self._unsaved:
            return
        try:
            with self._file.editing() as saved:
                for name, value in self._unsaved.items():
                    setattr(saved, name, value)
            self._unsaved = {}
        except UserError as error:
            self.message.emit(str(error))

    def apply_theme(self) -> None:
        self.theme = self._chosen_theme()
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setPalette(palette(self.theme))
        application.setStyleSheet(stylesheet(self.theme))
        self.theme_changed.emit()

    def _chosen_theme(self) -> Theme:
        if self.settings.theme != "system":
            return DARK if self.settings.theme == "dark" else LIGHT
        return LIGHT if self._hints.colorScheme() is Qt.ColorScheme.Light else DARK

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run it, and show the user whatever it raises."""
        task = asyncio.ensure_future(work)
        if self._closed:  # a late signal must not start work that nobody will await
            task.cancel()
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._closed = True
        self.save()
        self.racer.close()

    def _task_ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, UserError):
            self.message.emit(str(error))
        elif error:
            sys.excepthook(type(error), error, error.__traceback__)
