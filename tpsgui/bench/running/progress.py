"""What has been done so far, and how long the rest will take."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from tpsgui.bench.plans.layout import Slot
from tpsgui.bench.preparing.setup import Setup
from tpsgui.bench.preparing.speeds import repeat_duration_s
from tpsgui.bench.results import Sample


@dataclass(frozen=True)
class Status:
    phase: str
    done: int
    planned: int
    """Less the passes of a schedule that were missed."""
    errors: int
    spent_usd: float
    """As far as prices are known, warm-ups included."""
    some_unpriced: bool
    remaining_s: float
    paused: bool
    next_repeat_at: datetime | None
    """Set while a schedule waits."""


def slot_of(sample: Sample) -> Slot:
    return Slot._make(getattr(sample, name) for name in Slot._fields)


class Progress:
    def __init__(self, setup: Setup) -> None:
        self.samples: list[Sample] = []
        self.slots: set[Slot] = set()
        self.by_repeat = Counter[int]()
        self.errors = 0
        self.some_unpriced = False
        self._setup = setup
        self._by_stage = Counter[tuple[int, int, int, int | None]]()
        self._times: dict[object, tuple[int, float]] = defaultdict(lambda: (0, 0.0))

    def add(self, sample: Sample) -> None:
        stage = (sample.lane, sample.concurrency, sample.input_length)
        self.samples.append(sample)
        self.slots.add(slot_of(sample))
        self.by_repeat[sample.repeat] += 1
        self.errors += sample.figures.status == "error"
        simulated = self._setup.entries[sample.lane].timeline.simulated
        self.some_unpriced |= sample.is_unpriced and not simulated
        self._by_stage[sample.repeat, *stage] += 1
        for key in (stage, sample.lane):
            count, total_s = self._times[key]
            taken_s = sample.duration_s + (sample.figures.connect_s or 0)
            self._times[key] = (count + 1, total_s + taken_s)

    def remaining_s(self, repeat: int) -> float:
        """Of this pass."""
        plan = self._setup.plan

        def lane_s(lane: int, concurrency: int, length: int | None) -> float:
            done = self._by_stage[repeat, lane, concurrency, length]
            known = self._times.get((lane, concurrency, length)) or self._times.get(lane)
            each_s = known[1] / known[0] if known else self._setup.likely_duration_s(lane)
            return (plan.round_count - done / concurrency) * each_s

        return repeat_duration_s(plan, lane_s)
