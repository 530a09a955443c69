"""Charts with two axes: lines, dots and columns."""

from collections.abc import Iterator
from itertools import pairwise

from tpsgui.drawing.charts.axes import Extent, Scale, ticks_of
from tpsgui.drawing.charts.canvas import Canvas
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
from tpsgui.drawing.charts.geometry import Box, segments_within, without_straights
from tpsgui.drawing.theme import LIGHT
from tpsgui.wording.chart import Chart, Columns, Point, Series

_GHOST_SHARE, _COLUMN_SHARE = 0.28, 0.55
_WIDTHS_PX = {"line": 2, "line_and_dots": 2, "steps": 2, "dashes": 1, "ghost": 5}
_LONGEST_NAME_SHARE = 0.36
_NAME_GAP_PX = 8


def _name_px(canvas: Canvas, series: Series) -> float:
    return min(canvas.width_of(series.name, True), _LONGEST_NAME_SHARE * canvas.box.width)


def _plot_width(canvas: Canvas, chart: Chart, extent: Extent, room_px: float) -> float:
    """The widest that leaves each name room after the end of its line."""
    width_px, shares = room_px - canvas.text_px, Scale(extent, chart.x.log)
    for series in () if chart.names_above else chart.series:
        if series.name and series.points and (share := shares.clamped(series.points[-1][0])):
            width_px = min(width_px, (room_px - _name_px(canvas, series) - _NAME_GAP_PX) / share)
    return width_px


def _draw_axes(canvas: Canvas, chart: Chart, extents: tuple[Extent, Extent]) -> ChartFrame | None:
    box, size = canvas.box, canvas.text_px
    labelled_above = chart.names_above or any(limit.title for limit in chart.limits)
    top = (
        draw_heading(canvas, chart)
        + (2.1 if chart.names_above else 1.8 if labelled_above else 0.7) * size
    )
    bottom = box.bottom - foot_px(canvas, chart.x)
    ticks = (
        []
        if chart.y.hidden
        else ticks_of(chart.y, extents[1], min(7, (bottom - top) / (2.6 * size)))
    )
    texts = [chart.y.tick_text(tick, ticks[-1]) for tick in ticks]
    # Wide enough for most ticks, so that a live chart does not shift as they change.
    left = box.left + (max(2.6 * size, *map(canvas.width_of, texts)) + 0.7 * size if ticks else 2)
    plot = Box(left, top, left + _plot_width(canvas, chart, extents[0], box.right - left), bottom)
    if min(plot.width, plot.height) < 4:
        return None
    x = Scale(extents[0], chart.x.log, left, plot.width)
    frame = ChartFrame(plot, x, Scale(extents[1], chart.y.log, bottom, -plot.height), canvas.labels)
    draw_bands(canvas, chart, frame)
    for text, y in zip(texts, map(round, frame.y.places(ticks)), strict=True):
        canvas.fill(Box(left, y, plot.right, y + 1), canvas.theme.border)
        canvas.write(text, "muted", [(left - 0.7 * size - canvas.width_of(text), y)])
    draw_x_axis(canvas, chart.x, frame)
    return frame


def _draw_columns(canvas: Canvas, chart: Chart, columns: Columns, frame: ChartFrame) -> None:
    bins = zip(pairwise(columns.edges), columns.heights, strict=True)
    for index, ((low, high), height) in enumerate(bins):
        left, right = frame.x.clamped(low), frame.x.clamped(high)
        if right <= left:
            continue
        gap_px = min(2.5, 0.09 * (right - left))
        bar = Box(left + gap_px, frame.y.clamped(height), right - gap_px, frame.y.clamped(0))
        share = 1 if index == columns.highlighted else _COLUMN_SHARE
        if height:
            bar = bar._replace(top=min(bar.top, bar.bottom - 1))
            canvas.fill(bar, canvas.paled(columns.colour, share), min(2, gap_px))
        span = f"{chart.x.value_text(low)} to {chart.x.value_text(high)}"
        text = f"{columns.hover_name}\n{chart.y.value_text(height)}, {span}".strip()
        frame.regions.append(Region(frame.plot._replace(left=left, right=right), text))


def placed_points(series: Series, frame: ChartFrame) -> list[Point]:
    xs = frame.x.places([x for x, _ in series.points])
    return list(zip(xs, frame.y.places([y for _, y in series.points]), strict=True))


