"""The workbook's Costs sheet, whose totals follow the prices and the volume that a reader types."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from msgspec.structs import astuple

from tpsgui.analysis.bills import RequestCost, request_cost
from tpsgui.analysis.metrics import succeeded
from tpsgui.decision.contest import LaneInRun
from tpsgui.decision.costs import Servers, billed_samples
from tpsgui.decision.vendors import Vendor
from tpsgui.drawing.theme import LIGHT, WARNING_TINT
from tpsgui.measure.timeline import Price
from tpsgui.model.results import Sample
from tpsgui.reports.bench.inputs import BenchReport
from tpsgui.reports.spreadsheets import write_row
from tpsgui.wording.bench.advice import Adviser
from tpsgui.wording.bench.cost_tables import mean_price

_VOLUME, _FIRST_ROW = "$B$3", 6
_TOTALS = ("Vendor", "Result", "$ per 1,000 requests", "$ a month", "$ a year")
_RANGE = ("$ a year at least (95%)", "$ a year at most (95%)")
_KINDS = ("input", "output", "cached input", "cache write")
_BASES = (
    "Vendor",
    "Location",
    "$ per 1,000 requests",
    *(f"$ per million {kind} tokens" for kind in _KINDS),
    *(f"{kind.capitalize()} tokens a request" for kind in _KINDS),
    "$ per 1,000 as measured",
    "$ an hour for a server",
    "Servers",
)
_PER_THOUSAND = (
    "=IF(COUNT(D{n}:E{n},H{n}:I{n})=4,((H{n}-J{n}-K{n})*D{n}+I{n}*E{n}"
    "+J{n}*IF(ISNUMBER(F{n}),F{n},D{n})+K{n}*IF(ISNUMBER(G{n}),G{n},D{n}))/1000,"
    'IF(ISNUMBER(L{n}),L{n},""))'
)
_NOTE = (
    "Change the shaded cells. A blank cache price is the input price. Input tokens include cached "
    "ones, and with a log are those of its average request. Locations share the volume equally."
)


def _tokens(sample: Sample) -> list[int]:
    counts = (sample.cost and sample.cost.bill) or sample.figures
    input_tokens = counts.input_tokens or 0
    cached = min(counts.cached_tokens or 0, input_tokens)
    written = min(counts.cache_write_tokens or 0, input_tokens - cached)
    return [input_tokens, counts.output_tokens or 0, cached, written]


def _scaled(tokens: list[float], price: Price, cost: RequestCost) -> list[float]:
    """From the sample's average request to the log's, which the bill is of."""
    total, output, cached, written = tokens
    if (split := cost.split) is None:
        return tokens

    def ratio(wanted_usd: float, sampled_usd: float) -> float:
        return wanted_usd / sampled_usd if sampled_usd else 1.0

    fresh = ratio(split.input_usd, price.usd(total - cached, 0, 0, written))
    hits = cached * ratio(split.cached_input_usd, price.usd(cached, 0, cached))
    output *= ratio(split.output_usd, price.usd(0, output))
    scaled = ((total - cached) * fresh + hits, output, hits, written * fresh)
    return [round(each, 9) for each in scaled]  # or 1,200 is stored as 1199.999999999999


def _basis(entry: LaneInRun) -> tuple[Price | None, Sequence[float | None], RequestCost | None]:
    """The price, and the tokens of each of `_KINDS` in a request that succeeded."""
    samples = billed_samples(entry) or (entry.shown.samples if entry.shown else [])
    cost = request_cost(samples, entry.findings.results.traffic)
    good = [sample for sample in samples if succeeded(sample) and (sample.cost or not cost)]
    bills = [sample.cost.bill for sample in good if sample.cost and sample.cost.bill]
    price = mean_price(bills) if bills and len(bills) == len(good) else None
    if not (good and (price or all(sample.figures.input_tokens for sample in good))):
        return price, [None for _ in _KINDS], cost
    tokens = [fmean(kind) for kind in zip(*map(_tokens, good), strict=True)]
    return price, _scaled(tokens, price, cost) if price and cost else tokens, cost


class _Sheet:
    """Rows count from 1. Every formula carries its value, for programs that do not calculate."""

    def __init__(self, book: Any, sheet: Any, report: BenchReport) -> None:
        self._sheet, self._adviser = sheet, Adviser(report.decision)
        self._monthly = report.decision.contest.monthly_requests
        self._dollars, self._cents = (
            book.add_format({"num_format": each}) for each in ("#,##0.00", "#,##0.00##")
        )
        shaded = {"bg_color": WARNING_TINT, "border": 1, "border_color": LIGHT.border}
        self._volume, self._rate = (
            book.add_format(shaded | {"num_format": each}) for each in ("#,##0", "0.00####")
        )
        self._header = book.add_format({"bold": True, "bg_color": LIGHT.raised, "text_wrap": True})
        self._title = book.add_format({"bold": True, "font_size": 16})

    def _formula(self, row: int, column: int, text: str, value: float | None) -> None:
        style = self._cents if column == 2 else self._dollars
        self._sheet.write_formula(row - 1, column, text, style, "" if value is None else value)

    def _editable(self, row: int, column: int, value: float | None, style: Any) -> None:
        if value is None:
            self._sheet.write_blank(row - 1, column, None, style)
        else:
            self._sheet.write_number(row - 1, column, value, style)

    def _headings(self, row: int, titles: Sequence[str]) -> None:
        self._sheet.set_row(row - 1, 32)
        write_row(self._sheet, row - 1, titles, self._header)

    def _totals(self, n: int, vendor: Vendor, first: int, last: int) -> None:
        """`first` and `last` are the rows that it follows from."""
        decision, cost = self._adviser.decision, vendor.cost
        yearly_usd = cost.yearly_usd if cost else None
        write_row(
            self._sheet, n - 1, [self._adviser.naming.name(vendor), self._adviser.status(vendor)]
        )
        span = f"C{first}:C{last}"
        each = f'=IF(COUNT({span})={last + 1 - first},AVERAGE({span}),"")'
        monthly = f'=IF(COUNT(C{n},{_VOLUME})=2,C{n}*{_VOLUME}/1000,"")'
        if cost and cost.servers:
            each = f'=IF(N({_VOLUME})>0,1000*D{n}/{_VOLUME},"")'
            monthly = f"=SUMPRODUCT(M{first}:M{last},N{first}:N{last})*8760/12"
        self._formula(n, 2, each, cost.per_thousand_usd if cost else None)
        self._formula(n, 3, monthly, None if yearly_usd is None else yearly_usd / 12)
        self._formula(n, 4, f'=IF(ISNUMBER(D{n}),12*D{n},"")', yearly_usd)
        if (best := decision.leader) and best.cost:
            chosen, chosen_usd = (
                f"$E${_FIRST_ROW + decision.vendors.index(best)}",
                best.cost.yearly_usd,
            )
            more = None if yearly_usd is None or chosen_usd is None else yearly_usd - chosen_usd
            self._formula(n, 5, f'=IF(COUNT(E{n},{chosen})=2,E{n}-{chosen},"")', more)
        for column, ratio in enumerate((cost.low_ratio, cost.high_ratio) if cost else (), 6):
            end_usd = None if yearly_usd is None else yearly_usd * ratio
            self._formula(n, column, f'=IF(ISNUMBER(E{n}),E{n}*{ratio:.6f},"")', end_usd)

    def _by_the_token(self, n: int, entry: LaneInRun) -> None:
        price, tokens, cost = _basis(entry)
        measured_usd = 1000 * cost.usd if cost else None
        self._formula(n, 2, _PER_THOUSAND.format(n=n), measured_usd)
        for column, usd in enumerate(astuple(price) if price else (None for _ in _KINDS), 3):
            self._editable(n, column, usd, self._rate)
        for column, value in enumerate((*tokens, measured_usd), 7):
            self._editable(n, column, value, self._dollars)

    def _by_the_hour(self, n: int, servers: Servers) -> None:
        self._editable(n, 12, servers.usd_per_hour, self._rate)
        growth = f"{_VOLUME}/{self._monthly}" if self._monthly else "1"
        filled = f"{servers.peak_per_held or 0:.9f}*{growth}-0.000001"
        self._formula(n, 13, f"=MAX(1,ROUNDUP({filled},0))", servers.count())

    def fill(self) -> None:
        sheet, naming, vendors = self._sheet, self._adviser.naming, self._adviser.decision.vendors
        sheet.set_column(0, 1, 26)
        sheet.set_column(2, len(_BASES), 17, self._dollars)
        write_row(sheet, 0, ["Costs"], self._title)
        write_row(sheet, 1, [_NOTE])
        write_row(sheet, 2, ["Requests a month"])
        self._editable(3, 1, self._monthly, self._volume)
        self._headings(_FIRST_ROW - 1, [*_TOTALS, "$ a year more than the leader", *_RANGE])
        first = row = _FIRST_ROW + len(vendors) + 2
        for n, vendor in enumerate(vendors, _FIRST_ROW):
            self._totals(n, vendor, row, row + len(vendor.entrant.entries) - 1)
            row += len(vendor.entrant.entries)
        self._headings(first - 1, _BASES)
        owned = ((v, *each) for v in vendors for each in enumerate(v.entrant.entries))
        for n, (vendor, index, entry) in enumerate(owned, first):
            write_row(sheet, n - 1, [naming.name(vendor), naming.places[entry.run]])
            if vendor.cost and vendor.cost.servers:
                self._by_the_hour(n, vendor.cost.servers[index])
            elif entry.usd_per_hour is None:
                self._by_the_token(n, entry)


def fill_costs(book: Any, sheet: Any, report: BenchReport) -> None:
    _Sheet(book, sheet, report).fill()
