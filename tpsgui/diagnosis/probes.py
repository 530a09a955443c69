"""The requests of a diagnosis, each of which changes one thing in the user's."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from tpsgui.measure.tally import Tally
from tpsgui.model.plan import Plan, PlanLane, Workload
from tpsgui.model.probe import Probe
from tpsgui.model.results import Sample, sample_of
from tpsgui.model.run import Outcome
from tpsgui.prompts.case import Case, Lengths
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.conversation import images_in

MOST_AT_ONCE = 16
MOST_ROUNDS = 40
_SHORT_TOKENS, _LONG_TOKENS = 40, 1500
"""The long prompt fits the smallest context that local servers start with."""
_LEAST_LONG_TOKENS = 1000
BRIEF_REPLY_TOKENS = 16
"""The lowest limit that every vendor accepts."""
_REPLY_TOKENS = 64
_ASKED_TOKENS = 200
"""Well over either limit, so that the limit ends each reply and all take equally long."""


def diagnosis_plan(lanes: list[PlanLane], prompt: Prompt, timeout_s: float) -> Plan:
    """The bounds within which probes are chosen as the answers come in."""
    workload = Workload(request=prompt, cache="none")
    if prompt == Prompt(prompt.text):
        workload = Workload(prompt=prompt.text, cache="none")
    return Plan(
        [*lanes],
        rounds=MOST_ROUNDS,
        warmup=0,
        concurrency=[*range(1, MOST_AT_ONCE + 1)],
        one_at_a_time=True,
        timeout_s=timeout_s,
        workload=workload,
    )


def probe_cases(prompt: Prompt, prompt_tokens: int) -> list[Case]:
    """In the order of `Probe`. A request that is long enough is its own long prompt."""

    def generated(tokens: int, limit: int) -> Case:
        settings = Prompt("", max_tokens=limit, temperature=prompt.temperature)
        return Case(settings, lengths=Lengths(tokens, _ASKED_TOKENS))

    long, long_tokens = generated(_LONG_TOKENS, BRIEF_REPLY_TOKENS), _LONG_TOKENS
    if prompt_tokens >= _LEAST_LONG_TOKENS or images_in(prompt):
        long = Case(replace(prompt, max_tokens=BRIEF_REPLY_TOKENS))
        long_tokens = max(prompt_tokens, _LEAST_LONG_TOKENS)
    short = generated(_SHORT_TOKENS, BRIEF_REPLY_TOKENS)
    medium = generated(long_tokens // 2, BRIEF_REPLY_TOKENS)
    crowd = generated(_SHORT_TOKENS, _REPLY_TOKENS)
    return [Case(prompt), short, medium, long, long, crowd, crowd]


def wait_s(sample: Sample) -> float:
    """A model that reasons unseen can use up a probe's limit, and then only its end is seen."""
    return sample.duration_s if sample.figures.ttft_s is None else sample.figures.ttft_s


def end_s(sample: Sample) -> float:
    return sample.duration_s if sample.figures.total_s is None else sample.figures.total_s


def succeeded(samples: Iterable[Sample], probe: Probe) -> list[Sample]:
    return [each for each in samples if each.case == probe and each.figures.status == "ok"]


@dataclass(frozen=True)
class Reading:
    """One saved request."""

    sample: Sample
    tally: Tally
    usual_tokens_per_s: float | None
    """The lane's speed in earlier runs, in standard tokens, as it was known at the start."""

    @classmethod
    def of(cls, outcome: Outcome) -> "Reading":
        tally, usual = Tally.of(outcome.timeline), outcome.timeline.evidence.usual_reply
        return cls(sample_of(outcome, tally), tally, usual.tokens_per_s if usual else None)


def readings_of(readings: Iterable[Reading], *probes: Probe) -> list[Reading]:
    """Those that succeeded while the lane had no other request of ours, in the order sent."""
    found = (each for each in readings if each.sample.case in probes and each.tally.succeeded)
    return sorted((e for e in found if e.sample.concurrency == 1), key=lambda e: e.sample.round)
