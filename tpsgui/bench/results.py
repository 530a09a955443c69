"""What a benchmark has measured, without its timelines: all that analysis and reports need."""

from dataclasses import dataclass
from typing import Literal

import msgspec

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


@dataclass(frozen=True)
class BenchLane:
    label: str
    provider_title: str
    protocol: str
    endpoint: str
    simulated: bool


@dataclass(frozen=True)
class Results:
    id: str
    plan: Plan
    lanes: list[BenchLane]
    created_at: str
    """ISO 8601 in local time, with its offset."""
    time_zone: str
    location: str
    app_version: str
    private: bool
    state: RunState
    """Verdicts are given only when it is "complete"."""
    planned_requests: int
    samples: list[Sample]
    calibration: str = ""
