"""A race for an audience: on a projector, and in every frame of a video."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QRegion

from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.runners import runners
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.scene import Scene, draw_footer, draw_marks, scaled
from tpsgui.drawing.shapes import (
    CENTRE,
    RIGHT,
    draw_figure,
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
from tpsgui.measure.formatting import duration
from tpsgui.measure.snapshot import Snapshot
from tpsgui.measure.wording import listed

_GAP_PX = 12
_MARGIN_PX = 28
_FOOTER_PX = 40
_CLOCK_PX = 170
_LEAST_PANEL_WIDTH_PX = 225
_LANES_PER_FRAME = 4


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
    """Keeps the parts of a frame that have not changed, so use one for a whole race."""

    def __init__(self) -> None:
        self._backdrop = CachedPicture()
        self._lanes: list[StageLane] = []
        self._frames = 0
        self._content: object = None
        self._all_changing = True
        self.changing = QRegion()
        """What the next frame of a race will change, going by the last one."""

    def draw(
        self,
        painter: QPainter,
        size: QSize,
        scene: Scene,
        dials: Sequence[Dial],
        only_changing: bool = False,
    ) -> None:
        """`only_changing` is for a painter that is clipped to the region `changing`."""
        count, theme = len(scene.lanes), scene.theme
        self._lanes += [StageLane() for _ in range(count - len(self._lanes))]
        self._frames += 1
        only_changing &= not self._all_changing
        field = runners(scene.lanes, scene.answer_tokens, dials[0].track_s)
        winners = [runner.winner for runner in field]
        with scaled(painter, size) as page:
            room = page.adjusted(_MARGIN_PX, 0, -_MARGIN_PX, -_FOOTER_PX)
            header = QRectF(room.left(), 4, room.width(), 68 if page.width() > 1100 else 124)
            course = QRectF(room.left(), header.bottom(), room.width(), 0)
            course.setHeight(track_height(count, page.height()))
            room.setTop(course.bottom() + _GAP_PX)
            track, panels = Track(course, count), _panels(room, count)
            clock = QRectF(header.right() - _CLOCK_PX, header.top(), _CLOCK_PX, 68)

            def draw_backdrop(inner: QPainter) -> None:
                _draw_header(inner, header, clock, scene, winners)
                track.draw_course(inner, scene, winners)
                for index, panel in enumerate(panels):
                    draw_panel(inner, panel, theme, theme.lane(index) * winners[index])
                note = "   ·   ".join(filter(None, (scene.footnote, scene.recorded)))
                footer = QRectF(room.left(), room.bottom(), room.width(), _FOOTER_PX)
                draw_footer(inner, scene, footer, note)

            words = (scene.title, scene.titles, scene.recorded, scene.footnote, finish_title(scene))
            simulated = [lane.timeline.simulated for lane in scene.lanes]
            content = (words, simulated, theme, winners, id(scene.logo))
            self._backdrop.draw(painter, page, theme.page, content, draw_backdrop)
            self._all_changing, self._content = content != self._content, content
            changing = [page] if self._all_changing else [clock, course]
            draw_figure(painter, clock, _clock_text(scene.lanes), 42, theme.text, RIGHT)
            track.draw_runners(painter, scene, field)
            turns = math.ceil(count / _LANES_PER_FRAME)
            for index, panel in enumerate(panels):
                due = self._frames % turns == index % turns
                if due or not only_changing:
                    dial, runner = dials[index], field[index]
                    self._lanes[index].draw(painter, panel, scene, index, dial, runner, due)
                if (self._frames + 1) % turns == index % turns:
                    changing.append(panel)
            self.changing = QRegion()
            for box in changing:
                self.changing += painter.transform().mapRect(box).toAlignedRect()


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
