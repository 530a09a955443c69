"""The points of a lane's curves, thinned so that a long reply costs no more than a short one."""

from bisect import bisect_right
from collections.abc import Sequence

from tpsgui.measure.figures import text_unit
from tpsgui.racing.snapshot import Snapshot

Curve = list[tuple[float, float]]

_MOST_POINTS = 80
_SPEED_SPAN_S = 0.5
_PAUSE_S = 0.15


def _factor(lane: Snapshot) -> float:
    """Once the provider's count is in, curves in tokens follow it and end at the figures shown."""
    theirs, standard = lane.figures.tokens_per_s, lane.figures.standard_tokens_per_s
    return theirs / standard if lane.unit == "tokens" and theirs and standard else 1.0


def amount_curve(lane: Snapshot) -> Curve:
    text = lane.tally.text
    if not text:
        return []
    times_s, totals, factor = text.times_s, text.totals[text_unit(lane.unit)], _factor(lane)
    # Sampled evenly in time, which keeps both ends of a stall.
    step_s = (times_s[-1] - times_s[0]) / _MOST_POINTS
    marks_s = (times_s[0] + step * step_s for step in range(_MOST_POINTS))
    indices = sorted({bisect_right(times_s, mark_s) - 1 for mark_s in marks_s} | {len(text) - 1})
    pause_s = max(_PAUSE_S, 3 * (times_s[-1] - times_s[0]) / len(text))
    points = [(times_s[0], 0.0)]
    for index in indices:
        if index and times_s[index] - times_s[index - 1] > pause_s:
            points.append((times_s[index], totals[index - 1] * factor))
        points.append((times_s[index], totals[index] * factor))
    return [*points, (max(times_s[-1], lane.clock_s), points[-1][1])]


def projection(lane: Snapshot) -> Curve:
    """From now to the estimated finish."""
    text, estimate = lane.tally.text, lane.estimate
    if estimate is None or text.total() <= 0:
        return []
    amount = text.total(text_unit(lane.unit))
    final = amount * (1 + estimate.remaining_tokens / text.total())
    return [(lane.now_s, amount), (lane.now_s + estimate.remaining_s, final)]


def _amount_at(times_s: Sequence[float], totals: Sequence[int], at_s: float) -> float:
    """A chunk counts as made evenly since the one before, or big chunks would draw a saw."""
    after = bisect_right(times_s, at_s)
    if after == len(times_s):
        return totals[-1]
    share = (at_s - times_s[after - 1]) / (times_s[after] - times_s[after - 1])
    return totals[after - 1] + share * (totals[after] - totals[after - 1])


def speed_curve(lane: Snapshot) -> Curve:
    text = (lane.tally.answer if lane.tally.summarised else lane.tally.text).merged()
    if len(text) < 2 or lane.figures.rate(lane.unit) is None:
        return []
    times_s, totals, factor = text.times_s, text.totals[text_unit(lane.unit)], _factor(lane)
    end_s = lane.clock_s if lane.clock_s - times_s[-1] > 2 * _SPEED_SPAN_S else times_s[-1]
    step_s = (end_s - times_s[0]) / _MOST_POINTS
    span_s = max(_SPEED_SPAN_S, 2 * step_s)
    earliest_s = min(times_s[0] + span_s / 2, (times_s[0] + end_s) / 2)
    marks_s = (times_s[0] + step * step_s for step in range(1, _MOST_POINTS + 1))
    points = []
    for at_s in (mark_s for mark_s in marks_s if mark_s >= earliest_s):
        start_s = max(times_s[0], at_s - span_s)
        amount = _amount_at(times_s, totals, at_s) - _amount_at(times_s, totals, start_s)
        points.append((at_s, factor * max(0.0, amount) / (at_s - start_s)))
    return points
