"""The track: every lane runs to one finish line."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tpsgui.drawing.fonts import font
from tpsgui.drawing.names import fitted_title, widest_title_px
from tpsgui.drawing.patches import Patch, text_patch
from tpsgui.drawing.runners import Runner
from tpsgui.drawing.scene import Scene
from tpsgui.drawing.shapes import (
    CENTRE,
    RIGHT,
    draw_badge,
    draw_panel,
    draw_text,
    faded,
    fill_rounded,
)
from tpsgui.wording.explanations import AMOUNTS
from tpsgui.wording.standings_text import CALL_TIME_TITLE, TASK_TIME_TITLE

_ABOVE_PX, _BELOW_PX = 26, 8


def track_height(lanes: int, page_height_px: float) -> float:
    return _ABOVE_PX + _BELOW_PX + min(44 * lanes, page_height_px * (0.21 + 0.008 * lanes))


def finish_title(scene: Scene) -> str:
    if any(lane.task for lane in scene.lanes):
        return TASK_TIME_TITLE
    answered = [lane for lane in scene.lanes if lane.tally.answer]
    if answered and all(lane.tally.calls for lane in answered):
        return CALL_TIME_TITLE
    return f"{scene.answer_tokens:,} {AMOUNTS[scene.lanes[0].unit]}"


class Track:
    def __init__(self, box: QRectF, titles: Sequence[str]) -> None:
        self._box, lanes = box, len(titles)
        inside = box.adjusted(10, _ABOVE_PX, -10, -_BELOW_PX)
        row_px = inside.height() / lanes
        self._rows = [
            QRectF(inside.left(), inside.top() + index * row_px, inside.width(), row_px)
            for index in range(lanes)
        ]
        self._text_px = round(min(20, row_px * 0.72))
        self._thickness_px = min(13, row_px * 0.36)
        names_px = widest_title_px(titles, self._text_px) + 68
        self._start = inside.left() + min(max(260, names_px), inside.width() * 0.33)
        self._finish = inside.right() - max(150, 8.4 * self._text_px)

    def _bar(self, row: QRectF, share: float) -> QRectF:
        thickness, length = self._thickness_px, (self._finish - self._start) * share
        return QRectF(self._start, row.center().y() - thickness / 2, length, thickness)

    def draw_course(self, painter: QPainter, scene: Scene, winners: Sequence[bool]) -> None:
        """The parts that stand still."""
        theme = scene.theme
        draw_panel(painter, self._box, theme)
        for index, row in enumerate(self._rows):
            if winners[index]:
                fill_rounded(painter, row, 8, faded(theme.lane(index), 0.17))
            side = min(30, row.height() * 0.86)
            badge = QRectF(row.left() + 8, row.center().y() - side / 2, side, side)
            draw_badge(painter, badge, index, theme)
            name = QRectF(badge.right() + 11, row.top(), 0, row.height())
            name.setRight(self._start - 16)
            face = font(self._text_px, strong=True)
            title = fitted_title(scene.titles[index], scene.titles, face, name.width())
            draw_text(painter, name, title, self._text_px, theme.text, strong=True)
            bar = self._bar(row, 1.0)
            fill_rounded(painter, bar, bar.height() / 2, theme.raised)
        label = QRectF(self._finish - 90, self._box.top() + 4, 180, 20)
        draw_text(painter, label, finish_title(scene), 14, theme.muted, CENTRE)
        painter.setPen(QPen(QColor(theme.muted), 1.5, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(self._finish, label.bottom(), self._finish, self._box.bottom() - 6))

    def runner_patches(self, scene: Scene, runners: Sequence[Runner]) -> Iterator[Patch]:
        theme = scene.theme
        for index, (row, runner) in enumerate(zip(self._rows, runners, strict=True)):
            figures = scene.lanes[index].figures
            colour = theme.faint if figures.status in ("error", "cancelled") else theme.lane(index)
            look = (runner.share, runner.written_share, colour)
            reach_px = self._thickness_px + 1
            box = self._bar(row, runner.share).adjusted(
                -reach_px, -reach_px / 2, reach_px, reach_px / 2
            )
            yield Patch(box, look, partial(self._draw_bar, row, *look))
            shade = colour if runner.winner else theme.text if runner.place else theme.muted
            shade = theme.warning if figures.shortfalls else shade
            size_px = self._text_px if runner.place and len(runner.text) < 15 else self._text_px - 3
            place = QRectF(self._finish + 12, row.top(), 0, row.height())
            place.setRight(row.right() - 8)
            yield text_patch(place, runner.text, max(10, size_px), shade, RIGHT, bool(runner.place))

    def _draw_bar(
        self, row: QRectF, share: float, written_share: float, colour: str, painter: QPainter
    ) -> None:
        bar = self._bar(row, share)
        if share > written_share:
            painter.fillRect(bar.adjusted(bar.height() / 2, 0, 0, 0), faded(colour, 0.35))
        painter.fillRect(self._bar(row, written_share), QColor(colour))
        for x, radius in ((bar.left(), bar.height() / 2), (bar.right(), bar.height() * 0.95)):
            dot = QRectF(x - radius, row.center().y() - radius, 2 * radius, 2 * radius)
            fill_rounded(painter, dot, radius, colour)
