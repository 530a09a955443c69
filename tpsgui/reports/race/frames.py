"""Pictures of a saved race, drawn from its timelines with no display."""

import math
from collections.abc import Callable, Iterator

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter

from tpsgui.drawing.result_card import draw_result_card
from tpsgui.drawing.scales import Dials
from tpsgui.drawing.scene import Scene, recorded_note
from tpsgui.drawing.stage import draw_stage
from tpsgui.drawing.theme import DARK, LIGHT
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.replay import Replay
from tpsgui.measure.snapshot import snapshots
from tpsgui.reports.headless import application
from tpsgui.reports.race.choices import window_choices

_LEAD_IN_S = 0.4
_LINGER_S = 1.4
_CARD_S = 4.0


class Film:
    def __init__(self, record: RaceRecord, size: QSize, longest_s: float = math.inf) -> None:
        """A race that takes longer than `longest_s` is speeded up, and says so."""
        application()
        self._settings = window_choices()
        self._replay, self._size = Replay(record), size
        self._speed = max(1, math.ceil(self._replay.duration_s / longest_s))

    def card(self) -> QImage:
        self._replay.seek(math.inf)
        image = self._blank()
        with QPainter(image) as painter:
            draw_result_card(painter, self._size, self._scene())
        return image

    def still(self, share: float) -> QImage:
        """The race at this share of its length."""
        self._replay.seek(share * self._replay.duration_s)
        return self._stage(Dials(), math.inf)

    def frames(self, per_s: float, progress: Callable[[float], None]) -> Iterator[QImage]:
        racing = math.ceil((_LEAD_IN_S + self._replay.duration_s / self._speed + _LINGER_S) * per_s)
        total = racing + round(_CARD_S * per_s)
        dials = Dials()
        for index in range(total):
            progress(index / total)
            if index < racing:
                self._replay.seek((index / per_s - _LEAD_IN_S) * self._speed)
                frame = self._stage(dials, 1 / per_s)
            elif index == racing:
                frame = self.card()
            yield frame

    def _stage(self, dials: Dials, elapsed_s: float) -> QImage:
        scene = self._scene(f"Shown at {self._speed}× speed" if self._speed > 1 else "")
        image = self._blank()
        with QPainter(image) as painter:
            draw_stage(painter, self._size, scene, dials.advance(scene.lanes, elapsed_s))
        return image

    def _blank(self) -> QImage:
        return QImage(self._size, QImage.Format.Format_RGBX8888)

    def _scene(self, footnote: str = "") -> Scene:
        record, settings = self._replay.record, self._settings
        return Scene(
            record.name,
            snapshots(self._replay.progress, settings.unit),
            LIGHT if settings.theme == "light" else DARK,
            settings.answer_tokens,
            recorded_note(record),
            footnote=footnote,
        )
