"""How often each lane is right, and whether one is worse than the best. A case is one trial."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import numpy as np

from tpsgui.analysis.pairs import has_expected
from tpsgui.analysis.statistics import ALPHA, NORMAL
from tpsgui.model.results import Results, Sample

Key = TypeVar("Key")
Scores = Mapping[Hashable, float]
"""By case, the share of its repeats that were right."""

_MOST_CASES_FOR_EXACT_TEST = 200
_STEPS = 60


def case_scores(graded: Iterable[tuple[Hashable, float | None]]) -> Scores:
    repeats = defaultdict(list)
    for case, correct in graded:
        if correct is not None:
            repeats[case].append(correct)
    return {case: fmean(each) for case, each in repeats.items()}


def correct_share(samples: Iterable[Sample]) -> float | None:
    """Every case weighs the same, however often it was sent."""
    scores = case_scores((sample.case, sample.correct) for sample in filter(has_expected, samples))
    return fmean(scores.values()) if scores else None


def chance_of_lead(differences: Iterable[float]) -> float:
    """The one-sided mid-p of a sign-flip test. Without repeats it is McNemar's test."""
    steps = [step for each in differences if (step := round(each * _STEPS))]
    if not steps:
        return 1.0
    if len(steps) > _MOST_CASES_FOR_EXACT_TEST:
        return NORMAL.cdf(-sum(steps) / math.hypot(*steps))
    unit = math.gcd(*steps)
    chances = np.zeros(sum(map(abs, steps)) // unit + 1)
    chances[0] = 1
    for step in steps:
        chances = (chances + np.roll(chances, abs(step) // unit)) / 2
    lead = sum(step for step in steps if step > 0) // unit
    return float(chances[lead + 1 :].sum() + chances[lead] / 2)


def _leads(rivals: Sequence[Scores], own: Scores) -> list[float]:
    """Case by case, how far the rivals' mean is ahead."""
    theirs = {case: [each[case] for each in rivals if case in each] for case in own}
    return [fmean(scores) - own[case] for case, scores in theirs.items() if scores]


def shown_worse(lanes: Mapping[Key, Scores]) -> dict[Key, Key]:
    """Each lane that is worse than the best on the same cases, with the lane furthest ahead of it.

    All comparisons share one 5% chance of a false alarm. With several rivals, half of it goes to
    comparing a lane with their mean, which is steadier than any one of them.
    """
    lanes = {lane: scores for lane, scores in lanes.items() if scores}
    count, found = len(lanes), {}
    for lane, own in lanes.items() if count > 1 else ():
        alpha = ALPHA / count / (2 if count > 2 else 1)
        rivals = {rival: scores for rival, scores in lanes.items() if rival != lane}
        leads = {rival: _leads([scores], own) for rival, scores in rivals.items()}
        best = max(leads, key=lambda rival: sum(leads[rival]))
        if sum(leads[best]) > 0 and (
            chance_of_lead(leads[best]) < alpha / len(rivals)
            or chance_of_lead(_leads(list(rivals.values()), own)) < alpha
        ):
            found[lane] = best
    return found


@dataclass(frozen=True)
class CaseResult:
    lane: int
    right: list[int]
    wrong: list[int]
    """Both are request numbers, from 1, as `SavedRun.outcome` takes them."""

    @property
    def is_right(self) -> bool:
        return len(self.right) > len(self.wrong)


@dataclass(frozen=True)
class Disagreement:
    case: int
    """An index into the run's cases."""
    kind: str
    lanes: list[CaseResult]

    @property
    def first_wrong(self) -> int:
        """The number of a request, of a lane that mostly got the case wrong."""
        return min(each.wrong[0] for each in self.lanes if not each.is_right)


def disagreements(results: Results) -> list[Disagreement]:
    """The cases that one lane mostly got right and another mostly got wrong, in their order."""
    by_case: dict[int, dict[int, CaseResult]] = defaultdict(dict)
    kinds = {}
    for number, sample in enumerate(results.samples, 1):
        if sample.grade and sample.correct is not None:
            found = by_case[sample.case].setdefault(sample.lane, CaseResult(sample.lane, [], []))
            (found.right if sample.correct else found.wrong).append(number)
            kinds[sample.case] = sample.grade.kind
    return [
        Disagreement(case, kinds[case], [lanes[lane] for lane in sorted(lanes)])
        for case, lanes in sorted(by_case.items())
        if len({each.is_right for each in lanes.values()}) > 1
    ]
