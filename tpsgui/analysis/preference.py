"""The mean of votes that run from -1 to +1, and bounds that hold for few and unanimous votes."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tpsgui.analysis.statistics import ALPHA, NORMAL

_Tally = tuple[tuple[float, float], ...]
"""Each score, with how many independent votes gave it."""

_MOST_WORTH_OF_A_CONVERSATION = 5
"""In independent votes. Unanimous turns cannot show how far they depend on each other."""
_HALVINGS = 32


@dataclass(frozen=True)
class Preference:
    """Wins less losses, as a share of the pairs. Each end is a one-sided 95% bound."""

    mean: float
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def is_within(self, margin: float) -> bool:
        return self.low > -margin

    def is_worse(self, margin: float) -> bool:
        return self.high < 0 and self.mean < -margin


def _chance_below(tally: _Tally, bound: float) -> float:
    """That a Dirichlet-weighted mean is under `bound`, by Lugannani and Rice's saddle point."""
    gaps = [(score - bound, count) for score, count in tally]
    low, high = 1 / min(gap for gap, _ in gaps), 0.0
    for _ in range(_HALVINGS):
        tilt = (low + high) / 2
        slope = sum(count * gap / (1 - tilt * gap) for gap, count in gaps)
        low, high = (tilt, high) if slope < 0 else (low, tilt)
    root = math.sqrt(max(0.0, 2 * sum(count * math.log1p(-tilt * gap) for gap, count in gaps)))
    if root < 0.1:  # so near the mean that the formula is unsteady
        return 0.5
    spread = -tilt * math.sqrt(sum(count * (gap / (1 - tilt * gap)) ** 2 for gap, count in gaps))
    return NORMAL.cdf(-root) + NORMAL.pdf(root) * (1 / spread - 1 / root)


@functools.lru_cache(maxsize=4096)
def _lowest_mean(tally: _Tally) -> float:
    """Gaffke's bound: the Bayesian bootstrap, with one more vote at the worst score.

    With only two scores it is Clopper and Pearson's, so 29 ties put it above -0.1.
    """
    worst = min([-1.0, *(score for score, _ in tally)])
    tally = (*tally, (worst, 1.0))
    low = worst
    high = sum(score * count for score, count in tally) / sum(count for _, count in tally)
    for _ in range(_HALVINGS // 2 if high > low + 1e-9 else 0):
        middle = (low + high) / 2
        low, high = (middle, high) if _chance_below(tally, middle) < ALPHA else (low, middle)
    return low


def _dependence(scores: Sequence[float], conversations: Sequence[Hashable]) -> float:
    """How many of these votes are worth one independent vote: 1 or more."""
    mean, sums = fmean(scores), defaultdict[Hashable, float](float)
    for score, conversation in zip(scores, conversations, strict=True):
        sums[conversation] += score - mean
    apart = sum((score - mean) ** 2 for score in scores)
    together = sum(each**2 for each in sums.values())
    least = len(scores) / (_MOST_WORTH_OF_A_CONVERSATION * len(sums))
    return max(1.0, least, together / apart if apart > 1e-9 else 1.0)


def preference(
    scores: Sequence[float], conversations: Sequence[Hashable], growth: float = 1
) -> Preference:
    """`growth` shows what that many times the votes would give, if they went the same way."""
    if not scores:
        return Preference(0.0, -1.0, 1.0)
    weight = growth / _dependence(scores, conversations)
    tally = tuple((score, count * weight) for score, count in sorted(Counter(scores).items()))
    mirrored = tuple((-score, count) for score, count in tally)
    return Preference(fmean(scores), _lowest_mean(tally), -_lowest_mean(mirrored))


@dataclass(frozen=True)
class ScoredPair:
    """Each score is the mean of that kind of vote on the pair."""

    conversation: Hashable
    people: float | None = None
    judge: float | None = None

    @property
    def score(self) -> float | None:
        return self.judge if self.people is None else self.people


def by_people(pairs: Sequence[ScoredPair], growth: float = 1) -> Preference:
    voted = [(pair.people, pair.conversation) for pair in pairs if pair.people is not None]
    return preference([score for score, _ in voted], [each for _, each in voted], growth)


def by_judge(pairs: Sequence[ScoredPair], growth: float = 1, acuity: float = 1) -> Preference:
    """A judge's errors draw its mean towards 0, so the range reaches further out to match.

    `acuity` is the mean of its votes where the right vote is known to be +1.
    """
    voted = [(pair.judge, pair.conversation) for pair in pairs if pair.judge is not None]
    found = preference([score for score, _ in voted], [each for _, each in voted], growth)
    low, high = min(found.low, found.low / acuity), max(found.high, found.high / acuity)
    return Preference(found.mean, max(-1.0, low), min(1.0, high))


def corrected(pairs: Sequence[ScoredPair], growth: float = 1) -> Preference:
    """People's mean, made surer by the judge's votes on other pairs: prediction-powered inference.

    The weight is that of Angelopoulos, Duchi and Zrnic's PPI++.
    """
    both = [pair for pair in pairs if pair.people is not None]
    others = [pair for pair in pairs if pair.people is None and pair.judge is not None]
    if len(both) < 2 or len(others) < 2:
        return by_people(pairs, growth)
    people = np.array([pair.people for pair in both], float)
    judge = np.array([pair.judge or 0.0 for pair in both])
    alone = [pair.judge or 0.0 for pair in others]
    spread = (1 + len(both) / len(alone)) * float(np.var([*judge, *alone], ddof=1))
    weight = min(1.0, max(0.0, float(np.cov(people, judge)[0, 1]) / spread)) if spread else 0.0
    rest = preference((people - weight * judge).tolist(), [p.conversation for p in both], growth)
    worth = growth * len(alone) / _dependence(alone, [pair.conversation for pair in others])
    reach = NORMAL.inv_cdf(1 - ALPHA) * weight * math.sqrt(np.var(alone, ddof=1) / worth)
    mean = rest.mean + weight * fmean(alone)
    below, above = (math.hypot(end - rest.mean, reach) for end in (rest.low, rest.high))
    return Preference(*(min(1.0, max(-1.0, each)) for each in (mean, mean - below, mean + above)))


def people_differ(pairs: Sequence[ScoredPair]) -> bool:
    """Whether people are shown to vote higher or lower than the judge on the same pairs."""
    gaps = [
        (pair.people - pair.judge, pair.conversation)
        for pair in pairs
        if pair.people is not None and pair.judge is not None
    ]
    found = preference([max(-1, min(1, gap)) for gap, _ in gaps], [each for _, each in gaps])
    return found.low > 0 or found.high < 0
