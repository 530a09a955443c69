"""The full-screen view: it draws whatever the race screen has, live or replayed."""

import math
import time

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import (
    QHideEvent,
    QImage,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QRegion,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QLineEdit, QWidget

from tpsgui.drawing.fonts import font
from tpsgui.drawing.result_card import draw_result_card
from tpsgui.drawing.sampling import Sampler
from tpsgui.drawing.scales import Dials
from tpsgui.drawing.scene import Scene, recorded_note
from tpsgui.drawing.stage import Stage, draw_countdown
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.formatting import lane_letter
from tpsgui.ui.context import Context
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.present.show import Act, Presentation
from tpsgui.ui.race.screen import RaceScreen

_FRAME_MS = 16
_STILL_FRAME_MS = 200
_FRAMES_PER_SAMPLE = 8


class StageView(QWidget):
    leave_wanted = Signal()

    def __init__(self, context: Context, race: RaceScreen) -> None:
        super().__init__()
        self.setAccessibleName("Presentation")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.show_runner = Presentation(context, race, self.leave_wanted.emit)
        self.scene: Scene | None = None
        self._context, self._race = context, race
        self._dials, self._sampler, self._stage = Dials(), Sampler(), Stage()
        self._logo: QImage | None = None
        self._frames = 0
        self._act = Act.STILL
        self.prompt_field = QLineEdit(self, placeholderText="Type a prompt, then press Enter")
        self.prompt_field.setAccessibleName("Prompt")
        self.prompt_field.hide()
        self._last_frame_s = 0.0
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(context.racer.engine.deliver)  # or tokens wait a frame more
        self._timer.timeout.connect(self._next_frame)
        show, settings = self.show_runner, context.settings
        keys = {
            ("Space", "Return", "Ctrl+Return", "PgDown"): show.start,
            ("Esc",): show.stop_or_leave,
            ("Right",): lambda: show.step_prompt(1),
            ("Left",): lambda: show.step_prompt(-1),
            ("T",): lambda: self._set_typing(show.idle),
            ("R",): show.reveal,
            ("S", "PgUp"): show.switch_card,
            ("B",): lambda: context.change(blind=not settings.blind),
            ("C",): lambda: context.change(countdown=not settings.countdown),
            ("L",): lambda: context.change(booth_loop=not settings.booth_loop),
        }
        for names, action in keys.items():
            add_shortcut(self, names, action).triggered.connect(self._next_frame)

    def showEvent(self, event: QShowEvent) -> None:
        path = self._context.settings.logo
        logo = QImage(path) if path else QImage()
        self._logo = None if logo.isNull() else logo
        self._next_frame()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._next_frame()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        self._set_typing(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Hears the keys that the prompt's field does not use."""
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if self.prompt_field.isVisible() and (enter or event.key() == Qt.Key.Key_Escape):
            self._set_typing(False)
            if enter and (text := self.prompt_field.text().strip()):
                self.show_runner.set_prompt(replace(self._race.prompt_bar.prompt(), text=text))
                self._next_frame()

    def _set_typing(self, typing: bool) -> None:
        field, height_px = self.prompt_field, self.height() // 11
        for action in self.actions():
            action.setEnabled(not typing)
        field.setVisible(typing)
        if typing:
            field.clear()
            field.setFont(font(int(height_px * 0.42), strong=True))
            field.setGeometry(height_px // 3, height_px // 10, self.width() * 7 // 10, height_px)
        if self.isVisible():
            (field if typing else self).setFocus()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (scene := self.scene) is None:
            return
        show = self.show_runner
        with QPainter(self) as painter:
            if show.act is Act.CARD:
                draw_result_card(painter, self.size(), scene)
            else:
                self._stage.draw(painter, event.region())
            if show.act is Act.COUNTDOWN:
                draw_countdown(painter, self.size(), scene, show.count)

    def _next_frame(self) -> None:
        if not self.isVisible():
            return
        show, race, settings = self.show_runner, self._race, self._context.settings
        now_s, calm = time.perf_counter(), self._context.reduced_motion
        elapsed_s, self._last_frame_s = now_s - self._last_frame_s, now_s
        if self.window().focusWidget() not in (self, self.prompt_field):
            self.setFocus()  # the hidden race screen takes it, keys and all, when a replay ends
        race.source.tick()
        show.advance(now_s)
        self._frames += 1
        due = calm or show.act is not Act.RACE or self._frames % _FRAMES_PER_SAMPLE == 0
        lanes = self._sampler.sample(show.lanes(), settings.unit, due)
        hidden = settings.blind and not show.revealed
        dials = self._dials.advance(lanes, math.inf if calm else elapsed_s)
        record = race.player.replay.record if race.player else None
        raced = lanes[0].timeline.first_step.prompt.text
        scene = Scene(
            record.name
            if record
            else raced or SecretFinder().text(race.prompt_bar.prompt().text[:1000]),
            lanes,
            self._context.theme.with_lane_colours(show.colours()),
            settings.answer_tokens,
            recorded_note(record) if record else "",
            [f"Lane {lane_letter(index)}" for index in range(len(lanes))] * hidden,
            show.hints(),
            self._logo,
        )
        self.scene = scene
        self.setAccessibleDescription(f"{show.act.name.capitalize()}. {scene.footnote}")
        changed = self._stage.show(self.size(), scene, dials, show.act is Act.RACE and not calm)
        acts, self._act = {self._act, show.act}, show.act
        self.update(QRegion(self.rect()) if acts & {Act.CARD, Act.COUNTDOWN} else changed)
        moving = self._dials.moving or show.act in (Act.RACE, Act.COUNTDOWN, Act.LINGER)
        interval_ms = _FRAME_MS if moving and not calm else _STILL_FRAME_MS
        if not self._timer.isActive() or self._timer.interval() != interval_ms:
            self._timer.start(interval_ms)
