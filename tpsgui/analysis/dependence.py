"""How far a stage's requests depend on their neighbours, which decides what they are worth.

benchmarks/verdicts.py measures the error rates that the constants here give.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tpsgui.analysis.statistics import (
    Floats,
    long_run_variance,
    overlap_inflation,
    variance_inflation,
)
from tpsgui.model.results import Sample
from tpsgui.model.stages import Stage

_MOST_TRIALS_IN_A_ROUND = 3
"""A stall that hits a whole round may not have been seen yet, so few rounds show little."""
_QUEUE_POWER = 3
_LONG_STAGE_S, _MANY_SPELLS, _MOST_QUEUE_WEIGHT = 300, 170, 4
_IDLE_QUANTILE = 0.05
_SHRINKAGE = 30


def round_of(sample: Sample) -> tuple[int, int]:
    return sample.repeat, sample.round


def rounds_in(samples: Iterable[Sample]) -> int:
    """Requests of one round ran together, so together they are one independent trial."""
    return len(set(map(round_of, samples)))


@dataclass(frozen=True)
class InRounds:
    """Workers wait for their replies, so requests depend on the others of their round."""

    workers: int

    def requests_for(self, trials: int) -> int:
        return self.workers * math.ceil(trials / min(self.workers, _MOST_TRIALS_IN_A_ROUND))

    def slo_trials(
        self, samples: Sequence[Sample], misses: Floats, used: Floats, attainment: float
    ) -> tuple[float, float]:
        """For a pass, and for a fail. The arrays follow the samples, in the order sent."""
        most_rounds = 1 + max(sample.round for sample in samples)
        _, index = np.unique(
            [sample.repeat * most_rounds + sample.round for sample in samples], return_inverse=True
        )
        by_round = np.bincount(index, misses - misses.mean()).astype(float)
        clustered = long_run_variance(by_round) * len(by_round) / len(misses)
        inflation = max(1.0, clustered / misses.var()) if misses.var() else 1.0
        trials = min(len(misses) / inflation, _MOST_TRIALS_IN_A_ROUND * len(by_round))
        return trials, max(trials, len(by_round))  # an outage is a real miss, in each round

    def independent_values(self, measured: Sequence[tuple[float, Sample]]) -> int:
        return rounds_in(sample for _, sample in measured)

    def lead_inflation(self, ranks: Floats) -> float:
        """Workers drift apart, so a round runs partly with the next."""
        return overlap_inflation(ranks) if self.workers > 1 else 1.0

    def busy_s(self, samples: Sequence[Sample]) -> float:
        """The time with a request in flight, which leaves out pauses and other lanes' turns."""
        busy_s, reached_s = 0.0, -math.inf
        for start_s, end_s in sorted((s.started_s, s.started_s + s.duration_s) for s in samples):
            busy_s += max(0.0, end_s - max(start_s, reached_s))
            reached_s = max(reached_s, end_s)
        return busy_s


@dataclass(frozen=True)
class InAQueue:
    """Requests arrive whatever happens, so neighbours share a queue however rounds are cut."""

    rate: float

    def requests_for(self, trials: int) -> int:
        return trials

    def slo_trials(
        self, samples: Sequence[Sample], misses: Floats, used: Floats, attainment: float
    ) -> tuple[float, float]:
        """`used` is the share of its time limit that each request took.

        A queue makes misses come in rare, long spells, and a stage may hold none. So spells of
        waits that come near the limit count against a pass too, and the more so in a stage that
        is short, or that holds few spells because the server is nearly full.
        """
        idle = float(np.quantile(used, _IDLE_QUANTILE))
        queued = np.clip((used - idle) / max(1 - idle, 1e-9), 0, 1)
        nearness = queued**_QUEUE_POWER
        shared = max(0.0, long_run_variance(nearness) - float(nearness.var()))
        for_length = math.sqrt(_LONG_STAGE_S * self.rate / len(misses))
        for_spells = _MANY_SPELLS * (variance_inflation(queued) - 1) / len(misses)
        weight = min(_MOST_QUEUE_WEIGHT, max(1.0, for_length, for_spells))
        from_queue = 1 + weight * shared / (attainment * (1 - attainment))
        from_misses = variance_inflation(misses)
        return len(misses) / max(from_misses, from_queue), len(misses) / from_misses

    def independent_values(self, measured: Sequence[tuple[float, Sample]]) -> int:
        as_sent = np.array([value for value, _ in sorted(measured, key=lambda m: m[1].started_s)])
        ranks = np.searchsorted(np.sort(as_sent), as_sent).astype(float)
        return max(1, int(len(ranks) / variance_inflation(ranks)))

    def lead_inflation(self, ranks: Floats) -> float:
        """A queue outlasts many rounds, and its effect is estimated from those same few.

        So the score is also shrunk, as Student's t is.
        """
        if not len(ranks):
            return 1.0
        inflation = max(variance_inflation(ranks), overlap_inflation(ranks))
        return inflation * (1 + _SHRINKAGE * (inflation - 1) / len(ranks))

    def busy_s(self, samples: Sequence[Sample]) -> float:
        """The time that the rate was offered for, or that its replies took if that is longer."""
        ends_s = defaultdict(list)
        for sample in samples:
            ends_s[sample.repeat, sample.part].append(sample.started_s + sample.duration_s)
        return sum(max(len(each) / self.rate, max(each) - min(each)) for each in ends_s.values())


def dependence_in(stage: Stage) -> InRounds | InAQueue:
    return InAQueue(stage.rate) if stage.rate else InRounds(stage.concurrency)
