"""The decision page, in words and figures. The window, the web page and the PDF all draw this."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from tpsgui.analysis.statistics import percentile
from tpsgui.bench.analysis import Analysis, slo, soundness
from tpsgui.bench.analysis.caching import MODE_SENTENCES, cache_use
from tpsgui.bench.analysis.caveats import SIMULATED, check_caveats
from tpsgui.bench.analysis.charts import line_names, peak_line, planned_peak, styled
from tpsgui.bench.analysis.decision import Decision, money
from tpsgui.bench.analysis.locations import Locations
from tpsgui.bench.analysis.metrics import FIRST_ANSWER
from tpsgui.bench.analysis.vendors import Figure, Requests, TestOutcome, Vendor, VendorTest
from tpsgui.bench.analysis.wording import load_words
from tpsgui.model.names import shared_model
from tpsgui.model.plan import LONG_PROMPT_KIND
from tpsgui.model.results import Sample
from tpsgui.text.formatting import DASH, duration, percent, rate, request_rate, usd
from tpsgui.text.phrases import counted, listed, shortened, simulated_mark
from tpsgui.wording.chart import Axis, Chart, Limit, Series

WHY = "Why"

_MOST_CAVEATS = 3
_LONGEST_MODEL_NAME = 60
_WHOLE_DOLLARS_FROM = 100
_TEST_TITLES = (
    ("Served in full", "prompt and answer"),
    ("Right answers", "of graded cases"),
    ("Met the SLO", "of requests"),
)
_FAULTS = {"serves": "not served in full", "right": "wrong answers", "slo": "missed the SLO"}
_WAITS = {
    FIRST_ANSWER: "Time to first answer",
    "ttft_s": "Time to first token",
    "total_s": "Time to the whole reply",
}


@dataclass(frozen=True)
class Link:
    """The requests behind a figure."""

    title: str
    requests: Requests
    explanation: str = ""


@dataclass(frozen=True)
class Column:
    title: str
    note: str
    is_test: bool = False


@dataclass(frozen=True)
class Entry:
    text: str
    link: Link | None = None
    outcome: TestOutcome | None = None
    """None for a figure that is no test."""
    note: str = ""


@dataclass(frozen=True)
class Row:
    lane: int
    name: str
    status: Entry
    is_choice: bool
    entries: list[Entry]
    """One for each column."""


@dataclass(frozen=True)
class Bar:
    lane: int
    name: str
    parts: list[float]
    """End to end, in the order of the legend."""
    entry: Entry


@dataclass(frozen=True)
class Bars:
    title: str
    note: str
    legend: list[str]
    bars: list[Bar]
    limit: Limit | None = None
    full: float = 0
    """What a bar of the whole width stands for, if not the longest of them."""

    @property
    def longest(self) -> float:
        ends = [sum(bar.parts) for bar in self.bars]
        return max([*ends, self.full, self.limit.value if self.limit else 0]) or 1


@dataclass(frozen=True)
class DecisionPage:
    context: str
    mark: str
    """Says that figures are simulated or provisional."""
    headline: str
    summary: str
    columns: list[Column] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    basis: str = ""
    """The stage, the SLO and the cache mode that the figures are of."""
    panels: list[Chart | Bars] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=dict)
    """Lists of sentences, by title."""
    disagreements: Link | None = None

    @property
    def choice(self) -> Row | None:
        return next((row for row in self.rows if row.is_choice), None)

    @property
    def headline_parts(self) -> tuple[str, str, str]:
        """Before the chosen vendor's name, the name, and after it."""
        if self.choice and (at := self.headline.find(f" {self.choice.name}:") + 1):
            end = at + len(self.choice.name)
            return self.headline[:at], self.choice.name, self.headline[end:]
        return self.headline, "", ""

    @property
    def text(self) -> str:
        """For a screen reader and the clipboard."""
        table = [["Vendor", "Result", *(column.title for column in self.columns)]]
        table += [[r.name, r.status.text, *(e.text for e in r.entries)] for r in self.rows]
        lines = [self.context, self.mark, self.headline, self.summary]
        lines += [*map("\t".join, table if self.rows else []), self.basis]
        lines += [line for title, each in self.notes.items() for line in (title, *each)]
        return "\n".join(filter(None, lines))


