"""When a schedule's passes are due, by the wall clock."""

from collections.abc import Mapping
from dataclasses import dataclass

from tpsgui.bench.plans.layout import prompts_per_repeat, repeat_count
from tpsgui.bench.plans.plan import Plan

_TOLERATED_LATENESS = 0.25
"""As a share of the interval. A later start would crowd the pass after it."""


@dataclass(frozen=True)
class Timetable:
    plan: Plan
    first_s: float

    @property
    def interval_s(self) -> float:
        return self.plan.schedule.every_minutes * 60 if self.plan.schedule else 0.0

    def due_s(self, repeat: int) -> float:
        return self.first_s + repeat * self.interval_s

    def next_repeat(self, now_s: float, done: Mapping[int, int]) -> int | None:
        """The pass to run or wait for, given how many requests of each have ended."""
        size = prompts_per_repeat(self.plan) * len(self.plan.lanes)
        if self.plan.schedule is None:
            return 0 if done.get(0, 0) < size else None
        # A clock that was set back must not bring earlier passes round again.
        repeat = max(0, int((now_s - self.first_s) // self.interval_s), *done)
        on_time = now_s - self.due_s(repeat) <= _TOLERATED_LATENESS * self.interval_s
        if done.get(repeat, 0) == size or not (on_time or repeat in done or not done):
            repeat += 1
        return repeat if repeat < repeat_count(self.plan) else None
