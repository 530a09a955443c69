"""Everything measured of one lane at one load and input length."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from tpsgui.bench.analysis.metrics import Distribution, Metric, distribution, succeeded, usable
from tpsgui.bench.analysis.slo import Attainment, SloStatus, attainment, load_was_light
from tpsgui.measure.figures import SHORTFALLS
from tpsgui.model.plan import Plan
from tpsgui.model.results import Sample
from tpsgui.model.stages import Stage

_OFTEN = 0.05
_SHORTFALL_PHRASES = {
    "prompt_truncated": "read only part of the prompt",
    "cut_short": "cut its answers short",
}


Setting = Stage
"""Reports call a stage a setting."""


@dataclass(frozen=True)
class Costs:
    per_thousand_usd: float
    """Of requests that succeeded, so that failing does not make a lane look cheap."""
    per_month_usd: float | None
    per_slo_request_usd: float | None
    estimate: bool


@dataclass(frozen=True)
class Cell:
    lane: int
    setting: Setting
    samples: list[Sample]
    errors: Counter[str]
    unusable: int
    """Failed, unanswered, or failing a check."""
    warnings: Counter[str]
    distributions: dict[str, Distribution]
    aggregate_tokens_per_s: float | None
    aggregate_is_estimate: bool
    requests_per_hour: float | None
    achieved_concurrency: float | None
    slo: Attainment | None
    costs: Costs | None
    load_was_light: bool
    """This computer did not send the load that was planned."""

    @property
    def requests(self) -> int:
        return len(self.samples)

    @property
    def successes(self) -> int:
        return self.requests - self.errors.total()

    @property
    def client_bottleneck(self) -> bool:
        often = self.warnings["client_lag"] > _OFTEN * self.requests
        return often or self.load_was_light

    @property
    def shortfall(self) -> str:
        """In words, how the lane did less than it was asked on many requests. Usually empty."""
        often = [code for code in SHORTFALLS if self.warnings[code] > _OFTEN * self.requests]
        return " and ".join(_SHORTFALL_PHRASES[code] for code in often)

    @property
    def slo_status(self) -> SloStatus | None:
        return self.slo.status if self.slo else None

    def median(self, metric: str) -> float | None:
        return self.distributions[metric].median


def _busy_s(samples: Sequence[Sample]) -> float:
    """The time with a request in flight, which leaves out pauses and other lanes' turns."""
    busy_s, reached_s = 0.0, -math.inf
    for start_s, end_s in sorted((s.started_s, s.started_s + s.duration_s) for s in samples):
        busy_s += max(0.0, end_s - max(start_s, reached_s))
        reached_s = max(reached_s, end_s)
    return busy_s


def _offered_s(samples: Sequence[Sample], rate: float) -> float:
    """The time that a rate was offered for, or that its replies took to come if that is longer."""
    ends_s = defaultdict(list)
    for sample in samples:
        ends_s[sample.repeat, sample.part].append(sample.started_s + sample.duration_s)
    return sum(max(len(each) / rate, max(each) - min(each)) for each in ends_s.values())


def _costs(plan: Plan, samples: Sequence[Sample], slo: Attainment | None) -> Costs | None:
    good = [sample for sample in samples if succeeded(sample)]
    priced = [sample.cost for sample in good if sample.cost]
    if not priced:
        return None
    wasted_usd = sum(s.cost.usd for s in samples if s.cost and not succeeded(s))
    each_usd = fmean(cost.usd for cost in priced) + wasted_usd / len(good)
    return Costs(
        1000 * each_usd,
        plan.monthly_requests * each_usd if plan.monthly_requests else None,
        each_usd * len(good) / slo.met if slo and slo.met else None,
        len(priced) < len(good) or any(cost.estimate for cost in priced),
    )


def cell_of(plan: Plan, metrics: dict[str, Metric], samples: list[Sample]) -> Cell:
    first = samples[0]
    busy_s = _offered_s(samples, first.rate) if first.rate else _busy_s(samples)
    good = [sample.figures for sample in samples if succeeded(sample)]
    tokens = sum(figures.output_tokens or 0 for figures in good)
    slo = attainment(plan, samples) if plan.slo else None
    return Cell(
        lane=first.lane,
        setting=first.stage,
        samples=samples,
        errors=Counter(s.error_kind or "unknown" for s in samples if not succeeded(s)),
        unusable=sum(not usable(sample) for sample in samples),
        warnings=Counter(code for sample in samples for code in sample.figures.warnings),
        distributions={key: distribution(metric, samples) for key, metric in metrics.items()},
        aggregate_tokens_per_s=tokens / busy_s if tokens and busy_s else None,
        aggregate_is_estimate=any(figures.count_is_estimate for figures in good),
        requests_per_hour=3600 * len(good) / busy_s if good and busy_s else None,
        achieved_concurrency=sum(s.duration_s for s in samples) / busy_s if busy_s else None,
        slo=slo,
        costs=_costs(plan, samples, slo),
        load_was_light=load_was_light(samples),
    )
