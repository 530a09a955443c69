"""Whether a lane meets a service level objective, with 95% confidence either way."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tpsgui.analysis.statistics import Floats, highest_share, lowest_share, variance_inflation
from tpsgui.bench.analysis.metrics import answered, rounds_in, usable
from tpsgui.bench.analysis.trials import trials_at_a_rate, trials_in_rounds
from tpsgui.model.loads import load_of
from tpsgui.model.loads.base import StageResult
from tpsgui.model.plan import Plan, Slo
from tpsgui.model.results import Sample
from tpsgui.text import formatting

SloStatus = Literal["pass", "fail", "not_enough_data"]

STATUS_TITLES = {"pass": "Pass", "fail": "Fail", "not_enough_data": "Not enough data"}
SPOILED_TITLE = "No verdict"
MOST_GROWTH = 50
_OFTEN = 0.05
_LONGEST_LAPSE_S = 1.0
_TIMES = {"first_answer_s": "first answer", "ttft_s": "first token", "total_s": "whole reply"}


@dataclass(frozen=True)
class Attainment:
    status: SloStatus
    met: int
    undecided: int
    """Replies that missed nothing, but whose speed could not be measured, and doubtful times."""
    share: float
    low: float
    high: float
    missed: dict[str, int]
    """How many requests missed on each ground, the commonest first."""
    required: float
    spoiled: bool
    """This computer's faults leave the stage with no pass or fail."""
    trials: int
    """How many independent requests the stage is worth."""
    more_requests: int | None
    """How many more would decide it, if they went as these did. None if no likely number would."""

    @property
    def title(self) -> str:
        return SPOILED_TITLE if self.spoiled else STATUS_TITLES[self.status]

    @property
    def result(self) -> StageResult:
        if self.status == "pass":
            return "passed"
        undecided = self.status == "not_enough_data" and not self.spoiled
        return "promising" if undecided and self.share >= self.required else "missed"


def _was_sent_late(sample: Sample) -> bool:
    return "light_load" in sample.figures.warnings


def _shares_of_limits(slo: Slo, sample: Sample) -> dict[str, float]:
    """Of a usable reply. A user waits for a slow connection too, but not for this computer."""
    late_s = 0.0 if _was_sent_late(sample) else sample.late_s or 0.0
    return {
        title: (getattr(sample.figures, name) + late_s) / limit_s
        for name, title in _TIMES.items()
        if (limit_s := getattr(slo, name))
    }


def _misses(slo: Slo, sample: Sample) -> list[str]:
    if not usable(sample):
        return ["answer checks" if answered(sample) else "failed or empty replies"]
    missed = [title for title, share in _shares_of_limits(slo, sample).items() if share > 1]
    speed = sample.figures.standard_tokens_per_s
    return missed + ["speed"] * (speed is not None and speed < (slo.tokens_per_s or 0))


def meets(slo: Slo, sample: Sample) -> bool | None:
    """None when all hangs on a speed that could not be measured."""
    if _misses(slo, sample):
        return False
    return None if slo.tokens_per_s and sample.figures.standard_tokens_per_s is None else True


def _is_doubtful(slo: Slo, sample: Sample) -> bool:
    """A late stamp only lengthens a wait, but it can raise a speed as well as lower it."""
    lagged = usable(sample) and "client_lag" in sample.figures.warnings
    return lagged and bool(slo.tokens_per_s or _misses(slo, sample))


def load_was_light(samples: Sequence[Sample]) -> bool:
    """Whether this computer failed to send a stage's load."""
    late = [sample for sample in samples if _was_sent_late(sample)]
    return (
        len(late) > _OFTEN * len(samples)
        or any((sample.late_s or 0) > _LONGEST_LAPSE_S for sample in late)
        or any(sample.error_kind == "engine" for sample in samples)
    )


def was_interrupted(samples: Sequence[Sample]) -> bool:
    """Whether a stage's queue drained part of the way through it."""
    return len({(s.repeat, s.part) for s in samples}) > len({s.repeat for s in samples})


