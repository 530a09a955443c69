"""A race for an audience: on a projector, and in every frame of a video."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter

from tpsgui.drawing.dashboard import (
    COMPACT_HEIGHT_PX,
    Dashboard,
    dashboard_height,
    state_colour,
)
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.scene import Scene, framed
from tpsgui.drawing.shapes import (
    CENTRE,
    RIGHT,
    draw_badge,
    draw_text,
    faded,
    fill_rounded,
    text_width,
)
from tpsgui.drawing.text_tail import draw_text_tail
from tpsgui.measure.explanations import warning_title
from tpsgui.measure.failures import failure_title
from tpsgui.measure.snapshot import Snapshot, State
from tpsgui.measure.standings import places
from tpsgui.measure.standings_text import SHORTFALL_MARK, shortfall_text
from tpsgui.measure.wording import SAVED_WITHOUT_TEXT

_GAP = 12
_ROOMY_HEIGHT = 250
_TALL_HEIGHT = 480
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


def finishing_places(lanes: Sequence[Snapshot]) -> dict[int, int]:
    """By lane index. This is the order of finishing, which unlike the standings favours brevity.

    Prose and calls are placed apart, and a lane alone of its kind beside the other has no place.
    """
    prose: dict[int, float] = {}
    calls: dict[int, float] = {}
    for index, lane in enumerate(lanes):
        figures = lane.figures
        if lane.tally.succeeded and lane.tally.answer and figures.total_s:
            (calls if figures.call_done_s else prose)[index] = (
                figures.call_done_s or figures.total_s
            )
    undecided = any(lane.running for lane in lanes)
    return {
        index: place
        for times_s in (prose, calls)
        if len(times_s) > 1 or undecided or not (prose and calls)
        for index, place in places(times_s).items()
    }


def state_text(lane: Snapshot, place: int) -> str:
    if lane.tally.end and lane.state is State.FAILED:
        return failure_title(lane.tally.end)
    if not lane.tally.succeeded:
        return lane.state.value
    ordinal = f"{place}{_ORDINAL_ENDINGS.get(place, 'th')}" if place else ""
    if lane.figures.shortfalls:
        return " ".join(filter(None, (ordinal, SHORTFALL_MARK, shortfall_text(lane))))
    if lane.figures.call_done_s:
        return f"{ordinal} tool call" if place else "Called a tool"
    return f"{ordinal} to finish" if place else lane.state.value


def _draw_heading(painter: QPainter, box: QRectF, scene: Scene, index: int, place: int) -> None:
    lane, theme = scene.lanes[index], scene.theme
    title, subtitle = scene.name(index)
    two_lines = box.height() > 40
    top = QRectF(box.left(), box.top(), box.width(), 28 if two_lines else box.height())
    badge = 38 if two_lines else 22
    draw_badge(
        painter, QRectF(box.left(), box.center().y() - badge / 2, badge, badge), index, theme
    )
    top.setLeft(box.left() + badge + 10)

    state = state_text(lane, place)
    size_px = (17 if place else 15) if two_lines and box.width() > 240 else 13
    below = top.translated(0, 24).adjusted(0, 0, 0, -6)
    colour = state_colour(lane, theme.lane(index), theme)
    if lane.tally.succeeded and lane.figures.shortfalls:
        colour, size_px = theme.warning, min(size_px, 15)
    draw_text(painter, below if two_lines else box, state, size_px, colour, RIGHT, strong=True)
    taken = text_width(state, size_px, strong=True) + 8
    if not two_lines:
        top.setRight(top.right() - taken)
    title_px = 21.0 if two_lines else 15.0
    title_px = title_px if text_width(title, title_px, True) <= top.width() else title_px * 0.8
    draw_text(painter, top, title, title_px, theme.text, strong=True)
    if two_lines:
        draw_text(painter, below.adjusted(0, 0, -taken, 0), subtitle, 14, theme.muted)


def _draw_lane(
    painter: QPainter, card: QRectF, scene: Scene, index: int, dial: Dial, place: int
) -> None:
    lane, theme, colour = scene.lanes[index], scene.theme, scene.theme.lane(index)
    painter.setPen(QColor(theme.border))
    painter.setBrush(QColor(theme.card))
    painter.drawRoundedRect(card, 14, 14)
    roomy = card.height() >= _ROOMY_HEIGHT
    box = card.adjusted(16, 12, -16, -12) if roomy else card.adjusted(12, 6, -12, -5)
    heading = QRectF(box.left(), box.top(), box.width(), 48 if roomy else 26)
    _draw_heading(painter, heading, scene, index, place)

    top = heading.bottom() + (8 if roomy else 2)
    height = min(dashboard_height(box.width()), box.height() * 0.56) if roomy else COMPACT_HEIGHT_PX
    tall = card.height() >= _TALL_HEIGHT and box.width() < 420
    height = box.height() * 0.62 if tall else height
    instruments = QRectF(box.left(), top, box.width(), height)
    dashboard = Dashboard(instruments, tall)
    dashboard.draw_figures(painter, lane, dial, theme)
    dashboard.draw_needles(painter, lane, dial, colour, theme)
    text = QRectF(box.left(), instruments.bottom() + (8 if roomy else 2), box.width(), 0)
    text.setBottom(box.bottom())
    if lane.figures.warnings and text.height() >= 18:
        titles = " · ".join(map(warning_title, lane.figures.warnings))
        draw_text(
            painter, QRectF(text.left(), text.top(), text.width(), 18), titles, 14, theme.warning
        )
        text.setTop(text.top() + 22)
    if lane.tally.text and not lane.timeline.prompt.text:
        text.setHeight(min(text.height(), 22))
        draw_text(painter, text, SAVED_WITHOUT_TEXT * roomy, 14, theme.muted)
    draw_text_tail(painter, text, lane, 18 if card.height() >= _TALL_HEIGHT else 14, theme)


def draw_stage(painter: QPainter, size: QSize, scene: Scene, dials: Sequence[Dial]) -> None:
    count = len(scene.lanes)
    rows = 1 if count <= 5 else math.ceil(count / 4)
    columns = math.ceil(count / rows)
    finishers = finishing_places(scene.lanes)
    with framed(painter, size, scene) as room:
        across, down = (room.width() + _GAP) / columns, (room.height() + _GAP) / rows
        for index, dial in enumerate(dials):
            line, column = divmod(index, columns)
            left, top = room.left() + column * across, room.top() + line * down
            card = QRectF(left, top, across - _GAP, down - _GAP)
            _draw_lane(painter, card, scene, index, dial, finishers.get(index, 0))


def draw_countdown(painter: QPainter, size: QSize, scene: Scene, number: int) -> None:
    whole = QRectF(0, 0, size.width(), size.height())
    fill_rounded(painter, whole, 0, faded(scene.theme.page, 0.8))
    draw_text(painter, whole, str(number), size.height() * 0.45, scene.theme.text, CENTRE, True)
