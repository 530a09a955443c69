"""Charts with a row for each lane: stacked bars, and dots with their intervals."""

from itertools import accumulate, pairwise

from tpsgui.drawing.charts.axes import Extent, Scale
from tpsgui.drawing.charts.canvas import LINE_HEIGHT, Canvas
from tpsgui.drawing.charts.frame import (
    ChartFrame,
    Region,
    draw_bands,
    draw_heading,
    draw_limit_lines,
    draw_x_axis,
    foot_px,
    write_limit_titles,
)
from tpsgui.drawing.charts.geometry import Box
from tpsgui.wording.chart import Axis, BarRow, Chart, IntervalRow

_TALLEST_ROW, _THICKEST_BAR, _THICKEST_LONE_BAR = 4.6, 1.7, 3.0
"""In sizes of text."""
_NAMES_SHARE, _FIGURES_SHARE, _REMARKS_SHARE = 0.3, 0.25, 0.2


def _draw_interval(canvas: Canvas, row: IntervalRow, y: float, frame: ChartFrame) -> None:
    colour, size = canvas.colour(row.colour), canvas.text_px
    left, right = frame.x.clamped(row.low), frame.x.clamped(row.high)
    canvas.fill(Box(left, y - 0.13 * size, right, y + 0.13 * size), colour, 1)
    if frame.x.holds(row.value):
        canvas.dots([(frame.x.place(row.value), y)], colour, 0.5 * size, hollow=False)


def _draw_bar(
    canvas: Canvas, axis: Axis, row: BarRow, index: int, bar: Box, frame: ChartFrame
) -> None:
    edges = accumulate((part.amount for part in row.parts), initial=row.start)
    spans = pairwise(map(frame.x.clamped, edges))
    for number, (part, (left, right)) in enumerate(zip(row.parts, spans, strict=True)):
        if right > left or (part.amount == 0 and len(row.parts) == 1 and frame.x.holds(row.start)):
            box = bar._replace(left=left, right=max(left + 1.5, right - 1))
            colour = row.colour if part.colour is None else part.colour
            canvas.fill(box, canvas.paled(colour, part.opacity), 2)
            amount = f"{part.name}: {axis.value_text(part.amount)}".removeprefix(": ")
            text = "\n".join(filter(None, (row.name, amount, part.detail)))
            frame.regions.append(Region(box, text, index, number))
    for at in map(frame.x.place, filter(frame.x.holds, row.notches)):
        canvas.fill(bar._replace(left=at - 0.75, right=at + 0.75), canvas.theme.text)


def _write_captions(canvas: Canvas, row: BarRow, y: float, frame: ChartFrame) -> None:
    edges = accumulate((part.amount for part in row.parts), initial=row.start)
    starts = [(p, frame.x.clamped(e)) for p, e in zip(row.parts, edges, strict=False) if p.caption]
    ends = [*(left - 6 for _, left in starts[1:]), canvas.box.right]
    for (part, left), right in zip(starts, ends, strict=False):
        if right - left > 2 * canvas.text_px:
            colour = "muted" if part.colour is None or part.opacity < 1 else part.colour
            canvas.write(part.caption, colour, [(left, y)], most_px=right - left)


def _column_px(canvas: Canvas, texts: list[str], strong: bool, most_share: float) -> float:
    widest_px = max(canvas.width_of(text, strong) for text in texts)
    return min(widest_px, most_share * canvas.box.width) + canvas.text_px if widest_px else 0


def draw_rows(canvas: Canvas, chart: Chart, extent: Extent) -> ChartFrame | None:
    box, rows, size = canvas.box, chart.rows, canvas.text_px
    top = draw_heading(canvas, chart)
    top += canvas.line_px + 2 if any(limit.title for limit in chart.limits) else 0
    row_px = min(_TALLEST_ROW * size, (box.bottom - foot_px(canvas, chart.x) - top) / len(rows))
    if row_px < 4:
        return None
    canvas.text_px = size = min(size, int(row_px / 1.1))
    canvas.line_px = min(LINE_HEIGHT * size, row_px)
    names_px = _column_px(canvas, [row.name for row in rows], True, _NAMES_SHARE)
    figures_px = _column_px(canvas, [row.figure for row in rows], True, _FIGURES_SHARE)
    remarks_px = _column_px(canvas, [row.remark for row in rows], False, _REMARKS_SHARE)
    figures_right = box.right - remarks_px
    plot = Box(box.left + names_px, top, figures_right - figures_px, top + row_px * len(rows))
    if plot.width < 4:
        return None
    x, y = Scale(extent, chart.x.log, plot.left, plot.width), Scale((0, 1))
    frame = ChartFrame(plot, x, y, canvas.labels)
    draw_x_axis(canvas, chart.x, frame)
    draw_bands(canvas, chart, frame)
    captioned = row_px >= 2.3 * size and any(
        part.caption for row in rows if isinstance(row, BarRow) for part in row.parts
    )
    room_px = row_px - (canvas.line_px + 2 if captioned else 0)
    thickest = _THICKEST_BAR if len(rows) > 1 else _THICKEST_LONE_BAR
    half_px = min(thickest * size, (0.85 if captioned else 0.62) * room_px) / 2
    for index, row in enumerate(rows):
        middle = top + index * row_px + room_px / 2
        canvas.write(row.name, row.colour, [(box.left, middle)], True, names_px - size + 0.1)
        width_px = min(canvas.width_of(row.figure, True), figures_px - size + 0.1)
        corner = (figures_right - width_px, middle)
        canvas.write(row.figure, row.figure_colour, [corner], True, width_px)
        corner = (figures_right + size, middle)
        canvas.write(row.remark, "muted", [corner], most_px=remarks_px - size + 0.1)
        bar = plot._replace(top=middle - half_px, bottom=middle + half_px)
        if isinstance(row, BarRow):
            _draw_bar(canvas, chart.x, row, index, bar, frame)
            if captioned:
                _write_captions(canvas, row, bar.bottom + 2 + canvas.line_px / 2, frame)
        else:
            _draw_interval(canvas, row, middle, frame)
            value, low, high = map(chart.x.value_text, (row.value, row.low, row.high))
            frame.regions.append(Region(bar, f"{row.name}\n{value}, from {low} to {high}", index))
    draw_limit_lines(canvas, chart, frame)
    write_limit_titles(canvas, chart, frame)
    return frame
