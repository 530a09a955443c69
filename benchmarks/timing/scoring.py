"""A client's readings set against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tpsgui.demo.truth import Truth


@dataclass(frozen=True)
class Reading:
    ttft_s: float
    tokens_per_s: float | None
    connect_s: float = 0.0
    lagged: bool = False
    sent_late: bool = False


@dataclass(frozen=True)
class Score:
    pairs: Sequence[tuple[Reading, Truth]]

    @classmethod
    def by_rank(cls, readings: Sequence[Reading], truths: Sequence[Truth]) -> Self:
        """For a client whose requests cannot be told apart. No pairing has a lower mean error."""
        ttfts_s = sorted(reading.ttft_s for reading in readings)
        rates = sorted((reading.tokens_per_s for reading in readings), key=lambda rate: rate or 0)
        rate_ranks = np.argsort(np.argsort([truth.tokens_per_s or 0 for truth in truths]))
        ttft_ranks = np.argsort(np.argsort([truth.ttft_s for truth in truths]))
        if len(readings) != len(truths):
            raise ValueError(f"{len(readings)} readings for {len(truths)} requests")
        ranks = zip(ttft_ranks, rate_ranks, truths, strict=True)
        return cls([(Reading(ttfts_s[i], rates[j]), truth) for i, j, truth in ranks])

    def with_connecting(self) -> "Score":
        """As the peers count it."""
        return Score([(replace(r, ttft_s=r.connect_s + r.ttft_s), t) for r, t in self.pairs])

    def ttft_ms(self, percentile: float = 50) -> float:
        errors_s = [abs(reading.ttft_s - truth.ttft_s) for reading, truth in self.pairs]
        return 1000 * float(np.percentile(errors_s, percentile))

    def rate_percent(self) -> float:
        """The median error. A missing rate is wholly wrong."""
        ratios = [(r.tokens_per_s or 0) / t.tokens_per_s for r, t in self.pairs if t.tokens_per_s]
        return 100 * float(np.median(np.abs(np.array(ratios) - 1)))

    def true_rate(self) -> float:
        return float(np.median([truth.tokens_per_s or 0 for _, truth in self.pairs]))

    def lagged(self) -> int:
        return sum(reading.lagged for reading, _ in self.pairs)

    def span_s(self) -> tuple[float, float]:
        """From the first request's arrival to the last token, by `perf_counter`."""
        truths = [truth for _, truth in self.pairs]
        ends_s = (truth.received_s + truth.last_token_s for truth in truths)
        return min(truth.received_s for truth in truths), max(ends_s)

    def in_flight(self) -> float:
        """The server's mean, from the first request's arrival to the last one's."""
        starts_s = np.array([truth.received_s for _, truth in self.pairs])
        ends_s = starts_s + [truth.last_token_s for _, truth in self.pairs]
        return float((np.minimum(ends_s, starts_s.max()) - starts_s).sum() / np.ptp(starts_s))
