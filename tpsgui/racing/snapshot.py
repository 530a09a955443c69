"""A race at one instant: all that a window, a terminal or a video frame shows of it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from msgspec.structs import replace

from tpsgui.measure.estimate import FinishEstimate, finish_estimate, merged_text, reply_of
from tpsgui.measure.figures import Figures, Unit, figures_of, recent_rate, text_unit
from tpsgui.measure.tally import Tally
from tpsgui.measure.task import Step, Task, is_answer
from tpsgui.measure.timeline import Cost, Reply, Timeline
from tpsgui.providers.model_names import asked_model, is_other_model
from tpsgui.racing.standings import Pace, pace_of

_SHORTEST_STALL_S = 1.0


class State(Enum):
    READY = auto()
    QUEUED = auto()
    CONNECTING = auto()
    WAITING = auto()
    THINKING = auto()
    STREAMING = auto()
    STALLED = auto()
    NEEDS_RESULT = auto()
    UNFINISHED = auto()
    FINISHED = auto()
    FAILED = auto()
    STOPPED = auto()


_ENDINGS = {"ok": State.FINISHED, "error": State.FAILED, "cancelled": State.STOPPED}


class LaneProgress:
    """A timeline as far as it has been run or replayed."""

    def __init__(self, timeline: Timeline, state_before_sending: State = State.READY) -> None:
        self.timeline = timeline
        self.tally = Tally.of(timeline)
        self.state_before_sending = state_before_sending
        self.now_s = self.tally.end.at_s if self.tally.end else 0.0
        self.earlier_steps = tuple(map(Step.of, timeline.earlier_steps))
        self.needs_result = False
        """An agent's step has ended, and the user has yet to type a tool's result."""

    @property
    def ended(self) -> bool:
        return self.tally.end is not None and not self.needs_result

    def begin_step(self, timeline: Timeline) -> None:
        """Moves on from an agent's step that has ended."""
        self.earlier_steps += (Step.of(timeline.earlier_steps[-1], self.tally),)
        self.timeline, self.tally, self.now_s = timeline, Tally.of(timeline), 0.0
        self.state_before_sending, self.needs_result = State.CONNECTING, False


@dataclass(frozen=True)
class Snapshot:
    timeline: Timeline
    tally: Tally
    now_s: float
    state: State
    figures: Figures
    unit: Unit
    speed: float | None
    """The recent rate while text arrives, then the reply's rate."""
    speed_is_estimate: bool
    answer_speed: float | None
    """The speed that standings use: of the answer alone, in the unit."""
    pace: Pace | None
    """With the unit in place of standard tokens."""
    estimate: FinishEstimate | None
    earlier_steps: tuple[Step, ...] = ()

    @property
    def running(self) -> bool:
        unended = self.tally.end is None or self.state is State.NEEDS_RESULT
        return self.state is not State.READY and unended

    @property
    def steps(self) -> list[Step]:
        """Ending with the present one. A lane that is no agent has that alone."""
        return [*self.earlier_steps, Step(self.timeline, self.tally, self.figures, self.clock_s)]

    @property
    def before_step_s(self) -> float:
        """The time of an agent's earlier steps."""
        return sum(step.time_s for step in self.earlier_steps)

    @property
    def task(self) -> Task | None:
        """None unless the lane races as an agent."""
        if not self.timeline.prompt.max_steps or self.state is State.READY:
            return None
        return Task(self.steps, "running") if self.running else Task.ended(self.steps)

    @property
    def cost(self) -> Cost | None:
        """Of all its steps."""
        return task.cost if (task := self.task) else self.timeline.cost

    @property
    def clock_s(self) -> float:
        """How far the lane's bar and curves reach."""
        return (self.tally.succeeded and self.figures.total_s) or self.now_s

    @property
    def amount(self) -> int | None:
        """How much has been written, in the unit. Like the speed, it leaves out a summary."""
        if self.unit == "tokens":
            return self.figures.output_tokens
        if self.summary_amount:
            return self.tally.answer.total(self.unit)
        return max(1, self.tally.text.total(self.unit)) if self.tally.text else None

    @property
    def summary_amount(self) -> int:
        """How much came as a summary of hidden reasoning. The provider's count has no such part."""
        if self.unit == "tokens" or "hidden_reasoning" not in self.figures.warnings:
            return 0
        return self.tally.reasoning.total(self.unit)

    def time_is_estimate(self, length: int) -> bool:
        """Whether its time for that many rests on far fewer, or on an estimated count."""
        far_fewer = self.tally.answer.total(text_unit(self.unit)) < length / 2
        return self.running or far_fewer or self.speed_is_estimate


