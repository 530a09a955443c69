"""The stages of a plan, how many requests each has, and when a schedule's passes are due."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from tpsgui.model.plan import DEFAULT_DURATION_S, DEFAULT_MAX_RATE, SUITE_CASES, Plan
from tpsgui.model.search import StageResult, costliest_search
from tpsgui.system.limits import MAX_STREAMS

MAX_REQUESTS = 1_000_000

_STREAMS_TOGETHER = 512
"""Lanes that would come to more than this take turns."""
_MOST_ROUNDS_IN_A_TURN = 10
_USUAL_REPLY_S = 4
_USUAL_SIZE, _LONGEST_USUAL_S = 7200, 600
"""Behind a busy queue, a minute is often too short for a good lane to pass an SLO."""
_TOLERATED_LATENESS = 0.25
"""As a share of the interval. A later start would crowd the pass after it."""


class Stage(NamedTuple):
    """One load that every lane meets. At concurrency 1 the lanes' requests leave together."""

    concurrency: int = 1
    """0 in a stage with a rate, which has no workers."""
    input_length: int | None = None
    """Of synthetic prompts, in standard tokens. None for the user's own."""
    rate: float | None = None
    """Requests a second for each lane."""

    @property
    def load(self) -> float:
        """Its rate or its concurrency. A plan has only one kind."""
        return self.rate or self.concurrency


def rates(plan: Plan, tried: Mapping[float, StageResult] | None = None) -> list[float]:
    """Rising. Of a search, those that it tries when it sends the most, after those `tried`."""
    if isinstance(plan.rate, str):
        return costliest_search(*search_range(plan), _least_size(plan), tried or {})
    given = plan.rate if isinstance(plan.rate, list) else [plan.rate]
    return sorted({float(rate) for rate in given if rate})


def search_range(plan: Plan) -> tuple[float, float]:
    """The first rate and the highest. A stage below the first would need as many requests."""
    first = _size_to_pass(plan) / (plan.duration_s or DEFAULT_DURATION_S)
    return max(1.0, round(first)), float(plan.max_rate or DEFAULT_MAX_RATE)


def highest_rate(plan: Plan) -> float:
    return search_range(plan)[1] if plan.is_search else max(rates(plan), default=1.0)


def longest_search_s(plan: Plan) -> float:
    """At one input length, without the waits for each stage's last replies."""

    def length_s(rate: float) -> float:
        return _size_at(plan, rate) / rate

    return sum(map(length_s, costliest_search(*search_range(plan), length_s, {})))


def stages(plan: Plan) -> list[Stage]:
    if plan.has_rate:
        return [Stage(0, length, rate) for rate in rates(plan) for length in plan.input_lengths]
    return [Stage(each, length) for each in plan.concurrencies for length in plan.input_lengths]


def has_stage(plan: Plan, stage: Stage) -> bool:
    if not plan.is_search:
        return stage in stages(plan)
    in_range = 0 < (stage.rate or 0) <= search_range(plan)[1]
    return in_range and not stage.concurrency and stage.input_length in plan.input_lengths


def _size_to_pass(plan: Plan) -> int:
    """Enough to show the SLO's attainment in spite of two misses, or in a search, of one."""
    if plan.slo is None:
        return 1
    without_a_miss = math.ceil(math.log(0.05) / math.log(plan.slo.attainment))
    return math.ceil(without_a_miss * (2 if plan.is_search else 2.5))


@cache
def _size_by_rate(duration_s: float, fewest: int) -> Callable[[float], int]:
    """Equal settings give the same function, so that `costliest_search` can keep its work."""
    return lambda rate: max(fewest, round(rate * duration_s))


def _least_size(plan: Plan) -> Callable[[float], int]:
    is_default = plan.duration_s is None
    to_pass = _size_to_pass(plan) if plan.is_search or is_default else 1
    suite = SUITE_CASES if plan.workload.suite and is_default else 1
    return _size_by_rate(plan.duration_s or DEFAULT_DURATION_S, max(to_pass, suite))


def _size_at(plan: Plan, rate: float) -> int:
    size = _least_size(plan)(rate)
    if plan.slo and plan.duration_s is None and not plan.is_search:
        return max(size, min(_USUAL_SIZE, round(rate * _LONGEST_USUAL_S)))
    return size


