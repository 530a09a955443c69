"""The result card: a headline, each lane's curve to the finish line, and the standings."""

from itertools import accumulate, chain

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter

from tpsgui.drawing.charts.paint import draw_chart
from tpsgui.drawing.fonts import font
from tpsgui.drawing.headline import headline
from tpsgui.drawing.names import brief_title, fitted_title
from tpsgui.drawing.runners import runners
from tpsgui.drawing.scene import Scene, draw_footer, draw_marks, scaled
from tpsgui.drawing.shapes import (
    CENTRE,
    RIGHT,
    draw_figure,
    draw_panel,
    draw_text,
    fill_rounded,
    fitting_size,
    text_width,
    wrapped,
)
from tpsgui.drawing.standings_rows import StandingsRow, standings_rows
from tpsgui.drawing.track import finish_title
from tpsgui.measure.figures import text_unit
from tpsgui.racing.ranking import answer_scale
from tpsgui.text import formatting
from tpsgui.text.phrases import shortened
from tpsgui.wording.chart import Axis, Chart, Series
from tpsgui.wording.explanations import AMOUNTS, UNIT_NAMES
from tpsgui.wording.lane_text import lane_warnings, warning_notes
from tpsgui.wording.standings_text import (
    CALL_TIME_TITLE,
    SHORTFALL_MARK,
    speed_title,
)

_GAP_PX = 10
_LEAST_TILE_PX = 84
_LONGEST_NAME = 44
_MARK_PX = 22
_MOST_WARNINGS_SHARE = 0.16
_MOST_LABELLED_CURVES = 8
_MOST_POINTS = 300


def _draw_headline(painter: QPainter, room: QRectF, scene: Scene) -> float:
    """Returns where it ends. It wraps rather than lose a word of its reservations."""
    theme, titles = scene.theme, scene.titles
    names = [fitted_title(title, titles, font(14), 8 * _LONGEST_NAME) for title in titles]
    found = headline(scene.lanes, names, scene.answer_tokens)
    colour = theme.text if found.lane_index is None else theme.lane(found.lane_index)
    text = f"{found.subject} {found.claim}".strip()
    size_px = fitting_size(text, room.width(), 62, 42 if room.width() > 700 else 54, True)
    top, subject_left = room.top(), len(found.subject)
    for line in wrapped(text, room.width(), size_px, True):
        box = QRectF(room.left(), top, room.width(), size_px * 1.2)
        subject, claim = line[:subject_left], line[subject_left:]
        draw_text(painter, box, subject, size_px, colour, strong=True)
        box.setLeft(box.left() + text_width(subject, size_px, True))
        draw_text(painter, box.adjusted(0, 0, 4, 0), claim, size_px, theme.text, strong=True)
        top, subject_left = box.bottom(), max(0, subject_left - len(line) - 1)
    size_px = fitting_size(found.detail, room.width(), 26, 21, False)
    for line in wrapped(found.detail, room.width(), size_px):
        draw_text(painter, QRectF(room.left(), top, room.width(), 36), line, size_px, theme.muted)
        top += size_px * 1.35
    if scene.favourites:
        shade = theme.lane(scene.favourites[0]) if len(scene.favourites) == 1 else theme.text
        box = QRectF(room.left(), top + 2, room.width(), 36)
        draw_text(painter, box, f"★ {scene.vote_note}", size_px, shade, strong=True)
        top += size_px * 1.35
    return top + 22


def _time_name(rows: list[StandingsRow], row: StandingsRow) -> str:
    named = len(rows) <= _MOST_LABELLED_CURVES or row.standing.rank == 1
    return row.cells[-1].text if named else ""


def _task_chart(scene: Scene, rows: list[StandingsRow]) -> Chart:
    """A dot at the end of each step."""
    series, most = [], 2
    for row in reversed([row for row in rows if row.compared]):
        index = row.standing.lane_index
        ends_s = accumulate((step.time_s for step in scene.lanes[index].steps), initial=0.0)
        points = [(end_s, number) for number, end_s in enumerate(ends_s)]
        weight = 2.5 if row.cells[-1].best else 1.5
        series.append(Series(index, points, _time_name(rows, row), "line_and_dots", weight=weight))
        most = max(most, len(points) - 1)
    note = "Steps done. Each line ends with the lane's answer."
    return Chart(
        "", "", Axis(unit="s"), Axis(form="whole", high=most), series, note, names_above=True
    )


