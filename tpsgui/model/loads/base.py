"""What every kind of load knows: its stages from light to heavy, its schedule and its labels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal, Protocol

from tpsgui.model.plan import Plan, Slo
from tpsgui.model.stages import Stage
from tpsgui.model.terms import Terms
from tpsgui.prompts.case import Case

_REQUESTS_FOR_A_BILL = 120

StageResult = Literal["passed", "promising", "missed", "stopped", "hopeless"]
"""A promising stage had enough requests within the SLO, but too little evidence for a pass.
A stopped one missed so often that it was cut short. In a hopeless one, no request met the SLO."""
Tried = Mapping[float, StageResult]
"""One lane's finished stages at one input length, by level, in the order run."""
RecordOf = Callable[[Stage], StageResult | None]
"""How one lane's stage ended, or None while it has requests left."""


class Sender(Protocol):
    """The ways in which one pass can send requests. Each returns when they are saved."""

    async def in_step(self) -> None:
        """One request for each lane, leaving together, round after round."""

    async def with_workers(self, stage: Stage) -> None:
        """Each worker sends its next request as soon as its last has ended."""

    async def on_arrival(self, due: Mapping[int, Stage]) -> None:
        """By lane. Each request leaves when it is due, however slowly the others are answered."""

    def unfinished(self, input_length: int | None) -> dict[int, Stage]:
        """Each lane's next stage. Empty once there is none, or the run has been stopped."""


class Load(ABC):
    """A stage's level is its number of workers or its rate."""

    title: str
    """Of the levels, for a column or an axis."""
    levels_double = False
    """An axis of its levels is best drawn logarithmic."""
    finds_capacity = False
    """Each lane is pushed until it fails, so a failed stage is no mark against it."""
    spares_requests = False
    """A complete run may have fewer requests than were planned."""
    keeps_a_timetable = False
    """Requests leave when they are due, so nothing may hold sending back."""
    replays_cases = False
    """A file's cases are sent at their own times, so a stretch of it is used and not a sample."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @staticmethod
    @abstractmethod
    def fits(plan: Plan) -> bool:
        """Whether the plan's keys ask for this kind."""

    @abstractmethod
    def check(self) -> None:
        """Raises UserError if the plan has keys that do not go with it."""

    def fitted_to(self, cases: list[Case]) -> tuple[Plan, list[Case]]:
        """The plan with whatever it takes from its cases, and the cases in the order to send."""
        return self.plan, cases

    # Stages

    @property
    @abstractmethod
    def levels(self) -> list[float]:
        """From light to heavy."""

    @abstractmethod
    def stage(self, level: float, input_length: int | None = None) -> Stage: ...

    @cached_property
    def stages(self) -> list[Stage]:
        lengths = self.plan.input_lengths
        return [self.stage(level, length) for level in self.levels for length in lengths]

    def has_stage(self, stage: Stage) -> bool:
        return stage in self.stages

    @property
    def is_plain(self) -> bool:
        """One request at a time, at one input length, which is not worth naming."""
        return self.stages == [Stage(1, self.plan.input_lengths[0])]

    @property
    def peak_rate(self) -> float | None:
        """The buyer's peak, in requests a second, if the plan names one."""
        return None

    @property
    def highest_rate(self) -> float | None:
        """The most requests a second that a lane may get, if the plan sets that."""
        return self.peak_rate

    # Sizes

    @abstractmethod
    def size(self, stage: Stage) -> int:
        """How many requests each lane gets."""

    @property
    @abstractmethod
    def round_count(self) -> int:
        """The most rounds that a stage has."""

    def round_size(self, stage: Stage) -> int:
        return math.ceil(self.size(stage) / self.round_count)

    @property
    def cases_per_pass(self) -> int:
        """How many generated cases every stage goes round: as many as the lightest has requests."""
        return self.size(self.stages[0])

    @cached_property
    def largest_size(self) -> int:
        return max(map(self.size, self.stages))

    @abstractmethod
    def turn_positions(self, stage: Stage, turns: Sequence[int]) -> list[list[int]]:
        """From the number of turns of each conversation that fills the stage, where they go."""

    @property
    @abstractmethod
    def most_streams(self) -> int:
        """Of all lanes together."""

    def misses_to_fail(self, stage: Stage, slo: Slo) -> float:
        """With this many misses of the SLO, a lane has clearly failed the stage."""
        return math.inf

    def should_stop(self, stage: Stage, requests: int, misses: int) -> bool:
        """Whether to spare a lane the rest of the stage."""
        slo = self.plan.slo
        if slo is None or misses < self.misses_to_fail(stage, slo):
            return False
        # A buyer may yet loosen the SLO, and wants every vendor's bill and answers.
        is_needed = Terms.of(self.plan).is_purchase(self.plan) and stage.load == self.levels[0]
        return not is_needed or requests >= min(_REQUESTS_FOR_A_BILL, self.size(stage))

    @abstractmethod
    def duration_s(self, stage: Stage, requests: int, reply_s: float) -> float:
        """For that many of one lane's requests, if each takes `reply_s`."""

    @property
    def longest_pass_s(self) -> float:
        """Where the stages that will run are not known beforehand, the most that they can take."""
        return 0.0

    # The schedule

    @abstractmethod
    async def send(self, sender: Sender) -> None:
        """Runs one pass."""

    def arrival_times_s(self, cases: Sequence[Case], stage: Stage, repeat: int) -> list[float]:
        """In order, from the start of the stage. Empty if requests are not due at set times."""
        return []

    def next_level(self, lane: int, tried: Tried) -> float | None:
        """None once the lane needs no more stages."""
        return next((level for level in self.levels if level not in tried), None)

    def stages_left(self, lane: int, length: int | None, result_of: RecordOf) -> list[Stage]:
        """The lane's next stage, then the most that may follow it."""
        tried: dict[float, StageResult] = {}
        while (level := self.next_level(lane, tried)) is not None:
            if (result := result_of(self.stage(level, length))) is None:
                return [self.stage(each, length) for each in (level, *self._after(level, tried))]
            tried[level] = result
        return []

    def _after(self, level: float, tried: Tried) -> Iterable[float]:
        return (each for each in self.levels if each > level and each not in tried)

    # Labels

    @abstractmethod
    def label(self, stage: Stage) -> str:
        """Such as "8 requests at once"."""

    @abstractmethod
    def length_label(self, stage: Stage, requests: float) -> str:
        """How long the stage must be to have that many requests, in the plan's own unit."""

    @property
    @abstractmethod
    def description(self) -> str:
        """All its stages, for a report's method."""
