"""What a running benchmark has done so far, and how long the rest will take."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from tpsgui.bench.analysis.slo import attainment, meets, misses_to_stop
from tpsgui.bench.estimates import Estimates, pass_duration_s
from tpsgui.model.results import Sample
from tpsgui.model.run import Request, SetAside
from tpsgui.model.search import StageResult, next_rate
from tpsgui.model.stages import Stage, rates, requests_per_lane, search_range, stage_size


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
    """Kept once a search has worked it out."""


class RunProgress:
    def __init__(self, estimates: Estimates, set_aside: tuple[SetAside, ...]) -> None:
        self.samples: list[Sample] = []
        self.set_aside = list(set_aside)
        self.errors = 0
        self.some_unpriced = False
        self._estimates, self._plan = estimates, estimates.setup.plan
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
        simulated = self._estimates.setup.targets[request.lane].simulated
        self.some_unpriced |= sample.is_unpriced and not simulated
        if sample.figures.status == "ok":
            self.note_success(request, sample.duration_s + (sample.figures.connect_s or 0))

    def record(self, repeat: int, lane: int, stage: Stage) -> StageRecord:
        return self._records[repeat, lane, stage]

    def next_stage(self, repeat: int, lane: int, length: int | None) -> Stage | None:
        """In a plan with a rate. None once the lane needs no more at that input length."""
        plan, tried = self._plan, dict[float, StageResult]()
        listed = iter([] if plan.is_search else rates(plan))
        while not self.is_set_aside(lane, repeat):
            rate = next_rate(tried, *search_range(plan)) if plan.is_search else next(listed, None)
            if rate is None:
                break
            record = self.record(repeat, lane, stage := Stage(0, length, rate))
            stopped = record.misses >= misses_to_stop(plan, stage)
            if not stopped and len(record.samples) < stage_size(plan, stage):
                return stage
            if plan.is_search:
                record.result = record.result or attainment(plan, record.samples).result
                tried[rate] = "missed" if stopped else record.result
            elif stopped:
                break
        return None

    def _has_finished(self, repeat: int, lane: int) -> bool:
        return not any(self.next_stage(repeat, lane, each) for each in self._plan.input_lengths)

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
        if self._plan.has_rate:
            counts = {
                k: size if self._has_finished(*k) else min(n, size - 1) for k, n in counts.items()
            }
        for (repeat, _), count in (counts | skipped).items():
            settled[repeat] += count
        return settled

    def usual_duration_s(self, lane: int, stage: Stage) -> float | None:
        """Of the lane's successful requests: in that stage, or else in any."""
        known = self._times.get((lane, stage)) or self._times.get(lane)
        return known[1] / known[0] if known else None

    def remaining_s(self, repeat: int) -> float:
        """Of this pass."""
        estimates, plan = self._estimates, self._estimates.setup.plan

        def lane_s(lane: int, stage: Stage) -> float:
            if self.is_set_aside(lane, repeat):
                return 0.0
            left = stage_size(plan, stage) - len(self.record(repeat, lane, stage).samples)
            if stage.rate:
                current = self.next_stage(repeat, lane, stage.input_length)
                return left / stage.rate if current and stage.load >= current.load else 0.0
            rounds = left / stage.concurrency
            return rounds * (
                self.usual_duration_s(lane, stage) or estimates.likely_duration_s(lane)
            )

        return pass_duration_s(plan, lane_s)
