"""The scales that all lanes share, and how needles and scales glide to new values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tpsgui.racing.ranking import READING_PACE
from tpsgui.racing.snapshot import Snapshot

_ROUND_STEPS = (1, 2, 4, 10)  # few, so that the scale seldom changes
_LEAST_TOP_READING_PACES = 19
_SETTLED_AFTER_S = 0.4
_RUN_ON_GROWTH_PER_S = 3.0
_HEADROOM = 1.15
_GLIDE_S = 0.12


def round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in _ROUND_STEPS if step * power >= value * (1 - 1e-9))


@dataclass(frozen=True)
class Dial:
    """Where one lane's instruments stand in this frame."""

    needle_share: float = 0.0
    top_speed: float = 100.0
    span_s: float = 1.0
    track_s: float = math.inf
    """The track's clock. Once every reply has ended it runs ahead, to bring short ones home."""


def _settled_speed(lane: Snapshot) -> float:
    """A speed from the first few arrivals can be far too high to set a scale by."""
    times_s = lane.tally.text.times_s
    settled = lane.tally.end or (times_s and times_s[-1] - times_s[0] >= _SETTLED_AFTER_S)
    return (lane.figures.rate(lane.unit) or 0) if settled else 0


class Dials:
    def __init__(self) -> None:
        self.moving = False
        self._needles: list[float] = []
        self._line_up: object = None
        self._top_speed = 0.0
        self._span_s = 0.0
        self._track_s = math.inf

    def reset(self) -> None:
        self._span_s = 0.0

    def widen_for(self, lanes: Sequence[Snapshot]) -> None:
        """The gauges' scale only grows, and lasts from race to race while the lanes do."""
        line_up = (lanes[0].unit, {lane.timeline.lane.spec for lane in lanes})
        if line_up != self._line_up:
            self._line_up = line_up
            self._top_speed = round_up(_LEAST_TOP_READING_PACES * READING_PACE[lanes[0].unit])
        if (fastest := max(map(_settled_speed, lanes))) > self._top_speed:
            self._top_speed = round_up(_HEADROOM * fastest)

    def advance(self, lanes: Sequence[Snapshot], elapsed_s: float = math.inf) -> list[Dial]:
        """With no time given, everything jumps to its place."""
        step = 1 - math.exp(-elapsed_s / _GLIDE_S)
        running = any(lane.running for lane in lanes)
        self.widen_for(lanes)
        top_speed = self._top_speed
        if running:
            self._track_s = max(0.01, *(lane.now_s for lane in lanes))
        elif elapsed_s < 1 and self._track_s < 100 * max(lane.now_s for lane in lanes):
            self._track_s *= math.exp(_RUN_ON_GROWTH_PER_S * elapsed_s)
        else:
            self._track_s = math.inf

        clock_s = max(lane.clock_s for lane in lanes)
        ends_s = [lane.now_s + lane.estimate.remaining_s for lane in lanes if lane.estimate]
        span_s = max(clock_s, *ends_s, 1.0 if running else 0.01)
        self._span_s = max(clock_s, self._span_s + (span_s - self._span_s) * step, 0.01)

        targets = [min(1.0, (lane.speed or 0) / top_speed) for lane in lanes]
        if len(self._needles) != len(lanes):
            self._needles = targets
        pairs = list(zip(self._needles, targets, strict=True))
        self._needles = [needle + (target - needle) * step for needle, target in pairs]
        self.moving = any(abs(needle - target) > 0.001 for needle, target in pairs)
        self.moving |= abs(self._span_s - span_s) > 0.001 * span_s
        return [Dial(needle, top_speed, self._span_s, self._track_s) for needle in self._needles]