def _ran_in_small_pieces(samples: Sequence[Sample]) -> bool:
    longest = Counter[int]()
    for (repeat, _), count in Counter((s.repeat, s.part) for s in samples).items():
        longest[repeat] = max(longest[repeat], count)
    return 2 * longest.total() < len(samples)


def _trials(slo: Slo, samples: Sequence[Sample], misses: Floats) -> tuple[float, float]:
    """For a pass, and for a fail. Waits near the limit are no reason to doubt a fail."""
    if samples[0].rate:
        shares = (_shares_of_limits(slo, s).values() if usable(s) else () for s in samples)
        used = np.array([max(each, default=np.nan) for each in shares])
        known = used[~np.isnan(used)]
        used = np.nan_to_num(used, nan=np.median(known) if len(known) else 0.0)
        for_pass = trials_at_a_rate(misses, used, samples[0].rate, slo.attainment)
        return for_pass, len(misses) / variance_inflation(misses)
    most_rounds = 1 + max(sample.round for sample in samples)
    rounds = np.array([s.repeat * most_rounds + s.round for s in samples], float)
    trials = trials_in_rounds(misses, rounds)
    return trials, max(trials, rounds_in(samples))  # an outage is a real miss, in each round


def share_bounds(met: float, possible: float, trials: tuple[float, float]) -> tuple[float, float]:
    """From the shares of requests that met the SLO and that may have."""
    for_pass, for_fail = (max(1, int(each + 1e-6)) for each in trials)
    return lowest_share(met * for_pass, for_pass), highest_share(possible * for_fail, for_fail)


def _growth_to_decide(
    slo: Slo, met: float, possible: float, trials: tuple[float, float]
) -> float | None:
    growth = 1.0
    while (growth := growth * 1.15) <= MOST_GROWTH:
        low, high = share_bounds(met, possible, (trials[0] * growth, trials[1] * growth))
        if low >= slo.attainment or high < slo.attainment:
            return growth
    return None


def attainment(plan: Plan, samples: Sequence[Sample]) -> Attainment:
    """Of one lane in one stage. An undecided reply helps neither a pass nor a fail."""
    slo, count = plan.slo, len(samples)
    assert slo
    samples = sorted(samples, key=lambda sample: sample.started_s)
    outcomes = [meets(slo, sample) for sample in samples]
    sound = [each for s, each in zip(samples, outcomes, strict=True) if not _is_doubtful(slo, s)]
    doubtful = count - len(sound)
    met, undecided = sound.count(True), sound.count(None) + doubtful
    shares = (met / count, (met + undecided) / count)
    trials = _trials(slo, samples, np.array([each is False for each in outcomes], float))
    low, high = share_bounds(*shares, trials)
    passes = len({sample.repeat for sample in samples})
    status: SloStatus = "not_enough_data"
    if low >= slo.attainment and not _ran_in_small_pieces(samples):
        status = "pass"
    elif high < slo.attainment or count - met - undecided >= passes * load_of(plan).misses_to_stop(
        samples[0].stage
    ):
        status = "fail"
    hangs_on_doubts = doubtful > _OFTEN * count or met < slo.attainment * count <= met + doubtful
    spoiled = load_was_light(samples) or (status == "not_enough_data" and hangs_on_doubts)
    growth = None
    if spoiled:
        status = "not_enough_data"
    elif status == "not_enough_data" and low < slo.attainment:
        growth = _growth_to_decide(slo, *shares, trials)
    missed = Counter(ground for sample in samples for ground in _misses(slo, sample))
    return Attainment(
        status=status,
        met=met,
        undecided=undecided,
        share=shares[0],
        low=low,
        high=high,
        missed=dict(missed.most_common()),
        required=slo.attainment,
        spoiled=spoiled,
        trials=int(trials[0] + 1e-6),
        more_requests=math.ceil(count * (growth - 1) / 10) * 10 if growth else None,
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