def stage_size(plan: Plan, stage: Stage) -> int:
    """How many requests each lane gets."""
    return _size_at(plan, stage.rate) if stage.rate else plan.round_count * stage.concurrency


def round_size(plan: Plan, stage: Stage) -> int:
    return math.ceil(stage_size(plan, stage) / plan.round_count)


def cases_per_pass(plan: Plan) -> int:
    """How many cases every stage goes round: as many as the lightest has requests."""
    if plan.arrivals == "trace":
        return MAX_REQUESTS
    if not plan.has_rate:
        return plan.round_count * plan.concurrencies[0]
    return _size_to_pass(plan) if plan.is_search else _size_at(plan, rates(plan)[0])


def repeat_count(plan: Plan) -> int:
    """How many passes through all the stages the plan makes."""
    if (schedule := plan.schedule) is None:
        return 1
    return max(1, math.ceil(round(schedule.for_hours * 60 / schedule.every_minutes, 6)))


def requests_per_lane(plan: Plan) -> int:
    """In one pass. With a rate, a lane that clearly fails gets fewer."""
    return sum(stage_size(plan, stage) for stage in stages(plan))


def planned_requests(plan: Plan) -> int:
    return repeat_count(plan) * requests_per_lane(plan) * len(plan.lanes)


def warmup_lengths(plan: Plan) -> list[int | None]:
    """One for each warm-up of a lane. The shortest prompt will do, unless caches must be filled."""
    return plan.input_lengths[: None if plan.workload.cache_mode == "exact" else 1] * plan.warmup


def lane_groups(plan: Plan, concurrency: int) -> list[range]:
    """The lanes that run at the same time."""
    size = 1 if plan.one_at_a_time else max(1, _STREAMS_TOGETHER // max(1, concurrency))
    lanes = range(len(plan.lanes))
    return [lanes[first : first + size] for first in lanes[::size]]


def most_streams(plan: Plan) -> int:
    """With a rate this is a guess, since it hangs on how long replies take."""
    if plan.has_rate:
        together = highest_rate(plan) * len(lane_groups(plan, 0)[0])
        return min(MAX_STREAMS, math.ceil(together * _USUAL_REPLY_S))
    return max(each * len(lane_groups(plan, each)[0]) for each in plan.concurrencies)


def rotated_groups(plan: Plan, concurrency: int, number: int) -> list[range]:
    """Another group goes first each time, so that none always follows the same one."""
    groups = lane_groups(plan, concurrency)
    first = number % len(groups)
    return groups[first:] + groups[:first]


def turns(plan: Plan, concurrency: int) -> Iterator[tuple[range, range]]:
    """Lanes, and the rounds that they run before the next lanes have their turn."""
    rounds = range(plan.round_count)
    together = len(lane_groups(plan, concurrency)) == 1
    size = len(rounds) if together else min(_MOST_ROUNDS_IN_A_TURN, math.ceil(len(rounds) / 2))
    for number, first in enumerate(rounds[::size]):
        for lanes in rotated_groups(plan, concurrency, number):
            yield lanes, rounds[first : first + size]


@dataclass(frozen=True)
class Timetable:
    """When a schedule's passes are due, by the wall clock."""

    plan: Plan
    first_s: float

    @property
    def interval_s(self) -> float:
        return self.plan.schedule.every_minutes * 60 if self.plan.schedule else 0.0

    def due_s(self, repeat: int) -> float:
        return self.first_s + repeat * self.interval_s

    def next_repeat(self, now_s: float, done: Mapping[int, int]) -> int | None:
        """The pass to run or wait for, given how many requests of each need no more sending."""
        size = requests_per_lane(self.plan) * len(self.plan.lanes)
        if self.plan.schedule is None:
            return 0 if done.get(0, 0) < size else None
        # A clock that was set back must not bring earlier passes round again.
        repeat = max(0, int((now_s - self.first_s) // self.interval_s), *done)
        on_time = now_s - self.due_s(repeat) <= _TOLERATED_LATENESS * self.interval_s
        if done.get(repeat, 0) == size or not (on_time or repeat in done or not done):
            repeat += 1
        return repeat if repeat < repeat_count(self.plan) else None
