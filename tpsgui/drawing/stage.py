"""A race for an audience: on a projector, and in every frame of a video."""

import math
from collections.abc import Sequence
from itertools import chain

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QRegion

from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.parts import Part, Parts, figure_part
from tpsgui.drawing.runners import runners
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.scene import Scene, draw_footer, draw_marks, page_scale, scaled
from tpsgui.drawing.shapes import (
    CENTRE,
    RIGHT,
    draw_panel,
    draw_text,
    faded,
    fill_rounded,
    fitting_size,
    text_width,
    wrapped,
)
from tpsgui.drawing.stage_lane import StageLane
from tpsgui.drawing.track import Track, finish_title, track_height
from tpsgui.racing.snapshot import Snapshot
from tpsgui.text.formatting import duration
from tpsgui.text.phrases import listed

_GAP_PX = 12
_MARGIN_PX = 28
_FOOTER_PX = 40
_CLOCK_PX = 170
_LEAST_PANEL_WIDTH_PX = 225
_LANES_PER_FRAME = 4
_FRAMES_PER_FIGURE = 8


def _clock_text(lanes: Sequence[Snapshot]) -> str:
    running_s = [lane.before_step_s + lane.now_s for lane in lanes if lane.running]
    seconds = max(running_s or [lane.before_step_s + lane.clock_s for lane in lanes])
    return f"{seconds:.2f} s" if seconds < 9.995 else duration(seconds)


