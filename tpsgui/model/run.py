"""A run, its requests and their outcomes. The versions of the history and exports cover these."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from tpsgui.grading.grade import Grade
from tpsgui.measure.events import Count, End, Seconds
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.model.plan import Plan, PlanLane
from tpsgui.model.probe import Probe
from tpsgui.model.stages import Stage
from tpsgui.model.terms import Terms
from tpsgui.model.trace_text import generated_prompt, place_after_blocks
from tpsgui.prompts.case import Case, Lengths, Warmth
from tpsgui.prompts.prompt import Prompt
from tpsgui.prompts.traffic import Logged, Traffic

RunKind = Literal["race", "benchmark", "diagnosis"]
RunState = Literal["complete", "running", "interrupted", "capped"]


class RunLane(msgspec.Struct, frozen=True, gc=False):
    """Where a lane of the plan turned out to be."""

    label: str
    provider_title: str
    protocol: str
    endpoint: str
    simulated: bool

    @classmethod
    def of(cls, timeline: Timeline) -> "RunLane":
        return cls(*(getattr(timeline, name) for name in cls.__struct_fields__))


class SetAside(msgspec.Struct, frozen=True):
    """A lane that was sent nothing more in one pass."""

    lane: int
    repeat: int
    reason: str
    """Completes the sentence "It was set aside because"."""


class Run(msgspec.Struct, frozen=True):
    """A race or a benchmark: what was planned, where and when."""

    id: str
    plan: Plan
    lanes: list[RunLane]
    created_at: str
    """ISO 8601 in local time, with its offset."""
    time_zone: str
    location: str
    app_version: str
    private: bool
    calibration: str = ""
    """The latest check of the machine that measured, as a sentence."""
    kind: RunKind = "benchmark"
    set_aside: tuple[SetAside, ...] = ()
    later_terms: Terms | None = None
    """Set if the user changed the plan's terms after the run."""
    cap_to_finish_usd: float | None = None
    """If its spending cap stopped it, a cap under which it should finish."""
    traffic: Traffic | None = None
    """The whole of the file that its cases were drawn from."""

    @property
    def terms(self) -> Terms:
        return self.later_terms or Terms.of(self.plan)

    def with_terms(self, terms: Terms) -> "Run":
        return replace(self, later_terms=None if terms == Terms.of(self.plan) else terms)

    @property
    def created_s(self) -> float:
        return datetime.fromisoformat(self.created_at).timestamp()

    @property
    def title(self) -> str:
        return self.plan.title or self.kind.capitalize()


class Request(msgspec.Struct, frozen=True, omit_defaults=True):
    """One case, sent to one lane in one stage. Everything counts from 0."""

    lane: int
    case: int
    stage: Stage = Stage()
    repeat: int = 0
    """Which pass of a schedule."""
    block: int = 0
    """The unit of statistics: requests of one block ran together. Reports call it a round."""
    worker: int = 0
    """Tells apart a lane's requests within a block."""
    marker: str = ""
    """Text that no other conversation has, which keeps caches from helping."""
    part: int = 0
    """How often its stage had been interrupted, and so its queue drained. Only with a rate."""
    lane_marker: str = ""
    """Text that opens all of one lane's prompts, where another lane shares its cache."""
    logged: Logged | None = None
    """Its case's, since a private run keeps no cases."""
    marker_tokens: Count = 0
    """The standard tokens that markers add to a logged request."""

    @property
    def place(self) -> str:
        """Its place in the plan. The other lanes' requests for the same case share it."""
        stage = self.stage
        load = f"{stage.rate}/s" if stage.rate else stage.concurrency
        return f"{self.repeat} {load} {stage.input_length} {self.block} {self.worker}"

    @property
    def key(self) -> str:
        """Unique within a run."""
        return f"{self.place} {self.lane}"


