"""How quick lanes have been before, and so how long a pass takes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

from msgspec.structs import replace

from tpsgui.bench.plans.layout import lane_groups
from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.results import Results
from tpsgui.bench.saved.runs import Runs
from tpsgui.demo.pace import pace_of, script
from tpsgui.demo.reply import tokens_of
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.race.entries import Entry
from tpsgui.system.errors import UserError


@dataclass(frozen=True)
class Speed:
    first_answer_s: float
    tokens_per_s: float
    answer_tokens: float
    reasoning_tokens: float


def known_speeds(runs: Runs, entries: Sequence[Entry]) -> list[Speed | None]:
    """From the latest benchmark of each lane, or else its races."""
    recent: list[Results] = []
    with suppress(UserError):  # a forecast can do without
        recent.extend(runs.recent())
    return [
        _in_benchmarks(recent, entry.timeline.lane) or _in_races(entry.timeline)
        for entry in entries
    ]


def repeat_duration_s(plan: Plan, lane_s: Callable[[int, int, int | None], float]) -> float:
    """`lane_s` gives the time that a lane needs at a concurrency and an input length."""
    return sum(
        max(lane_s(lane, concurrency, length) for lane in group)
        for concurrency in plan.concurrencies
        for length in plan.input_lengths
        for group in lane_groups(plan, concurrency)
    )


def _in_benchmarks(recent: list[Results], lane: Lane) -> Speed | None:
    wanted = replace(lane, label="", note="")
    for results in recent:
        lanes = [replace(each.as_lane(), label="", note="") for each in results.plan.plan_lanes]
        speeds = [
            (first_s, rate, max(0.0, total_s - first_s) * rate, figures.reasoning_tokens or 0)
            for sample in results.samples
            if lanes[sample.lane] == wanted
            and (figures := sample.figures).status == "ok"
            and (first_s := figures.first_answer_s) is not None
            and (total_s := figures.total_s) is not None
            and (rate := figures.answer_standard_tokens_per_s)
        ]
        if speeds:
            return Speed(*map(median, zip(*speeds, strict=True)))
    return None


def _in_races(timeline: Timeline) -> Speed | None:
    if timeline.simulated:
        pace = pace_of(timeline.lane.model)
        first_s = pace.ttft_ms / 1000 + pace.reasoning_tokens / pace.tokens_per_s
        tokens = pace.answer_tokens or len(tokens_of(script().answer))
        return Speed(first_s, pace.tokens_per_s, tokens, pace.reasoning_tokens)
    reply = timeline.evidence.usual_reply
    if reply is None or not reply.tokens_per_s or reply.tokens_per_s < 0:
        return None
    return Speed(
        reply.first_answer_s, reply.tokens_per_s, reply.answer_tokens, reply.reasoning_tokens
    )
