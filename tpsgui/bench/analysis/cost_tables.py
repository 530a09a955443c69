"""What the lanes cost, and the prices and counts from which a reader can work that out."""

from collections.abc import Iterable

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.cells import Cell
from tpsgui.bench.analysis.metrics import succeeded
from tpsgui.bench.analysis.table_parts import Table, by_lane
from tpsgui.measure import formatting
from tpsgui.measure.formatting import DASH, usd
from tpsgui.measure.timeline import Cost, Price

_SOURCES = {"own": "Your price", "stream": "Reported charge", "genai-prices": "List price"}


def _source(cost: Cost) -> str:
    return f"≈ List price: {cost.stand_in_price}" if cost.stand_in_price else _SOURCES[cost.source]


def _basis(cell: Cell) -> list[str]:
    costs = [sample.cost for sample in cell.samples if sample.cost and succeeded(sample)]
    sources = ", ".join(dict.fromkeys(map(_source, costs))) or DASH
    bills = [cost.bill for cost in costs if cost.bill]
    if not bills or len(bills) < len(costs):
        return [sources, DASH, DASH, DASH]
    tokens_in = sum(bill.input_tokens for bill in bills)
    tokens_out = sum(bill.output_tokens for bill in bills)
    # Weighted by tokens, so that price times mean count gives the mean cost.
    price = Price(
        sum(bill.price.usd(bill.input_tokens, 0) for bill in bills) * 1e6 / max(1, tokens_in),
        sum(bill.price.usd(0, bill.output_tokens) for bill in bills) * 1e6 / max(1, tokens_out),
    )
    mark = "≈ " * any(
        (sample.cost and sample.cost.estimate)
        and (sample.figures.count_is_estimate or sample.figures.input_tokens is None)
        for sample in filter(succeeded, cell.samples)
    )
    price_mark = "≈ " * any(cost.stand_in_price for cost in costs)
    means = (f"{mark}{tokens / len(bills):,.1f}" for tokens in (tokens_in, tokens_out))
    return [sources, price_mark + formatting.price(price), *means]


def prices_table(analysis: Analysis) -> Table:
    priced = any(cell.costs for cell in analysis.cells)
    rows = [(cell.lane, cell.setting, _basis(cell)) for cell in analysis.cells if priced]
    columns = ["Source", ">Per million tokens", ">Billed in", ">Billed out"]
    note = (
        "Mean tokens of a request that succeeded, with any reasoning, by the provider's count "
        "unless marked ≈. A list price is from genai-prices, after any discount for cached tokens."
    )
    return by_lane(analysis, "prices", "What the cost rests on", columns, rows, note)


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