def prompt_of(kind: RunKind, plan: Plan, request: Request, case: Case) -> Prompt:
    """What the request asks, before the lane's own token limit and temperature are applied."""
    prompt, workload, lane = case.prompt, plan.workload, plan.lanes[request.lane]
    if kind == "race":
        return prompt
    if case.lengths:
        prompt = generated_prompt(prompt, case.lengths, request.case)
    earlier = () if isinstance(lane, str) else lane.earlier
    warmth = case.warmth if workload.cache_mode == "prefix" else None
    if warmth:
        prompt = _marked_like_its_log(prompt, case.lengths, warmth, request.marker)
    prompt = replace(
        prompt,
        system=prompt.system or workload.system,
        max_tokens=min(filter(None, (workload.max_tokens, prompt.max_tokens)), default=None),
        temperature=prompt.temperature if workload.temperature is None else workload.temperature,
        earlier=earlier + prompt.earlier,
    )
    if kind == "diagnosis" and request.case == Probe.REPEAT:
        return prompt.with_marker("", "exact")
    if request.lane_marker:
        prompt = prompt.with_marker(request.lane_marker, "none")
    if warmth:
        shared_turns = (prompt.shared_turns or 0) + len(earlier)
        is_unique = not warmth.may_be_followed
        return replace(prompt, cache=True, shared_turns=shared_turns, last_turn_is_unique=is_unique)
    return prompt.with_marker(request.marker, workload.cache_mode)


def _marked_like_its_log(
    prompt: Prompt, lengths: Lengths | None, warmth: Warmth, marker: str
) -> Prompt:
    if lengths:
        return prompt.with_marker_at(marker, *place_after_blocks(lengths, warmth.offset))
    return prompt.with_marker_at(marker, warmth.part, warmth.offset)


def with_typed_prompt(timeline: Timeline, prompt: Prompt) -> Timeline:
    """Where a lane's extra JSON changed the prompt, what was really sent stays as it is."""
    if timeline.typed_prompt is None:
        return replace(timeline, prompt=prompt)
    return replace(timeline, typed_prompt=prompt)


def _joined(steps: list[Timeline]) -> Timeline:
    return replace(steps[-1], earlier_steps=steps[:-1])


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """A request and what happened to it."""

    request: Request
    timeline: Timeline
    attempted_s: float = 0.0
    waited_s: Seconds = 0.0
    """From the attempt to its end. Both matter only for a request that never left."""
    failed_checks: tuple[str, ...] = ()
    grade: Grade | None = None
    """Worked out from the timeline and the case, and kept because a private run has no text."""

    @property
    def ended_timeline(self) -> Timeline:
        """A request that was running when tpsgui was killed counts as stopped."""
        events = self.timeline.events
        if events and isinstance(events[-1], End):
            return self.timeline
        end = End(max((event.at_s for event in events), default=0.0), "cancelled")
        return replace(self.timeline, events=[*events, end])

    def without_case(self) -> "Outcome":
        """As it is stored, since many requests share a case. `with_case` undoes it."""
        first, *later = self.timeline.steps
        steps = [with_typed_prompt(first, first.given_prompt.without_text())]
        for step in later:  # each keeps the calls and results that it added to the one before
            given = step.given_prompt
            added = given.without_text().with_messages(given.messages[-2:])
            steps.append(with_typed_prompt(step, replace(added, tool_choice=given.tool_choice)))
        return replace(self, timeline=_joined(steps))

    def with_case(self, run: Run, case: Case) -> "Outcome":
        first, *later = self.timeline.steps
        kept = first.given_prompt
        prompt = replace(
            prompt_of(run.kind, run.plan, self.request, case),
            max_tokens=kept.max_tokens,
            temperature=kept.temperature,
            cache=kept.cache,
        )
        steps = [with_typed_prompt(first, prompt)]
        for step in later:
            added = step.given_prompt
            prompt = prompt.with_messages(prompt.messages + added.messages[-2:])
            prompt = replace(prompt, tool_choice=added.tool_choice, required_tool="")
            steps.append(with_typed_prompt(step, prompt))
        return replace(self, timeline=_joined(steps))


def race_plan(
    lanes: Sequence[Lane], one_at_a_time: bool = False, title: str = "", concurrency: int = 1
) -> Plan:
    """The plan of a race: one round, with no warm-up. Its lanes' settings are in its timelines."""
    return Plan(
        [PlanLane(lane.spec, note=lane.note) for lane in lanes],
        title=title,
        rounds=1,
        warmup=0,
        concurrency=concurrency,
        one_at_a_time=one_at_a_time,
    )


def race_requests(prompts: Sequence[Prompt]) -> tuple[list[Case], list[Request]]:
    """From each lane's prompt. Lanes with the same prompt share a case."""
    numbers = {prompt: number for number, prompt in enumerate(dict.fromkeys(prompts))}
    requests = [Request(lane, numbers[prompt]) for lane, prompt in enumerate(prompts)]
    return [Case(prompt) for prompt in numbers], requests
