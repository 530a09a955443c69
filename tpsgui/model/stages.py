"""The stages of a plan, how many requests each has, and when a schedule's passes are due."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tpsgui.model.plan import Plan

MAX_REQUESTS = 1_000_000

_STREAMS_TOGETHER = 512
"""Lanes that would come to more than this take turns."""
_MOST_ROUNDS_IN_A_TURN = 10
_TOLERATED_LATENESS = 0.25
"""As a share of the interval. A later start would crowd the pass after it."""


class Stage(NamedTuple):
    """One load that every lane meets. At concurrency 1 the lanes' requests leave together."""

    concurrency: int = 1
    input_length: int | None = None
    """Of synthetic prompts, in standard tokens. None for the user's own."""


def stages(plan: Plan) -> list[Stage]:
    return [Stage(each, length) for each in plan.concurrencies for length in plan.input_lengths]


def repeat_count(plan: Plan) -> int:
    """How many passes through all the stages the plan makes."""
    if (schedule := plan.schedule) is None:
        return 1
    return max(1, math.ceil(round(schedule.for_hours * 60 / schedule.every_minutes, 6)))


def requests_per_lane(plan: Plan) -> int:
    """In one pass."""
    return plan.round_count * sum(stage.concurrency for stage in stages(plan))


def planned_requests(plan: Plan) -> int:
    return repeat_count(plan) * requests_per_lane(plan) * len(plan.lanes)


def warmup_lengths(plan: Plan) -> list[int | None]:
    """One for each warm-up of a lane. The shortest prompt will do, unless caches must be filled."""
    return plan.input_lengths[: None if plan.workload.cached else 1] * plan.warmup


def lane_groups(plan: Plan, concurrency: int) -> list[range]:
    """The lanes that run at the same time."""
    size = 1 if plan.one_at_a_time else max(1, _STREAMS_TOGETHER // concurrency)
    lanes = range(len(plan.lanes))
    return [lanes[first : first + size] for first in lanes[::size]]


def most_streams(plan: Plan) -> int:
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
