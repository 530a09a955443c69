"""What a run has measured, without its timelines: all that analysis and reports need."""

import sys
from collections.abc import Iterable
from datetime import datetime

import msgspec
from msgspec.structs import replace

from tpsgui.grading.grade import Grade
from tpsgui.measure.figures import Figures, figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.task import TaskEnd, task_of
from tpsgui.measure.timeline import Cost, Price
from tpsgui.model.passes import planned_requests, repeat_count
from tpsgui.model.run import Outcome, Request, Run, RunState
from tpsgui.model.stages import Stage
from tpsgui.model.votes import Vote
from tpsgui.prompts.traffic import Logged
from tpsgui.providers.prices import cost_at
from tpsgui.system.masks import matched_names
from tpsgui.text.failures import failure_message


class Sample(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The figures of one measured request, worked out from its timeline and cached."""

    lane: int
    """An index into the plan's lanes."""
    repeat: int
    concurrency: int
    """0 with a rate."""
    input_length: int | None
    round: int
    """The request's block."""
    worker: int
    case: int
    started_s: float
    """Unix time of the request's leaving, or of the attempt if it never left."""
    duration_s: float
    figures: Figures
    error_kind: str | None
    error: str | None
    standard_output_tokens: int
    returned_model: str
    upstream: str
    cost: Cost | None
    failed_checks: tuple[str, ...]
    """Keys of the plan's `checks`."""
    rate: float | None = None
    late_s: float | None = None
    """With a rate: from when the request was due to when it left."""
    part: int = 0
    """With a rate: how often its stage had been interrupted."""
    grade: Grade | None = None
    logged: Logged | None = None
    """Its conversation and its sizes in the log, if it came from a file."""
    marker_tokens: int = 0
    task: TaskEnd | None = None
    """Set for an agent's task. The sample then covers all of its steps."""

    @property
    def stage(self) -> Stage:
        return Stage(self.concurrency, self.input_length, self.rate)

    @property
    def correct(self) -> bool | None:
        return self.grade.correct if self.grade else None

    @property
    def is_unpriced(self) -> bool:
        return self.cost is None and self.figures.status == "ok"

    @property
    def request(self) -> Request:
        """Without its marker."""
        place = (self.stage, self.repeat, self.round, self.worker)
        return Request(self.lane, self.case, *place, part=self.part)

    def at_price(self, price: Price | None) -> "Sample":
        return replace(self, cost=cost_at(price, self.figures) or self.cost) if price else self


def sample_of(outcome: Outcome, tally: Tally | None = None) -> Sample:
    sample = _request_sample(outcome, tally or Tally.of(outcome.timeline))
    if (task := task_of(outcome.timeline)) is None:
        return sample
    steps = [_request_sample(outcome, step.tally) for step in task.steps]
    return replace(
        sample,
        started_s=steps[0].started_s,
        duration_s=sum(step.duration_s for step in steps),
        figures=task.figures,
        standard_output_tokens=sum(step.standard_output_tokens for step in steps),
        cost=task.cost,
        task=TaskEnd(task.status, len(task.steps)),
    )


def _request_sample(outcome: Outcome, tally: Tally) -> Sample:
    request, sent, end = outcome.request, tally.sent, tally.end
    return Sample(
        lane=request.lane,
        repeat=request.repeat,
        concurrency=request.stage.concurrency,
        input_length=request.stage.input_length,
        round=request.block,
        worker=request.worker,
        case=request.case,
        started_s=datetime.fromisoformat(sent.started_at).timestamp()
        if sent
        else outcome.attempted_s,
        duration_s=_served_s(tally) if sent else outcome.waited_s,
        figures=figures_of(tally),
        error_kind=end.error_kind if end else None,
        error=failure_message(end),
        standard_output_tokens=round(tally.text.total()),
        returned_model=sys.intern(tally.detail.model),  # a benchmark holds every sample
        upstream=tally.detail.upstream,
        cost=outcome.timeline.cost,
        failed_checks=outcome.failed_checks,
        rate=request.stage.rate,
        late_s=sent.late_s if sent else None,
        part=request.part,
        grade=outcome.grade,
        logged=request.logged,
        marker_tokens=request.marker_tokens,
    )


def repriced_outcome(run: Run, outcome: Outcome) -> Outcome:
    """Saved costs stay as they are, and later prices are applied as the run is read."""
    if run.later_terms is None or not (price := run.later_terms.prices.get(outcome.request.lane)):
        return outcome
    *earlier, last = (
        replace(step, cost=cost_at(price, figures_of(Tally.of(step))) or step.cost)
        for step in outcome.timeline.steps
    )
    return replace(outcome, timeline=replace(last, earlier_steps=earlier))


def _served_s(tally: Tally) -> float:
    """An ending is stamped when we get to it. Our backlog must not pass for the server's load."""
    end_s = tally.end.at_s if tally.end else 0.0
    refused = tally.headers and tally.headers.status >= 300
    if not (tally.succeeded or refused):
        return end_s
    stamped = (tally.headers, tally.usage, tally.finish)
    stamps_s = [*tally.text.times_s[-1:], *(event.at_s for event in stamped if event)]
    return max(stamps_s, default=end_s)


class Results(Run, frozen=True, kw_only=True):
    state: RunState
    """Verdicts are given only when it is "complete"."""
    planned_requests: int
    samples: list[Sample]
    """In the order that they ended. Request number N is at index N - 1."""
    cases_digest: str = ""
    """Equal for runs that took the same prompts from a file. Empty if the text was not kept."""
    votes: list[Vote] = msgspec.field(default_factory=list)

    def __repr__(self) -> str:
        # `asyncio.run` formats its result twice on Python 3.11, which took seconds on a long run.
        return f"Results({self.id!r}, {len(self.samples)} samples)"

    @classmethod
    def of(
        cls, run: Run, state: RunState, samples: list[Sample], cases_digest: str = ""
    ) -> "Results":
        if prices := run.terms.prices:
            samples = [sample.at_price(prices.get(sample.lane)) for sample in samples]
        return cls(
            **msgspec.structs.asdict(run),
            state=state,
            planned_requests=planned_requests(run.plan),
            samples=samples,
            cases_digest=cases_digest,
        )

    def labelled_like(self, others: Iterable[Run]) -> "Results":
        """Runs are matched by their labels, in which each computer masks a secret its own way."""
        known = dict.fromkeys(lane.label for run in others for lane in run.lanes)
        labels = matched_names([lane.label for lane in self.lanes], known)
        lanes = [replace(lane, label=label) for lane, label in zip(self.lanes, labels, strict=True)]
        return self if lanes == self.lanes else replace(self, lanes=lanes)

    @property
    def spent_usd(self) -> float:
        """Without warm-ups, which make no samples."""
        return sum(sample.cost.usd for sample in self.samples if sample.cost)

    @property
    def some_unpriced(self) -> bool:
        return any(s.is_unpriced and not self.lanes[s.lane].simulated for s in self.samples)

    @property
    def skipped_passes(self) -> int:
        """Of a finished schedule: those that fell due while tpsgui was closed, asleep or busy."""
        begun = {each.repeat for each in self.samples} | {each.repeat for each in self.set_aside}
        return repeat_count(self.plan) - len(begun) if self.state == "complete" else 0
