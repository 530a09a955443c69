"""What a benchmark has measured, without its timelines: all that analysis and reports need."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import msgspec

from tpsgui.bench.plans.layout import planned_requests
from tpsgui.bench.plans.plan import Plan
from tpsgui.measure.figures import Figures
from tpsgui.measure.timeline import Cost

RunState = Literal["complete", "running", "interrupted", "capped"]


class Sample(msgspec.Struct, frozen=True):
    """One measured request that ran to its end. Warm-ups and cancelled requests make none."""

    lane: int
    """An index into the plan's lanes."""
    repeat: int
    """Which pass of a schedule, from 0."""
    concurrency: int
    input_length: int | None
    """As planned. None for the user's own prompts."""
    round: int
    worker: int
    prompt_index: int
    """Requests with the same one had the same prompt."""
    started_s: float
    """Unix time of the request's leaving, or of the attempt if it never left."""
    duration_s: float
    figures: Figures
    error_kind: str | None
    error: str | None
    standard_output_tokens: int
    returned_model: str
    upstream: str
    cost: Cost | None
    failed_checks: tuple[str, ...]
    """Keys of the plan's `checks`."""

    @property
    def is_unpriced(self) -> bool:
        return self.cost is None and self.figures.status == "ok"


@dataclass(frozen=True)
class BenchLane:
    label: str
    provider_title: str
    protocol: str
    endpoint: str
    simulated: bool


class Heading(msgspec.Struct, frozen=True):
    """Saved and exported as it is, so the schema's and the export's versions cover it."""

    id: str
    plan: Plan
    lanes: list[BenchLane]
    created_at: str
    """ISO 8601 in local time, with its offset."""
    time_zone: str
    location: str
    app_version: str
    private: bool
    calibration: str = ""
    """The latest check of the machine that measured, as a sentence."""

    @property
    def created_s(self) -> float:
        return datetime.fromisoformat(self.created_at).timestamp()

    @property
    def title(self) -> str:
        return self.plan.title or "Benchmark"

    def results(self, state: RunState, samples: list[Sample]) -> "Results":
        fields, planned = msgspec.structs.asdict(self), planned_requests(self.plan)
        return Results(**fields, state=state, planned_requests=planned, samples=samples)


class Results(Heading, frozen=True, kw_only=True):
    state: RunState
    """Verdicts are given only when it is "complete"."""
    planned_requests: int
    samples: list[Sample]

    @property
    def spent_usd(self) -> float:
        """Without warm-ups, which make no samples."""
        return sum(sample.cost.usd for sample in self.samples if sample.cost)

    @property
    def some_unpriced(self) -> bool:
        return any(s.is_unpriced and not self.lanes[s.lane].simulated for s in self.samples)
