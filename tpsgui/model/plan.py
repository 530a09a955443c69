"""What a benchmark will do. The fields are the keys of a plan file."""

import math
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from tpsgui.measure.timeline import Lane, Message, Price
from tpsgui.prompts.prompt import CacheMode, Prompt
from tpsgui.providers.lanes import distinct, parse_lane
from tpsgui.system.limits import MAX_LANES, MAX_STEPS, MAX_STREAMS, MAX_TOKENS

MAX_CONCURRENCY = MAX_STREAMS
MAX_REQUESTS = 1_000_000
DEFAULT_ROUNDS = 20
DEFAULT_ROUNDS_WITH_SLO = 60
ROUNDS_WITH_SLO_AND_FEW_WORKERS = 100
"""With one or two workers, 60 rounds leave a good lane undecided too often."""
MIN_RATE, MAX_RATE = 0.001, 10_000
DEFAULT_DURATION_S = 60
DEFAULT_MAX_RATE = 100
SUITE_CASES = 100
LONG_PROMPT_KIND = "Fact in a long prompt"

Positive = Annotated[float, Meta(gt=0, le=1e12)]
Amount = Annotated[float, Meta(ge=0, le=1e12)]
Tokens = Annotated[int, Meta(ge=1, le=MAX_TOKENS)]
Concurrency = Annotated[int, Meta(ge=1, le=MAX_CONCURRENCY)]
Rate = Annotated[float, Meta(ge=MIN_RATE, le=MAX_RATE)]
ArrivalPattern = Literal["poisson", "constant", "trace"]


