"""A plan's passes through its stages: how many requests they have, and when they are due."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from tpsgui.model.loads import load_of
from tpsgui.model.plan import Plan
from tpsgui.model.run import Run

_TOLERATED_LATENESS = 0.25
"""As a share of the interval. A later start would crowd the pass after it."""


def repeat_count(plan: Plan) -> int:
    """How many passes through all the stages the plan makes."""
    if (schedule := plan.schedule) is None:
        return 1
    return max(1, math.ceil(round(schedule.for_hours * 60 / schedule.every_minutes, 6)))


def requests_per_lane(plan: Plan) -> int:
    """In one pass. With a rate, a lane that clearly fails gets fewer."""
    load = load_of(plan)
    return sum(map(load.size, load.stages))


def planned_requests(plan: Plan) -> int:
    return repeat_count(plan) * requests_per_lane(plan) * len(plan.lanes)


def fewest_requests(run: Run) -> int:
    """That it has once it is complete. Skipped passes, spared lanes and searches all send fewer."""
    may_send_fewer = run.plan.schedule or run.set_aside or load_of(run.plan).spares_requests
    if run.kind == "race":
        return len(run.lanes)
    return 0 if may_send_fewer or run.kind == "diagnosis" else planned_requests(run.plan)


def warmup_lengths(plan: Plan) -> list[int | None]:
    """One for each warm-up of a lane. The shortest prompt will do, unless caches must be filled."""
    return plan.input_lengths[: None if plan.workload.cache_mode == "exact" else 1] * plan.warmup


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
