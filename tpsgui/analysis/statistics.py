"""Percentiles, proportions and a paired test, none of which assumes a shape for latencies.

SciPy would double the bundle, so the tests check these against it instead.
"""

import functools
import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ALPHA = 0.05
NORMAL = NormalDist()
_MOST_PAIRS_FOR_EXACT_TEST = 60


def beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22)."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - beta_cdf(1 - x, b, a)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        term = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m))
        term /= (a + step - 1) * (a + step)
        lower = 1 / (1 + term * lower or 1e-300)
        upper = 1 + term / upper or 1e-300
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-14:
            break
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)


@functools.lru_cache(maxsize=4096)
def lowest_share(successes: float, trials: int) -> float:
    """Clopper and Pearson's one-sided 95% bound."""
    if successes <= 0:
        return 0.0
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        too_low = beta_cdf(middle, successes, trials - successes + 1) < ALPHA
        low, high = (middle, high) if too_low else (low, middle)
    return low


def highest_share(successes: float, trials: int) -> float:
    return 1 - lowest_share(trials - successes, trials)


@functools.lru_cache(maxsize=256)
def student_factor(degrees_of_freedom: int) -> float:
    """How many standard errors a two-sided 95% interval reaches, by Student's t."""
    low, high = 0.0, 1.0
    for _ in range(50):
        middle = (low + high) / 2
        too_low = beta_cdf(middle, degrees_of_freedom / 2, 0.5) < ALPHA
        low, high = (middle, high) if too_low else (low, middle)
    return math.sqrt(degrees_of_freedom * (1 - high) / high)


def trials_to_show(share: float) -> int:
    """How many successes in a row put `lowest_share` at `share`."""
    return math.ceil(math.log(ALPHA) / math.log(share))


@dataclass(frozen=True)
class Percentile:
    value: float
    low: float | None
    high: float | None
    """The 95% interval. An end is None where the sample is too small to place it."""

    @property
    def supported(self) -> bool:
        return self.low is not None and self.high is not None


@functools.lru_cache(maxsize=4096)
def _rank_below(share: float, count: int) -> int:
    """The highest rank, from 1, that lies below the true percentile with 97.5% confidence."""

    def too_high(rank: int) -> bool:
        return beta_cdf(share, rank, count - rank + 1) < 1 - ALPHA / 2

    return bisect_left(range(1, count + 1), True, key=too_high)


def percentile(ordered: Sequence[float], share: float, independent: int) -> Percentile:
    """The interval is as wide as if there were only `independent` values."""
    count = len(ordered)
    before, part = divmod(share * (count - 1), 1)
    below, above = ordered[int(before)], ordered[min(count - 1, int(before) + 1)]
    from_bottom = _rank_below(share, independent) * count // independent
    from_top = _rank_below(1 - share, independent) * count // independent
    return Percentile(
        below + part * (above - below),
        ordered[from_bottom - 1] if from_bottom else None,
        ordered[-from_top] if from_top else None,
    )


def signed_ranks(differences: Floats) -> Floats:
    """Zeros are dropped, and ties share their mean rank."""
    differences = differences[differences != 0]
    _, group, sizes = np.unique(np.abs(differences), return_inverse=True, return_counts=True)
    ranks: Floats = np.sign(differences) * (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    return ranks


@functools.lru_cache(maxsize=256)
def _chances_of_at_least(doubled_ranks: tuple[int, ...]) -> Floats:
    chances = np.zeros(sum(doubled_ranks) + 1)
    chances[0] = 1
    for rank in doubled_ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return np.cumsum(chances[::-1])[::-1]


def signed_rank_score(ranks: Floats) -> float:
    """Wilcoxon's one-sided test that differences lie above zero, as a normal score."""
    if len(ranks) > _MOST_PAIRS_FOR_EXACT_TEST:
        return float(ranks.sum() / math.sqrt((ranks**2).sum()))
    doubled = (2 * ranks).astype(int)
    chances = _chances_of_at_least(tuple(np.sort(np.abs(doubled)).tolist()))
    return -NORMAL.inv_cdf(min(float(chances[doubled[doubled > 0].sum()]), 1 - 1e-15))


def chance_of_shift(lower: Sequence[float], higher: Sequence[float]) -> float:
    """That luck puts the second sample so far above the first: Mann and Whitney's test."""
    _, group, sizes = np.unique([*lower, *higher], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    spread = math.sqrt(ranks.var(ddof=1) * len(lower) * len(higher) / len(ranks))
    return (
        NORMAL.cdf(-float((ranks[len(lower) :] - ranks.mean()).sum()) / spread) if spread else 0.5
    )


def long_run_variance(series: Floats) -> float:
    """The variance of a correlated series' mean, times its length. Geyer's initial sequence."""
    count = len(series)
    spectrum = np.fft.rfft(series - series.mean(), 2 * count)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[: count + count % 2] / count
    pairs = covariances.reshape(-1, 2).sum(axis=1)
    positive = pairs[: np.argmax(np.append(pairs, 0) <= 0)]
    return max(0.0, float(2 * positive.sum() - covariances[0]))


def variance_inflation(series: Floats) -> float:
    """How many neighbouring terms are worth one independent term: 1 or more."""
    if series.min() == series.max():
        return 1.0
    return max(1.0, long_run_variance(series) / float(series.var()))


def overlap_inflation(series: Floats) -> float:
    """How much the variance of a sum grows when each term overlaps its neighbours: 1 to 2.

    A short series may hide its correlation, so one standard error is added to the estimate.
    """
    if len(series) < 3 or series.min() == series.max():
        return 1.0
    centred = series - series.mean()
    correlation = float(centred[1:] @ centred[:-1] / (centred @ centred))
    unbiased = correlation + (1 + 4 * correlation) / len(series)
    return 1 + 2 * min(0.5, max(0.0, unbiased + 1 / math.sqrt(len(series))))