def _state(progress: LaneProgress) -> State:
    tally = progress.tally
    if progress.needs_result:
        return State.NEEDS_RESULT
    if tally.succeeded and progress.timeline.prompt.max_steps:
        return State.FINISHED if is_answer(tally) else State.UNFINISHED
    if tally.end:
        return _ENDINGS[tally.end.status]
    if tally.sent is None:
        return progress.state_before_sending
    if not tally.text:
        return State.WAITING
    if not tally.answer:
        return State.THINKING
    times_s = merged_text(tally).times_s
    usual_gap_s = (times_s[-1] - times_s[0]) / len(times_s)
    silent = progress.now_s - tally.text.times_s[-1] > max(_SHORTEST_STALL_S, 4 * usual_gap_s)
    return State.STALLED if silent and not tally.finish else State.STREAMING


def _with_ongoing_stall(figures: Figures, tally: Tally, now_s: float) -> Figures:
    """The silence so far counts, as it will once text resumes, or a hung lane would lead."""
    first_s, last_s = tally.answer.times_s[0], tally.answer.times_s[-1]
    answering = (last_s - first_s) / (now_s - first_s)
    if tally.reasoning and not tally.summarised:
        first_s = tally.text.times_s[0]
    return _with_rates_scaled(figures, (last_s - first_s) / (now_s - first_s), answering)


def _with_rates_scaled(figures: Figures, overall: float, answering: float) -> Figures:
    """A share of 0 leaves no rate."""

    def slowed(rate: float | None, share: float = overall) -> float | None:
        return rate * share if rate and share else None

    return dataclasses.replace(
        figures,
        tokens_per_s=slowed(figures.tokens_per_s),
        standard_tokens_per_s=slowed(figures.standard_tokens_per_s),
        words_per_s=slowed(figures.words_per_s),
        characters_per_s=slowed(figures.characters_per_s),
        answer_tokens_per_s=slowed(figures.answer_tokens_per_s, answering),
        answer_standard_tokens_per_s=slowed(figures.answer_standard_tokens_per_s, answering),
    )


def _answer_speed(figures: Figures, tally: Tally, unit: Unit) -> float | None:
    standard = figures.answer_standard_tokens_per_s
    if unit == "tokens" or standard is None:
        return standard and figures.answer_tokens_per_s
    answer = tally.answer.merged()
    # Scaled from the figure, which also counts a stall that is still going on.
    return standard * (answer.rate(unit) or 0) / (answer.rate() or 1) or None


def _pace(figures: Figures, tally: Tally, unit: Unit, speed: float | None) -> Pace | None:
    if (standard := pace_of(figures)) is None or speed is None:
        return None
    head_start: float = tally.answer.merged().totals[text_unit(unit)][0]
    if unit == "tokens":
        head_start *= speed / standard.tokens_per_s
    return Pace(standard.first_answer_s, head_start, speed)


def reply_figures(timeline: Timeline, tally: Tally) -> Figures:
    """With the warning that only the lane's own name for its model can give."""
    figures = figures_of(tally)
    if is_other_model(asked_model(timeline.lane), tally.detail.model):
        return dataclasses.replace(figures, warnings=("other_model", *figures.warnings))
    return figures


def _snapshot(progress: LaneProgress, unit: Unit, finished: tuple[Reply, ...]) -> Snapshot:
    timeline, tally, now_s = progress.timeline, progress.tally, progress.now_s
    figures, state = reply_figures(timeline, tally), _state(progress)
    text_ended = tally.end or tally.finish
    speed = figures.rate(unit) if text_ended else recent_rate(tally, now_s, unit)
    if not text_ended and tally.text.may_be_one_burst():
        figures, speed = _with_rates_scaled(figures, 0, 0), None
    elif state is State.STALLED:
        figures = _with_ongoing_stall(figures, tally, now_s)
    answer_speed = _answer_speed(figures, tally, unit)
    is_prose = not (tally.calls or timeline.prompt.max_steps)
    evidence = timeline.evidence
    evidence = replace(evidence, other_replies=evidence.other_replies + finished)
    return Snapshot(
        timeline,
        tally,
        now_s,
        state,
        figures,
        unit,
        speed,
        figures.is_estimate(unit),
        answer_speed,
        _pace(figures, tally, unit, answer_speed),
        finish_estimate(tally, now_s, evidence) if is_prose else None,
        progress.earlier_steps,
    )


def snapshots(lanes: Sequence[LaneProgress], unit: Unit = "standard_tokens") -> list[Snapshot]:
    replies = [(lane.timeline.simulated, reply_of(lane.tally)) for lane in lanes]
    return [
        _snapshot(
            lane,
            unit,
            tuple(r for simulated, r in replies if r and simulated == lane.timeline.simulated),
        )
        for lane in lanes
    ]
