"""What a running benchmark has done so far, and how long the rest will take."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from tpsgui.bench.estimates import Estimates, pass_duration_s
from tpsgui.model.results import Sample
from tpsgui.model.run import Request, SetAside
from tpsgui.model.stages import Stage, requests_per_lane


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


class RunProgress:
    def __init__(self, estimates: Estimates, set_aside: tuple[SetAside, ...]) -> None:
        self.samples: list[Sample] = []
        self.set_aside = list(set_aside)
        self.errors = 0
        self.some_unpriced = False
        self._estimates = estimates
        self._keys: set[str] = set()
        self._by_pass = Counter[tuple[int, int]]()
        self._by_stage = Counter[tuple[int, int, Stage]]()
        self._times: dict[object, tuple[int, float]] = defaultdict(lambda: (0, 0.0))

    def add(self, sample: Sample) -> None:
        request = sample.request
        self.samples.append(sample)
        self._keys.add(request.key)
        self._by_pass[request.repeat, request.lane] += 1
        self._by_stage[request.repeat, request.lane, request.stage] += 1
        self.errors += sample.figures.status == "error"
        simulated = self._estimates.setup.targets[request.lane].simulated
        self.some_unpriced |= sample.is_unpriced and not simulated
        if sample.figures.status == "ok":
            self.note_success(request, sample.duration_s + (sample.figures.connect_s or 0))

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
        for (repeat, _), count in (dict(self._by_pass) | skipped).items():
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
            rounds = plan.round_count - self._by_stage[repeat, lane, stage] / stage.concurrency
            return rounds * (
                self.usual_duration_s(lane, stage) or estimates.likely_duration_s(lane)
            )

        return pass_duration_s(plan, lane_s)
