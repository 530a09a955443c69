"""What lies under the pointer."""

import math
from collections.abc import Iterator

from tpsgui.drawing.charts.frame import ChartFrame, Region
from tpsgui.drawing.charts.geometry import nearest_on
from tpsgui.drawing.charts.plots import placed_points
from tpsgui.wording.chart import Chart, Point, Series

_REACH_PX, _REACH_OVER_BARS_PX = 40, 7


def region_at(frame: ChartFrame, x: float, y: float) -> Region | None:
    found = (r for slack in (0, 3) for r in frame.regions if r.box.holds(x, y, slack))
    return next(found, None)


def _candidates(
    chart: Chart, frame: ChartFrame, x: float, y: float
) -> Iterator[tuple[Series, Point]]:
    """Anywhere along a line, but only the points themselves where nothing lies between them."""
    lines = {id(series): segments for series, segments in frame.lines}
    for series in reversed(chart.series):
        if id(series) in lines and series.style != "line_and_dots" and chart.x.form != "whole":
            yield from ((series, nearest_on(line, x, y)) for line in lines[id(series)])
        else:
            yield from (
                (series, at) for at in placed_points(series, frame) if frame.plot.holds(*at)
            )


def reading_at(chart: Chart, frame: ChartFrame, x: float, y: float) -> tuple[str, Point | None]:
    """The words to show, and the point that they are about if it is not a whole bar."""
    region = region_at(frame, x, y)
    found = min(
        _candidates(chart, frame, x, y), key=lambda c: math.dist(c[1], (x, y)), default=None
    )
    if found and math.dist(found[1], (x, y)) <= (_REACH_OVER_BARS_PX if region else _REACH_PX):
        series, at = found
        across, up = (round(v, 9) for v in (frame.x.value_at(at[0]), frame.y.value_at(at[1])))
        lines = [series.hover_name or series.name]
        for axis, value in ((chart.y, up), (chart.x, across)):
            lines.append(f"{axis.title}: {axis.value_text(value)}".removeprefix(": "))
        return "\n".join(filter(None, lines)), at
    return (region.text if region else ""), None
