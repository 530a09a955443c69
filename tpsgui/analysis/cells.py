"""Everything measured of one lane at one load and input length."""

from collections import Counter
from dataclasses import dataclass

from tpsgui.analysis.bills import RequestCost, request_cost
from tpsgui.analysis.dependence import dependence_in
from tpsgui.analysis.metrics import Distribution, Metric, distribution, is_unusable, succeeded
from tpsgui.analysis.slo import Attainment, SloStatus, attainment, load_was_light
from tpsgui.measure.figures import SHORTFALLS
from tpsgui.model.loads.base import Load
from tpsgui.model.results import Results, Sample
from tpsgui.model.stages import Stage

_OFTEN = 0.05


@dataclass(frozen=True)
class Cell:
    lane: int
    stage: Stage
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
    cost: RequestCost | None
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
    def is_spoiled(self) -> bool:
        """This computer fell behind or lost requests, so the times are unfit to compare.

        The SLO's status may still stand, as it leaves out each doubtful time.
        """
        return self.client_bottleneck or bool(self.slo and self.slo.spoiled)

    @property
    def shortfalls(self) -> tuple[str, ...]:
        """Warnings, on many requests, that the lane did less than it was asked."""
        return tuple(code for code in SHORTFALLS if self.warnings[code] > _OFTEN * self.requests)

    @property
    def usd_per_slo_request(self) -> float | None:
        met = self.slo.met if self.slo else 0
        return self.cost.usd * self.successes / met if self.cost and met else None

    @property
    def slo_status(self) -> SloStatus | None:
        return self.slo.status if self.slo else None

    def median(self, metric: str) -> float | None:
        return self.distributions[metric].median


def cell_of(
    results: Results, load: Load, metrics: dict[str, Metric], samples: list[Sample]
) -> Cell:
    first, slo = samples[0], results.terms.slo
    busy_s = dependence_in(first.stage).busy_s(samples)
    good = [sample.figures for sample in samples if succeeded(sample)]
    tokens = sum(figures.output_tokens or 0 for figures in good)
    return Cell(
        lane=first.lane,
        stage=first.stage,
        samples=samples,
        errors=Counter(s.error_kind or "unknown" for s in samples if not succeeded(s)),
        unusable=sum(is_unusable(sample) for sample in samples),
        warnings=Counter(code for sample in samples for code in sample.figures.warnings),
        distributions={key: distribution(metric, samples) for key, metric in metrics.items()},
        aggregate_tokens_per_s=tokens / busy_s if tokens and busy_s else None,
        aggregate_is_estimate=any(figures.count_is_estimate for figures in good),
        requests_per_hour=3600 * len(good) / busy_s if good and busy_s else None,
        achieved_concurrency=sum(s.duration_s for s in samples) / busy_s if busy_s else None,
        slo=attainment(load, slo, samples) if slo else None,
        cost=request_cost(samples, results.traffic),
        load_was_light=load_was_light(samples),
    )