def _panels(room: QRectF, count: int) -> list[QRectF]:
    most = max(1, int((room.width() + _GAP_PX) / (_LEAST_PANEL_WIDTH_PX + _GAP_PX)))
    if room.height() > room.width() and count <= 3:
        most = 1
    rows = math.ceil(count / most)
    columns = math.ceil(count / rows)
    across, down = (room.width() + _GAP_PX) / columns, (room.height() + _GAP_PX) / rows
    first = QRectF(room.left(), room.top(), across - _GAP_PX, down - _GAP_PX)
    return [first.translated(i % columns * across, i // columns * down) for i in range(count)]


class Stage:
    """Knows what has changed since the last frame, so use one for a whole race."""

    def __init__(self) -> None:
        self._backdrop, self._parts = CachedPicture(), Parts()
        self._size = QSize()
        self._content: object = None
        self._lanes: list[StageLane] = []
        self._lane_parts: list[list[Part]] = []
        self._frames = 0

    def show(
        self, size: QSize, scene: Scene, dials: Sequence[Dial], in_turns: bool = False
    ) -> QRegion:
        """Returns what must be repainted. With `in_turns`, many lanes share out the frames."""
        count, theme, scale = len(scene.lanes), scene.theme, page_scale(size)
        self._size, self._frames = size, self._frames + 1
        field = runners(scene.lanes, scene.answer_tokens, dials[0].track_s)
        winners = [runner.winner for runner in field]
        page = QRectF(0, 0, size.width() / scale, size.height() / scale)
        words = (scene.title, scene.titles, scene.recorded, scene.footnote, finish_title(scene))
        simulated = [lane.timeline.simulated for lane in scene.lanes]
        content = (page, scale, words, simulated, theme, winners, id(scene.logo))
        if content != self._content:
            self._content, in_turns = content, False
            self._lay_out(page, scene, winners)
        turns = math.ceil(count / _LANES_PER_FRAME) if in_turns else 1
        for index in range(self._frames % turns, count, turns):
            figures_due = not in_turns or (self._frames + 2 * index) % _FRAMES_PER_FIGURE < turns
            self._lane_parts[index] = self._lanes[index].parts(
                scene, dials[index], field[index], figures_due or count <= _LANES_PER_FRAME
            )
        parts = [
            self._ground,
            figure_part(self._clock, _clock_text(scene.lanes), 42, theme.text, RIGHT),
            *self._track.runner_parts(scene, field),
            *chain.from_iterable(self._lane_parts),
        ]
        return self._parts.replace(parts, scale)

    def draw(self, painter: QPainter, region: QRegion) -> None:
        """Paints the frame last shown, with a painter that is clipped to the region."""
        with scaled(painter, self._size):
            self._parts.paint(painter, region)

    def _lay_out(self, page: QRectF, scene: Scene, winners: Sequence[bool]) -> None:
        count, theme, content = len(scene.lanes), scene.theme, self._content
        room = page.adjusted(_MARGIN_PX, 0, -_MARGIN_PX, -_FOOTER_PX)
        header = QRectF(room.left(), 4, room.width(), 68 if page.width() > 1100 else 124)
        course = QRectF(room.left(), header.bottom(), room.width(), 0)
        course.setHeight(track_height(count, page.height()))
        room.setTop(course.bottom() + _GAP_PX)
        self._track = track = Track(course, scene.titles)
        self._clock = clock = QRectF(header.right() - _CLOCK_PX, header.top(), _CLOCK_PX, 68)
        panels = _panels(room, count)
        self._lanes = [StageLane(index, panel) for index, panel in enumerate(panels)]
        self._lane_parts = [[] for _ in panels]

        def draw_backdrop(painter: QPainter) -> None:
            _draw_header(painter, header, clock, scene, winners)
            track.draw_course(painter, scene, winners)
            for index, panel in enumerate(panels):
                draw_panel(painter, panel, theme, theme.lane(index) * winners[index])
            note = "   ·   ".join(filter(None, (scene.footnote, scene.recorded)))
            footer = QRectF(room.left(), room.bottom(), room.width(), _FOOTER_PX)
            draw_footer(painter, scene, footer, note)

        self._ground = Part(
            page,
            content,
            lambda painter: self._backdrop.draw(
                painter, (0, 0, page.width(), page.height()), theme.page, content, draw_backdrop
            ),
        )


def _draw_header(
    painter: QPainter, box: QRectF, clock: QRectF, scene: Scene, winners: Sequence[bool]
) -> None:
    theme = scene.theme
    line = QRectF(box.left(), box.top(), box.width() - clock.width() - 8, clock.height())
    line.setRight(draw_marks(painter, scene, line, "Recorded" * bool(scene.recorded)) - 6)
    won = [index for index, winner in enumerate(winners) if winner]
    stacked = box.height() > clock.height()
    if won:
        text = f"{listed(scene.titles[i] for i in won)} {'wins' if len(won) == 1 else 'tie'}"
        size_px = fitting_size(text, (line.width() if stacked else 380) - 36, 26, 14, True)
        width = min(line.width(), text_width(text, size_px, True) + 36)
        left = line.left() if stacked else line.right() - width
        banner = QRectF(left, line.center().y() - 22, width, 44)
        fill_rounded(painter, banner, 22, theme.lane(won[0]) if len(won) == 1 else theme.text)
        draw_text(painter, banner.adjusted(8, 0, -8, 0), text, size_px, theme.card, CENTRE, True)
        line.setRight(banner.left() - 14)
    if stacked:
        line = QRectF(box.left(), clock.bottom() - 8, box.width(), box.height() - clock.height())
    title = " ".join(scene.title[:400].split())
    size_px = fitting_size(title, line.width(), 29, 21, True)
    first, *rest = wrapped(title, line.width(), size_px, True)
    draw_text(
        painter, line.translated(0, -13 * bool(rest)), first, size_px, theme.text, strong=True
    )
    draw_text(painter, line.translated(0, 13), " ".join(rest), size_px, theme.text, strong=True)


def draw_countdown(painter: QPainter, size: QSize, scene: Scene, number: int) -> None:
    whole = QRectF(0, 0, size.width(), size.height())
    fill_rounded(painter, whole, 0, faded(scene.theme.page, 0.7))
    draw_text(painter, whole, str(number), size.height() * 0.45, scene.theme.text, CENTRE, True)
