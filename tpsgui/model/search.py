"""Which rate a search for capacity tries next: it doubles, then halves the gap that is left."""

import math
from collections.abc import Callable, Mapping
from typing import Literal

CLOSE_ENOUGH = 1.1

StageResult = Literal["passed", "promising", "missed"]
"""A promising stage had enough requests within the SLO, but too little evidence for a pass."""


def _rounded(rate: float) -> float:
    return float(f"{rate:.3g}")


def bracket(tried: Mapping[float, StageResult]) -> tuple[float | None, float | None]:
    """The highest rate that passed with no miss below it, and the next rate that was tried."""
    ceiling = min((rate for rate in tried if tried[rate] == "missed"), default=math.inf)
    best = max((rate for rate in tried if tried[rate] == "passed" and rate < ceiling), default=None)
    return best, min((rate for rate in tried if rate > (best or 0)), default=None)


def next_rate(tried: Mapping[float, StageResult], first: float, highest: float) -> float | None:
    """None once the search is over."""
    if not tried:
        return min(_rounded(first), highest)
    if "missed" not in tried.values() and max(tried) < highest:
        return min(_rounded(2 * max(tried)), highest)
    best, above = bracket(tried)
    if best is None:
        lower = _rounded(min(tried) / 2)
        return lower if lower >= 0.99 * min(first / 8, 0.5) else None
    if above is None or above < CLOSE_ENOUGH * best:
        return None
    return _rounded(math.sqrt(best * above))


def costliest_search(
    first: float,
    highest: float,
    size: Callable[[float], float],
    so_far: Mapping[float, StageResult],
) -> list[float]:
    """The rates of the search that comes to the most, given each stage's `size`."""

    def rest(tried: dict[float, StageResult]) -> list[float]:
        if (rate := next_rate(tried, first, highest)) is None:
            return sorted(tried)
        ways = (rest(tried | {rate: "passed"}), rest(tried | {rate: "missed"}))
        return max(ways, key=lambda rates: sum(map(size, rates)))

    return rest(dict(so_far))
