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
    text_width,
)
from tpsgui.drawing.standings_rows import ANSWER_SPEED_TITLE, Row, column_titles, standings_rows
from tpsgui.measure.explanations import UNIT_NAMES, UNITS, warning_title
from tpsgui.measure.failures import failure_title
from tpsgui.measure.standings_text import CALL_TIME_TITLE, SHORTFALL_MARK, shortfall_text

_COLUMN_WIDTHS = (150, 150, 185)
_BAR_WIDTH = 270
_NAME_WIDTH = 310
_TALLEST_ROW = 150
_TWO_LINE_HEIGHT = 64
_HEADING_HEIGHT = 40


def _caveat(scene: Scene, rows: list[Row]) -> str:
    ranking = (
        "Ranked by the wait (grey) plus the time to write an answer of equal length, in "
        f"{UNIT_NAMES[scene.lanes[0].unit]}."
    )
    if rows[0].standing.is_call:
        ranking = "Ranked by the time to the complete tool call."
    return f"{ranking} One race is one sample, and speed is not quality."


def _columns(line: QRectF) -> list[QRectF]:
    right = line.right() - _BAR_WIDTH
    return [
        QRectF(right - sum(_COLUMN_WIDTHS[index:]) + 10, line.top(), width - 10, line.height())
        for index, width in enumerate(_COLUMN_WIDTHS)
    ]


def _draw_row(painter: QPainter, line: QRectF, scene: Scene, row: Row, longest_s: float) -> None:
    theme, index, height = scene.theme, row.standing.lane_index, line.height()
    lane, colour = scene.lanes[index], theme.lane(index)
    size_px = min(32, height * 0.52)
    rank = QRectF(line.left(), line.top(), 36, height)
    rank_colour = theme.warning if lane.figures.shortfalls else theme.muted
    draw_text(painter, rank, str(row.standing.rank or ""), size_px * 0.9, rank_colour, CENTRE, True)
    badge = min(42, height * 0.7)
    draw_badge(
        painter,
        QRectF(rank.right() + 12, line.center().y() - badge / 2, badge, badge),
        index,
        theme,
    )

    name = QRectF(rank.right() + badge + 26, line.top(), _NAME_WIDTH, height)
    _draw_name(painter, name, scene, row)

    columns = _columns(line)
    track = QRectF(columns[-1].right() + 20, line.top(), _BAR_WIDTH - 20, height)
    if row.compared and (time_s := row.standing.time_s):
        wait_s, px_per_s = lane.figures.first_answer_s or 0, track.width() / longest_s
        thickness = min(18, height * 0.3)
        bar = QRectF(track.left(), line.center().y() - thickness / 2, 0, thickness)
        bar.setWidth(max(2.0, wait_s * px_per_s))
        fill_rounded(painter, bar, 3, faded(theme.muted, 0.55))
        bar.moveLeft(bar.right() + 1)
        bar.setWidth((time_s - wait_s) * px_per_s)
        fill_rounded(painter, bar, 3, faded(colour, 0.4) if lane.figures.shortfalls else colour)
    plain = theme.text if row.compared else theme.muted
    note_px = min(14, max(10, height * 0.24))
    for box, cell in zip(columns, row.cells, strict=True):
        if cell.note and height < _TWO_LINE_HEIGHT:
            box.translate(0, -note_px / 2)
        draw_figure(painter, box, cell.text, size_px, colour if cell.best else plain, RIGHT)
        below = box.translated(0, size_px * 0.45 + note_px * 0.75)
        draw_text(painter, below, cell.note, note_px, theme.muted, RIGHT)


def _draw_name(painter: QPainter, box: QRectF, scene: Scene, row: Row) -> None:
    """A shortfall is drawn before all else, so that a long name cannot push it out."""
    theme, lane = scene.theme, scene.lanes[row.standing.lane_index]
    title, subtitle = scene.name(row.standing.lane_index)
    figures, title_px = lane.figures, min(23, box.height() * 0.45)
    remarks = [
        "Unranked" * (lane.tally.succeeded and not row.compared),
        *(warning_title(code) for code in figures.warnings if code not in figures.shortfalls),
    ]
    if lane.tally.end and lane.tally.end.status == "error":
        remarks = [failure_title(lane.tally.end)]
    notes = " · ".join(filter(None, (subtitle, *remarks)))
    shortfall = f"{SHORTFALL_MARK} {shortfall_text(lane)}" if figures.shortfalls else ""
    shortfall_px = text_width(shortfall, 14, strong=True) + 10 * bool(shortfall)
    if (notes or shortfall) and box.height() >= 50:
        below = box.translated(0, 14)
        draw_text(painter, below, shortfall, 14, theme.warning, strong=True)
        draw_text(painter, below.adjusted(shortfall_px, 0, 0, 0), notes, 14, theme.muted)
        draw_text(painter, box.translated(0, -10), title, title_px, theme.text, strong=True)
        return
    draw_text(painter, box, shortfall, 14, theme.warning, RIGHT, strong=True)
    title = " · ".join(filter(None, (title, notes)))
    draw_text(
        painter, box.adjusted(0, 0, -shortfall_px, 0), title, title_px, theme.text, strong=True
    )


def draw_result_card(painter: QPainter, size: QSize, scene: Scene) -> None:
    theme = scene.theme
    rows = standings_rows(scene.lanes, scene.answer_tokens)
    longest_s = max((row.standing.time_s or 0 for row in rows if row.compared), default=0)
    fixed = 100 + _HEADING_HEIGHT * sum(bool(row.heading) for row in rows)
    with framed(painter, size, scene) as card:
        height = min(_TALLEST_ROW, (card.height() - fixed) / len(rows))
        spare = card.height() - fixed - height * len(rows)
        card.adjust(0, spare / 2, 0, -spare / 2)
        fill_rounded(painter, card, 14, theme.card)
        line = QRectF(card.left() + 24, card.top() + 12, card.width() - 52, 44)
        draw_text(painter, line, "Result", 21, theme.text, strong=True)
        titles = column_titles(scene.lanes, scene.answer_tokens)
        for box, title in zip(_columns(line), titles, strict=True):
            if title == ANSWER_SPEED_TITLE:
                unit = UNITS[scene.lanes[0].unit][0]
                draw_text(painter, box.translated(0, 11), unit, 13, theme.muted, RIGHT)
                box.translate(0, -7)
            draw_text(painter, box, title, 17, theme.muted, RIGHT)
        for row in rows:
            if row.heading:
                line = QRectF(line.left(), line.bottom(), line.width(), _HEADING_HEIGHT)
                fill_rounded(painter, line, 0, theme.raised)
                draw_text(
                    painter, line.adjusted(12, 0, 0, 0), row.heading, 17, theme.text, strong=True
                )
                draw_text(painter, _columns(line)[-1], CALL_TIME_TITLE, 17, theme.muted, RIGHT)
            line = QRectF(line.left(), line.bottom(), line.width(), height)
            fill_rounded(painter, QRectF(line.left(), line.top(), line.width(), 1), 0, theme.border)
            _draw_row(painter, line, scene, row, longest_s or 1.0)
        caveat = QRectF(line.left(), line.bottom(), line.width(), 40)
        draw_text(painter, caveat, _caveat(scene, rows), 14, theme.muted)