def _link(vendor: Vendor, what: str, requests: Requests, explanation: str = "") -> Link | None:
    return Link(f"{vendor.name}: {what}", requests, explanation) if any(requests) else None


def _shared_start(stages: list[str]) -> str:
    """Of "with 8 at once in Oslo" and "with 8 at once in Lima", the part before the place.

    Failing that, the stage of most vendors, so that only the others need a note.
    """
    for parts in (set(stages), {f" {stage}".partition(" in ")[0].strip() for stage in stages}):
        if len(parts) == 1:
            return parts.pop()
    return next((stage for stage in stages if 2 * stages.count(stage) > len(stages)), "")


def _percentile(ordered: Sequence[float], at: float) -> float:
    return percentile(ordered, at / 100, 1).value


def _cost_parts(samples: Sequence[Sample]) -> list[float]:
    """The shares of input, output and cached input. Empty if a vendor reported only a total."""
    bills = [sample.cost.bill for sample in samples if sample.cost and sample.cost.bill]
    total = sum(bill.usd for bill in bills)
    if len(bills) < len(samples) or not total:
        return []
    output = sum(bill.price.usd(0, bill.output_tokens) for bill in bills) / total
    hits = ((bill.price, min(bill.cached_tokens, bill.input_tokens)) for bill in bills)
    cached = sum(price.usd(tokens, 0, tokens) for price, tokens in hits) / total
    return [max(0, 1 - output - cached), output, cached]


