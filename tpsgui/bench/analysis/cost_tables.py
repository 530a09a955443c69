"""What the lanes cost, and the prices, counts and cache hits from which that follows."""

from collections.abc import Collection, Iterable
from statistics import fmean

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.caching import CacheUse, cache_use
from tpsgui.bench.analysis.cells import Cell
from tpsgui.bench.analysis.metrics import succeeded
from tpsgui.bench.analysis.table_parts import Table, by_lane
from tpsgui.measure.timeline import Bill, Cost, Price
from tpsgui.text import formatting
from tpsgui.text.formatting import DASH, usd

_SOURCES = {"own": "Your price", "stream": "Reported charge", "genai-prices": "List price"}


def _source(cost: Cost) -> str:
    return f"≈ List price: {cost.stand_in_price}" if cost.stand_in_price else _SOURCES[cost.source]


def mean_price(bills: list[Bill]) -> Price:
    """Weighted by tokens, so that price times mean count gives the mean cost."""
    if len({bill.price for bill in bills}) == 1:
        return bills[0].price
    all_usd = sum(bill.usd for bill in bills)
    output_usd = sum(bill.price.usd(0, bill.output_tokens) for bill in bills)
    return Price(
        (all_usd - output_usd) * 1e6 / max(1, sum(bill.input_tokens for bill in bills)),
        output_usd * 1e6 / max(1, sum(bill.output_tokens for bill in bills)),
    )


def _basis(cell: Cell, counts: Collection[str]) -> list[str]:
    costs = [sample.cost for sample in cell.samples if sample.cost and succeeded(sample)]
    sources = ", ".join(dict.fromkeys(map(_source, costs))) or DASH
    bills = [cost.bill for cost in costs if cost.bill]
    if not bills or len(bills) < len(costs):
        return [sources, DASH, *[DASH] * len(counts)]
    mark = "≈ " * any(
        (sample.cost and sample.cost.estimate)
        and (sample.figures.count_is_estimate or sample.figures.input_tokens is None)
        for sample in filter(succeeded, cell.samples)
    )
    price_mark = "≈ " * any(cost.stand_in_price for cost in costs)
    means = (f"{mark}{fmean(getattr(bill, name) for bill in bills):,.1f}" for name in counts)
    return [sources, price_mark + formatting.price(mean_price(bills)), *means]


def prices_table(analysis: Analysis) -> Table:
    priced = any(cell.costs for cell in analysis.cells)
    bills = [s.cost.bill for s in analysis.results.samples if s.cost and s.cost.bill]
    counts = {"input_tokens": ">Billed in"}
    for name, title in (("cached_tokens", ">Cached"), ("cache_write_tokens", ">Cache write")):
        if any(getattr(bill, name) for bill in bills):
            counts[name] = title
    counts["output_tokens"] = ">Billed out"
    rows = [(cell.lane, cell.setting, _basis(cell, counts)) for cell in analysis.cells if priced]
    columns = ["Source", ">Per million tokens", *counts.values()]
    note = (
        "Mean tokens of a request that succeeded, with any reasoning, by the vendor's count "
        "unless marked ≈. A list price is from genai-prices, after any discount for cached tokens."
    )
    note += " Billed in includes the tokens read from or written to a cache." * (len(counts) > 2)
    return by_lane(analysis, "prices", "What the cost rests on", columns, rows, note)


def cache_table(analysis: Analysis) -> Table:
    """Where caches were avoided, it has rows only if one was hit all the same."""
    uses = [(cell, cache_use(cell.samples)) for cell in analysis.cells]
    is_shown = analysis.plan.workload.cache_mode != "none" or any(use.hits for _, use in uses)

    def figures(use: CacheUse) -> list[str]:
        if use.hits is None or use.misses is None:
            return ["Not reported", DASH, DASH, DASH]
        waits = map(formatting.duration, (use.ttft_with_hit_s, use.ttft_without_hit_s))
        return [
            formatting.percent(use.hit_rate),
            f"{use.hits:,} of {use.hits + use.misses:,}",
            *waits,
        ]

    rows = [(cell.lane, cell.setting, figures(use)) for cell, use in uses if is_shown]
    columns = [">Hit rate", ">Requests with a hit", ">Wait with a hit", ">Wait without"]
    note = (
        "The hit rate is the share of input tokens that the vendor read from its cache. A "
        "request with a hit had a tenth or more cached. Waits are median times to first token."
    )
    if any(use.hits and not use.misses for _, use in uses):
        note += " Where every request had a hit, a run in cache mode “none” shows the wait without."
    return by_lane(analysis, "cache", "Cache hits", columns, rows, note)


def amounts(cell: Cell, names: Iterable[str]) -> list[str]:
    costs = cell.costs
    return [usd(getattr(costs, name), costs.estimate, 3) if costs else DASH for name in names]


def cost_table(analysis: Analysis) -> Table:
    columns = {"per_thousand_usd": ">Per 1,000 requests"}
    if volume := analysis.plan.monthly_requests:
        columns["per_month_usd"] = f">For {volume:,} a month"
    if analysis.plan.slo:
        columns["per_slo_request_usd"] = ">Per request that met the SLO"

    priced = any(cell.costs for cell in analysis.cells)
    rows = [(cell.lane, cell.setting, amounts(cell, columns)) for cell in analysis.cells if priced]
    note = (
        "US dollars for requests that succeed, with any charge for failed ones spread over them. "
        "A dash means no known price, or no request to divide by."
    )
    return by_lane(analysis, "cost", "Cost", list(columns.values()), rows, note)