def _chart(scene: Scene, rows: list[StandingsRow]) -> Chart:
    """Each answer as it arrived, and a dot on the finish line at its time in the standings."""
    if rows[0].standing.is_task:
        return _task_chart(scene, rows)
    calls = rows[0].standing.is_call
    top, series = 100 if calls else scene.answer_tokens, []
    for row in reversed([row for row in rows if row.standing.is_call == calls]):
        index, time_s = row.standing.lane_index, row.standing.time_s
        lane = scene.lanes[index]
        if not (row.compared and time_s and (answer := lane.tally.answer)):
            continue
        totals = answer.totals[text_unit(lane.unit)]
        scale = 100 / max(1, totals[-1]) if calls else answer_scale(lane)
        end = next((i for i, n in enumerate(totals) if n * scale >= top), len(totals) - 1)
        picked = [*range(0, end, 1 + end // _MOST_POINTS), end]
        points = [(0.0, 0.0), (answer.times_s[0], 0.0)]
        points += ((answer.times_s[i], min(top, totals[i] * scale)) for i in picked)
        series.append(Series(index, points, weight=2.5 if row.cells[-1].best else 1.5))
        last_s, reached = points[-1]
        if reached < 0.99 * top or abs(last_s - time_s) > 0.02 * time_s:
            ahead = [points[-1 if reached < top else 2], (time_s, top)]
            series.append(Series(index, ahead, style="dashes", weight=1.5))
        name = _time_name(rows, row)
        name = f"{name} {SHORTFALL_MARK}" if name and lane.figures.shortfalls else name
        series.append(Series(index, [(time_s, top)], name, "dots"))
    note = f"{AMOUNTS[scene.lanes[0].unit].capitalize()} of the answer received"
    if calls:
        note = "Percent of the tool call received"
    elif any(each.style == "dashes" for each in series):
        note += ". Dashes are at the lane's average speed."
    return Chart("", "", Axis(unit="s"), Axis(high=top), series, note, names_above=True)


def _remark(scene: Scene, row: StandingsRow) -> str:
    """What to say beside a lane's name, if there is room. Warnings have their own place."""
    lane = scene.lanes[row.standing.lane_index]
    notes = (
        "Tool call" if row.standing.is_call else "",
        "Unranked" if lane.tally.succeeded and not row.compared else "",
        "" if row.standing.is_task else row.cells[-1].note,
        scene.name(row.standing.lane_index)[1],
    )
    return " · ".join(filter(None, notes))


def _draw_warnings(painter: QPainter, room: QRectF, scene: Scene) -> float:
    """Every warning with its lanes, at the foot of the room. Returns where they begin."""
    names = [brief_title(title, scene.titles) for title in scene.titles]
    if not (notes := warning_notes(scene.lanes, names)):
        return room.bottom()
    text = "     ".join(f"{SHORTFALL_MARK}\u00a0{note}" for note in notes)
    for size_px in range(17, 9, -1):
        lines = wrapped(text, room.width(), size_px)
        if len(lines) * size_px <= _MOST_WARNINGS_SHARE * room.height():
            break
    top = room.bottom() - len(lines) * size_px * 1.35
    for number, line in enumerate(lines):
        box = QRectF(room.left(), top + number * size_px * 1.35, room.width(), size_px * 1.35)
        draw_text(painter, box, line.strip(), size_px, scene.theme.warning)
    return top - 8


def _figures(scene: Scene, row: StandingsRow) -> dict[str, str]:
    found = {"First answer": row.cells[0].text, speed_title(scene.lanes): row.cells[1].text}
    if row.standing.is_task:
        found = {"Steps": row.cells[0].text}
    if any(lane.cost for lane in scene.lanes):
        found["Cost"] = formatting.cost(scene.lanes[row.standing.lane_index].cost)
    return found


def _draw_name(
    painter: QPainter, line: QRectF, scene: Scene, row: StandingsRow, size_px: int
) -> None:
    theme, index, side = scene.theme, row.standing.lane_index, min(32, line.height() - 3)
    badge = QRectF(line.left(), line.center().y() - side / 2, side, side)
    fill_rounded(painter, badge, side * 0.27, theme.lane(index))
    rank = str(row.standing.rank or formatting.DASH)
    draw_text(painter, badge, rank, side * 0.58, theme.card, CENTRE, True)
    line = line.adjusted(side + 10, 0, 0, 0)
    warned = bool(lane_warnings(scene.lanes[index]))
    room_px = line.width() - (_MARK_PX if warned else 0)
    size_px = fitting_size(scene.titles[index], room_px, size_px, round(0.75 * size_px), True)
    title = fitted_title(scene.titles[index], scene.titles, font(size_px, True), room_px)
    draw_text(painter, line, title, size_px, theme.text, strong=True)
    line.setLeft(line.left() + text_width(title, size_px, True) + 7)
    if warned:
        draw_text(painter, line, SHORTFALL_MARK, 14, theme.warning)
        line.setLeft(line.left() + _MARK_PX)
    if line.width() > 40:
        draw_text(painter, line.translated(0, 1), _remark(scene, row), 13, theme.muted)


def _draw_tiles(painter: QPainter, box: QRectF, scene: Scene, rows: list[StandingsRow]) -> None:
    theme, step = scene.theme, min(260, (box.height() + _GAP_PX) / len(rows))
    field = runners(scene.lanes, scene.answer_tokens)
    for place, row in enumerate(rows):
        index = row.standing.lane_index
        tile = QRectF(box.left(), box.top() + place * step, box.width(), step - _GAP_PX)
        draw_panel(painter, tile, theme, theme.lane(index) if field[index].winner else "")
        zoom = min(1.25, tile.height() / 104)
        top = tile.center().y() - 44 * zoom
        line = QRectF(tile.left() + 18, top, tile.width() - 36, 34 * zoom)
        _draw_name(painter, line, scene, row, round(min(23, 22 * zoom)))
        title = CALL_TIME_TITLE if row.standing.is_call else finish_title(scene)
        figures = {title: row.cells[-1].text} | _figures(scene, row)
        width = line.width() / len(figures)
        for column, (title, value) in enumerate(figures.items()):
            cell = QRectF(line.left() + column * width, top + 41 * zoom, width - 8, 18 * zoom)
            draw_text(painter, cell, title, 13, theme.muted)
            shade = theme.text if row.compared else theme.muted
            draw_figure(painter, cell.translated(0, 23 * zoom), value, 23 * zoom, shade)


def _draw_table(painter: QPainter, box: QRectF, scene: Scene, rows: list[StandingsRow]) -> None:
    theme = scene.theme
    draw_panel(painter, box, theme)
    step = (box.height() - 42) / len(rows)
    size_px = round(min(16, step * 0.62))
    cells = [_figures(scene, row).items() for row in rows]
    widths: dict[str, float] = {}
    for title, value in chain(*cells):
        width_px = max(text_width(title, 12), text_width(value, size_px, True)) + 12
        widths[title] = max(widths.get(title, 0), width_px)
    for place, row in enumerate(rows):
        line = QRectF(box.left() + 14, box.top() + 34 + place * step, box.width() - 28, step)
        painter.fillRect(QRectF(line.left(), line.top(), line.width(), 1), QColor(theme.border))
        among_prose = row.standing.is_call and not rows[0].standing.is_call
        time = f"call {row.cells[-1].text}" if among_prose else row.cells[-1].text
        figures = _figures(scene, row) | {finish_title(scene): time}
        for title, value in reversed(figures.items()):
            width_px = widths.get(title, 82)
            cell = QRectF(line.right() - width_px, line.top(), width_px, step)
            if place == 0:
                heading = QRectF(cell.left(), box.top() + 8, width_px, 24)
                draw_text(painter, heading, title, 12, theme.muted, RIGHT)
            shade = theme.text if row.compared else theme.muted
            draw_figure(painter, cell, value, size_px, shade, RIGHT)
            line.setRight(cell.left() - 4)
        _draw_name(painter, line, scene, row, size_px)


def draw_result_card(painter: QPainter, size: QSize, scene: Scene) -> None:
    theme, rows = scene.theme, standings_rows(scene.lanes, scene.answer_tokens)
    painter.fillRect(0, 0, size.width(), size.height(), QColor(theme.page))
    with scaled(painter, size) as page:
        wide = page.width() > 1.2 * page.height()
        room = page.adjusted(48, 26, -48, -12) if wide else page.adjusted(36, 30, -36, -14)
        line = QRectF(room.left(), room.top(), room.width(), 40)
        marks_left = draw_marks(painter, scene, line, "One sample")
        if page.height() > page.width():
            line.translate(0, 44)
        else:
            line.setRight(marks_left - 8)
        prompt = shortened(" ".join(scene.title[:400].split()), 200)
        draw_text(painter, line, f"“{prompt}”", 22, theme.muted)
        footer = QRectF(room.left(), room.bottom() - 44, room.width(), 44)
        method = f"Counted in {UNIT_NAMES[scene.lanes[0].unit]}. Speed is not quality."
        notes = [
            scene.footnote,
            " ".join(filter(None, (scene.recorded and f"{scene.recorded}.", method))),
        ]
        if wide and not scene.footnote and text_width(notes[1], 12) < room.width() - 240:
            draw_footer(painter, scene, footer, notes[1])
        else:
            first, second = reversed(notes) if scene.footnote else (scene.recorded, method)
            draw_footer(painter, scene, footer, second)
            footer.translate(0, -22)
            draw_text(painter, footer.adjusted(0, 0, -100, 0), first, 14, theme.muted)
        room.setCoords(room.left(), line.bottom() + 4, room.right(), footer.top() - 2)
        room.setTop(_draw_headline(painter, room, scene))
        room.setBottom(_draw_warnings(painter, room, scene))

        plot, standings = QRectF(room), QRectF(room)
        if wide:
            plot.setWidth(room.width() * (0.57 if len(rows) <= 4 else 0.45))
            standings.setLeft(plot.right() + _GAP_PX + 4)
        else:
            wanted_px = len(rows) * (124 if room.height() > 700 else 96)
            most_px = room.height() * (0.58 if len(rows) <= 8 else 0.66)
            plot.setHeight(room.height() - min(wanted_px, most_px))
            standings.setTop(plot.bottom() + _GAP_PX)
        chart = _chart(scene, rows)
        if chart.series:
            draw_panel(painter, plot, theme)
            caption_box = QRectF(plot.left() + 18, plot.top() + 8, plot.width() - 36, 24)
            draw_text(painter, caption_box, chart.note, 13, theme.muted)
            draw_chart(painter, plot.adjusted(10, 36, -14, -8), chart, theme, 15)
        else:
            standings = room
        tiled = (standings.height() + _GAP_PX) / len(rows) - _GAP_PX >= _LEAST_TILE_PX
        (_draw_tiles if tiled else _draw_table)(painter, standings, scene, rows)