class _Section(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class PlanLane(_Section, frozen=True):
    lane: str
    label: str = ""
    note: str = ""
    effort: str = ""
    upstream: str = ""
    max_tokens: Tokens | None = None
    temperature: Amount | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    input_usd_per_million: Amount | None = None
    output_usd_per_million: Amount | None = None
    earlier: tuple[Message, ...] = ()
    """This lane's conversation so far. Every prompt is sent as its next turn."""
    cached_input_usd_per_million: Amount | None = None
    cache_write_usd_per_million: Amount | None = None
    usd_per_hour: Amount | None = None
    """Of one server that is paid for by the hour, all year, in place of prices for tokens."""
    incumbent: bool = False
    """The vendor in use today."""

    @classmethod
    def of(cls, lane: Lane) -> "PlanLane":
        return cls(lane.spec, **{name: getattr(lane, name) for name in _LANE_SETTINGS})

    @property
    def price(self) -> Price | None:
        if self.input_usd_per_million is None or self.output_usd_per_million is None:
            return None
        return Price(*(getattr(self, name) for name in Price.__struct_fields__))

    def as_lane(self) -> Lane:
        settings = {name: getattr(self, name) for name in _LANE_SETTINGS}
        return msgspec.structs.replace(parse_lane(self.lane), **settings)


_LANE_SETTINGS = ("label", "note", "effort", "upstream", "max_tokens", "temperature", "extra")


def _listed(names: str | list[str]) -> list[str]:
    return [name for name in (names if isinstance(names, list) else [names]) if name]


class Workload(_Section, frozen=True):
    """Synthetic prompts of `input_tokens`, unless `prompts` or `prompt` gives the user's own."""

    input_tokens: Tokens | Annotated[list[Tokens], Meta(min_length=1)] | None = None
    prompts: str | Annotated[list[str], Meta(min_length=1)] = ""
    """A file, relative to the plan, or several that make one log."""
    field: str | list[str] = ""
    """The columns or fields that make each prompt, if the file's layout is not known."""
    prompt: str = ""
    suite: Literal["", "vendor-check"] = ""
    """Generated cases with known answers."""
    request: Prompt | None = None
    """One whole request, which may hold turns, tools, images and a schema."""
    output_tokens: Tokens | None = None
    """The answer length that synthetic prompts ask for."""
    max_tokens: Tokens | None = None
    system: str = ""
    temperature: Amount | None = None
    cache: CacheMode | None = None
    """What prompt caches may hold. Set-up settles it, so a saved run has the mode that ran."""
    system_file: str = ""
    """A file, relative to the plan. Set-up moves its text into `system`."""
    time_unit: Literal["s", "ms"] | None = None
    block_tokens: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    """Both are a trace's, where they cannot be worked out."""
    tool_results: str = ""
    """A file, relative to the plan, of each tool's result. Every prompt is then an agent's task."""
    max_steps: Annotated[int, Meta(ge=1, le=MAX_STEPS)] | None = None
    """Of an agent's task. It also makes one of a `request` whose tools hold their results."""

    @property
    def is_task(self) -> bool:
        return bool(self.tool_results or self.max_steps)

    @property
    def files(self) -> list[str]:
        return _listed(self.prompts)

    @property
    def file_names(self) -> list[str]:
        return [PureWindowsPath(file).name for file in self.files]  # at either kind of slash

    @property
    def fields(self) -> list[str]:
        return _listed(self.field)

    def with_files(self, files: list[str]) -> "Workload":
        return msgspec.structs.replace(self, prompts=files if len(files) > 1 else "".join(files))

    @property
    def cache_mode(self) -> CacheMode:
        return self.cache or "none"


class Slo(_Section, frozen=True):
    first_answer_s: Positive | None = None
    ttft_s: Positive | None = None
    total_s: Positive | None = None
    tokens_per_s: Positive | None = None
    attainment: Annotated[float, Meta(gt=0, lt=1)] = 0.95


class Checks(_Section, frozen=True):
    contains: str = ""
    pattern: str = ""
    valid_json: bool = False
    min_characters: Annotated[int, Meta(ge=0)] = 0
    min_correct: Annotated[float, Meta(gt=0, le=1)] | None = None
    """The share of graded cases that a lane must get right."""
    judge: str | PlanLane | None = None
    """A model that votes on the answers once the run is complete. It is not raced."""
    margin: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    """By how much a lane's losses may outnumber its wins, as a share of the cases."""

    @property
    def judge_lane(self) -> PlanLane | None:
        return PlanLane(self.judge) if isinstance(self.judge, str) else self.judge


class Schedule(_Section, frozen=True):
    every_minutes: Positive
    for_hours: Positive = 72


class Plan(_Section, frozen=True):
    lanes: Annotated[list[str | PlanLane], Meta(min_length=1, max_length=MAX_LANES)]
    version: int = 1
    title: str = ""
    rounds: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    warmup: Annotated[int, Meta(ge=0, le=100)] = 1
    concurrency: Concurrency | Annotated[list[Concurrency], Meta(min_length=1)] = 1
    one_at_a_time: bool = False
    timeout_s: Positive = 300
    spending_cap_usd: Positive | None = None
    monthly_requests: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    prefer: Literal["cost", "speed"] = "speed"
    """Which of the vendors that pass is recommended."""
    workload: Workload = Workload()
    slo: Slo | None = None
    checks: Checks | None = None
    schedule: Schedule | None = None
    rate: Rate | Annotated[list[Rate], Meta(min_length=1)] | Literal["search"] | None = None
    """Requests a second for each lane, in place of `concurrency` and `rounds`."""
    arrivals: ArrivalPattern = "poisson"
    duration_s: Positive | None = None
    """Of each stage with a rate."""
    max_rate: Rate | None = None
    """Where a search stops."""

    @property
    def plan_lanes(self) -> list[PlanLane]:
        return [PlanLane(lane) if isinstance(lane, str) else lane for lane in self.lanes]

    @property
    def judge(self) -> PlanLane | None:
        return self.checks.judge_lane if self.checks else None

    @property
    def labels(self) -> list[str]:
        return distinct([lane.label or lane.lane for lane in self.plan_lanes])

    @property
    def round_count(self) -> int:
        """Of a plan without a rate."""
        workers = self.concurrencies[0]
        usual = DEFAULT_ROUNDS_WITH_SLO if self.slo else DEFAULT_ROUNDS
        if self.slo and workers <= 2 and not self.schedule:
            usual = ROUNDS_WITH_SLO_AND_FEW_WORKERS
        whole_suite = math.ceil(SUITE_CASES / workers) if self.workload.suite else 0
        return self.rounds or max(usual, whole_suite)

    @property
    def concurrencies(self) -> list[int]:
        given = self.concurrency
        return sorted(set(given)) if isinstance(given, list) else [given]

    @property
    def input_lengths(self) -> list[int | None]:
        """None stands for the user's own prompts."""
        workload = self.workload
        if workload.prompts or workload.prompt or workload.request or workload.suite:
            return [None]
        given = workload.input_tokens or 500
        return [*sorted(set(given))] if isinstance(given, list) else [given]

    @property
    def answer_tokens(self) -> int:
        """The length that synthetic prompts ask for, and at which lanes are compared."""
        return self.workload.output_tokens or 200
