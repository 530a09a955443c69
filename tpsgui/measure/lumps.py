"""Text that something on the way held back: many events together, with long gaps between."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from tpsgui.measure.arrivals import Arrivals

_LEAST_GAP_S = 0.24
"""A quarter of a second, less the jitter of a timer that is set to exactly that."""
_PARTING_S = 0.05
_MANY_EVENTS = 4
_MOST_OF_THE_REPLY = 0.75
_EVENTS_PER_S_IN_A_LUMP, _EVENTS_PER_S_IN_ONE_OF_TWO = 150, 350
# With no rhythm to go by, only a pace that no model writes at shows that text was held.
_EVENTS_IN_A_LONE_LUMP, _EVENTS_PER_S_IN_A_LONE_LUMP = 15, 2500


@dataclass(frozen=True)
class Lump:
    from_s: float
    to_s: float
    events: int
    standard_tokens: int

    @property
    def span_s(self) -> float:
        return self.to_s - self.from_s

    def is_dense(self, least_events: int, events_per_s: float) -> bool:
        return self.events >= max(least_events, events_per_s * self.span_s)


def lumps_of(text: Arrivals) -> list[Lump]:
    """Empty for a stream, and for a server that merely puts many tokens in each event."""
    if not text or max(text.longest_gap_s, text.times_s[0]) < _LEAST_GAP_S:
        return []
    lumps = _parted(text)
    if (gap_s := lump_gap_s(lumps)) < _LEAST_GAP_S:
        first = lumps[0]
        is_lone = first.is_dense(_EVENTS_IN_A_LONE_LUMP, _EVENTS_PER_S_IN_A_LONE_LUMP)
        return lumps if is_lone and len(lumps) < 3 and 2 * first.events >= text.events[-1] else []
    held = sum(
        each.events
        for each in lumps
        if each.is_dense(_MANY_EVENTS, _EVENTS_PER_S_IN_A_LUMP) and each.span_s <= gap_s / 3
    )
    is_stall = len(lumps) == 2 and _is_stall(*lumps)
    return lumps if held >= _MOST_OF_THE_REPLY * text.events[-1] and not is_stall else []


def lump_gap_s(lumps: list[Lump]) -> float:
    """The usual time from one to the next. 0 if there is only one."""
    return median_high([b.from_s - a.from_s for a, b in pairwise(lumps)] or [0.0])


def _is_stall(first: Lump, second: Lump) -> bool:
    """Text that was held back took time to write. A quick start before a pause did not."""
    writing_s = first.events * (second.from_s - first.from_s) / second.events
    had_time = first.from_s >= 0.7 * writing_s
    return not (had_time and first.is_dense(_MANY_EVENTS, _EVENTS_PER_S_IN_ONE_OF_TWO))


def _parted(text: Arrivals) -> list[Lump]:
    times_s = text.times_s
    events, tokens = [0, *text.events], [0, *text.totals["standard_tokens"]]
    starts = [n for n in range(1, len(times_s)) if times_s[n] - times_s[n - 1] >= _PARTING_S]
    return [
        Lump(times_s[a], times_s[b - 1], events[b] - events[a], tokens[b] - tokens[a])
        for a, b in pairwise([0, *starts, len(times_s)])
    ]
