"""What a run from elsewhere must be like, beyond its types. Faults are ValueErrors."""

import uuid
from datetime import datetime
from itertools import pairwise
from urllib.parse import urlsplit

from msgspec.structs import replace

from tpsgui.measure.events import (
    MAX_COUNT,
    Continuation,
    Detail,
    End,
    Event,
    Headers,
    Sent,
    Text,
    Usage,
)
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Evidence, Timeline
from tpsgui.model.checks import CHECK_KEYS
from tpsgui.model.loads import load_of
from tpsgui.model.passes import repeat_count
from tpsgui.model.plan_file import checked
from tpsgui.model.round import Round
from tpsgui.model.run import Outcome, Request, Run
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES, MAX_STEPS, MAX_STREAMS

_FINEST_TICK_S = 1e-10
_LONGEST_S = 1e8
_YEAR_3000_S = 32_503_680_000


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _within(value: float | None, low: float, high: float) -> bool:
    return value is None or low <= value <= high


def checked_id(text: str, name: str) -> str:
    try:
        return str(uuid.UUID(text))
    except ValueError:
        raise ValueError(f"{name} is not a UUID") from None


def checked_race(race: Round) -> Round:
    """With its id spelled the usual way. Raises ValueError with the fault."""
    run = replace(race.run, id=checked_id(race.id, "a race's id"))
    check_date(run.created_at)
    require(1 <= len(race.lanes) <= MAX_LANES, f"a race must have 1 to {MAX_LANES} lanes")
    concurrency = run.plan.concurrencies[0]
    require(1 <= concurrency <= MAX_STREAMS, f"concurrency must be 1 to {MAX_STREAMS}")
    for number, timeline in enumerate(race.lanes, start=1):
        try:
            check_timeline(timeline, run.private)
        except ValueError as fault:
            raise ValueError(f"in lane {number} of race {run.id[:8]}, {fault}") from None
    return Round(run, race.lanes)


def checked_run(run: Run) -> Run:
    """With its id spelled the usual way."""
    try:
        plan = checked(run.plan)
    except UserError as error:
        raise ValueError(f"its plan is wrong: {str(error).rstrip('.')}") from None
    check_date(run.created_at)
    require(len(run.lanes) == len(plan.lanes), "its lanes are not those of its plan")
    require(len({lane.label for lane in run.lanes}) == len(run.lanes), "two lanes have one label")
    for lane, planned in zip(run.lanes, plan.plan_lanes, strict=True):
        is_demo = planned.as_lane().provider == "demo"
        require(lane.simulated or not is_demo, "a demo is not marked simulated")
    known = all(0 <= each.lane < len(run.lanes) for each in run.set_aside)
    require(known, "it sets aside a lane that it does not have")
    return replace(run, id=checked_id(run.id, "its id"), location=" ".join(run.location.split()))


def _is_planned(request: Request, run: Run) -> bool:
    plan, load = run.plan, load_of(run.plan)
    return (
        0 <= request.lane < len(plan.lanes)
        and 0 <= request.repeat < repeat_count(plan)
        and (load.has_stage(request.stage) or run.kind == "race")
        and 0 <= request.block < load.round_count
        and 0 <= request.worker < load.round_size(request.stage)
        and request.part >= 0
    )


def check_outcome(outcome: Outcome, run: Run, case_count: int) -> None:
    request, timeline = outcome.request, outcome.timeline
    require(_is_planned(request, run), "the plan has no such request")
    check_timeline(timeline, run.private)
    lane, end = run.lanes[request.lane], timeline.events[-1]
    require(timeline.simulated == lane.simulated, "the timeline is another lane's")
    if run.kind != "race":
        require(timeline.label == lane.label, "the timeline is another lane's")
        require(isinstance(end, End) and end.status != "cancelled", "it did not run to its end")
    # A private run has no cases, and nor has one that lost some when its history was damaged.
    require(0 <= request.case < (case_count or MAX_COUNT), "its prompt is missing")
    require(0 <= outcome.attempted_s < _YEAR_3000_S, "its time is out of range")
    require(set(outcome.failed_checks) <= set(CHECK_KEYS), "it failed an unknown check")


