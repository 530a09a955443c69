"""What an audience sees of a race, and the frame that every such picture has."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import zip_longest

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from tpsgui.drawing.markdown import TextBlock
from tpsgui.drawing.shapes import CENTRE, RIGHT, draw_text, faded, fill_rounded, text_width
from tpsgui.drawing.theme import Theme
from tpsgui.model.names import beyond_name, timeline_names
from tpsgui.model.round import Round
from tpsgui.providers.blinding import without_lane_names
from tpsgui.providers.model_names import short_model
from tpsgui.racing.snapshot import Snapshot
from tpsgui.text.formatting import day_and_time
from tpsgui.text.phrases import marked, simulated_mark
from tpsgui.wording.lane_text import vote_note

_AREA_PX = 1280 * 720
"""Pictures are laid out in this many pixels, whatever their shape, and then scaled."""


class _Names:
    """Every frame has a scene of its own, but the same lanes as the last."""

    def __init__(self) -> None:
        self._latest: tuple[object, list[str]] = (None, [])

    def of(self, lanes: Sequence[Snapshot]) -> list[str]:
        timelines = [lane.timeline for lane in lanes]
        if (key := [(each.lane, each.provider_title) for each in timelines]) != self._latest[0]:
            self._latest = (key, timeline_names(timelines, with_addresses=False))
        return self._latest[1]


_NAMES = _Names()


@lru_cache(maxsize=4096)  # every frame asks for every block again
def _blinded(block: TextBlock, lanes: frozenset[tuple[str, str]], question: str) -> TextBlock:
    source = without_lane_names(block.source, lanes, question)
    return block if source == block.source else block._replace(source=source)


@dataclass(frozen=True)
class Scene:
    title: str
    lanes: Sequence[Snapshot]
    theme: Theme
    answer_tokens: int
    recorded: str = ""
    """When and where, if this is not live."""
    aliases: Sequence[str] = ()
    """For each lane, what to call it in place of its name. Empty shows the name."""
    footnote: str = ""
    logo: QImage | None = None
    alert: str = ""
    """A mark that nobody in the room may miss, such as that this is not live."""
    favourites: Sequence[int] = ()
    """The lane that the room chose blind, or those that it called a tie."""
    masks_aliased_text: bool = False
    """A reply can name its maker in more ways than any filter knows."""

    @cached_property
    def titles(self) -> list[str]:
        """No two are alike, and a simulated lane among real ones says so."""
        titles = _NAMES.of(self.lanes)
        mixed = not all(lane.timeline.simulated for lane in self.lanes)
        return [
            marked(alias or title, mixed and lane.timeline.simulated)
            for lane, title, alias in zip_longest(self.lanes, titles, self.aliases)
        ]

    @property
    def vote_note(self) -> str:
        return vote_note([self.titles[index] for index in self.favourites])

    def blinded(self, blocks: list[TextBlock]) -> list[TextBlock]:
        """While names are hidden, so are those in a reply. The room judges the rest."""
        real = [lane.timeline for lane in self.lanes if not lane.timeline.simulated]
        if not (self.aliases and real):
            return blocks
        lanes = frozenset((each.provider_title, each.lane.sent_model) for each in real)
        return [_blinded(block, lanes, real[0].first_step.prompt.text) for block in blocks]

    def name(self, index: int) -> tuple[str, str]:
        """A title and a subtitle, with no address in either."""
        lane = self.lanes[index]
        timeline, upstream = lane.timeline, lane.tally.detail.upstream
        if timeline.simulated or (self.aliases and self.aliases[index]):
            return self.titles[index], ""
        parts = (
            "" if timeline.lane.base_url else timeline.provider_title,
            short_model(timeline.lane.sent_model),
            upstream and f"served by {upstream}",
            timeline.lane.note,
        )
        return self.titles[index], beyond_name(self.titles[index], parts)


def recorded_note(record: Round) -> str:
    when = datetime.fromisoformat(record.run.created_at)
    place = f", {record.run.location}" if record.run.location else ""
    mode = ", one lane at a time" if record.run.plan.one_at_a_time else ""
    return f"Recorded {day_and_time(when)} {record.run.time_zone}{place}{mode}"


def recorded_mark(record: Round) -> str:
    return f"Recording of {day_and_time(datetime.fromisoformat(record.run.created_at))}"


def draw_marks(painter: QPainter, scene: Scene, line: QRectF, other: str) -> float:
    """Draws `other` and any mark for simulated lanes at the right. Returns where they begin."""
    marks = (
        (simulated_mark(lane.timeline.simulated for lane in scene.lanes), scene.theme.warning),
        (other, scene.theme.muted),
    )
    right = line.right()
    if scene.alert:
        width = text_width(scene.alert, 17, strong=True) + 28
        pill = QRectF(right - width, line.center().y() - 16, width, 32)
        fill_rounded(painter, pill, 16, scene.theme.text)
        draw_text(painter, pill, scene.alert, 17, scene.theme.page, CENTRE, strong=True)
        right -= width + 8
    for mark, colour in marks:
        if text := mark.upper():
            width = text_width(text, 13, strong=True) + 22
            pill = QRectF(right - width, line.center().y() - 13, width, 26)
            fill_rounded(painter, pill, 13, faded(colour, 0.16))
            draw_text(painter, pill, text, 13, colour, CENTRE, strong=True)
            right -= width + 8
    return right


def draw_footer(painter: QPainter, scene: Scene, line: QRectF, note: str) -> None:
    draw_text(painter, line, "tpsgui", 15, scene.theme.muted, RIGHT, strong=True)
    line = line.adjusted(0, 0, -66, 0)
    if scene.logo:
        size = scene.logo.size().toSizeF()
        size.scale(150, line.height() - 10, Qt.AspectRatioMode.KeepAspectRatio)
        line.setRight(line.right() - size.width())
        place = QRectF(line.right(), line.center().y() - size.height() / 2, 0, 0)
        place.setSize(size)
        sharp = painter.deviceTransform().mapRect(place).size().toSize()
        smooth = Qt.TransformationMode.SmoothTransformation
        painter.drawImage(place, scene.logo.scaled(sharp, mode=smooth))
    size_px = 14 if text_width(note, 14) <= line.width() - 12 else 12
    draw_text(painter, line.adjusted(0, 0, -12, 0), note, size_px, scene.theme.muted)


def page_scale(size: QSize) -> float:
    return math.sqrt(size.width() * size.height() / _AREA_PX)


@contextmanager
def scaled(painter: QPainter, size: QSize) -> Iterator[QRectF]:
    """Scales the painter to the size, and yields the page."""
    scale = page_scale(size)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)  # a widget's is fixed
    painter.scale(scale, scale)
    try:
        yield QRectF(0, 0, size.width() / scale, size.height() / scale)
    finally:
        painter.restore()
