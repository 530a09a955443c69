"""The gaps between arrivals. A chunk may hold many tokens, so these are not token latencies."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from tpsgui.measure.arrivals import Arrivals

_STALL_MULTIPLE = 5
_SHORTEST_STALL_S = 0.25


@dataclass(frozen=True)
class Gap:
    from_s: float
    length_s: float


def gaps_of(arrivals: Arrivals) -> list[Gap]:
    return [Gap(before, after - before) for before, after in pairwise(arrivals.times_s)]


def median_gap_s(gaps: list[Gap]) -> float | None:
    return median(gap.length_s for gap in gaps) if gaps else None


def stalls_in(gaps: list[Gap]) -> list[Gap]:
    """Gaps that a reader would notice and that stand out from the rest, longest first."""
    least_s = max(_SHORTEST_STALL_S, _STALL_MULTIPLE * (median_gap_s(gaps) or 0))
    return sorted((gap for gap in gaps if gap.length_s >= least_s), key=lambda g: -g.length_s)
