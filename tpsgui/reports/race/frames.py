"""Pictures of a saved race, drawn from its timelines with no display."""

import math
from collections.abc import Callable, Iterator

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter

from tpsgui.drawing.headline import headline
from tpsgui.drawing.result_card import draw_result_card
from tpsgui.drawing.scales import Dials
from tpsgui.drawing.scene import Scene, recorded_note
from tpsgui.drawing.stage import StagePainter
from tpsgui.drawing.theme import DARK, LIGHT
from tpsgui.model.audience import favourites
from tpsgui.model.round import Round
from tpsgui.racing.replay import Replay
from tpsgui.racing.snapshot import snapshots
from tpsgui.reports.headless import application
from tpsgui.reports.race.choices import SHAPES, PictureOptions, window_choices
from tpsgui.system.errors import UserError
from tpsgui.text.formatting import lane_letter

_THUMBNAIL_S = 0.8
_LEAD_IN_S = 0.4
_LINGER_S = 1.8
_CARD_S = 4.0


def _load_logo(path: str) -> QImage:
    if (logo := QImage(path)).isNull():
        raise UserError(f"Cannot read the logo {path}. Choose a PNG, JPEG or SVG file.")
    return logo


class Film:
    def __init__(
        self,
        record: Round,
        options: PictureOptions,
        scale: float = 1.0,
        longest_s: float = math.inf,
    ) -> None:
        """A race that takes longer than `longest_s` is speeded up, and says so."""
        application()
        self.size = QSize(*SHAPES[options.shape]) * scale
        self._settings = window_choices()
        theme = LIGHT if self._settings.theme == "light" else DARK
        self._theme = theme.with_lane_colours(options.colours)
        self._logo = _load_logo(options.logo) if options.logo else None
        self._race, self._stage, self._image = record, StagePainter(), self._blank()
        self._replay = Replay(record.lanes, record.run.plan.one_at_a_time)
        self._speed = max(1, math.ceil(self._replay.duration_s / longest_s))
        self._replay.seek(math.inf)
        self._aliases: list[str] = []
        if options.hide_rivals:
            self._aliases = self._rivals_hidden(options.named_lane)
        self._result = self._scene()

    def card(self) -> QImage:
        image = self._blank()
        with QPainter(image) as painter:
            draw_result_card(painter, self.size, self._result)
        return image

    def still(self, share: float) -> QImage:
        """The race at this share of its length."""
        self._replay.seek(share * self._replay.duration_s)
        return self._frame(Dials(), math.inf)

    def frames(self, per_s: float, progress: Callable[[float], None]) -> Iterator[QImage]:
        """The card comes first as well as last, since sites take frame one as the thumbnail."""
        start_s = _THUMBNAIL_S + _LEAD_IN_S
        racing = math.ceil((start_s + self._replay.duration_s / self._speed + _LINGER_S) * per_s)
        total = racing + round(_CARD_S * per_s)
        card, dials = self.card(), Dials()
        dials.widen_for(self._result.lanes)
        for index in range(total):
            progress(index / total)
            if _THUMBNAIL_S * per_s <= index < racing:
                self._replay.seek((index / per_s - start_s) * self._speed)
                yield self._frame(dials, 1 / per_s)
            else:
                yield card

    def _rivals_hidden(self, named: int | None) -> list[str]:
        scene = self._scene()
        if named is None:
            named = headline(scene.lanes, scene.titles, scene.answer_tokens).lane_index
            if named is None:
                raise UserError("This race has no single winner. Say which lane keeps its name.")
        if not 0 <= named < len(scene.lanes):
            last = lane_letter(len(scene.lanes) - 1)
            raise UserError(f"The lane that keeps its name must be one of A to {last}.")
        return ["" if i == named else f"Rival {lane_letter(i)}" for i in range(len(scene.lanes))]

    def _frame(self, dials: Dials, elapsed_s: float) -> QImage:
        speed = f"   ·   Shown at {self._speed}× speed" if self._speed > 1 else ""
        scene = self._scene(f"One sample{speed}")
        changed = self._stage.show(self.size, scene, dials.advance(scene.lanes, elapsed_s))
        with QPainter(self._image) as painter:
            painter.setClipRegion(changed)
            self._stage.draw(painter, changed)
        return QImage(self._image)  # shares its pixels until the next frame is painted

    def _blank(self) -> QImage:
        return QImage(self.size, QImage.Format.Format_RGB32)

    def _scene(self, footnote: str = "") -> Scene:
        record, settings = self._race, self._settings
        return Scene(
            record.name,
            snapshots(self._replay.progress, settings.unit),
            self._theme,
            settings.answer_tokens,
            recorded_note(record),
            self._aliases,
            footnote,
            self._logo,
            favourites=favourites(record.votes),
            masks_aliased_text=bool(self._aliases),
        )