def _draw_series(canvas: Canvas, series: Series, frame: ChartFrame) -> Point | None:
    """Returns where it ends, or leaves the plot."""
    points, style, colour = placed_points(series, frame), series.style, canvas.colour(series.colour)
    end, radius_px = None, 0.36 * canvas.text_px * series.weight
    if style in _WIDTHS_PX and len(points) > 1:
        path = points
        if style == "steps":
            path = [points[0], *(p for a, b in pairwise(points) for p in ((b[0], a[1]), b))]
        lines = segments_within(without_straights(path), frame.plot)
        colour = canvas.paled(series.colour, _GHOST_SHARE) if style == "ghost" else colour
        canvas.stroke(lines, colour, _WIDTHS_PX[style] * series.weight, style == "dashes")
        frame.lines.append((series, lines))
        end, radius_px = lines[-1][2:] if lines else None, 0.29 * canvas.text_px
        if style != "line_and_dots":
            return end
    elif len(points) == 1:
        radius_px *= 1.3
    dots = [point for point in points if frame.plot.holds(*point)]
    # Past the last colour, lanes are told apart by hollow dots.
    hollow = isinstance(series.colour, int) and series.colour >= len(LIGHT.lanes)
    if style == "rings":
        hollow, radius_px = True, 0.65 * canvas.text_px * series.weight
    canvas.dots(dots, colour, radius_px, hollow)
    return end or (dots[-1] if dots else None)


def _around(canvas: Canvas, plot: Box, at: Point, width: float, above: bool) -> Iterator[Point]:
    """Places for a label, from the nearest to the farthest."""
    (x, y), line = at, canvas.line_px
    centred = max(plot.left, min(x - width / 2, canvas.box.right - width))
    beside, before = x + _NAME_GAP_PX, x - _NAME_GAP_PX - width
    sides = (centred, before, beside) if above else (beside, before, centred)
    if above:  # clear of the dot, and then sideways, since the lines end below
        level = max(y - 1.1 * line, canvas.box.top + line / 2)
        for share in (0, 0.3, -0.3, 0.6, -0.6, 0.9, -0.9):
            yield centred + share * width, level
    for step in range(2 * int(canvas.box.height / line) + 1):
        for left in sides:
            for middle in (y - step * line / 2, y + step * line / 2):
                clear_of_point = left != centred or abs(middle - y) >= 0.99 * line
                if clear_of_point and left >= plot.left and middle + line / 2 <= plot.bottom + 3:
                    yield left, middle


def _spread(levels: list[float], line_px: float, top: float, bottom: float) -> list[float]:
    """Sorted levels, moved as little as keeps them in order, a line apart, and within bounds."""
    groups: list[list[float]] = []

    def start(group: list[float]) -> float:
        height_px = (len(group) - 1) * line_px
        return max(top, min(sum(group) / len(group) - height_px / 2, bottom - height_px))

    for level in levels:
        groups.append([level])
        while len(groups) > 1 and start(groups[-2]) + len(groups[-2]) * line_px > start(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    return [start(group) + index * line_px for group in groups for index in range(len(group))]


def _write_names(canvas: Canvas, chart: Chart, ends: list[tuple[Series, Point]], plot: Box) -> None:
    """Names of lines that end together keep the order of their lines."""
    ends = sorted(ends, key=lambda each: each[1][1])
    last_x = max((x for _, (x, _) in ends), default=0)
    together = [] if chart.names_above else [e for e in ends if e[1][0] > last_x - canvas.text_px]
    half = canvas.line_px / 2
    levels = [y for _, (_, y) in together]
    levels = _spread(levels, canvas.line_px, canvas.box.top + half, plot.bottom - half / 2)
    apart = [each for each in ends if each not in together]
    for each, y in zip(together, levels, strict=True):
        series, corner = each[0], (last_x + _NAME_GAP_PX, y)
        most_px = min(_name_px(canvas, series), canvas.box.right - corner[0])
        if not canvas.write(series.name, series.colour, [corner], True, most_px):
            apart.append(each)
    for series, end in apart:
        width_px = _name_px(canvas, series)
        corners = _around(canvas, plot, end, width_px, chart.names_above)
        canvas.write(series.name, series.colour, corners, True, width_px)


def draw_plot(canvas: Canvas, chart: Chart, extents: tuple[Extent, Extent]) -> ChartFrame | None:
    if (frame := _draw_axes(canvas, chart, extents)) is None:
        return None
    for columns in chart.columns:
        _draw_columns(canvas, chart, columns, frame)
    draw_limit_lines(canvas, chart, frame)
    ends = [(series, _draw_series(canvas, series, frame)) for series in chart.series]
    _write_names(canvas, chart, [(s, end) for s, end in ends if end and s.name], frame.plot)
    write_limit_titles(canvas, chart, frame)
    for callout in chart.callouts:
        at = (frame.x.place(callout.point[0]), frame.y.place(callout.point[1]))
        if frame.plot.holds(*at):
            corners = _around(canvas, frame.plot, at, canvas.width_of(callout.text), False)
            canvas.write(callout.text, callout.colour, corners)
    return frame
