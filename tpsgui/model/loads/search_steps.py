"""Which rate a search for capacity tries next: it doubles, then halves the gap that is left."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache

from tpsgui.model.loads.base import StageResult

CLOSE_ENOUGH = 1.1
_CLOSE_BELOW_PROMISING = 1.05
"""The true capacity is probably above a promising rate, which leaves less room below it."""

_RESULTS: tuple[StageResult, ...] = ("passed", "promising", "missed")
_Tried = frozenset[tuple[float, StageResult]]


def _rounded(rate: float) -> float:
    return float(f"{rate:.3g}")


def _around_lowest_miss(tried: Mapping[float, StageResult]) -> tuple[float, float]:
    """The rate that was tried below it, and its own. Each is infinite if there is none."""
    ceiling = min((rate for rate in tried if tried[rate] == "missed"), default=math.inf)
    return max((rate for rate in tried if rate < ceiling), default=math.inf), ceiling


def bracket(tried: Mapping[float, StageResult]) -> tuple[float | None, float | None]:
    """The highest rate that passed with no miss below it, and the next rate that was tried."""
    _, ceiling = _around_lowest_miss(tried)
    best = max((rate for rate in tried if tried[rate] == "passed" and rate < ceiling), default=None)
    return best, min((rate for rate in tried if rate > (best or 0)), default=None)


def next_rate(tried: Mapping[float, StageResult], first: float, highest: float) -> float | None:
    """None once the search is over."""
    if not tried:
        return min(_rounded(first), highest)
    if "missed" not in tried.values() and max(tried) < highest:
        return min(_rounded(2 * max(tried)), highest)
    below, ceiling = _around_lowest_miss(tried)
    if CLOSE_ENOUGH * below <= ceiling < math.inf:  # a stage may be only promising by bad luck
        return _rounded(math.sqrt(below * ceiling))
    best, above = bracket(tried)
    if best is None:
        lower = _rounded(min(tried) / 2)
        return lower if lower >= 0.99 * min(first / 8, 0.5) else None
    if above is None or above == ceiling or above < _CLOSE_BELOW_PROMISING * best:
        return None
    return _rounded(math.sqrt(best * above))


def costliest_search(
    first: float,
    highest: float,
    size: Callable[[float], float],
    so_far: Mapping[float, StageResult],
) -> list[float]:
    """The rates of the search that comes to the most, given each stage's `size`."""
    _, rest = _costliest_rest(first, highest, size, _still_relevant(so_far, highest))
    return sorted([*so_far, *rest])


def _still_relevant(tried: Mapping[float, StageResult], highest: float) -> _Tried:
    """All that `next_rate` will look at. Many searches come to the same, and are followed once."""
    (best, above), (below, ceiling) = bracket(tried), _around_lowest_miss(tried)
    if above and above <= below < ceiling < CLOSE_ENOUGH * below:
        # The search only goes down from here, as it would after finding no miss at all.
        tried, below, ceiling = {**tried, highest: "promising"}, highest, highest
    rates = (best, above, below, ceiling)
    return frozenset((rate, tried[rate]) for rate in rates if rate and rate in tried)


@lru_cache(maxsize=32_768)
def _costliest_rest(
    first: float, highest: float, size: Callable[[float], float], so_far: _Tried
) -> tuple[float, tuple[float, ...]]:
    """What the remaining stages come to, and their rates."""
    if (rate := next_rate(tried := dict(so_far), first, highest)) is None:
        return 0, ()
    total, rates = max(
        _costliest_rest(first, highest, size, _still_relevant(tried | {rate: result}, highest))
        for result in _RESULTS
    )
    return total + size(rate), (rate, *rates)
