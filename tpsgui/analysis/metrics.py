"""The figures on which lanes are compared, and their distributions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tpsgui.analysis.dependence import dependence_in, rounds_in
from tpsgui.analysis.statistics import Percentile, percentile
from tpsgui.measure.figures import HIT_CEILING
from tpsgui.model.results import Sample
from tpsgui.racing.standings import ranked_time_s

TIME_FOR_ANSWER = "time_for_answer_s"
FIRST_ANSWER = "first_answer_s"
STANDARD_SPEED = "standard_tokens_per_s"


def succeeded(sample: Sample) -> bool:
    return sample.figures.status == "ok"


def answered(sample: Sample) -> bool:
    return succeeded(sample) and sample.figures.first_answer_s is not None


def usable(sample: Sample) -> bool:
    return answered(sample) and not sample.failed_checks


def was_cut_by_us(sample: Sample) -> bool:
    """By the token ceiling of a spending cap, which is never held against a vendor."""
    return HIT_CEILING in sample.figures.warnings


def is_unusable(sample: Sample) -> bool:
    return not (usable(sample) or was_cut_by_us(sample))


def _had_its_say(sample: Sample) -> bool:
    return answered(sample) or was_cut_by_us(sample)


@dataclass(frozen=True)
class Metric:
    key: str
    read: Callable[[Sample], float | None]
    counts: Callable[[Sample], bool] = succeeded
    """A request that does not count loses its round."""
    is_estimate: Callable[[Sample], bool] = lambda sample: False
    is_speed: bool = False
    observed: Callable[[Sample], float | None] = lambda sample: None
    """What scores a round of buffered replies, which give no such figure themselves."""

    @property
    def percents(self) -> tuple[int, ...]:
        return (5, 50, 90, 95, 99) if self.is_speed else (50, 90, 95, 99)

    def value(self, sample: Sample) -> float | None:
        return self.read(sample) if self.counts(sample) else None


def _is_buffered(sample: Sample) -> bool:
    return "buffered" in sample.figures.warnings


def _observed_speed(sample: Sample, tokens: int | None) -> float | None:
    total_s = sample.figures.total_s
    is_prose = not (is_call(sample) or sample.task)
    return tokens / total_s if tokens and total_s and is_prose and _is_buffered(sample) else None


def is_call(sample: Sample) -> bool:
    return sample.figures.call_done_s is not None


def metrics_for(answer_tokens: int) -> dict[str, Metric]:
    """For a tool call, the time for an answer is the time to the complete call.

    For an agent's task, it is the time for the whole task.
    """

    def time_for_answer_s(sample: Sample) -> float | None:
        """Dropping buffered replies would flatter a lane whose slow replies come that way."""
        if sample.task:
            return sample.figures.total_s
        time_s = ranked_time_s(sample.figures, answer_tokens)
        return sample.figures.total_s if time_s is None and _is_buffered(sample) else time_s

    metrics = (
        Metric(
            TIME_FOR_ANSWER,
            time_for_answer_s,
            _had_its_say,
            lambda sample: sample.figures.standard_is_estimate and not sample.task,
        ),
        Metric(FIRST_ANSWER, lambda s: s.figures.first_answer_s, _had_its_say),
        Metric(
            STANDARD_SPEED,
            lambda sample: sample.figures.standard_tokens_per_s,
            is_estimate=lambda sample: sample.figures.standard_is_estimate,
            is_speed=True,
            observed=lambda sample: _observed_speed(sample, sample.standard_output_tokens),
        ),
        Metric("ttft_s", lambda sample: sample.figures.ttft_s),
        Metric(
            "tokens_per_s",
            lambda sample: sample.figures.tokens_per_s,
            is_estimate=lambda sample: sample.figures.rate_is_estimate,
            is_speed=True,
            observed=lambda sample: _observed_speed(sample, sample.figures.output_tokens),
        ),
        Metric("total_s", lambda sample: sample.figures.total_s),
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
    independent = dependence_in(measured[0][1].stage).independent_values(measured) if ordered else 0
    return Distribution(
        ordered,
        rounds,
        {p: percentile(ordered, p / 100, independent) for p in metric.percents if ordered},
        any(metric.is_estimate(sample) for _, sample in measured),
    )
