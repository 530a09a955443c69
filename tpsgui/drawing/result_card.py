"""The closing card: the standings, with a bar for each lane's time."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter

from tpsgui.drawing.scene import Scene, framed
from tpsgui.drawing.shapes import (
    CENTRE,
    RIGHT,
    draw_badge,
    draw_figure,
    draw_text,
    faded,
    fill_rounded,
)
from tpsgui.drawing.standings_rows import Row, column_titles, standings_rows
from tpsgui.measure.explanations import warning_title
from tpsgui.measure.failures import failure_title
from tpsgui.measure.standings import pace_of

_COLUMN_WIDTHS = (150, 150, 185)
_BAR_WIDTH = 270
_NAME_WIDTH = 310
_TALLEST_ROW = 150
_CAVEAT = (
    "Ranked by the time projected for an answer of equal length, from each lane's wait (grey) and "
    "its speed in standard tokens. One race is one sample, and speed is not quality."
)


def _columns(line: QRectF) -> list[QRectF]:
    right = line.right() - _BAR_WIDTH
    return [
        QRectF(right - sum(_COLUMN_WIDTHS[index:]) + 10, line.top(), width - 10, line.height())
        for index, width in enumerate(_COLUMN_WIDTHS)
    ]


def _draw_row(painter: QPainter, line: QRectF, scene: Scene, row: Row, longest_s: float) -> None:
    theme, index, height = scene.theme, row.lane_index, line.height()
    lane, colour = scene.lanes[index], theme.lane(index)
    size_px = min(32, height * 0.52)
    rank = QRectF(line.left(), line.top(), 36, height)
    draw_text(painter, rank, str(row.rank or ""), size_px * 0.9, theme.muted, CENTRE, True)
    badge = min(42, height * 0.7)
    draw_badge(
        painter,
        QRectF(rank.right() + 12, line.center().y() - badge / 2, badge, badge),
        index,
        theme,
    )

    title, subtitle = scene.name(index)
    remarks = [
        "Unranked" * (lane.tally.succeeded and not row.rank),
        *map(warning_title, lane.figures.warnings),
    ]
    if lane.tally.end and lane.tally.end.status == "error":
        remarks = [failure_title(lane.tally.end)]
    notes = " · ".join(filter(None, (subtitle, *remarks)))
    name = QRectF(rank.right() + badge + 26, line.top(), _NAME_WIDTH, height)
    if notes and height >= 50:
        draw_text(painter, name.translated(0, 14), notes, 14, theme.muted)
        name.translate(0, -10)
    elif notes:
        title += f" · {notes}"
    draw_text(painter, name, title, min(23, height * 0.45), theme.text, strong=True)

    columns = _columns(line)
    track = QRectF(columns[-1].right() + 20, line.top(), _BAR_WIDTH - 20, height)
    if pace := pace_of(lane.figures):
        px_per_s = track.width() / longest_s
        thickness = min(18, height * 0.3)
        bar = QRectF(track.left(), line.center().y() - thickness / 2, 0, thickness)
        bar.setWidth(max(2.0, pace.first_answer_s * px_per_s))
        fill_rounded(painter, bar, 3, faded(theme.muted, 0.55))
        bar.moveLeft(bar.right() + 1)
        bar.setWidth((pace.time_for_s(scene.answer_tokens) - pace.first_answer_s) * px_per_s)
        fill_rounded(painter, bar, 3, colour)
    for box, cell in zip(columns, row.cells, strict=True):
        plain = theme.text if row.rank else theme.muted
        draw_figure(painter, box, cell.text, size_px, colour if cell.best else plain, RIGHT)


def draw_result_card(painter: QPainter, size: QSize, scene: Scene) -> None:
    theme = scene.theme
    rows = standings_rows(scene.lanes, scene.answer_tokens)
    paces = filter(None, (pace_of(lane.figures) for lane in scene.lanes))
    longest_s = max((pace.time_for_s(scene.answer_tokens) for pace in paces), default=1.0)
    with framed(painter, size, scene) as card:
        height = min(_TALLEST_ROW, (card.height() - 100) / len(rows))
        spare = card.height() - 100 - height * len(rows)
        card.adjust(0, spare / 2, 0, -spare / 2)
        fill_rounded(painter, card, 14, theme.card)
        line = QRectF(card.left() + 24, card.top() + 12, card.width() - 52, 44)
        draw_text(painter, line, "Result", 21, theme.text, strong=True)
        titles = column_titles(scene.lanes, scene.answer_tokens)
        for box, title in zip(_columns(line), titles, strict=True):
            draw_text(painter, box, title, 17, theme.muted, RIGHT)
        for row in rows:
            line = QRectF(line.left(), line.bottom(), line.width(), height)
            fill_rounded(painter, QRectF(line.left(), line.top(), line.width(), 1), 0, theme.border)
            _draw_row(painter, line, scene, row, longest_s or 1.0)
        caveat = QRectF(line.left(), line.bottom(), line.width(), 40)
        draw_text(painter, caveat, _CAVEAT, 14, theme.muted)
