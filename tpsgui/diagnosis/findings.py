"""Every check of every lane, the gravest cause first, and where the request's time went."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Literal

from tpsgui.diagnosis.buffering import BufferingCheck, check_buffering
from tpsgui.diagnosis.cold_start import ColdStartCheck, check_cold_start
from tpsgui.diagnosis.decoding import DecodingCheck, check_decoding, writing_speed
from tpsgui.diagnosis.network import NetworkCheck, check_network
from tpsgui.diagnosis.prefill import PrefillCheck, check_prefill
from tpsgui.diagnosis.probes import Reading, end_s, readings_of
from tpsgui.diagnosis.queueing import QueueingCheck, check_queueing
from tpsgui.diagnosis.reasoning import ReasoningCheck, check_reasoning, reasoning_tokens
from tpsgui.diagnosis.sharing import SharedLane, check_sharing
from tpsgui.diagnosis.verdict import Cause, CauseCheck
from tpsgui.model.probe import Probe
from tpsgui.model.results import Sample
from tpsgui.model.run import Outcome, Run, RunState

TimePart = Cause | Literal["waiting"]
"""Waiting is what no cause explains of the time before the first token."""

_DOUBTS = ("client_lag", "prompt_truncated")


@dataclass(frozen=True)
class LaneChecks:
    network: NetworkCheck
    cold_start: ColdStartCheck
    prefill: PrefillCheck
    reasoning: ReasoningCheck
    buffering: BufferingCheck
    queueing: QueueingCheck
    decoding: DecodingCheck

    @property
    def all(self) -> list[CauseCheck]:
        return [*vars(self).values()]

    @property
    def causes(self) -> list[CauseCheck]:
        """By the time that they take. Queueing costs a lone request nothing, so it is last."""
        found = (each for each in self.all if each.is_cause)
        return sorted(
            found, key=lambda each: (each is self.queueing, -each.time_s, each is self.buffering)
        )


@dataclass(frozen=True)
class LaneFindings:
    lane: int
    samples: list[Sample] = field(repr=False)
    failed: int
    error: str | None
    """Of its first failed request."""
    checks: LaneChecks | None = None
    """None if the user's request never succeeded."""
    tries: int = 0
    """Of the user's request, not counting the first. The times below are their medians."""
    total_s: float = 0.0
    """From connecting to the last token."""
    first_answer_s: float | None = None
    answer_tokens: int = 0
    parts_s: tuple[tuple[TimePart, float], ...] = ()
    """They add up to the total."""
    doubts: tuple[str, ...] = ()
    """Warnings that most of the tries have, and that bear on the times."""

    @property
    def error_kind(self) -> str:
        return next((each.error_kind or "" for each in self.samples if each.error), "")

    @property
    def requests(self) -> int:
        return len(self.samples)

    @property
    def causes(self) -> list[CauseCheck]:
        return self.checks.causes if self.checks else []


@dataclass(frozen=True)
class DiagnosisFindings:
    run: Run
    state: RunState
    lanes: list[LaneFindings]
    sharing: list[SharedLane]
    duration_s: float
    spent_usd: float | None
    """None if no request has a price."""


def findings_of(run: Run, state: RunState, outcomes: Iterable[Outcome]) -> DiagnosisFindings:
    readings = [*map(Reading.of, outcomes)]
    samples = [each.sample for each in readings]
    lanes = [
        _lane_findings(number, lane.endpoint, [e for e in readings if e.sample.lane == number])
        for number, lane in enumerate(run.lanes)
    ]
    began_s = min((each.started_s for each in samples), default=0.0)
    ended_s = max((each.started_s + each.duration_s for each in samples), default=0.0)
    costs_usd = [each.cost.usd for each in samples if each.cost]
    spent_usd = sum(costs_usd) if costs_usd else None
    return DiagnosisFindings(
        run, state, lanes, check_sharing(samples), ended_s - began_s, spent_usd
    )


def _lane_findings(lane: int, endpoint: str, readings: list[Reading]) -> LaneFindings:
    samples = [each.sample for each in readings]
    errors = [each.error for each in samples if each.error]
    found = LaneFindings(lane, samples, len(errors), errors[0] if errors else None)
    if not (own := readings_of(readings, Probe.OWN)):
        return found
    tries = own[1:] or own
    reply_s = median(end_s(each.sample) for each in tries)
    network = check_network(readings, endpoint.startswith("https"), reply_s)
    connect_s = network.connect_s
    total_s = reply_s + connect_s
    speed = writing_speed(readings)
    cold_start = check_cold_start(readings, speed)
    prefill = check_prefill(readings, total_s)
    reasoning = check_reasoning(tries, speed, total_s)
    buffering = check_buffering(readings, speed)
    answer_tokens = round(
        median(max(0, (e.sample.figures.output_tokens or 0) - reasoning_tokens(e)) for e in tries)
    )
    answers_s = [e.sample.figures.first_answer_s or end_s(e.sample) for e in tries]
    streaming_s = max(0.0, reply_s - median(answers_s))
    # Each part is estimated by itself, so the later ones give way where they overlap.
    left_s = total_s - streaming_s
    parts_s: dict[TimePart, float] = {}
    load_s = cold_start.later_load_s if cold_start.recurs else 0.0
    for check in (network, replace(cold_start, time_s=load_s), prefill, reasoning):
        parts_s[check.cause] = min(check.time_s, left_s)
        left_s -= parts_s[check.cause]
    held_s = min(buffering.time_s, left_s)
    parts_s |= {"waiting": left_s - held_s, "buffering": held_s, "decoding": streaming_s}
    checks = LaneChecks(
        network,
        cold_start,
        replace(prefill, time_s=parts_s["prefill"]),
        replace(reasoning, time_s=parts_s["reasoning"]),
        replace(buffering, time_s=held_s),
        check_queueing(samples),
        check_decoding(readings, speed, answer_tokens, left_s + streaming_s, held_s + streaming_s),
    )
    warned = [code for each in tries for code in each.sample.figures.warnings]
    has_answers = all(each.sample.figures.first_answer_s is not None for each in tries)
    return replace(
        found,
        checks=checks,
        tries=len(tries),
        total_s=total_s,
        first_answer_s=connect_s + median(answers_s) if has_answers else None,
        answer_tokens=answer_tokens,
        parts_s=tuple((part, time_s) for part, time_s in parts_s.items() if time_s > 0),
        doubts=tuple(code for code in _DOUBTS if 2 * warned.count(code) > len(tries)),
    )
