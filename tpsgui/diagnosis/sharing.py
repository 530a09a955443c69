"""Whether lanes slow each other down, as those on one server or one GPU do."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from tpsgui.diagnosis.probes import end_s, succeeded
from tpsgui.model.probe import Probe
from tpsgui.model.results import Sample

TOGETHER_ROUNDS = 4
_LEAST_RATIO, _LEAST_EXTRA_S = 1.3, 0.1


@dataclass(frozen=True)
class SharedLane:
    lane: int
    alone_s: float
    together_s: float
    """The median of the rounds in which it was slowed. Of all rounds, if it was in none."""
    is_slowed: bool


def check_sharing(samples: list[Sample]) -> list[SharedLane]:
    """Empty unless several lanes were tried together.

    In a queue one lane goes first and loses nothing, so each round must slow some lane, not all.
    """
    alone_s: dict[int, list[float]] = defaultdict(list)
    for each in succeeded(samples, Probe.CROWD):
        if each.concurrency == 1:
            alone_s[each.lane].append(end_s(each))
    together = [each for each in succeeded(samples, Probe.TOGETHER) if each.lane in alone_s]
    lanes = sorted({each.lane for each in together})
    if len(lanes) < 2 or len({each.round for each in together}) < TOGETHER_ROUNDS:
        return []

    def was_slowed(sample: Sample) -> bool:
        times_s = alone_s[sample.lane]
        return end_s(sample) > max(_LEAST_RATIO * median(times_s), max(times_s) + _LEAST_EXTRA_S)

    slowed = [*filter(was_slowed, together)]
    counts = Counter(each.lane for each in slowed)
    named: set[int] = set()
    if len({each.round for each in slowed}) == TOGETHER_ROUNDS:
        # With no third lane, one that was never slowed can only be the cause of the other's wait.
        named = {lane for lane in lanes if counts[lane] > 1 or len(lanes) == 2}
        named = named if len(named) > 1 else set(counts)
    return [
        SharedLane(
            lane,
            median(alone_s[lane]),
            median(
                end_s(each)
                for each in (slowed if lane in named and counts[lane] else together)
                if each.lane == lane
            ),
            lane in named,
        )
        for lane in lanes
    ]
