"""What surrounds a chart's marks: the legend, the axes, bands and limit lines."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tpsgui.drawing.charts.axes import Scale, ticks_of
from tpsgui.drawing.charts.canvas import Canvas
from tpsgui.drawing.charts.geometry import Box, Segment
from tpsgui.wording.chart import Axis, Chart, Limit, Point, Series

_BAND_SHARE = 0.1


@dataclass(frozen=True)
class Region:
    """A bar or a row, with what to say of it under the pointer."""

    box: Box
    text: str
    row: int | None = None
    part: int = 0


@dataclass
class ChartFrame:
    """Where a chart's parts lie, once it is drawn."""

    plot: Box
    x: Scale
    y: Scale
    labels: list[tuple[Box, str]]
    regions: list[Region] = field(default_factory=list)
    lines: list[tuple[Series, list[Segment]]] = field(default_factory=list)


def draw_heading(canvas: Canvas, chart: Chart) -> float:
    """The y axis's title, and the legend to its right. Returns where they end."""
    box, size = canvas.box, canvas.text_px
    y = box.top + canvas.line_px / 2
    title = canvas.write(chart.y.label, "muted", [(box.left, y)], most_px=box.width)
    widths = [min(box.width, canvas.width_of(e.name) + 2.3 * size) for e in chart.legend]
    x = max(box.right + size - sum(widths), title.right + size if title else box.left)
    for entry, width in zip(chart.legend, widths, strict=True):
        if x + width > box.right + size + 0.5:
            x, y = box.left, y + canvas.line_px + 2
        colour, half = canvas.paled(entry.colour, entry.opacity), 0.42 * size
        key = Box(x, y - half, x + 2 * half, y + half)
        if entry.shape == "notch":
            key = key._replace(left=key.right - 1.5)
        canvas.fill(key, colour, half if entry.shape == "dot" else 1.5)
        canvas.write(entry.name, "muted", [(x + 1.3 * size, y)], most_px=width - 2.3 * size + 0.1)
        x += width
    return y + canvas.line_px / 2 + 3 if title or chart.legend else box.top


def foot_px(canvas: Canvas, axis: Axis) -> float:
    """The height that the x axis needs."""
    if axis.hidden:
        return 2
    return canvas.line_px * (2.5 if axis.title else 1.5) + 2


def draw_x_axis(canvas: Canvas, axis: Axis, frame: ChartFrame) -> None:
    if axis.hidden:
        return
    plot, box, size = frame.plot, canvas.box, canvas.text_px
    ticks = ticks_of(axis, frame.x.extent, min(10, plot.width / (5.5 * size)))
    widest_px = max((canvas.width_of(axis.tick_text(tick)) for tick in ticks), default=0)
    if widest_px > 4 * size and len(ticks) * (widest_px + 1.5 * size) > plot.width:
        ticks = ticks_of(axis, frame.x.extent, plot.width / (widest_px + 1.5 * size))
    y, next_left = plot.bottom + canvas.line_px + 0.6, box.right + size
    for tick in reversed(ticks):  # the last may carry the unit, and so must not be left out
        text = axis.tick_text(tick, ticks[-1])
        if tick == ticks[-1] and not axis.title:
            text = f"{text} {axis.word_unit}".rstrip()
        width = canvas.width_of(text)
        left = max(box.left, min(frame.x.place(tick) - width / 2, box.right - width))
        if left + width + size / 2 <= next_left:
            canvas.write(text, "muted", [(left, y)])
            next_left = left
    left = max(box.left, (plot.left + plot.right - canvas.width_of(axis.label)) / 2)
    canvas.write(axis.label, "muted", [(left, y + canvas.line_px + 1)], most_px=box.right - left)


def draw_bands(canvas: Canvas, chart: Chart, frame: ChartFrame) -> None:
    for band in chart.bands:
        if band.axis == "x":
            left, right = frame.x.clamped(band.low), frame.x.clamped(band.high)
            box = frame.plot._replace(left=left, right=right)
        else:
            top, bottom = frame.y.clamped(band.high), frame.y.clamped(band.low)
            box = frame.plot._replace(top=top, bottom=bottom)
        canvas.fill(box, canvas.paled(band.colour, _BAND_SHARE))


def _shown_limits(chart: Chart, frame: ChartFrame) -> Iterator[tuple[Limit, float]]:
    for limit in chart.limits:
        scale = frame.x if limit.axis == "x" else frame.y
        if scale.holds(limit.value):
            yield limit, round(scale.place(limit.value) - 0.5) + 0.5


def draw_limit_lines(canvas: Canvas, chart: Chart, frame: ChartFrame) -> None:
    left, top, right, bottom = frame.plot
    for limit, at in _shown_limits(chart, frame):
        line = (at, top, at, bottom) if limit.axis == "x" else (left, at, right, at)
        canvas.stroke([line], canvas.colour(limit.colour), 1, dashed=not limit.solid)


def _title_corners(canvas: Canvas, limit: Limit, at: float, plot: Box) -> Iterator[Point]:
    width, half = canvas.width_of(limit.title), canvas.line_px / 2
    if limit.axis == "x":
        sides = (at + 5, at - width - 5) if limit.solid else (at - width - 5, at + 5)
        for line in range(-1, int(plot.height / canvas.line_px)):
            yield from ((x, plot.top + half + line * canvas.line_px - 1) for x in sides)
    else:
        for share in (1, 0, 0.75, 0.5, 0.25):
            x = plot.left + 3 + share * (plot.width - width - 3)
            yield from ((x, at - half - 2), (x, at + half + 2))


def write_limit_titles(canvas: Canvas, chart: Chart, frame: ChartFrame) -> None:
    for limit, at in _shown_limits(chart, frame):
        canvas.write(limit.title, limit.colour, _title_corners(canvas, limit, at, frame.plot))
