"""What prompt caches did: each lane's hit rate, and its wait with and without a hit."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from tpsgui.analysis.metrics import succeeded
from tpsgui.model.results import Sample

# Servers cache the few tokens of their chat template even when the prompt is new.
_LEAST_SHARE_IN_A_HIT = 0.1


@dataclass(frozen=True)
class CacheUse:
    hit_rate: float | None = None
    """The share of input tokens that came from the cache. None if the lane never says."""
    hits: int | None = None
    misses: int | None = None
    ttft_with_hit_s: float | None = None
    ttft_without_hit_s: float | None = None


def cache_use(samples: Sequence[Sample]) -> CacheUse:
    """Some vendors leave the count out when it is 0, so one report is enough for a lane."""
    counted = [s.figures for s in samples if succeeded(s) and s.figures.input_tokens]
    if all(figures.cached_tokens is None for figures in counted):
        return CacheUse()
    waits_s: dict[bool, list[float | None]] = {True: [], False: []}
    all_cached = all_input = 0
    for figures in counted:
        input_tokens = figures.input_tokens or 0
        cached = min(figures.cached_tokens or 0, input_tokens)
        all_cached, all_input = all_cached + cached, all_input + input_tokens
        waits_s[cached >= _LEAST_SHARE_IN_A_HIT * input_tokens].append(figures.ttft_s)

    def typical_s(is_hit: bool) -> float | None:
        known = [wait_s for wait_s in waits_s[is_hit] if wait_s is not None]
        return median(known) if known else None

    hits, misses = len(waits_s[True]), len(waits_s[False])
    return CacheUse(all_cached / all_input, hits, misses, typical_s(True), typical_s(False))


def lacks_cached_price(sample: Sample) -> bool:
    cost = sample.cost
    if not (cost and cost.source == "own" and cost.bill):
        return False
    is_hit = cost.bill.cached_tokens >= max(1, _LEAST_SHARE_IN_A_HIT * cost.bill.input_tokens)
    return is_hit and cost.bill.price.cached_input_usd_per_million is None
