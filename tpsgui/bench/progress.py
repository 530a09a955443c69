"""What a running benchmark has done so far, and how long the rest will take."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from tpsgui.bench.analysis.slo import attainment, meets, misses_to_stop
from tpsgui.bench.estimates import Estimates, pass_duration_s
from tpsgui.bench.live import LaneTotals
from tpsgui.model.results import Sample
from tpsgui.model.run import Request, SetAside
from tpsgui.model.search import StageResult, next_rate
from tpsgui.model.stages import (
    Stage,
    lane_groups,
    planned_requests,
    rates,
    repeat_count,
    requests_per_lane,
    search_range,
    stage_size,
)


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
        self.totals: dict[int, LaneTotals] = defaultdict(LaneTotals)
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
        totals = self.totals[request.lane]
        totals.errors += sample.figures.status == "error"
        totals.spent_usd += sample.cost.usd if sample.cost else 0.0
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
                record.result = "missed" if stopped else record.result
                tried[rate] = record.result = (
                    record.result or attainment(plan, record.samples).result
                )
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

    def most_requests(self, repeat: int | None) -> int:
        """Of the whole run, less those that lanes have been spared."""
        plan = self._plan
        if not plan.has_rate:
            return planned_requests(plan)
        if repeat is None:
            return len(self.samples)
        later = (repeat_count(plan) - 1 - repeat) * requests_per_lane(plan) * len(plan.lanes)
        left = (self._left(repeat, lane) for lane in range(len(plan.lanes)))
        return len(self.samples) + later + sum(size for each in left for size in each.values())

    def _left(self, repeat: int, lane: int) -> dict[Stage, int]:
        """With a rate: the most requests that the lane may still get in each stage."""
        plan, left = self._plan, {}
        for length in plan.input_lengths:
            if (current := self.next_stage(repeat, lane, length)) is None:
                continue
            ahead = [rate for rate in rates(plan) if rate >= current.load]
            if plan.is_search:
                tried = {
                    stage.load: record.result
                    for (*which, stage), record in self._records.items()
                    if which == [repeat, lane] and stage.input_length == length and record.result
                }
                ahead = [rate for rate in rates(plan, tried) if rate not in tried]
            for stage in (Stage(0, length, rate) for rate in ahead):
                record = self._records.get((repeat, lane, stage), StageRecord())
                left[stage] = stage_size(plan, stage) - len(record.samples)
        return left

    def usual_duration_s(self, lane: int, stage: Stage) -> float | None:
        """Of the lane's successful requests: in that stage, or else in any."""
        known = self._times.get((lane, stage)) or self._times.get(lane)
        return known[1] / known[0] if known else None

    def remaining_s(self, repeat: int) -> float:
        """Of this pass. 0 if that cannot be known."""
        estimates, plan = self._estimates, self._estimates.setup.plan
        if plan.is_search:
            return 0.0  # it may end after any stage
        if plan.has_rate:

            def left_s(lane: int) -> float:
                return sum(size / stage.load for stage, size in self._left(repeat, lane).items())

            return sum(max(map(left_s, lanes)) for lanes in lane_groups(plan, 0))

        def lane_s(lane: int, stage: Stage) -> float:
            if self.is_set_aside(lane, repeat):
                return 0.0
            left = stage_size(plan, stage) - len(self.record(repeat, lane, stage).samples)
            rounds = left / stage.concurrency
            return rounds * (
                self.usual_duration_s(lane, stage) or estimates.likely_duration_s(lane)
            )

        return pass_duration_s(plan, lane_s)
