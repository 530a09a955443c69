"""Whether a lane meets a service level objective, with 95% confidence either way."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tpsgui.bench.analysis.metrics import answered, rounds_in, usable
from tpsgui.measure import formatting
from tpsgui.measure.statistics import highest_share, lowest_share
from tpsgui.model.plan import Plan, Slo
from tpsgui.model.results import Sample
from tpsgui.model.search import StageResult
from tpsgui.model.stages import Stage, stage_size

SloStatus = Literal["pass", "fail", "not_enough_data"]

STATUS_TITLES = {"pass": "Pass", "fail": "Fail", "not_enough_data": "Not enough data"}
_CLEAR_FAILURE = 3
"""Times the misses that the SLO allows in the whole stage."""
_FEWEST_MISSES_TO_STOP = 10
_OFTEN = 0.05
_LONGEST_LAPSE_S = 1.0
_TIMES = {"first_answer_s": "first answer", "ttft_s": "first token", "total_s": "whole reply"}


@dataclass(frozen=True)
class Attainment:
    status: SloStatus
    met: int
    undecided: int
    """Replies that missed nothing, but whose speed could not be measured."""
    share: float
    low: float
    high: float
    missed: dict[str, int]
    """How many requests missed on each ground, the commonest first."""
    required: float
    spoiled: bool
    """This computer's faults leave the stage with no pass or fail."""

    @property
    def result(self) -> StageResult:
        if self.status == "pass":
            return "passed"
        undecided = self.status == "not_enough_data" and not self.spoiled
        return "promising" if undecided and self.share >= self.required else "missed"


def _misses(slo: Slo, sample: Sample) -> list[str]:
    if not usable(sample):
        return ["answer checks" if answered(sample) else "failed or empty replies"]
    missed = [
        title
        for name, title in _TIMES.items()
        if (limit_s := getattr(slo, name)) and getattr(sample.figures, name) > limit_s
    ]
    speed = sample.figures.standard_tokens_per_s
    return missed + ["speed"] * (speed is not None and speed < (slo.tokens_per_s or 0))


def meets(slo: Slo, sample: Sample) -> bool | None:
    """None when all hangs on a speed that could not be measured."""
    if _misses(slo, sample):
        return False
    return None if slo.tokens_per_s and sample.figures.standard_tokens_per_s is None else True


def misses_to_stop(plan: Plan, stage: Stage) -> float:
    """With this many misses, a lane has clearly failed a stage with a rate."""
    if plan.slo is None or not stage.rate:
        return math.inf
    allowed = (1 - plan.slo.attainment) * stage_size(plan, stage)
    return max(_FEWEST_MISSES_TO_STOP, round(_CLEAR_FAILURE * allowed))


def _was_sent_late(sample: Sample) -> bool:
    return "light_load" in sample.figures.warnings


def load_was_light(samples: Sequence[Sample]) -> bool:
    """Whether this computer failed to send a stage's load."""
    late = [sample for sample in samples if _was_sent_late(sample)]
    return (
        len(late) > _OFTEN * len(samples)
        or any((sample.late_s or 0) > _LONGEST_LAPSE_S for sample in late)
        or any(sample.error_kind == "engine" for sample in samples)
    )


def attainment(plan: Plan, samples: Sequence[Sample]) -> Attainment:
    """Of one lane in one stage. An undecided reply helps neither a pass nor a fail."""
    slo = plan.slo
    assert slo
    outcomes = [meets(slo, sample) for sample in samples]
    met, undecided, rounds = outcomes.count(True), outcomes.count(None), rounds_in(samples)
    low = lowest_share(met * rounds / len(samples), rounds)
    high = highest_share((met + undecided) * rounds / len(samples), rounds)
    status: SloStatus = "not_enough_data"
    if load_was_light(samples):
        pass
    elif low >= slo.attainment:
        status = "pass"
    elif high < slo.attainment:
        status = "fail"
    missed = Counter(ground for sample in samples for ground in _misses(slo, sample))
    share = met / len(samples)
    return Attainment(
        status,
        met,
        undecided,
        share,
        low,
        high,
        dict(missed.most_common()),
        slo.attainment,
        load_was_light(samples),
    )


def describe(slo: Slo) -> str:
    targets = [
        f"{title} within {formatting.duration(limit_s)}"
        for name, title in _TIMES.items()
        if (limit_s := getattr(slo, name))
    ]
    if slo.tokens_per_s:
        targets.append(f"at least {slo.tokens_per_s:g} standard tokens/s")
    return f"{', '.join(targets) or 'a usable answer'}, for {slo.attainment * 100:g}% of requests"
