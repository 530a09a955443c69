"""The settings in which runs differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec
from msgspec.structs import replace

from tpsgui.model.plan import PlanLane
from tpsgui.model.redaction import WITHHELD_FIELD, without_folders
from tpsgui.model.results import Results
from tpsgui.system.masks import with_blank_masks

Effect = Literal["work", "cost", "judging", "none"]
"""What a setting changes: the work that a vendor is given, its cost alone, or how it is judged."""


@dataclass(frozen=True)
class Difference:
    setting: str
    """A key of a plan or of a lane, or "model" or "address"."""
    values: Sequence[object]
    """One for each run."""
    effect: Effect
    lane: str | None = None
    """Its label. None for a setting of the whole plan."""


def _incumbent(run: Results) -> str | None:
    return None if run.terms.incumbent is None else run.lanes[run.terms.incumbent].label


_OF_THE_PLAN: dict[str, tuple[Callable[[Results], object], Effect]] = {
    "prompt": (lambda run: (run.plan.workload.prompt, run.plan.workload.request), "work"),
    "input_tokens": (lambda run: [n for n in run.plan.input_lengths if n], "work"),
    "suite": (lambda run: run.plan.workload.suite, "work"),
    "field": (lambda run: run.plan.workload.field, "work"),
    "system": (lambda run: run.plan.workload.system, "work"),
    "output_tokens": (lambda run: run.plan.answer_tokens, "work"),
    "max_tokens": (lambda run: run.plan.workload.max_tokens, "work"),
    "temperature": (lambda run: run.plan.workload.temperature, "work"),
    "cache": (lambda run: run.plan.workload.cache_mode, "work"),
    "concurrency": (lambda run: run.plan.concurrencies, "judging"),
    "rate": (lambda run: run.plan.rate, "judging"),
    "max_rate": (lambda run: run.plan.max_rate, "judging"),
    "arrivals": (lambda run: run.plan.arrivals, "judging"),
    "duration_s": (lambda run: run.plan.duration_s, "judging"),
    "slo": (lambda run: run.terms.slo, "judging"),
    "checks": (lambda run: run.plan.checks, "judging"),
    "prefer": (lambda run: run.terms.prefer, "judging"),
    "monthly_requests": (lambda run: run.terms.monthly_requests, "judging"),
    "incumbent": (_incumbent, "judging"),
    "rounds": (lambda run: run.plan.rounds, "none"),
    "warmup": (lambda run: run.plan.warmup, "none"),
    "one_at_a_time": (lambda run: run.plan.one_at_a_time, "none"),
    "timeout_s": (lambda run: run.plan.timeout_s, "none"),
    "spending_cap_usd": (lambda run: run.plan.spending_cap_usd, "none"),
    "schedule": (lambda run: run.plan.schedule, "none"),
}
# Under one label, another model or address is the very change that the user is asking about.
_OF_A_LANE: dict[str, tuple[Callable[[PlanLane], object], Effect]] = {
    "model": (lambda lane: lane.as_lane().sent_model, "none"),
    "address": (lambda lane: lane.as_lane().base_url or lane.as_lane().provider, "none"),
    "upstream": (lambda lane: lane.upstream, "none"),
    "effort": (lambda lane: lane.effort, "work"),
    "max_tokens": (lambda lane: lane.max_tokens, "work"),
    "temperature": (lambda lane: lane.temperature, "work"),
    "extra": (lambda lane: {k: v for k, v in lane.extra.items() if k != WITHHELD_FIELD}, "work"),
    "earlier": (lambda lane: lane.earlier, "work"),
    "price": (lambda lane: lane.price, "cost"),
    "usd_per_hour": (lambda lane: lane.usd_per_hour, "cost"),
}


def _vary(values: Sequence[object]) -> bool:
    def spelled(value: object) -> str:
        return with_blank_masks(msgspec.json.encode(value, order="sorted").decode())

    return any(value != values[0] and spelled(value) != spelled(values[0]) for value in values)


def _of_plans(runs: Sequence[Results]) -> Iterator[Difference]:
    """A prompt file counts by its contents, where those were kept."""
    names = [without_folders(run.plan).workload.prompts for run in runs]
    digests = [run.cases_digest for run in runs]
    if _vary(digests if all(digests) else names):
        yield Difference("prompts", names, "work")
    for setting, (read, effect) in _OF_THE_PLAN.items():
        if _vary(values := [read(run) for run in runs]):
            yield Difference(setting, values, effect)


def plan_differences(runs: Sequence[Results]) -> list[Difference]:
    """Those that keep runs from sharing one decision."""
    return [each for each in _of_plans(runs) if each.effect != "none"]


def all_differences(runs: Sequence[Results]) -> list[Difference]:
    """Of the plans, and of each lane that every run has."""
    found = list(_of_plans(runs))
    planned = [
        dict(
            zip(
                (lane.label for lane in run.lanes),
                run.terms.applied_to(run.plan).plan_lanes,
                strict=True,
            )
        )
        for run in runs
    ]
    for label in (label for label in planned[0] if all(label in each for each in planned)):
        for setting, (read, effect) in _OF_A_LANE.items():
            if _vary(values := [read(each[label]) for each in planned]):
                found.append(Difference(setting, values, effect, label))
    return found


def term_changes(run: Results) -> list[Difference]:
    """From the plan's terms to those that were set after the run."""
    return all_differences([replace(run, later_terms=None), run])