def check_timeline(timeline: Timeline, private: bool) -> None:
    step_limit = timeline.prompt.max_steps
    require(0 <= step_limit <= MAX_STEPS, "the limit of steps is out of range")
    require(len(timeline.earlier_steps) < max(1, step_limit), "it has more steps than its limit")
    for step in timeline.earlier_steps:
        require(not step.earlier_steps, "a step has steps of its own")
        require(step.simulated == timeline.simulated, "a step is another lane's")
        check_timeline(step, private)
        require(Tally.of(step).succeeded, "a step follows one that did not succeed")
    _check_setup(timeline)
    _check_evidence(timeline.evidence)
    _check_events(timeline.events, private)
    _check_totals(Tally.of(timeline))
    is_bare = timeline.prompt == timeline.prompt.without_text() and not timeline.typed_prompt
    require(is_bare or not private, "a private race holds a prompt")


def check_date(text: str) -> None:
    try:
        moment = datetime.fromisoformat(text)
        sound = moment.tzinfo is not None and 1970 <= moment.year < 3000
    except ValueError:
        sound = False
    require(sound, f"{text[:40]!r} is not an ISO 8601 time with an offset, from 1970 to 2999")


def _check_setup(timeline: Timeline) -> None:
    lane = timeline.lane
    require(lane.provider and lane.model and timeline.label, "a name is empty")
    require(timeline.simulated or lane.provider != "demo", "a demo is not marked simulated")
    for asked in (lane, timeline.prompt):
        require(_within(asked.max_tokens, 1, 10**9), "the token limit is out of range")
        require(_within(asked.temperature, 0, float("inf")), "the temperature is below 0")
    for address in (lane.base_url, timeline.endpoint):
        require(_within(urlsplit(address).port, 0, 65535), "an address is not a URL")


def _check_evidence(evidence: Evidence) -> None:
    sound = _within(evidence.asked_tokens, 1, MAX_COUNT) and _within(evidence.max_tokens, 1, 10**9)
    for reply in filter(
        None, (*evidence.own_replies, *evidence.other_replies, evidence.usual_reply)
    ):
        sound &= (
            _within(reply.answer_tokens, 1, MAX_COUNT)
            and _within(reply.reasoning_tokens, 0, MAX_COUNT)
            and _within(reply.first_answer_s, 0, _LONGEST_S)
            and _within(abs(reply.tokens_per_s or 1), 1 / _LONGEST_S, MAX_COUNT / _FINEST_TICK_S)
        )
    require(sound, "the finish estimate's evidence is out of range")


def _check_events(events: list[Event], private: bool) -> None:
    require(events and isinstance(events[-1], End), "the last event is not the end")
    for before, after in pairwise(events):
        require(not isinstance(before, End), "events follow the end")
        require(not isinstance(after, Sent), "events come before the request was sent")
    _check_times(events)
    for event in events:
        match event:
            case Sent():
                require(event.at_s == 0, "the request was not sent at 0 s")
                check_date(event.started_at)
            case Text():
                require(isinstance(events[0], Sent), "text arrives though nothing was sent")
                require(not (private and event.text), "a private race holds reply text")
                counted = private or event.characters == len(event.text)
                require(counted, f"the text at {event.at_s} s does not match its count")
            case Continuation():
                require(not private, "a private race holds reply text")
            case Headers():
                require(0 <= event.status <= 999, "an HTTP status is out of range")
            case Usage():
                require(_within(event.cost_usd, 0, 1e18), "a cost is out of range")
            case Detail():
                sound = all(abs(value) <= 1e18 for value in event.timings.values())
                require(sound, "a server timing is out of range")


def _check_times(events: list[Event]) -> None:
    """Text that might open a `<think>` tag is held back, so order holds only within a kind."""
    latest_s: dict[str, float] = {}
    for event in events:
        kind = event.phase if isinstance(event, Text) else "other"
        in_order = latest_s.get(kind, 0.0) <= event.at_s <= events[-1].at_s
        require(in_order, f"the event at {event.at_s} s is out of order")
        latest_s[kind] = event.at_s
    times_s = sorted({event.at_s for event in events})
    apart = all(after - before >= _FINEST_TICK_S for before, after in pairwise(times_s))
    require(apart, "two times are closer than a clock can tell")


def _check_totals(tally: Tally) -> None:
    for arrivals in (tally.text, tally.reasoning, tally.answer):
        for totals in arrivals.totals.values():
            require(all(0 <= total <= MAX_COUNT for total in totals), "a count is out of range")
