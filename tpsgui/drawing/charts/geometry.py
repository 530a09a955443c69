"""Lines and boxes in pixels. They are tuples, since each call into Qt costs a frame dearly."""

import math
from itertools import pairwise
from typing import NamedTuple

from tpsgui.wording.chart import Point

Segment = tuple[float, float, float, float]
"""The x and y of one end, and of the other."""

_UNSEEN_PX = 0.4


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, x: float, y: float, slack_px: float = 0.01) -> bool:
        left, top, right, bottom = self
        return left - slack_px <= x <= right + slack_px and top - slack_px <= y <= bottom + slack_px

    def is_crossed_by(self, lines: list[Segment]) -> bool:
        left, top, right, bottom = self
        for x0, y0, x1, y1 in lines:
            if (y0 < top > y1) or (y0 > bottom < y1) or (x0 < left > x1) or (x0 > right < x1):
                continue
            dx, dy = x1 - x0, y1 - y0
            sides = [(x - x0) * dy - (y - y0) * dx for x in (left, right) for y in (top, bottom)]
            if min(sides) <= 0 <= max(sides):
                return True
        return False


def without_straights(points: list[Point]) -> list[Point]:
    """Drops points that do not bend the line visibly: smooth segments are dear to draw."""
    if len(points) < 3:
        return points
    kept = [0]
    for end in range(2, len(points)):
        (x0, y0), (x1, y1) = points[kept[-1]], points[end]
        limit = _UNSEEN_PX * math.hypot(x1 - x0, y1 - y0)
        for x, y in (points[end - 1], points[(kept[-1] + end) // 2]):
            if abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) > limit:
                kept.append(end - 1)
                break
    return [points[index] for index in (*kept, -1)]


def _cut(start: Point, end: Point, box: Box) -> Segment | None:
    """Liang and Barsky's method."""
    (x, y), dx, dy = start, end[0] - start[0], end[1] - start[1]
    enters, leaves = 0.0, 1.0
    gaps = (x - box.left, box.right - x, y - box.top, box.bottom - y)
    for towards, gap in zip((-dx, dx, -dy, dy), gaps, strict=True):
        if towards < 0:
            enters = max(enters, gap / towards)
        elif towards > 0:
            leaves = min(leaves, gap / towards)
        elif gap < -0.01:
            return None
    if enters > leaves:
        return None
    return x + enters * dx, y + enters * dy, x + leaves * dx, y + leaves * dy


def segments_within(points: list[Point], box: Box) -> list[Segment]:
    """Cut here and not by the painter, whose clipping gives every SVG of a page the same ids."""
    if all(box.holds(x, y) for x, y in points):
        return [(*start, *end) for start, end in pairwise(points)]
    return [line for start, end in pairwise(points) if (line := _cut(start, end, box))]


def nearest_on(line: Segment, x: float, y: float) -> Point:
    x0, y0, x1, y1 = line
    dx, dy = x1 - x0, y1 - y0
    share = min(1, max(0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy or 1)))
    return x0 + share * dx, y0 + share * dy
