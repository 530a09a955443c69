"""A race for an audience: on a projector, and in every frame of a video."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import QRect, QRectF, QSize
from PySide6.QtGui import QPainter, QRegion, QTransform

from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.patches import Patch, Patches, figure_patch
from tpsgui.drawing.runners import runners
from tpsgui.drawing.sampling import FEW_LANES, frames_per_figure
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
MARGIN_PX = 28
FOOTER_PX = 40
_CLOCK_PX, _LINE_PX = 170, 68
_LEAST_PANEL_WIDTH_PX = 225


def _clock_text(lanes: Sequence[Snapshot]) -> str:
    running_s = [lane.before_step_s + lane.now_s for lane in lanes if lane.running]
    seconds = max(running_s or [lane.before_step_s + lane.clock_s for lane in lanes])
    return f"{seconds:.2f} s" if seconds < 9.995 else duration(seconds)


def panels_in(room: QRectF, count: int) -> list[QRectF]:
    most = max(1, int((room.width() + _GAP_PX) / (_LEAST_PANEL_WIDTH_PX + _GAP_PX)))
    if room.height() > room.width() and count <= 3:
        most = 1
    rows = math.ceil(count / most)
    columns = math.ceil(count / rows)
    across, down = (room.width() + _GAP_PX) / columns, (room.height() + _GAP_PX) / rows
    first = QRectF(room.left(), room.top(), across - _GAP_PX, down - _GAP_PX)
    return [first.translated(i % columns * across, i // columns * down) for i in range(count)]


class StagePainter:
    """Knows what has changed since the last frame, so use one for a whole race."""

    def __init__(self) -> None:
        self._backdrop, self._patches = CachedPicture(), Patches()
        self._size = QSize()
        self._content: object = None
        self._places: object = None
        self._lanes: list[StageLane] = []
        self._frames = 0

    def show(
        self, size: QSize, scene: Scene, dials: Sequence[Dial], in_turns: bool = False
    ) -> QRegion:
        """Returns what must be repainted. With `in_turns`, many lanes take turns."""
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
        patches = [
            self._ground,
            figure_patch(self._clock, _clock_text(scene.lanes), 42, theme.text, RIGHT),
            *self._track.runner_patches(scene, field),
        ]
        all_due = not in_turns or count <= FEW_LANES
        for index, lane in enumerate(self._lanes):
            turn = (self._frames + index) % frames_per_figure(count)
            if all_due or turn % 2 == 0:
                lane.update(scene, dials[index], field[index], all_due or turn == 0)
            patches += lane.patches
        return self._patches.replace(patches, scale)

    def draw(self, painter: QPainter, region: QRegion) -> None:
        """Paints the frame last shown, with a painter that is clipped to the region."""
        scale, bare = page_scale(self._size), QRegion(region)
        for lane in self._lanes:  # text brings its own ground, and is most of what changes
            inside = QTransform.fromScale(scale, scale).mapRect(lane.words).toRect()
            bare -= inside.adjusted(2, 2, -2, -2) if inside.height() > 4 else QRect()
        painter.save()
        painter.setClipRegion(bare)
        with scaled(painter, self._size):
            self._draw_ground(painter)
        painter.restore()
        with scaled(painter, self._size):
            self._patches.paint(painter, region)

    def _lay_out(self, page: QRectF, scene: Scene, winners: Sequence[bool]) -> None:
        count, theme, content = len(scene.lanes), scene.theme, self._content
        room = page.adjusted(MARGIN_PX, 0, -MARGIN_PX, -FOOTER_PX)
        header = QRectF(room.left(), 4, room.width(), _LINE_PX if page.width() > 1100 else 124)
        course = QRectF(room.left(), header.bottom(), room.width(), 0)
        course.setHeight(track_height(count, page.height()))
        room.setTop(course.bottom() + _GAP_PX)
        self._track = track = Track(course, scene.titles)
        self._clock = QRectF(header.right() - _CLOCK_PX, header.top(), _CLOCK_PX, _LINE_PX)
        panels = panels_in(room, count)
        if (places := (panels, page_scale(self._size), scene.titles, theme)) != self._places:
            self._places = places  # a winner or a new footnote leaves the lanes' text laid out
            self._lanes = [StageLane(index, panel) for index, panel in enumerate(panels)]

        def draw_backdrop(painter: QPainter) -> None:
            draw_header(painter, header, _CLOCK_PX + 8, scene, winners)
            track.draw_course(painter, scene, winners)
            for index, panel in enumerate(panels):
                draw_panel(painter, panel, theme, theme.lane(index) if winners[index] else "")
            note = "   ·   ".join(filter(None, (scene.footnote, scene.recorded)))
            footer = QRectF(room.left(), room.bottom(), room.width(), FOOTER_PX)
            draw_footer(painter, scene, footer, note)

        whole = (0, 0, page.width(), page.height())
        self._ground = Patch(page, content, lambda _: None)  # `draw` paints it, before the others
        self._draw_ground: Callable[[QPainter], None] = lambda painter: self._backdrop.draw(
            painter, whole, theme.page, content, draw_backdrop
        )


def draw_header(
    painter: QPainter, box: QRectF, clock_px: float, scene: Scene, winners: Sequence[bool]
) -> None:
    theme = scene.theme
    line = QRectF(box.left(), box.top(), box.width() - clock_px, _LINE_PX)
    line.setRight(
        draw_marks(painter, scene, line, "Recorded" if scene.recorded and not scene.alert else "")
        - 6
    )
    won = [index for index, winner in enumerate(winners) if winner]
    stacked = box.height() > _LINE_PX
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
        line = QRectF(box.left(), line.bottom() - 8, box.width(), box.height() - _LINE_PX)
    title = " ".join(scene.title[:400].split())
    size_px = fitting_size(title, line.width(), 29, 21, True)
    first, *rest = wrapped(title, line.width(), size_px, True)
    draw_text(
        painter, line.translated(0, -13 if rest else 0), first, size_px, theme.text, strong=True
    )
    draw_text(painter, line.translated(0, 13), " ".join(rest), size_px, theme.text, strong=True)


def draw_countdown(painter: QPainter, size: QSize, scene: Scene, number: int) -> None:
    whole = QRectF(0, 0, size.width(), size.height())
    fill_rounded(painter, whole, 0, faded(scene.theme.page, 0.7))
    draw_text(painter, whole, str(number), size.height() * 0.45, scene.theme.text, CENTRE, True)
