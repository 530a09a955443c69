"""An agent's task: a lane's steps, from the first request to the answer in prose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from tpsgui.measure.figures import Figures, figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Cost, Timeline

TaskStatus = Literal[
    "running", "finished", "failed", "stopped", "no_answer", "bad_call", "step_limit", "no_result"
]

_COUNTS = (
    *("input_tokens", "output_tokens", "reasoning_tokens", "cached_tokens", "cache_write_tokens"),
    *("billed_input_tokens", "billed_output_tokens"),
)
_OF_PACE = ("too_short", "buffered", "count_mismatch")
"""Warnings about a speed, which is taken from the last step alone."""


@dataclass(frozen=True)
class Step:
    timeline: Timeline
    tally: Tally
    figures: Figures
    time_s: float
    """Its total time or, if it has not succeeded, how long it has run."""

    @classmethod
    def of(cls, timeline: Timeline, tally: Tally | None = None) -> "Step":
        """For a step that has ended."""
        tally = tally or Tally.of(timeline)
        figures, end_s = figures_of(tally), tally.end.at_s if tally.end else 0.0
        return cls(timeline, tally, figures, (tally.succeeded and figures.total_s) or end_s)


def is_answer(tally: Tally) -> bool:
    """Whether a reply that succeeded finishes a task."""
    filtered = tally.finish and tally.finish.kind == "filtered"
    return bool(tally.answer) and not (tally.calls or filtered)


def dead_end(step: Step, number: int) -> TaskStatus | None:
    """Why an ended step, counted from 1, is the last. None if tool results would let it go on."""
    tally = step.tally
    if not tally.succeeded:
        return "failed" if step.figures.status == "error" else "stopped"
    if not tally.calls:
        return "finished" if is_answer(tally) else "no_answer"
    if any(call.arguments is None for call in step.timeline.tool_calls()):
        return "bad_call"
    return "step_limit" if number >= step.timeline.prompt.max_steps else None


@dataclass(frozen=True)
class Task:
    steps: Sequence[Step]
    status: TaskStatus

    @classmethod
    def ended(cls, steps: Sequence[Step]) -> "Task":
        return cls(steps, dead_end(steps[-1], len(steps)) or "no_result")

    @property
    def finished(self) -> bool:
        return self.status == "finished"

    @property
    def time_s(self) -> float:
        """The steps' times added up. Connecting and waiting for a typed result are left out."""
        return sum(step.time_s for step in self.steps)

    @property
    def cost(self) -> Cost | None:
        """None if a step that wrote anything has no known cost."""
        costs = [s.timeline.cost for s in self.steps if s.timeline.cost or s.tally.text]
        if not (known := [cost for cost in costs if cost]) or len(known) < len(costs):
            return None
        usd = sum(cost.usd for cost in known)
        estimate = any(cost.estimate for cost in known)
        return Cost(usd, known[-1].source, estimate, stand_in_price=known[-1].stand_in_price)

    @property
    def called_no_tool(self) -> bool:
        return self.finished and len(self.steps) == 1

    @property
    def figures(self) -> Figures:
        """Times run from the first request, counts add up, and speeds are the last step's."""
        steps = [step.figures for step in self.steps]
        first, last = steps[0], steps[-1]

        def total(name: str) -> int | None:
            known = [count for step in steps if (count := getattr(step, name)) is not None]
            return sum(known) if known else None

        counts: dict[str, Any] = {name: total(name) for name in _COUNTS}
        if any(step.input_tokens is None for step in steps):
            counts["input_tokens"] = None
        earlier = (code for step in steps[:-1] for code in step.warnings if code not in _OF_PACE)
        warnings = dict.fromkeys((*earlier, *last.warnings))
        if "cached_prompt" not in first.warnings:  # later steps rightly reuse the first one's
            warnings.pop("cached_prompt", None)
        before_s = self.time_s - self.steps[-1].time_s
        return replace(
            last,
            connect_s=first.connect_s,
            ttft_s=first.ttft_s,
            first_answer_s=before_s + (last.first_answer_s or 0) if self.finished else None,
            total_s=self.time_s if self.finished else None,
            call_done_s=None,
            count_is_estimate=any(step.count_is_estimate for step in steps),
            warnings=tuple(warnings),
            **counts,
        )


class TaskEnd(NamedTuple):
    """What a benchmark keeps of a task, beside its figures."""

    status: TaskStatus
    steps: int


def task_of(timeline: Timeline) -> Task | None:
    """For a lane that has ended. None unless it raced as an agent."""
    if not timeline.prompt.max_steps:
        return None
    return Task.ended([Step.of(step) for step in timeline.steps])
