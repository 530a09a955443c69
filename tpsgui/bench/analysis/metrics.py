"""The figures on which lanes are compared, and their distributions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from tpsgui.analysis.statistics import Percentile, percentile, variance_inflation
from tpsgui.model.results import Sample
from tpsgui.racing.standings import ranked_time_s
from tpsgui.text import formatting

TIME_FOR_ANSWER = "time_for_answer_s"
FIRST_ANSWER = "first_answer_s"
STANDARD_SPEED = "standard_tokens_per_s"


def succeeded(sample: Sample) -> bool:
    return sample.figures.status == "ok"


def answered(sample: Sample) -> bool:
    return succeeded(sample) and sample.figures.first_answer_s is not None


def usable(sample: Sample) -> bool:
    return answered(sample) and not sample.failed_checks


def round_of(sample: Sample) -> tuple[int, int]:
    return sample.repeat, sample.round


def rounds_in(samples: Iterable[Sample]) -> int:
    """Requests of one round ran together, so together they are one independent trial."""
    return len(set(map(round_of, samples)))


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    read: Callable[[Sample], float | None]
    counts: Callable[[Sample], bool] = succeeded
    """A request that does not count loses its round."""
    is_estimate: Callable[[Sample], bool] = lambda sample: False
    is_speed: bool = False
    observed: Callable[[Sample], float | None] = lambda sample: None
    """What scores the round of a buffered reply, which gives no such figure itself."""

    @property
    def percents(self) -> tuple[int, ...]:
        return (5, 50, 90, 95, 99) if self.is_speed else (50, 90, 95, 99)

    def value(self, sample: Sample) -> float | None:
        return self.read(sample) if self.counts(sample) else None

    def text(self, value: float | None, estimate: bool = False) -> str:
        return (formatting.rate if self.is_speed else formatting.duration)(value, estimate)


def _is_buffered(sample: Sample) -> bool:
    return "buffered" in sample.figures.warnings


def _observed_speed(sample: Sample, tokens: int | None) -> float | None:
    total_s = sample.figures.total_s
    is_prose = not is_call(sample)
    return tokens / total_s if tokens and total_s and is_prose and _is_buffered(sample) else None


def is_call(sample: Sample) -> bool:
    return sample.figures.call_done_s is not None


def metrics_for(answer_tokens: int, samples: Iterable[Sample] = ()) -> dict[str, Metric]:
    """`samples` only name the first metric, which for a tool call is the time to complete it."""
    calls = {is_call(sample) for sample in samples if answered(sample)}
    title = f"Time for {answer_tokens:,} answer tokens"
    if True in calls:
        title = f"{title} or a complete call" if False in calls else "Time to the complete call"

    def time_for_answer_s(sample: Sample) -> float | None:
        """Dropping buffered replies would flatter a lane whose slow replies come that way."""
        time_s = ranked_time_s(sample.figures, answer_tokens)
        return sample.figures.total_s if time_s is None and _is_buffered(sample) else time_s

    metrics = (
        Metric(
            TIME_FOR_ANSWER,
            title,
            time_for_answer_s,
            answered,
            lambda sample: sample.figures.standard_is_estimate,
        ),
        Metric(FIRST_ANSWER, "Time to first answer", lambda s: s.figures.first_answer_s, answered),
        Metric(
            STANDARD_SPEED,
            "Standard tokens/s",
            lambda sample: sample.figures.standard_tokens_per_s,
            is_estimate=lambda sample: sample.figures.standard_is_estimate,
            is_speed=True,
            observed=lambda sample: _observed_speed(sample, sample.standard_output_tokens),
        ),
        Metric("ttft_s", "Time to first token", lambda sample: sample.figures.ttft_s),
        Metric(
            "tokens_per_s",
            "Provider's tokens/s",
            lambda sample: sample.figures.tokens_per_s,
            is_estimate=lambda sample: sample.figures.rate_is_estimate,
            is_speed=True,
            observed=lambda sample: _observed_speed(sample, sample.figures.output_tokens),
        ),
        Metric("total_s", "Total time", lambda sample: sample.figures.total_s),
    )
    return {metric.key: metric for metric in metrics}


@dataclass(frozen=True)
class Distribution:
    ordered: list[float]
    rounds: int
    percentiles: dict[int, Percentile]
    """Empty when nothing was measured."""
    estimate: bool

    @property
    def median(self) -> float | None:
        return self.percentiles[50].value if self.percentiles else None


def distribution(metric: Metric, samples: Iterable[Sample]) -> Distribution:
    measured = [(value, s) for s in samples if (value := metric.value(s)) is not None]
    ordered = sorted(value for value, _ in measured)
    rounds = rounds_in(sample for _, sample in measured)
    independent = rounds
    if measured and measured[0][1].rate:  # neighbours share a queue, however rounds are cut
        as_sent = np.array([value for value, _ in sorted(measured, key=lambda m: m[1].started_s)])
        ranks = np.searchsorted(ordered, as_sent).astype(float)
        independent = max(1, int(len(ordered) / variance_inflation(ranks)))
    return Distribution(
        ordered,
        rounds,
        {p: percentile(ordered, p / 100, independent) for p in metric.percents if ordered},
        any(metric.is_estimate(sample) for _, sample in measured),
    )
