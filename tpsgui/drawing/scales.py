"""The scales that all lanes share, and how needles and scales glide to new values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tpsgui.measure.figures import Unit
from tpsgui.measure.snapshot import Snapshot

# People read about 238 words a minute.
READING_PACE: dict[Unit, float] = {
    "tokens": 5.2,
    "standard_tokens": 5.2,
    "words": 238 / 60,
    "characters": 23.0,
}

_ROUND_STEPS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)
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


class Dials:
    def __init__(self) -> None:
        self.moving = False
        self._needles: list[float] = []
        self._top_speed = 0.0
        self._span_s = 0.0

    def reset(self) -> None:
        self._top_speed = self._span_s = 0.0

    def advance(self, lanes: Sequence[Snapshot], elapsed_s: float = math.inf) -> list[Dial]:
        """With no time given, everything jumps to its place."""
        step = 1 - math.exp(-elapsed_s / _GLIDE_S)
        running = any(lane.running for lane in lanes)
        fastest = max(lane.figures.rate(lane.unit) or 0 for lane in lanes)
        reading = READING_PACE[lanes[0].unit]
        top_speed = round_up(max(_HEADROOM * fastest, 2 * reading) if fastest else 19 * reading)
        if fastest:  # within a race the scale only grows, or the needles would jump about
            self._top_speed = top_speed = max(top_speed, self._top_speed if running else 0)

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
        return [Dial(needle, top_speed, self._span_s) for needle in self._needles]
