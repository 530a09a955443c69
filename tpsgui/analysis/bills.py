"""What the average request costs at one lane, estimated from the requests that were sent.

With a log, each request's cost is split in three: input that the log shows to be repeated, other
input, and output. Each part is scaled by the log's size over the sample's (a ratio estimate), so
a sample with too few long conversations, or too many first turns, still gives the log's cost.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpsgui.analysis.statistics import Floats, student_factor
from tpsgui.measure.timeline import Bill, Cost, Price
from tpsgui.model.results import Sample
from tpsgui.prompts.traffic import AverageRequest, Logged, Traffic

_NARROWEST_RANGE = 0.02
_USUAL_PROPORTIONS = Price(1.0, 4.0, 0.5)
"""Only splits a total charge for scaling, where the charges show no prices of their own."""
_FEWEST_TO_FIT_PRICES = 10

# A request's dollars are a table with a row for each part. Its columns are those of `CostSplit`,
# and then the cost without caching.
_REPEATED, _FRESH, _REPLY = range(3)
_UNCACHED = 3


@dataclass(frozen=True)
class CostSplit:
    input_usd: float
    """Of input that no cache held, with cache writes and whatever failed requests cost."""
    cached_input_usd: float
    output_usd: float


@dataclass(frozen=True)
class RequestCost:
    """Of one request that succeeds, so that failing does not make a lane look cheap."""

    usd: float
    low_usd: float
    high_usd: float
    """The 95% range."""
    split: CostSplit | None
    """None where the vendor reported only a total charge."""
    uncached_usd: float | None
    """Had nothing been cached. None where the price of that is not known."""
    requests: int
    conversations: int
    """What it rests on. Without a log, each request counts as a conversation."""
    cut_replies: int
    """How many of those replies our token ceiling cut short, which makes the cost too low."""
    is_estimate: bool
    """Some token counts or prices were estimates, or some replies had no price."""


def request_cost(samples: Sequence[Sample], traffic: Traffic | None) -> RequestCost | None:
    """From one lane's samples, of any stages. None if none of them succeeded at a known cost."""
    good = [sample for sample in samples if sample.figures.status == "ok"]
    priced = [(sample, sample.cost) for sample in good if sample.cost]
    if not priced:
        return None
    if not all(sample.logged for sample, _ in priced):
        traffic = None
    wasted_usd = sum(s.cost.usd for s in samples if s.cost and s.figures.status != "ok") / len(good)
    dollars, sizes = _by_conversation(priced, traffic)
    average = _sizes(traffic.average if traffic else None, traffic)
    columns = _scaled(dollars.sum(axis=0), sizes.sum(axis=0), average)
    usd = float(columns[:_UNCACHED].sum()) + wasted_usd
    reach_usd = max(_NARROWEST_RANGE * usd, _reach_usd(dollars, sizes, average))
    if len(sizes) == 1 and not (traffic and traffic.conversations == 1):
        reach_usd = usd  # one conversation says nothing about how the others differ
    fresh_usd, cached_usd, output_usd, uncached_usd = map(float, columns)
    is_itemised = all(cost.bill for _, cost in priced)
    has_full_price = all(_shows_full_price(sample, cost) for sample, cost in priced)
    return RequestCost(
        usd=usd,
        low_usd=max(0.0, usd - reach_usd),
        high_usd=usd + reach_usd,
        split=CostSplit(fresh_usd + wasted_usd, cached_usd, output_usd) if is_itemised else None,
        uncached_usd=uncached_usd + wasted_usd if has_full_price else None,
        requests=len(priced),
        conversations=len(sizes),
        cut_replies=sum("hit_ceiling" in sample.figures.warnings for sample, _ in priced),
        is_estimate=len(priced) < len(good) or any(cost.estimate for _, cost in priced),
    )


def _shows_full_price(sample: Sample, cost: Cost) -> bool:
    """A total hides what caching saved, and so does a list price with its discount mixed in."""
    if not (sample.figures.cached_tokens or sample.figures.cache_write_tokens):
        return True
    if cost.bill is None:
        return False
    return cost.source == "own" or cost.bill.price.cached_input_usd_per_million is not None


def _by_conversation(
    priced: list[tuple[Sample, Cost]], traffic: Traffic | None
) -> tuple[Floats, Floats]:
    """Each conversation's dollars and sizes. A request that was sent again counts once."""
    proportions = _proportions([sample for sample, cost in priced if cost.bill is None])
    uses = Counter(sample.logged for sample, _ in priced)
    units: dict[int, int] = {}
    dollars, sizes = np.zeros((len(priced), 3, 4)), np.zeros((len(priced), 4))
    for number, (sample, cost) in enumerate(priced):
        logged = sample.logged if traffic else None
        unit = units.setdefault(logged.conversation if logged else number, len(units))
        weight = 1 / uses[logged] if logged else 1.0
        dollars[unit] += weight * _dollars(sample, cost, logged, proportions)
        sizes[unit] += weight * _sizes(logged, traffic)
    return dollars[: len(units)], sizes[: len(units)]


