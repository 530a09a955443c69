"""The workbook's Costs sheet, whose totals follow the prices and the volume that a reader types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from msgspec.structs import astuple

from tpsgui.bench.analysis.cost_tables import mean_price
from tpsgui.bench.analysis.decision import Decision
from tpsgui.bench.analysis.metrics import succeeded
from tpsgui.bench.analysis.vendors import Vendor
from tpsgui.drawing.theme import LIGHT
from tpsgui.measure.timeline import Price
from tpsgui.model.results import Sample
from tpsgui.reports.bench.inputs import Run
from tpsgui.reports.bench.look import WARNING_TINT
from tpsgui.reports.spreadsheets import write_row

_VOLUME, _FIRST_ROW = "$B$3", 6
_TOTALS = ("Vendor", "Result", "$ per 1,000 requests", "$ a month", "$ a year")
_KINDS = ("input", "output", "cached input", "cache write")
_BASES = (
    *("Vendor", "Location", "$ per 1,000 requests"),
    *(f"$ per million {kind} tokens" for kind in _KINDS),
    *(f"{kind.capitalize()} tokens a request" for kind in _KINDS),
    "$ per 1,000 as measured",
)
_PER_THOUSAND = (
    "=IF(COUNT(D{n}:E{n},H{n}:I{n})=4,((H{n}-J{n}-K{n})*D{n}+I{n}*E{n}"
    "+J{n}*IF(ISNUMBER(F{n}),F{n},D{n})+K{n}*IF(ISNUMBER(G{n}),G{n},D{n}))/1000,"
    'IF(ISNUMBER(L{n}),L{n},""))'
)
_NOTE = (
    "Change the shaded cells. A blank cache price is the input price. Input tokens include cached "
    "ones. Locations share the volume equally."
)


@dataclass(frozen=True)
class _Basis:
    """What one vendor's cost in one location follows from."""

    location: str
    price: Price | None
    """None if it is unknown, or the vendor reported only its charges."""
    tokens: list[float] | None
    """Of each of `_KINDS`, for a request that succeeded, with those of billed failures added."""
    measured_usd: float | None
    """For 1,000 requests."""


def _tokens(sample: Sample) -> list[int]:
    counts = (sample.cost and sample.cost.bill) or sample.figures
    input_tokens = counts.input_tokens or 0
    cached = min(counts.cached_tokens or 0, input_tokens)
    written = min(counts.cache_write_tokens or 0, input_tokens - cached)
    return [input_tokens, counts.output_tokens or 0, cached, written]


def _basis(run: Run, numbers: list[int]) -> _Basis:
    if not numbers:
        return _Basis(run.location, None, None, None)
    one = run.analysis.results.samples[numbers[0] - 1]
    cell = next(each for each in run.analysis.by_setting[one.stage] if each.lane == one.lane)
    good = [s for s in cell.samples if succeeded(s) and (s.cost or not cell.costs)]
    wasted = [s for s in cell.samples if s.cost and not succeeded(s)]
    bills = [s.cost.bill for s in good + wasted if s.cost and s.cost.bill]
    price = mean_price(bills) if bills and len(bills) == len(good + wasted) else None
    tokens = None
    if good and (price or all(sample.figures.input_tokens is not None for sample in good)):
        tokens = [
            fmean(_tokens(s)[kind] for s in good)
            + sum(_tokens(s)[kind] for s in wasted) / cell.successes
            for kind in range(len(_KINDS))
        ]
    return _Basis(run.location, price, tokens, cell.costs.per_thousand_usd if cell.costs else None)


def _bases(runs: Sequence[Run], vendor: Vendor) -> Iterator[_Basis]:
    requests = zip(vendor.per_thousand_usd.requests, vendor.first_answer_s.requests, strict=True)
    for run, (billed, timed) in zip(runs, requests, strict=True):
        if any(lane.label == vendor.label for lane in run.analysis.results.lanes):
            yield _basis(run, billed or timed)


def fill_costs(book: Any, sheet: Any, runs: Sequence[Run], decision: Decision) -> None:
    """Every formula carries its value, for programs that do not calculate."""
    header = book.add_format({"bold": True, "bg_color": LIGHT.raised, "text_wrap": True})
    dollars, cents = (book.add_format({"num_format": f}) for f in ("#,##0.00", "#,##0.00##"))
    volume, rate = (
        book.add_format(
            {"bg_color": WARNING_TINT, "num_format": f, "border": 1, "border_color": LIGHT.border}
        )
        for f in ("#,##0", "0.00####")
    )
    vendors, choice = decision.vendors, decision.choice
    bases = [list(_bases(runs, vendor)) for vendor in vendors]

    def formula(row: int, column: int, text: str, style: Any, value: float | None) -> None:
        sheet.write_formula(row - 1, column, text, style, "" if value is None else value)

    def editable(row: int, column: int, value: float | None, style: Any) -> None:
        if value is None:
            sheet.write_blank(row - 1, column, None, style)
        else:
            sheet.write_number(row - 1, column, value, style)

    sheet.set_column(0, 1, 26)
    sheet.set_column(2, len(_BASES), 17, dollars)
    write_row(sheet, 0, ["Costs"], book.add_format({"bold": True, "font_size": 16}))
    write_row(sheet, 1, [_NOTE])
    write_row(sheet, 2, ["Requests a month"])
    editable(3, 1, runs[0].analysis.plan.monthly_requests, volume)
    sheet.set_row(_FIRST_ROW - 2, 32)
    write_row(sheet, _FIRST_ROW - 2, [*_TOTALS, choice and "$ a year more than the choice"], header)
    first = row = _FIRST_ROW + len(vendors) + 2
    for n, (vendor, own) in enumerate(zip(vendors, bases, strict=True), _FIRST_ROW):
        write_row(sheet, n - 1, [vendor.name, decision.status(vendor)])
        span, row = f"C{row}:C{row + len(own) - 1}", row + len(own)
        mean = f'=IF(COUNT({span})={len(own)},AVERAGE({span}),"")'
        formula(n, 2, mean, cents, vendor.per_thousand_usd.value)
        monthly = f'=IF(COUNT(C{n},{_VOLUME})=2,C{n}*{_VOLUME}/1000,"")'
        formula(n, 3, monthly, dollars, vendor.monthly_usd.value)
        formula(n, 4, f'=IF(ISNUMBER(D{n}),12*D{n},"")', dollars, vendor.yearly_usd.value)
        if choice:
            chosen = f"$E${_FIRST_ROW + vendors.index(choice)}"
            usd, chosen_usd = vendor.yearly_usd.value, choice.yearly_usd.value
            more = None if usd is None or chosen_usd is None else usd - chosen_usd
            formula(n, 5, f'=IF(COUNT(E{n},{chosen})=2,E{n}-{chosen},"")', dollars, more)
    sheet.set_row(first - 2, 32)
    write_row(sheet, first - 2, _BASES, header)
    pairs = ((vendor, basis) for vendor, own in zip(vendors, bases, strict=True) for basis in own)
    for n, (vendor, basis) in enumerate(pairs, first):
        counts: Sequence[float | None] = basis.tokens or [None for _ in _KINDS]
        write_row(
            sheet, n - 1, [vendor.name, basis.location, *[None] * 5, *counts, basis.measured_usd]
        )
        formula(n, 2, _PER_THOUSAND.format(n=n), cents, basis.measured_usd)
        for column, usd in enumerate(astuple(basis.price) if basis.price else [None] * 4, 3):
            editable(n, column, usd, rate)
