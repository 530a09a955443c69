"""How often verdicts and SLO passes are wrong. Run: python -m benchmarks.verdicts

Every run is simulated, and judged by the code that judges real ones.
"""

import argparse
import math
import sys
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks.queues import report_queues, report_searches
from tests.support.results import results, sample
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import FIRST_ANSWER, metrics_for
from tpsgui.analysis.verdicts import verdict

METRIC = metrics_for(200)[FIRST_ANSWER]
ROUNDS = 20
MOST_FALSE_WINNERS = 0.05
LEAST_POWER = 0.9


@dataclass(frozen=True)
class Scenario:
    title: str
    lanes: int
    concurrency: int = 1
    noise: float = 0.6
    failures: float = 0.0
    gap: float = 0.0


SCENARIOS = [
    *(Scenario("equal, skewed", lanes) for lanes in (2, 3, 8)),
    Scenario("equal, 10% failing", 2, failures=0.1),
    *(Scenario("equal, correlated load", lanes, concurrency=4) for lanes in (2, 3, 8)),
    Scenario("one 20% faster, 10% noise", 3, noise=0.1, gap=0.2),
]


def waits_s(scenario, rng):
    """Log-normal. Under load a lane's workers share congestion that outlasts a round."""
    shape = (scenario.lanes, ROUNDS, scenario.concurrency)
    logs = rng.normal(0, scenario.noise, shape) + rng.normal(0, 0.2, (1, ROUNDS, 1))
    if scenario.concurrency > 1:
        congestion = rng.normal(0, scenario.noise, (scenario.lanes, ROUNDS + 1, 1))
        logs += (congestion[:, 1:] + congestion[:, :-1]) / math.sqrt(2)
    logs[0] -= math.log1p(scenario.gap)
    return 0.5 * np.exp(logs)


class Timing(NamedTuple):
    """All that this verdict reads of Figures, which are too slow to build by the million."""

    status: str
    first_answer_s: float
    call_done_s: None = None
    warnings: tuple = ()


def winner(scenario, rng):
    made = sample(concurrency=scenario.concurrency)
    template = Findings(results([made])).cells[0]
    waits = waits_s(scenario, rng)
    statuses = np.where(rng.random(waits.shape) < scenario.failures, "error", "ok")
    cells = []
    for lane in range(scenario.lanes):
        timings = map(Timing, statuses[lane].ravel().tolist(), waits[lane].ravel().tolist())
        samples = [
            msgspec.structs.replace(made, round=number // scenario.concurrency, figures=timing)
            for number, timing in enumerate(timings)
        ]
        cells.append(replace(template, lane=lane, samples=samples))
    return verdict(METRIC, cells).winner


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    parser.add_argument("--queues", action="store_true", help="only the lanes with a queue")
    parser.add_argument("--search", action="store_true", help="searches for capacity instead")
    arguments = parser.parse_args()
    if arguments.search:
        return int(not report_searches(arguments.runs // 20))
    runs, missed = arguments.runs, not report_queues(arguments.runs // 10)
    for seed, scenario in enumerate([] if arguments.queues else SCENARIOS):
        rng = np.random.default_rng(seed)
        winners = [winner(scenario, rng) for _ in range(runs)]
        share = (winners.count(0) if scenario.gap else runs - winners.count(None)) / runs
        met = share >= LEAST_POWER if scenario.gap else share <= MOST_FALSE_WINNERS
        missed |= not met
        what = "found" if scenario.gap else "false winners"
        verdict_on_target = "" if met else "  MISSED"
        print(f"{scenario.lanes} lanes, {scenario.title}: {share:.2%} {what}{verdict_on_target}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