def _sizes(logged: Logged | AverageRequest | None, traffic: Traffic | None) -> Floats:
    """Of each part, then 1 for the request itself. Without a log, all requests are alike."""
    if logged is None or traffic is None:
        return np.array([0.0, 1.0, 1.0, 1.0])
    output = traffic.average.output_tokens if logged.output_tokens is None else logged.output_tokens
    fresh = logged.input_tokens - logged.repeated_tokens
    return np.array([logged.repeated_tokens, fresh, output or 0.0, 1.0])


def _counts(sample: Sample) -> tuple[int, int, int]:
    """Input tokens, the cached among them, and output tokens."""
    figures = sample.figures
    input_tokens = figures.billed_input_tokens or 1
    cached = min(figures.cached_tokens or 0, input_tokens)
    return input_tokens, cached, figures.billed_output_tokens or 0


def _proportions(charged: list[Sample]) -> Price:
    """The prices that best explain total charges."""
    if len(charged) < _FEWEST_TO_FIT_PRICES:
        return _USUAL_PROPORTIONS
    counts = np.array(
        [(total - cached, out, cached) for total, cached, out in map(_counts, charged)]
    )
    charges = np.array([sample.cost.usd if sample.cost else 0.0 for sample in charged])
    fresh, output, cached = map(float, np.linalg.lstsq(counts, charges * 1e6, rcond=None)[0])
    is_sound = fresh > 0 and output > 0 and cached > -1e-9
    return Price(fresh, output, max(0.0, cached)) if is_sound else _USUAL_PROPORTIONS


def _dollars(sample: Sample, cost: Cost, logged: Logged | None, proportions: Price) -> Floats:
    input_tokens, cached_tokens, output_tokens = _counts(sample)
    bill = cost.bill or Bill(proportions, input_tokens, output_tokens, cached_tokens)
    price, total = bill.price, float(bill.input_tokens)
    cached = float(min(bill.cached_tokens, total))
    written = min(bill.cache_write_tokens, total - cached)
    repeated = 0.0
    if logged:
        marker = min(sample.marker_tokens, total / 2)
        total -= marker
        if logged.turn:  # the marker came with an earlier turn, so it is cached like that
            cached = max(0.0, cached - marker)
        cached = min(cached, total)
        written = min(written, total - cached)
        repeated = total * logged.repeated_tokens / max(1, logged.input_tokens)
    # A cache holds the start of a prompt, and what is written to it comes next.
    early_cached = min(cached, repeated)
    early_written = min(written, repeated - early_cached)
    output_usd = price.usd(0, bill.output_tokens)
    table = np.array(
        [
            _input_dollars(price, repeated, early_cached, early_written),
            _input_dollars(price, total - repeated, cached - early_cached, written - early_written),
            (0.0, 0.0, output_usd, output_usd),
        ]
    )
    return table * (cost.usd / bill.usd) if bill.usd else table


def _input_dollars(price: Price, tokens: float, cached: float, written: float) -> tuple[float, ...]:
    uncached_usd = price.usd(tokens - cached, 0, 0, written)
    return uncached_usd, price.usd(cached, 0, cached), 0.0, price.usd(tokens, 0)


def _scaled(dollars: Floats, sizes: Floats, average: Floats) -> Floats:
    """The columns for the average request, from a sample's sums, or from a stack of those."""
    input_ratio = (average[_REPEATED] + average[_FRESH]) / np.maximum(
        sizes[..., _REPEATED] + sizes[..., _FRESH], 1e-9
    )
    ratios = average[:3] / np.maximum(sizes[..., :3], 1e-9)
    # A sample that lacks a part cannot price it apart, so its input goes as one.
    lacks = sizes[..., :3] < 1e-6
    as_one = lacks[..., _REPEATED] | lacks[..., _FRESH]
    for part in (_REPEATED, _FRESH):
        ratios[..., part] = np.where(as_one, input_ratio, ratios[..., part])
    ratios[..., _REPLY] = np.where(lacks[..., _REPLY], 1 / sizes[..., 3], ratios[..., _REPLY])
    columns: Floats = (dollars * ratios[..., np.newaxis]).sum(axis=-2)
    return columns


def _reach_usd(dollars: Floats, sizes: Floats, average: Floats) -> float:
    """Half the 95% range, by leaving out each conversation in turn (the jackknife)."""
    if (count := len(sizes)) < 2:
        return 0.0
    others = _scaled(dollars.sum(axis=0) - dollars, sizes.sum(axis=0) - sizes, average)
    variance = (count - 1) * float(others[:, :_UNCACHED].sum(axis=1).var())
    return student_factor(count - 1) * math.sqrt(variance)
