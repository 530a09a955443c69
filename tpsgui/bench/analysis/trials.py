"""How many independent trials a stage's requests are worth, given that neighbours share a queue.

benchmarks/verdicts.py measures the error rates that the constants here give.
"""

import math

import numpy as np

from tpsgui.analysis.statistics import Floats, long_run_variance, trials_to_show, variance_inflation
from tpsgui.model.plan import Slo
from tpsgui.model.stages import Stage

MOST_TRIALS_IN_A_ROUND = 3
"""A stall that hits a whole round may not have been seen yet, so few rounds show little."""
_QUEUE_POWER = 3
_LONG_STAGE_S, _MANY_SPELLS, _MOST_QUEUE_WEIGHT = 300, 170, 4
_IDLE_QUANTILE = 0.05


def trials_in_rounds(misses: Floats, rounds: Floats) -> float:
    """With workers. `rounds` numbers each request's round, in the order run."""
    _, index = np.unique(rounds, return_inverse=True)
    by_round = np.bincount(index, misses - misses.mean()).astype(float)
    clustered = long_run_variance(by_round) * len(by_round) / len(misses)
    inflation = max(1.0, clustered / misses.var()) if misses.var() else 1.0
    return min(len(misses) / inflation, MOST_TRIALS_IN_A_ROUND * len(by_round))


def trials_at_a_rate(misses: Floats, used: Floats, rate: float, attainment: float) -> float:
    """In the order sent. `used` is the share of its time limit that each request took.

    A queue makes misses come in rare, long spells, and a stage may hold none. So spells of waits
    that come near the limit reduce the count too, and the more so in a stage that is short, or
    that holds few spells because the server is nearly full.
    """
    idle = float(np.quantile(used, _IDLE_QUANTILE))
    queued = np.clip((used - idle) / max(1 - idle, 1e-9), 0, 1)
    nearness = queued**_QUEUE_POWER
    shared = max(0.0, long_run_variance(nearness) - float(nearness.var()))
    for_length = math.sqrt(_LONG_STAGE_S * rate / len(misses))
    for_spells = _MANY_SPELLS * (variance_inflation(queued) - 1) / len(misses)
    weight = min(_MOST_QUEUE_WEIGHT, max(1.0, for_length, for_spells))
    from_queue = 1 + weight * shared / (attainment * (1 - attainment))
    return len(misses) / max(variance_inflation(misses), from_queue)


def requests_to_pass(slo: Slo, stage: Stage) -> int:
    """The fewest, without a miss."""
    workers = max(1, stage.concurrency)
    return workers * math.ceil(
        trials_to_show(slo.attainment) / min(workers, MOST_TRIALS_IN_A_ROUND)
    )
