"""What the lanes cost, and the prices, counts and cache hits from which that follows."""

from collections.abc import Collection, Iterator
from statistics import fmean

from tpsgui.analysis.caching import CacheUse, cache_use
from tpsgui.analysis.cells import Cell
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import succeeded
from tpsgui.decision.decision import BreakEven, Decision
from tpsgui.measure.timeline import Bill, Cost, Price
from tpsgui.text import formatting
from tpsgui.text.formatting import DASH, usd
from tpsgui.wording.bench.money import Money, amount_text, volume_text
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.bench.table_parts import by_lane
from tpsgui.wording.table import Table, TableCell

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
    priced = [(s.cost, s.figures) for s in cell.samples if s.cost and succeeded(s)]
    sources = ", ".join(dict.fromkeys(_source(cost) for cost, _ in priced)) or DASH
    bills = [cost.bill for cost, _ in priced if cost.bill]
    if not bills or len(bills) < len(priced):
        return [sources, DASH, *(DASH for _ in counts)]
    is_rough = any(c.estimate and (f.count_is_estimate or not f.input_tokens) for c, f in priced)
    mark, price = "≈ " if is_rough else "", formatting.price(mean_price(bills))
    means = (f"{mark}{fmean(getattr(bill, name) for bill in bills):,.1f}" for name in counts)
    return [sources, f"≈ {price}" if any(c.stand_in_price for c, _ in priced) else price, *means]


def _priced_cells(run: Findings) -> list[Cell]:
    by_token = [cell for cell in run.cells if cell.lane not in run.results.terms.usd_per_hour]
    return by_token if any(cell.cost for cell in by_token) else []


def prices_table(run: Findings) -> Table:
    bills = [s.cost.bill for s in run.results.samples if s.cost and s.cost.bill]
    cached = {"cached_tokens": ">Cached", "cache_write_tokens": ">Cache write"}
    cached = {name: title for name, title in cached.items() if any(getattr(b, name) for b in bills)}
    counts = {"input_tokens": ">Billed in", **cached, "output_tokens": ">Billed out"}
    rows = ((cell.lane, cell.stage, _basis(cell, counts)) for cell in _priced_cells(run))
    note = (
        "Mean tokens of a request that succeeded, with any reasoning, by the vendor's count "
        "unless marked ≈. A list price is from genai-prices, after any discount for cached tokens."
    )
    note += " Billed in includes the tokens read from or written to a cache." if cached else ""
    headings = ["Source", ">Per million tokens", *counts.values()]
    return by_lane(run, "prices", "What the cost rests on", headings, rows, note)


def cache_table(run: Findings) -> Table:
    """Where caches were avoided, it has rows only if one was hit all the same."""
    uses = [(cell, cache_use(cell.samples)) for cell in run.cells]
    is_shown = run.plan.workload.cache_mode != "none" or any(use.hits for _, use in uses)

    def figures(use: CacheUse) -> list[str]:
        if use.hits is None or use.misses is None:
            return ["Not reported", DASH, DASH, DASH]
        waits = map(formatting.duration, (use.ttft_with_hit_s, use.ttft_without_hit_s))
        with_hit = f"{use.hits:,} of {use.hits + use.misses:,}"
        return [formatting.percent(use.hit_rate), with_hit, *waits]

    rows = [(cell.lane, cell.stage, figures(use)) for cell, use in uses if is_shown]
    headings = [">Hit rate", ">Requests with a hit", ">Wait with a hit", ">Wait without"]
    note = (
        "The hit rate is the share of input tokens that the vendor read from its cache. A "
        "request with a hit had a tenth or more cached. Waits are median times to first token."
    )
    if any(use.hits and not use.misses for _, use in uses):
        note += " Where every request had a hit, a run in cache mode “none” shows the wait without."
    return by_lane(run, "cache", "Cache hits", headings, rows, note)


def per_thousand_text(cell: Cell) -> str:
    return usd(1000 * cell.cost.usd, cell.cost.is_estimate, 3) if cell.cost else DASH


def cost_table(run: Findings) -> Table:
    def figures(cell: Cell) -> Iterator[str]:
        yield per_thousand_text(cell)
        if run.slo:
            yield usd(cell.usd_per_slo_request, bool(cell.cost and cell.cost.is_estimate), 3)

    headings = [">Per 1,000 requests", *([">Per request that met the SLO"] if run.slo else [])]
    rows = ((cell.lane, cell.stage, [*figures(cell)]) for cell in _priced_cells(run))
    note = (
        "US dollars for requests that succeed, with any charge for failed ones spread over them. "
        "A dash means no known price, or no request to divide by."
    )
    return by_lane(run, "cost", "Cost", headings, rows, note)


def _break_even_cell(found: BreakEven | None) -> TableCell:
    if found is None:
        return TableCell(DASH)
    note = "requests a month" if found.is_tested else "if one server can keep up"
    return TableCell(volume_text(found.monthly_requests), note)


def bill_table(decision: Decision) -> Table:
    """One for all locations."""
    naming, money = Naming(decision.contest), Money(decision)
    rows: list[list[str | TableCell]] = []
    places = naming.places if naming.places[1:] else []
    for vendor in decision.vendors:
        if (cost := vendor.cost) is None or (yearly_usd := cost.yearly_usd) is None:
            continue
        own_usd = (cost.yearly_usd_by_run.get(run) for run in range(len(places)))
        rows.append(
            [
                TableCell(naming.name(vendor), lane=vendor.entrant.lane),
                *(DASH if each is None else amount_text(each, cost.estimate) for each in own_usd),
                amount_text(yearly_usd / 12, cost.estimate),
                TableCell(money.text(cost), money.range_text(cost)),
                money.text(cost, cost.uncached_ratio) if cost.uncached_ratio else DASH,
                _break_even_cell(decision.break_even(vendor)),
            ]
        )
    headings = ["Vendor", *(f">{place}" for place in places), ">A month", ">A year"]
    headings += [">Without caching", ">Breaks even at"]
    if not any(vendor.cost and vendor.cost.servers for vendor in decision.vendors):
        headings, rows = headings[:-1], [row[:-1] for row in rows]
    note = "Each range holds with 95% confidence, and is never narrower than 2% either way."
    if monthly := decision.contest.monthly_requests:
        shared = ", shared equally among the locations" if places else ""
        note = f"For {monthly:,} requests a month{shared}. {note}"
    return Table.of("bill", "The yearly bill", headings, rows, note)
