"""Who is faster, from paired rounds. docs/methods.md gives the method and its error rates."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.dependence import dependence_in, round_of
from tpsgui.analysis.metrics import Metric, is_call
from tpsgui.analysis.statistics import (
    ALPHA,
    NORMAL,
    Floats,
    signed_rank_score,
    signed_ranks,
)
from tpsgui.model.results import Sample
from tpsgui.model.stages import Stage

_POWER = 0.8
_MOST_ROUNDS_WORTH_RUNNING = 2000
_SMALLEST_VALUE = 1e-9
LEAST_RATIO = 1.02
"""A smaller gap wins nothing, however steady it is."""


@dataclass(frozen=True)
class Verdict:
    metric: str
    stage: Stage
    winner: int | None
    leader: int
    rival: int
    """The lane that comes closest to the leader."""
    level: tuple[int, ...]
    """The leader, and every lane that it has not been shown to beat."""
    ratio: float | None
    """How many times as fast as its rival the leader was, in the median round without failures."""
    medians: tuple[float | None, float | None]
    """The leader's and the rival's."""
    rounds: int
    rounds_rival_failed: int
    rounds_leader_failed: int
    too_few_rounds: bool
    """Even winning every one of them would not have done."""
    more_rounds: int | None
    """None with a winner, or when no practical number would do."""
    unmeasured: tuple[int, ...]
    """Lanes left out because their replies gave no such figure."""
    leader_shortfalls: tuple[str, ...]
    """Warnings that the leader often did less than it was asked."""

    @property
    def is_ahead_on_speed(self) -> bool:
        """By enough to matter, whether or not luck has been ruled out."""
        return (self.ratio or 0) >= LEAST_RATIO


@dataclass(frozen=True)
class _Round:
    failures: int
    slowness: float | None
    """The mean logarithm of the times, or minus that of the speeds."""
    is_call: bool
    """Most of its replies were tool calls, which are not timed against prose."""


_Rounds = dict[tuple[int, int], _Round]


@dataclass(frozen=True)
class _Duel:
    score: float
    rounds: int
    rounds_rival_failed: int
    rounds_leader_failed: int
    log_ratio: float | None

    @property
    def trifling(self) -> bool:
        close = self.log_ratio is not None and self.log_ratio < math.log(LEAST_RATIO)
        return close and self.rounds_rival_failed <= self.rounds_leader_failed + 1


def _rounds(metric: Metric, cell: Cell) -> _Rounds:
    by_round = defaultdict(list)
    for sample in cell.samples:
        by_round[round_of(sample)].append(sample)
    return {key: _scored(metric, samples) for key, samples in sorted(by_round.items())}


def _scored(metric: Metric, samples: list[Sample]) -> _Round:
    counted = list(filter(metric.counts, samples))
    # An observed speed includes the wait, so it would drag down the mean of measured ones.
    values = [(value, s) for s in counted if (value := metric.read(s)) is not None] or [
        (value, s) for s in counted if (value := metric.observed(s)) is not None
    ]
    logs = [math.log(max(value, _SMALLEST_VALUE)) for value, _ in values]
    return _Round(
        len(samples) - len(counted),
        (-1 if metric.is_speed else 1) * fmean(logs) if logs else None,
        2 * sum(is_call(sample) for _, sample in values) > len(values),
    )


def lead_score(leads: Floats, stage: Stage) -> float:
    """The evidence that one lane is faster, as a normal score, from its lead in each round."""
    ranks = signed_ranks(leads)
    return signed_rank_score(ranks) / math.sqrt(dependence_in(stage).lead_inflation(ranks))


def _duel(own: _Rounds, rivals: _Rounds, stage: Stage) -> _Duel:
    leads = []
    for key, mine in own.items():
        if (theirs := rivals.get(key)) is None:
            continue
        if mine.failures != theirs.failures:
            leads.append(math.copysign(math.inf, theirs.failures - mine.failures))
        elif mine.is_call != theirs.is_call:
            continue
        elif mine.slowness is not None and theirs.slowness is not None:
            leads.append(theirs.slowness - mine.slowness)
    score = lead_score(np.array(leads), stage)
    timed = [lead for lead in leads if math.isfinite(lead)]
    log_ratio = float(np.median(timed)) if timed else None
    return _Duel(score, len(leads), leads.count(math.inf), leads.count(-math.inf), log_ratio)


def _typical(rounds: _Rounds) -> float:
    values = sorted(math.inf if r.slowness is None else r.slowness for r in rounds.values())
    return values[len(values) // 2]


def _lead(lanes: dict[int, _Rounds], stage: Stage) -> tuple[int, dict[int, _Duel]]:
    """Start with the lane that looks fastest, and hand the lead to any that does better."""
    tried: dict[int, dict[int, _Duel]] = {}
    leader = min(lanes, key=lambda lane: _typical(lanes[lane]))
    while leader not in tried:
        duels = tried[leader] = {
            lane: _duel(lanes[leader], rounds, stage)
            for lane, rounds in lanes.items()
            if lane != leader
        }
        score, hardest = min((duel.score, lane) for lane, duel in duels.items())
        if score < 0:
            leader = hardest
    return max(tried.items(), key=lambda item: min(duel.score for duel in item[1].values()))


def _more_rounds(duel: _Duel, needed_score: float) -> int | None:
    """A score grows with the square root of the rounds, if the gap seen so far is real."""
    if duel.score < 1e-6 or duel.trifling:
        return None
    total = duel.rounds * ((needed_score + NORMAL.inv_cdf(_POWER)) / duel.score) ** 2
    if total > max(_MOST_ROUNDS_WORTH_RUNNING, 4 * duel.rounds):
        return None
    more = math.ceil(total - duel.rounds)
    step: int = 10 ** max(1, len(str(more)) - 2)
    return math.ceil(more / step) * step


def verdict(metric: Metric, cells: Sequence[Cell]) -> Verdict | None:
    """Rounds pair the cells. None unless there are two lanes to compare."""
    unmeasured = tuple(
        cell.lane
        for cell in cells
        if cell.median(metric.key) is None and any(map(metric.counts, cell.samples))
    )
    lanes = {cell.lane: _rounds(metric, cell) for cell in cells if cell.lane not in unmeasured}
    if len(lanes) < 2 or all(cell.median(metric.key) is None for cell in cells):
        return None
    stage = max((cell.stage for cell in cells), key=lambda each: each.load)
    leader, duels = _lead(lanes, stage)
    # Any of the lanes might have come first by luck, so they share the 5%.
    needed_score = -NORMAL.inv_cdf(ALPHA / len(lanes))
    unbeaten = [lane for lane, duel in duels.items() if duel.score < needed_score or duel.trifling]
    gaps = {lane: duel.log_ratio for lane, duel in duels.items() if duel.log_ratio is not None}
    rival = min(unbeaten or duels, key=lambda lane: gaps.get(lane, math.inf))
    duel, by_lane = duels[rival], {cell.lane: cell for cell in cells}
    return Verdict(
        metric=metric.key,
        stage=stage,
        winner=None if unbeaten else leader,
        leader=leader,
        rival=rival,
        level=(leader, *unbeaten),
        ratio=None if duel.log_ratio is None else math.exp(duel.log_ratio),
        medians=(by_lane[leader].median(metric.key), by_lane[rival].median(metric.key)),
        rounds=duel.rounds,
        rounds_rival_failed=duel.rounds_rival_failed,
        rounds_leader_failed=duel.rounds_leader_failed,
        too_few_rounds=bool(unbeaten) and 0.5**duel.rounds > ALPHA / len(lanes),
        more_rounds=_more_rounds(duel, needed_score) if unbeaten else None,
        unmeasured=unmeasured,
        leader_shortfalls=by_lane[leader].shortfalls,
    )
