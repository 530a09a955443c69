"""A chart on any painter: a widget's, an image's, a PDF's or an SVG's."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tpsgui.drawing.charts.axes import Extent, extent_of
from tpsgui.drawing.charts.canvas import Canvas
from tpsgui.drawing.charts.frame import ChartFrame
from tpsgui.drawing.charts.geometry import Box
from tpsgui.drawing.charts.plots import draw_plot
from tpsgui.drawing.charts.rows import draw_rows
from tpsgui.drawing.theme import Theme
from tpsgui.wording.chart import Chart


def extents_of(chart: Chart) -> tuple[Extent, Extent]:
    return extent_of(chart, "x"), extent_of(chart, "y")


def draw_chart(
    painter: QPainter,
    area: QRectF,
    chart: Chart,
    theme: Theme,
    text_px: int = 11,
    extents: tuple[Extent, Extent] | None = None,
    hint: str = "",
) -> ChartFrame | None:
    """On a background of `theme.card`, which is the caller's to paint. None if it has no room.

    `extents` zoom in on a part of each axis. `hint` is written in a corner, if one is free.
    """
    box = Box(area.left(), area.top(), area.right(), area.bottom())
    canvas, extents = Canvas(painter, box, theme, text_px), extents or extents_of(chart)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    frame = (
        draw_rows(canvas, chart, extents[0]) if chart.rows else draw_plot(canvas, chart, extents)
    )
    if frame and hint:
        plot, line_px = frame.plot, canvas.line_px
        lefts = (plot.left + 4, plot.right - canvas.width_of(hint) - 4)
        levels = (box.top + line_px / 2, plot.top + line_px, plot.bottom - line_px)
        canvas.write(hint, "muted", ((x, y) for y in levels for x in lefts))
    painter.restore()
    return frame
