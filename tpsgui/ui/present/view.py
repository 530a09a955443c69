"""The full-screen view: it draws whatever the race screen has, live or replayed."""

import math
import time
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QHideEvent,
    QImage,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from tpsgui.drawing.fonts import font
from tpsgui.drawing.reading import Reader
from tpsgui.drawing.result_card import draw_result_card
from tpsgui.drawing.sampling import Sampler, frame_interval_ms, frames_per_figure
from tpsgui.drawing.scales import Dials
from tpsgui.drawing.scene import Scene, recorded_mark, recorded_note
from tpsgui.drawing.stage import StagePainter, draw_countdown
from tpsgui.racing.snapshot import Snapshot
from tpsgui.system.power import StayAwake
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.formatting import lane_letter
from tpsgui.ui.context import Context
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.present.commands import StageCommand, hints, stage_commands
from tpsgui.ui.present.prompt_field import PromptField
from tpsgui.ui.present.show import Act, Presentation
from tpsgui.ui.race.screen import RaceScreen

_STILL_FRAME_MS = 200
_WHEEL_STEPS_PER_PAGE = 720


class StageView(QWidget):
    leave_wanted = Signal()

    def __init__(self, context: Context, race: RaceScreen) -> None:
        super().__init__()
        self.setAccessibleName("Presentation")
        self.setWindowTitle("tpsgui stage")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.show_runner = Presentation(context, race, self.leave_wanted.emit)
        self.scene: Scene | None = None
        self.reader = Reader()
        self.type_prompt: Callable[[], object] = self.type_on_stage
        self._context, self._race = context, race
        self._dials, self._sampler, self._painter = Dials(), Sampler(), StagePainter()
        self._logo: QImage | None = None
        self._awake = StayAwake(screen_too=True)
        self._frames = 0
        self._page: object = None
        self.prompt_field = PromptField(self)
        self.prompt_field.ended.connect(self.take_prompt)
        self.prompt_field.hide()
        self._last_frame_s = 0.0
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(context.racer.engine.deliver)  # or tokens wait a frame more
        self._timer.timeout.connect(self._next_frame)
        self.add_keys(self)

    def commands(self) -> list[StageCommand]:
        return stage_commands(self._context, self.show_runner, self.reader, self.type_prompt)

    def add_keys(self, owner: QWidget) -> None:
        for index, command in enumerate(self.commands()):
            action = add_shortcut(owner, command.keys, partial(self.run_command, index))
            action.setAutoRepeat(command.keys[0] in ("Down", "Up"))

    def run_command(self, index: int) -> None:
        if (command := self.commands()[index]).enabled:
            command.run()
            self._next_frame()

    def type_on_stage(self) -> None:
        field, height_px = self.prompt_field, self.height() // 11
        field.setFont(font(int(height_px * 0.42), strong=True))
        field.setGeometry(height_px // 3, height_px // 10, self.width() * 7 // 10, height_px)
        field.show()
        field.setFocus()

    def take_prompt(self, text: str) -> None:
        self.prompt_field.hide()
        if text and self.show_runner.idle:
            self.show_runner.set_prompt(replace(self._race.prompt_bar.prompt(), text=text))
        self._next_frame()

    def showEvent(self, event: QShowEvent) -> None:
        self._awake.begin()
        path = self._context.settings.logo
        logo = QImage(path) if path else QImage()
        self._logo = None if logo.isNull() else logo
        self._next_frame()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._next_frame()

    def hideEvent(self, event: QHideEvent) -> None:
        self._awake.end()
        self._timer.stop()
        self.prompt_field.hide()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.leave_wanted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_F11:  # on its own screen, the window's shortcut is deaf
            self.leave_wanted.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.reader.scroll(-event.angleDelta().y() / _WHEEL_STEPS_PER_PAGE)
        self._next_frame()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (scene := self.scene) is None:
            return
        show = self.show_runner
        with QPainter(self) as painter:
            if show.act is Act.CARD:
                draw_result_card(painter, self.size(), scene)
            elif show.act is Act.READING:
                self.reader.draw(painter, self.size(), scene)
            else:
                self._painter.draw(painter, event.region())
            if show.act is Act.COUNTDOWN:
                draw_countdown(painter, self.size(), scene, show.count)

    def _footnote(self) -> str:
        """The audience sees no keys while the presenter has a console, or while lanes race."""
        show = self.show_runner
        if self.isWindow() or show.playing == "loop" or show.act is Act.COUNTDOWN:
            return ""
        if show.act in (Act.RACE, Act.LINGER):
            return hints(self.commands()[:1]) if show.has_failed else ""
        keys = hints(self.commands())
        return f"The race could not start.       {keys}" if show.problem else keys

    def _scene(self, lanes: list[Snapshot]) -> Scene:
        show, race = self.show_runner, self._race
        recording = race.player.race if race.player else None
        title = recording.name if recording else lanes[0].timeline.first_step.prompt.text
        aliases = [f"Lane {lane_letter(index)}" for index in range(len(lanes))]
        return Scene(
            title or SecretFinder().text(race.prompt_bar.prompt().text[:1000]),
            lanes,
            self._context.theme.with_lane_colours(show.colours()),
            self._context.settings.answer_tokens,
            recorded_note(recording) if recording else "",
            aliases if show.names_are_hidden else (),
            self._footnote(),
            self._logo,
            recorded_mark(recording) if recording else "",
            show.favourites(),
        )

    def _next_frame(self) -> None:
        if not self.isVisible():
            return
        show, calm = self.show_runner, self._context.reduced_motion
        now_s = time.perf_counter()
        elapsed_s, self._last_frame_s = now_s - self._last_frame_s, now_s
        if not self.prompt_field.isVisible() and self.window().focusWidget() is not self:
            self.setFocus()
        self._race.source.tick()
        show.advance(now_s)
        self._frames += 1
        progress = show.lanes()
        is_turn = self._frames % frames_per_figure(len(progress)) == 0
        due = calm or show.act is not Act.RACE or is_turn
        lanes = self._sampler.sample(progress, self._context.settings.unit, due)
        dials = self._dials.advance(lanes, math.inf if calm else elapsed_s)
        self.scene = scene = self._scene(lanes)
        self.setAccessibleDescription(f"{show.act.name.capitalize()}. {scene.footnote}")
        if show.act is not Act.READING:
            self.reader.rewind()
        self.update(
            self._painter.show(self.size(), scene, dials, show.act is Act.RACE and not calm)
        )
        page: object = None  # whatever covers the lanes, which is painted whole when it changes
        if show.act is Act.COUNTDOWN:
            page = show.count
        elif show.act in (Act.CARD, Act.READING):
            page = (show.act, scene.footnote, scene.titles, scene.theme, scene.favourites)
            page = (page, self.reader.position)
        if page != self._page:
            self._page = page
            self.update()
        moving = self._dials.moving or show.act in (Act.RACE, Act.COUNTDOWN, Act.LINGER)
        interval_ms = frame_interval_ms(len(lanes)) if moving and not calm else _STILL_FRAME_MS
        if not self._timer.isActive() or self._timer.interval() != interval_ms:
            self._timer.start(interval_ms)
