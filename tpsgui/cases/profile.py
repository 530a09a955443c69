"""The pace of a log: its busiest minute and stretch, and the volume that it comes to."""

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
"""In seconds, in order."""

MINUTE_S, DAY_S = 60, 86_400
SHORTEST_DAY_S = 6 * 3600
"""A log of this long, up to a day, is taken to be all of that day's traffic."""
_DAYS_IN_A_MONTH = 365 / 12
_LONGEST_QUIET_S = 4 * DAY_S
"""A longer gap than a long weekend lies between two logs, or after a wrong time."""


def busiest_stretch(times_s: Times, length_s: float) -> slice:
    """The most requests that fall within that time."""
    ends = np.searchsorted(times_s, times_s + length_s - 1e-6)
    start = int(np.argmax(ends - np.arange(len(times_s))))
    return slice(start, int(ends[start]))


def densest_run(times_s: Times, count: int) -> slice:
    """That many requests in a row, in the shortest time."""
    count = min(count, len(times_s))
    start = int(np.argmin(times_s[count - 1 :] - times_s[: len(times_s) - count + 1]))
    return slice(start, start + count)


def peak_rate(times_s: Times) -> float:
    busiest = busiest_stretch(times_s, MINUTE_S)
    return len(times_s[busiest]) / MINUTE_S


def monthly_requests(times_s: Times) -> int | None:
    """None for a log too short to have a pace."""
    gaps_s = np.diff(times_s, prepend=times_s[0])
    since_s = np.cumsum(np.where(gaps_s > _LONGEST_QUIET_S, gaps_s % DAY_S, gaps_s))
    if (span_s := float(since_s[-1])) < MINUTE_S:
        return None
    if span_s < SHORTEST_DAY_S:
        daily = (len(times_s) - 1) / span_s * DAY_S
    else:  # each time of day counts once, however many days the log covers it on
        days, rest_s = divmod(span_s, DAY_S)
        daily = float((1 / (days + (since_s % DAY_S <= rest_s))).sum())
    return max(1, round(daily * _DAYS_IN_A_MONTH))
