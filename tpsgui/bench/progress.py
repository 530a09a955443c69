"""What a running benchmark has done so far, and how long the rest will take."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from tpsgui.analysis.slo import attainment, meets
from tpsgui.bench.estimates import Estimates, pass_duration_s
from tpsgui.bench.live import LaneTotals
from tpsgui.model.loads import load_of
from tpsgui.model.loads.base import StageResult
from tpsgui.model.passes import planned_requests, repeat_count, requests_per_lane
from tpsgui.model.results import Sample
from tpsgui.model.run import Request, SetAside
from tpsgui.model.stages import Stage


@dataclass(frozen=True)
class RunStatus:
    phase: str
    done: int
    planned: int
    errors: int
    spent_usd: float
    """As far as prices are known, warm-ups included."""
    some_unpriced: bool
    remaining_s: float
    paused: bool
    next_repeat_at: datetime | None
    """Set while a schedule waits."""
    notices: tuple[str, ...]
    """Each wait that a lane asked for, and each lane set aside. The list only grows."""


@dataclass
class StageRecord:
    """What one lane has saved of one stage in one pass."""

    samples: list[Sample] = field(default_factory=list)
    misses: int = 0
    next_part: int = 0
    result: StageResult | None = None
    """Kept once it has been worked out."""


class RunProgress:
    def __init__(self, estimates: Estimates, set_aside: tuple[SetAside, ...]) -> None:
        self.samples: list[Sample] = []
        self.set_aside = list(set_aside)
        self.errors = 0
        self.some_unpriced = False
        self.totals: dict[int, LaneTotals] = defaultdict(LaneTotals)
        self._estimates, self._plan = estimates, estimates.setup.plan
        self._load = load_of(self._plan)
        self._keys: set[str] = set()
        self._by_pass = Counter[tuple[int, int]]()
        self._records: dict[tuple[int, int, Stage], StageRecord] = defaultdict(StageRecord)
        self._times: dict[object, tuple[int, float]] = defaultdict(lambda: (0, 0.0))

    def add(self, sample: Sample) -> None:
        request = sample.request
        self.samples.append(sample)
        self._keys.add(request.key)
        self._by_pass[request.repeat, request.lane] += 1
        record = self.record(request.repeat, request.lane, request.stage)
        record.samples.append(sample)
        record.misses += bool(self._plan.slo and meets(self._plan.slo, sample) is False)
        record.next_part, record.result = max(record.next_part, sample.part + 1), None
        self.errors += sample.figures.status == "error"
        totals = self.totals[request.lane]
        totals.errors += sample.figures.status == "error"
        totals.spent_usd += sample.cost.usd if sample.cost else 0.0
        simulated = self._estimates.setup.targets[request.lane].simulated
        self.some_unpriced |= sample.is_unpriced and not simulated
        if sample.figures.status == "ok":
            self.note_success(request, sample.duration_s + (sample.figures.connect_s or 0))

    def record(self, repeat: int, lane: int, stage: Stage) -> StageRecord:
        return self._records[repeat, lane, stage]

    def stages_left(self, repeat: int, lane: int, length: int | None) -> list[Stage]:
        """The lane's next stage at that input length, then the most that may follow it."""
        if self.is_set_aside(lane, repeat):
            return []
        return self._load.stages_left(lane, length, partial(self._result, repeat, lane))

    def _result(self, repeat: int, lane: int, stage: Stage) -> StageResult | None:
        record = self.record(repeat, lane, stage)
        if self._load.should_stop(stage, len(record.samples), record.misses):
            return "hopeless" if record.misses == len(record.samples) else "stopped"
        if len(record.samples) < self._load.size(stage):
            return None
        if record.result is None:
            slo = self._plan.slo
            record.result = attainment(self._load, slo, record.samples).result if slo else "passed"
        return record.result

    def _has_finished(self, repeat: int, lane: int) -> bool:
        return not any(self.stages_left(repeat, lane, each) for each in self._plan.input_lengths)

    def note_success(self, request: Request, taken_s: float) -> None:
        for key in ((request.lane, request.stage), request.lane):
            count, total_s = self._times[key]
            self._times[key] = (count + 1, total_s + taken_s)

    def is_set_aside(self, lane: int, repeat: int) -> bool:
        return any((each.lane, each.repeat) == (lane, repeat) for each in self.set_aside)

    def is_due(self, request: Request) -> bool:
        return request.key not in self._keys and not self.is_set_aside(request.lane, request.repeat)

    @property
    def settled_by_pass(self) -> Counter[int]:
        """How many requests of each pass have ended, or will not be sent."""
        size = requests_per_lane(self._estimates.setup.plan)
        settled = Counter[int]()
        skipped = {(each.repeat, each.lane): size for each in self.set_aside}
        counts = dict(self._by_pass)
        if self._load.spares_requests:
            counts = {
                k: size if self._has_finished(*k) else min(n, size - 1) for k, n in counts.items()
            }
        for (repeat, _), count in (counts | skipped).items():
            settled[repeat] += count
        return settled

    def most_requests(self, repeat: int | None) -> int:
        """Of the whole run, less those that lanes have been spared."""
        plan = self._plan
        if not self._load.spares_requests:
            return planned_requests(plan)
        if repeat is None:
            return len(self.samples)
        later = (repeat_count(plan) - 1 - repeat) * requests_per_lane(plan) * len(plan.lanes)
        left = (self._left(repeat, lane) for lane in range(len(plan.lanes)))
        return len(self.samples) + later + sum(size for each in left for size in each.values())

    def _left(self, repeat: int, lane: int) -> dict[Stage, int]:
        """The most requests that the lane may still get in each stage."""
        return {
            stage: self._load.size(stage) - len(self.record(repeat, lane, stage).samples)
            for length in self._plan.input_lengths
            for stage in self.stages_left(repeat, lane, length)
        }

    def usual_duration_s(self, lane: int, stage: Stage) -> float | None:
        """Of the lane's successful requests: in that stage, or else in any."""
        known = self._times.get((lane, stage)) or self._times.get(lane)
        return known[1] / known[0] if known else None

    def remaining_s(self, repeat: int) -> float:
        """Of this pass. 0 if that cannot be known."""
        if self._load.finds_capacity:
            return 0.0  # it may end after any stage
        left = [self._left(repeat, lane) for lane in range(len(self._plan.lanes))]

        def lane_s(lane: int, stage: Stage) -> float:
            reply_s = self.usual_duration_s(lane, stage) or self._estimates.likely_duration_s(lane)
            return self._load.duration_s(stage, left[lane].get(stage, 0), reply_s)

        return pass_duration_s(self._plan, {stage for each in left for stage in each}, lane_s)
