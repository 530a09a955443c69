"""Whether a lane meets a service level objective, with 95% confidence either way."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tpsgui.analysis.dependence import dependence_in
from tpsgui.analysis.metrics import answered, is_call, is_unusable, usable
from tpsgui.analysis.statistics import Floats, highest_share, lowest_share
from tpsgui.measure.figures import FEWEST_TOKENS_FOR_A_RATE
from tpsgui.model.loads.base import Load, StageResult
from tpsgui.model.plan import Slo
from tpsgui.model.results import Sample

SloStatus = Literal["pass", "fail", "not_enough_data"]

Miss = Literal["first_answer_s", "ttft_s", "total_s", "speed", "failure", "checks"]
MOST_GROWTH = 50
_OFTEN = 0.05
_LONGEST_LAPSE_S = 1.0
_WAITS: tuple[Miss, ...] = ("first_answer_s", "ttft_s", "total_s")
_SHORT_REPLY_TOKENS = 3 * FEWEST_TOKENS_FOR_A_RATE
"""A reply this short can be over before its speed shows."""


@dataclass(frozen=True)
class Attainment:
    status: SloStatus
    met: int
    undecided: int
    """Replies that missed nothing, but whose speed could not be measured, and doubtful times."""
    share: float
    """Of the requests that could be judged."""
    low: float
    high: float
    missed: dict[Miss, int]
    """How many requests missed on each ground, the commonest first."""
    required: float
    spoiled: bool
    """This computer's faults leave the stage with no pass or fail."""
    trials: int
    """How many independent requests the stage is worth."""
    more_requests: int | None
    """How many more would decide it, if they went as these did. None if no likely number would."""

    result: StageResult
    was_in_pieces: bool
    """It would have passed, had its queue not been emptied so often."""
    untimed: bool
    """So many replies had no speed that no number of requests like these could pass."""


def _was_sent_late(sample: Sample) -> bool:
    return "light_load" in sample.figures.warnings


def _shares_of_limits(slo: Slo, sample: Sample) -> dict[Miss, float]:
    """Of a usable reply. A user waits for a slow connection too, but not for this computer."""
    late_s = 0.0 if _was_sent_late(sample) else sample.late_s or 0.0
    return {
        name: (getattr(sample.figures, name) + late_s) / limit_s
        for name in _WAITS
        if (limit_s := getattr(slo, name))
    }


def _misses(slo: Slo, sample: Sample) -> list[Miss]:
    if is_unusable(sample):
        return ["checks" if answered(sample) else "failure"]
    if not answered(sample):
        return []
    missed = [name for name, share in _shares_of_limits(slo, sample).items() if share > 1]
    speed = sample.figures.standard_tokens_per_s
    if speed is not None and speed < (slo.tokens_per_s or 0):
        missed.append("speed")
    return missed


def _is_too_short_to_time(sample: Sample) -> bool:
    is_short = is_call(sample) or sample.standard_output_tokens < _SHORT_REPLY_TOKENS
    return is_short and sample.figures.standard_tokens_per_s is None


def meets(slo: Slo, sample: Sample) -> bool | None:
    """None when all hangs on a speed that could not be measured, or we cut it before its answer.

    A reply too short to time is judged on its waits.
    """
    if _misses(slo, sample):
        return False
    if not answered(sample):
        return None
    figures = sample.figures
    if not slo.tokens_per_s or figures.standard_tokens_per_s or _is_too_short_to_time(sample):
        return True
    # It came in lumps, but was written at least this fast.
    return sample.standard_output_tokens >= slo.tokens_per_s * (figures.total_s or 0) or None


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


def _limits_used(slo: Slo, samples: Sequence[Sample]) -> Floats:
    """The share of its tightest limit that each request took. A failure stands at the median."""
    shares = (_shares_of_limits(slo, s).values() if usable(s) else () for s in samples)
    used = np.array([max(each, default=np.nan) for each in shares])
    known = used[~np.isnan(used)]
    used[np.isnan(used)] = np.median(known) if len(known) else 0.0
    return used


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


def attainment(load: Load, slo: Slo, samples: Sequence[Sample]) -> Attainment:
    """Of one lane in one stage. An undecided reply helps neither a pass nor a fail."""
    samples = sorted(samples, key=lambda sample: sample.started_s)
    count, stage = len(samples), samples[0].stage
    outcomes = [meets(slo, sample) for sample in samples]
    if not any(getattr(slo, name) for name in _WAITS) and all(
        map(_is_too_short_to_time, filter(usable, samples))
    ):  # there are no waits to judge by, and no speed was ever seen
        outcomes = [None if each else each for each in outcomes]
    sound = [each for s, each in zip(samples, outcomes, strict=True) if not _is_doubtful(slo, s)]
    doubtful = count - len(sound)
    met, undecided = sound.count(True), sound.count(None) + doubtful
    shares = (met / count, (met + undecided) / count)
    misses = np.array([each is False for each in outcomes], float)
    used = _limits_used(slo, samples)
    trials = dependence_in(stage).slo_trials(samples, misses, used, slo.attainment)
    low, high = share_bounds(*shares, trials)
    most_misses = len({sample.repeat for sample in samples}) * load.misses_to_fail(stage, slo)
    status: SloStatus = "not_enough_data"
    if low >= slo.attainment and not _ran_in_small_pieces(samples):
        status = "pass"
    elif high < slo.attainment or count - met - undecided >= most_misses:
        status = "fail"
    hangs_on_doubts = doubtful > _OFTEN * count or met < slo.attainment * count <= met + doubtful
    spoiled = load_was_light(samples) or (status == "not_enough_data" and hangs_on_doubts)
    is_open = status == "not_enough_data" and not spoiled
    result: StageResult = "promising" if is_open and shares[0] >= slo.attainment else "missed"
    growth = _growth_to_decide(slo, *shares, trials) if is_open and low < slo.attainment else None
    missed = Counter(ground for sample in samples for ground in _misses(slo, sample))
    return Attainment(
        status="not_enough_data" if spoiled else status,
        met=met,
        undecided=undecided,
        share=met / max(1, count - undecided),
        low=low,
        high=high,
        missed=dict(missed.most_common()),
        required=slo.attainment,
        spoiled=spoiled,
        trials=int(trials[0] + 1e-6),
        more_requests=math.ceil(count * (growth - 1) / 10) * 10 if growth else None,
        result="passed" if status == "pass" and not spoiled else result,
        was_in_pieces=is_open and low >= slo.attainment,
        untimed=is_open and shares[0] < slo.attainment <= shares[1],
    )