class _Writer:
    def __init__(self, runs: Mapping[str, Analysis], decision: Decision) -> None:
        self._places, self._runs = list(runs), list(runs.values())
        self._decision, self._vendors, self._plan = decision, decision.vendors, self._runs[0].plan
        self._complete = all(run.complete for run in self._runs)
        self._wait = next((key for key in _WAITS if getattr(self._plan.slo, key, 0)), FIRST_ANSWER)
        self._tail = round(100 * self._plan.slo.attainment, 6) if self._plan.slo else 95

    def _samples(self, requests: Requests) -> list[Sample]:
        pairs = zip(self._runs, requests, strict=True)
        return [run.results.samples[number - 1] for run, numbers in pairs for number in numbers]

    def _bill(self, vendor: Vendor) -> Figure:
        return vendor.yearly_usd if self._plan.monthly_requests else vendor.per_thousand_usd

    def _cost(self, vendor: Vendor, note: str = "") -> Entry:
        bill = self._bill(vendor)
        text = usd(bill.value, bill.estimate, 3)
        if bill.value and bill.value >= _WHOLE_DOLLARS_FROM:
            text = money(bill.value, bill)
        return Entry(text, _link(vendor, "cost", bill.requests), note=note)

    def _speed(self, vendor: Vendor) -> Entry:
        speed = vendor.standard_tokens_per_s
        return Entry(rate(speed.value, speed.estimate), _link(vendor, "speed", speed.requests))

    def _tests(self) -> Iterator[tuple[Column, list[Entry]]]:
        for index, (title, note) in enumerate(_TEST_TITLES):
            tests, entries = [vendor.tests[index] for vendor in self._vendors], []
            if all(test.outcome == "not_tested" for test in tests):
                continue
            stages = [
                test.title.removeprefix("SLO").strip() * (test.key == "slo") for test in tests
            ]
            shared = _shared_start([*filter(None, stages)])
            for vendor, test, stage in zip(self._vendors, tests, stages, strict=True):
                at_fault = test.outcome == "fail" and any(test.at_fault)
                link = _link(
                    vendor,
                    _FAULTS[test.key] if at_fault else title[0].lower() + title[1:],
                    test.at_fault if at_fault else test.requests,
                    f"{vendor.name} {test.reason}.",
                )
                own = stage.removeprefix(shared).strip()
                entries.append(Entry(test.text, link, test.outcome, own))
            yield Column(title, shared or note, is_test=True), entries

    def _capacity(self, vendor: Vendor) -> Entry:
        held, text = vendor.capacity, DASH
        if held and held.rate:
            text = request_rate(held.rate) + "+" * (held.failed_at is None)
        return Entry(text, _link(vendor, "every stage", vendor.tests[0].requests))

    def _figures(self) -> Iterator[tuple[Column, list[Entry]]]:
        waits = [
            Entry(duration(wait.value), _link(vendor, "time to first answer", wait.requests))
            for vendor in self._vendors
            for wait in [vendor.first_answer_s]
        ]
        yield Column("Starts answering", "median wait"), waits
        if len(self._loads()) > 1 and any(run.capacity for run in self._runs):
            yield Column("Holds", "requests a second"), [*map(self._capacity, self._vendors)]
        elif not self._plan.slo or self._plan.slo.tokens_per_s:
            yield Column("Writes", "standard tokens/s"), [*map(self._speed, self._vendors)]
        if any(self._bill(vendor).value is not None for vendor in self._vendors):
            unit = "a year" if self._plan.monthly_requests else "per 1,000 requests"
            yield Column("Cost", unit), [*map(self._cost, self._vendors)]

    def _status(self, vendor: Vendor) -> Entry:
        test = vendor.deciding_test
        if not self._complete:
            if test and test.outcome == "fail":
                return Entry(f"{test.label} so far", outcome="fail")
            return Entry("Not decided yet", outcome="not_tested")
        return Entry(self._decision.status(vendor), outcome=test.outcome if test else "pass")

    def _loads(self) -> list[float]:
        return sorted({cell.setting.load for run in self._runs for cell in run.cells})

    def _stage(self) -> str:
        """The stage of the vendors' figures, as the end of a sentence."""
        shown = {s.stage for v in self._vendors for s in self._samples(v.first_answer_s.requests)}
        if len(shown) != 1:
            return "at the heaviest load that each vendor ran"
        stage = shown.pop()
        length = f", on prompts of {stage.input_length:,} tokens" if stage.input_length else ""
        heaviest = ", the heaviest load tested" * (self._loads()[1:][-1:] == [stage.load])
        return f"with {load_words(stage)}{heaviest}{length}"

    def _basis(self) -> str:
        plan, said = self._plan, [f"Times and costs were measured {self._stage()}."]
        if plan.slo:
            said.append(f"The service level objective (SLO) is: {slo.describe(plan.slo)}.")
        else:
            said.append("The plan sets no service level objective (SLO), so none was tested.")
        if all(vendor.tests[1].outcome == "not_tested" for vendor in self._vendors):
            said.append("No answers were graded, so a vendor could pass with wrong ones.")
        if plan.slo and plan.slo.tokens_per_s:
            said.append("A standard token is about three quarters of an English word.")
        return " ".join([*said, MODE_SENTENCES[plan.workload.cache_mode]])

    def _waits_s(self, samples: Sequence[Sample]) -> list[float]:
        good = (sample.figures for sample in samples if not sample.error_kind)
        return sorted(s for figures in good if (s := getattr(figures, self._wait)) is not None)

    def _limit(self) -> Limit | None:
        limit_s = getattr(self._plan.slo, self._wait, None)
        return Limit(limit_s, title=f"SLO {duration(limit_s)}") if limit_s else None

    def _load_chart(self) -> Chart:
        length, series = self._plan.input_lengths[-1], []
        names = line_names({vendor.lane: vendor.name for vendor in self._vendors})
        for vendor in self._vendors:
            tails: dict[float, float] = defaultdict(float)
            for run in self._runs:
                for cell in run.cells:
                    own = run.results.lanes[cell.lane].label == vendor.label
                    waits_s = own and self._waits_s(cell.samples)
                    if waits_s and cell.setting.input_length == length:
                        load = cell.setting.load
                        tails[load] = max(tails[load], _percentile(waits_s, self._tail))
            series += [Series(vendor.lane, sorted(tails.items()), names[vendor.lane])] * bool(tails)
        x = Axis("Requests a second", ticks=() if self._plan.is_search else tuple(self._loads()))
        if not self._plan.has_rate:
            x = Axis("Requests at once", log=True, ticks=tuple(self._loads()))
        note = f"{_WAITS[self._wait]}: {self._tail:g}% of replies came sooner than this"
        note += f", on prompts of {length:,} tokens" if length else ""
        note += ", in the slowest location" * (len(self._runs) > 1)
        title = "How does each vendor cope with load?"
        limit, waits_s = self._limit(), [wait_s for each in series for _, wait_s in each.points]
        # One overloaded vendor would press the others and the SLO's line against the axis.
        is_wide = bool(limit and waits_s and min(waits_s) > 0 and max(waits_s) > 5 * limit.value)
        y = Axis("Wait", "s", log=is_wide)
        peak = planned_peak(self._plan)
        peak = peak if peak in self._loads() else None
        limits = [*filter(None, [limit]), *peak_line(peak)]
        return Chart("load", title, x, y, styled(series, "line_and_dots"), note, limits=limits)

    def _wait_bars(self) -> Bars:
        bars = []
        for vendor in self._vendors:
            requests = vendor.first_answer_s.requests
            if waits_s := self._waits_s(self._samples(requests)):
                middle_s, tail_s = (_percentile(waits_s, at) for at in (50, max(50, self._tail)))
                entry = Entry(duration(tail_s), _link(vendor, _WAITS[self._wait].lower(), requests))
                bars.append(Bar(vendor.lane, vendor.name, [middle_s, tail_s - middle_s], entry))
        legend = ["Half of replies", f"{max(50, self._tail):g}% of replies"]
        note = f"{_WAITS[self._wait]}: {legend[1]} came sooner than the figure, {self._stage()}"
        return Bars("How long is the wait?", note, legend, bars, self._limit())

    def _cost_bars(self) -> Bars:
        priced = [(v, total) for v in self._vendors if (total := self._bill(v).value) is not None]
        billed = [self._samples(self._bill(vendor).requests) for vendor, _ in priced]
        shares = [_cost_parts(samples) for samples in billed]
        legend = ["Input", "Output", "Cached input"] * all(shares)
        legend = legend if legend and any(each[2] for each in shares) else legend[:2]
        bars = []
        for (vendor, total), samples, parts in zip(priced, billed, shares, strict=True):
            hit_rate = round(cache_use(samples).hit_rate or 0, 2)
            entry = self._cost(vendor, f"{percent(hit_rate)} cached" * bool(hit_rate))
            amounts = [total * share for share in parts[: len(legend)]] or [total]
            bars.append(Bar(vendor.lane, vendor.name, amounts, entry))
        note = "For 1,000 requests"
        if monthly := self._plan.monthly_requests:
            note = f"A year of {monthly:,} requests a month"
        return Bars("Where does the money go?", note, legend, bars)

    def _speed_bars(self) -> Bars:
        bars = [
            Bar(vendor.lane, vendor.name, [speed], self._speed(vendor))
            for vendor in self._vendors
            if (speed := vendor.standard_tokens_per_s.value)
        ]
        note = "Median standard tokens a second, which count every vendor's text alike"
        least = self._plan.slo and self._plan.slo.tokens_per_s
        limit = Limit(least, title=f"SLO {least:g}") if least else None
        return Bars("How fast does each vendor write?", note, [], bars, limit)

    def _panels(self) -> list[Chart | Bars]:
        chart = self._load_chart() if len(self._loads()) > 1 else None
        waits = chart if chart and chart.series else self._wait_bars()
        made = (waits, self._cost_bars(), self._speed_bars())
        return [each for each in made if isinstance(each, Chart) or each.bars][:2]

    def _context(self) -> str:
        requests = sum(len(run.results.samples) for run in self._runs)
        monthly = self._plan.monthly_requests
        parts = (
            counted(len(self._vendors), "vendor") * bool(self._vendors),
            shortened(shared_model(self._plan), _LONGEST_MODEL_NAME),
            f"{counted(requests, 'request')} measured",
            f"from {listed(self._places)}" * any(self._places),
            f"priced for {monthly:,} requests a month" if monthly else "",
        )
        return " · ".join(filter(None, parts))

    def _caveats(self, caveats: list[str]) -> list[str]:
        """The gravest, without those that concern only vendors that failed anyway."""

        def matters(caveat: str) -> bool:
            named = [
                vendor.deciding_test
                for vendor in self._vendors
                if re.search(rf"(?<!\w){re.escape(vendor.name)}(?!\w)", caveat)
            ]
            failed = named and all(test and test.outcome == "fail" for test in named)
            return caveat != SIMULATED and not failed

        return list(filter(matters, caveats))[:_MOST_CAVEATS]

    def _disagreements(self) -> Link | None:
        requests = [sorted(each.first_wrong for each in run.disagreements) for run in self._runs]
        cases = {
            (bool(self._plan.workload.suite) and place, each.case)
            for place, run in zip(self._places, self._runs, strict=True)
            for each in run.disagreements
        }
        return (
            Link(f"{counted(len(cases), 'case')} where vendors disagree", requests)
            if cases
            else None
        )

    def _columns(self) -> list[tuple[Column, list[Entry]]]:
        return [*self._tests(), *self._figures()]

    def page(self, caveats: list[str]) -> DecisionPage:
        decision = self._decision
        columns = self._columns() if self._vendors else []
        choice = None if decision.is_check else decision.choice
        rows = [
            Row(
                *(vendor.lane, vendor.name, self._status(vendor), vendor is choice),
                [entries[index] for _, entries in columns],
            )
            for index, vendor in enumerate(self._vendors)
        ]
        simulated = simulated_mark(lane.simulated for r in self._runs for lane in r.results.lanes)
        shown = self._caveats(caveats)
        some = f" ({len(shown)} of {len(caveats)})" * (len(shown) < len(caveats))
        notes = {WHY: decision.details, f"Main caveats{some}": shown}
        return DecisionPage(
            self._context(),
            " · ".join(filter(None, (simulated, "Provisional" * (not self._complete)))).upper(),
            decision.headline,
            decision.summary,
            [column for column, _ in columns],
            rows,
            self._basis() if rows else "",
            self._panels() if rows else [],
            {title: sentences for title, sentences in notes.items() if sentences},
            self._disagreements(),
        )


