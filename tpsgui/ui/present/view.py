"""The full-screen view: it draws whatever the race screen has, live or replayed."""

import math
import time

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from tpsgui.drawing.result_card import draw_result_card
from tpsgui.drawing.scales import Dial, Dials
from tpsgui.drawing.scene import Scene, recorded_note
from tpsgui.drawing.stage import draw_countdown, draw_stage
from tpsgui.measure.snapshot import snapshots
from tpsgui.system.secrets import SecretFinder
from tpsgui.ui.context import Context
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.present.show import Act, Show
from tpsgui.ui.race.screen import RaceScreen

_FRAME_MS = 16
_STILL_FRAME_MS = 200


class StageView(QWidget):
    leave_wanted = Signal()

    def __init__(self, context: Context, race: RaceScreen) -> None:
        super().__init__()
        self.setAccessibleName("Presentation")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.show_runner = Show(context, race, self.leave_wanted.emit)
        self.scene: Scene | None = None
        self._context, self._race = context, race
        self._dials = Dials()
        self._readings: list[Dial] = []
        self._last_frame_s = 0.0
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._next_frame)
        show, settings = self.show_runner, context.settings
        keys = {
            ("Space", "Return", "Ctrl+Return", "PgDown"): show.start,
            ("Esc",): show.stop_or_leave,
            ("R",): show.reveal,
            ("S", "PgUp"): show.switch_card,
            ("B",): lambda: context.change(blind=not settings.blind),
            ("C",): lambda: context.change(countdown=not settings.countdown),
            ("L",): lambda: context.change(booth_loop=not settings.booth_loop),
        }
        for names, action in keys.items():
            add_shortcut(self, names, action).triggered.connect(self._next_frame)

    def showEvent(self, event: QShowEvent) -> None:
        self._next_frame()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.show_runner.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (scene := self.scene) is None:
            return
        show = self.show_runner
        with QPainter(self) as painter:
            if show.act is Act.CARD:
                draw_result_card(painter, self.size(), scene)
            else:
                draw_stage(painter, self.size(), scene, self._readings)
            if show.act is Act.COUNTDOWN:
                draw_countdown(painter, self.size(), scene, show.count)

    def _next_frame(self) -> None:
        if not self.isVisible():
            return
        show, race, settings = self.show_runner, self._race, self._context.settings
        now_s, calm = time.perf_counter(), self._context.reduced_motion
        elapsed_s, self._last_frame_s = now_s - self._last_frame_s, now_s
        race.source.tick()
        show.advance(now_s)
        lanes = snapshots(show.lanes(), settings.unit)
        self._readings = self._dials.advance(lanes, math.inf if calm else elapsed_s)
        record = race.player.replay.record if race.player else None
        raced = lanes[0].timeline.prompt.text
        scene = Scene(
            record.name
            if record
            else raced or SecretFinder().text(race.prompt_bar.prompt().text[:1000]),
            lanes,
            self._context.theme,
            settings.answer_tokens,
            recorded_note(record) if record else "",
            settings.blind and not show.revealed,
            show.hints(),
        )
        self.scene = scene
        self.setAccessibleDescription(f"{show.act.name.capitalize()}. {scene.footnote}")
        self.update()
        moving = self._dials.moving or show.act in (Act.RACE, Act.COUNTDOWN)
        interval_ms = _FRAME_MS if moving and not calm else _STILL_FRAME_MS
        if not self._timer.isActive() or self._timer.interval() != interval_ms:
            self._timer.start(interval_ms)
