"""An agent's task: a lane's steps, from the first request to the answer in prose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tpsgui.measure.figures import Figures, figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Cost, Timeline

TaskStatus = Literal[
    "running", "finished", "failed", "stopped", "no_answer", "bad_call", "step_limit", "no_result"
]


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


def task_of(timeline: Timeline) -> Task | None:
    """For a lane that has ended. None unless it raced as an agent."""
    if not timeline.prompt.max_steps:
        return None
    return Task.ended([Step.of(step) for step in timeline.steps])