class _CheckWriter(_Writer):
    """The vendor check's page, which has kinds of case in place of times and costs."""

    def _kind(self, vendor: Vendor, kind: VendorTest) -> Entry:
        requests = kind.at_fault if kind.outcome == "fail" and any(kind.at_fault) else kind.requests
        link = _link(vendor, kind.title, requests, f"{vendor.name} {kind.reason}.")
        return Entry(kind.text, link, kind.outcome)

    def _columns(self) -> list[tuple[Column, list[Entry]]]:
        tests = [each for each in self._tests() if each[0].title != _TEST_TITLES[1][0]]
        kinds = [
            (Column(row[0].title, "", is_test=True), [*map(self._kind, self._vendors, row)])
            for row in zip(*(vendor.kinds for vendor in self._vendors), strict=True)
        ]
        return [(Column(tests[0][0].title, "", is_test=True), tests[0][1]), *kinds, *tests[1:]]

    def _status(self, vendor: Vendor) -> Entry:
        if not self._complete:
            return Entry("Not decided yet", outcome="not_tested")
        return Entry(self._decision.status(vendor), outcome=soundness.outcome(vendor))

    def _basis(self) -> str:
        return f"Each kind of case shows its right answers out of those given. {soundness.MEANING}"

    def _caveats(self, caveats: list[str]) -> list[str]:
        wanted = tuple(each for run in self._runs for each in check_caveats(run))
        return [caveat for caveat in caveats if caveat.endswith(wanted)][:_MOST_CAVEATS]

    def _right_bars(self) -> Bars:
        bars = []
        for vendor in self._vendors:
            if (test := vendor.tests[1]).share is not None:
                entry = Entry(test.text, _link(vendor, "right answers", test.requests))
                bars.append(Bar(vendor.lane, vendor.name, [test.share], entry))
        return Bars("How many answers were right?", "Of all kinds together", [], bars, full=1)

    def _input_bars(self) -> Bars:
        bars = []
        for vendor in self._vendors:
            for kind in (each for each in vendor.kinds if each.title == LONG_PROMPT_KIND):
                counts = [sample.figures.input_tokens for sample in self._samples(kind.requests)]
                if any(counts):
                    tokens = median(filter(None, counts))
                    entry = Entry(f"{tokens:,.0f}", _link(vendor, "long prompts", kind.requests))
                    bars.append(Bar(vendor.lane, vendor.name, [tokens], entry))
        note = "Input tokens that each host counted. Hosts of one model should agree."
        return Bars("How much of a long prompt was read?", note, [], bars)

    def _panels(self) -> list[Chart | Bars]:
        return [each for each in (self._right_bars(), self._input_bars()) if each.bars]


def decision_page(analyses: Sequence[Analysis]) -> DecisionPage:
    """Of one run, or of one plan in several locations."""
    writer = _CheckWriter if analyses[0].plan.workload.suite else _Writer
    if len(analyses) > 1:
        locations = Locations(analyses)
        return writer(locations.places, locations.recommendation).page(locations.caveats)
    (only,) = analyses
    return writer({only.results.location: only}, only.recommendation).page(only.caveats)
