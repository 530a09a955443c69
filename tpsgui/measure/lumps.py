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
_EVENTS_PER_S_IN_A_LUMP = 300
# With no rhythm to go by, only a pace that no model writes at shows that text was held.
_EVENTS_IN_A_LONE_LUMP, _EVENTS_PER_S_IN_A_LONE_LUMP = 15, 2500


@dataclass(frozen=True)
class Lump:
    from_s: float
    to_s: float
    events: int
    standard_tokens: int

    def is_dense(self, least_events: int, events_per_s: float) -> bool:
        return self.events >= max(least_events, events_per_s * (self.to_s - self.from_s))


def lumps_of(text: Arrivals) -> list[Lump]:
    """Empty for a stream, and for a server that merely puts many tokens in each event."""
    if not text or max(text.longest_gap_s, text.times_s[0]) < _LEAST_GAP_S:
        return []
    lumps = _parted(text)
    if len(lumps) > 2 or lump_gap_s(lumps) >= _LEAST_GAP_S:
        held = [each for each in lumps if each.is_dense(_MANY_EVENTS, _EVENTS_PER_S_IN_A_LUMP)]
        has_gaps = lump_gap_s(lumps) >= _LEAST_GAP_S
        # One pause in a fast stream is a stall.
        is_stall = len(lumps) == 2 and not _is_lone(lumps[0])
        share = sum(each.events for each in held) / text.events[-1]
        return lumps if has_gaps and not is_stall and share >= _MOST_OF_THE_REPLY else []
    return lumps if _is_lone(lumps[0]) and 2 * lumps[0].events >= text.events[-1] else []


def lump_gap_s(lumps: list[Lump]) -> float:
    """The usual time from one to the next. 0 if there is only one."""
    return median_high([b.from_s - a.from_s for a, b in pairwise(lumps)] or [0.0])


def _is_lone(lump: Lump) -> bool:
    return lump.is_dense(_EVENTS_IN_A_LONE_LUMP, _EVENTS_PER_S_IN_A_LONE_LUMP)


def _parted(text: Arrivals) -> list[Lump]:
    times_s = text.times_s
    events, tokens = [0, *text.events], [0, *text.totals["standard_tokens"]]
    starts = [n for n in range(1, len(times_s)) if times_s[n] - times_s[n - 1] >= _PARTING_S]
    return [
        Lump(times_s[a], times_s[b - 1], events[b] - events[a], tokens[b] - tokens[a])
        for a, b in pairwise([0, *starts, len(times_s)])
    ]
