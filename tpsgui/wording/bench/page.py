"""The decision page, in words and figures. The window, the terminal and reports all set this."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tpsgui.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED, TIME_FOR_ANSWER
from tpsgui.decision.caveats import all_caveats, main_caveats
from tpsgui.decision.contest import Requests, peak_rate
from tpsgui.decision.decision import Decision
from tpsgui.decision.graded import kind_rulings
from tpsgui.decision.ruling import Ruling, TestOutcome
from tpsgui.decision.vendors import Vendor
from tpsgui.model.names import shared_model
from tpsgui.text.formatting import DASH, request_rate
from tpsgui.text.phrases import counted, listed, marked, shortened, simulated_mark
from tpsgui.wording.bench import soundness
from tpsgui.wording.bench.advice import Advice, Adviser
from tpsgui.wording.bench.caveats import caveat_text
from tpsgui.wording.bench.measures import CACHE_MODES, brief_stage_text, metric_text, slo_text
from tpsgui.wording.bench.money import amount_text
from tpsgui.wording.bench.panels import panels
from tpsgui.wording.bench.right import kind_words
from tpsgui.wording.bench.ruling_words import RulingWords
from tpsgui.wording.bench.rulings import TEST_WORDINGS, ruling_words
from tpsgui.wording.bench.sampling import sample_text
from tpsgui.wording.bench.votes import MODEL_JUDGED
from tpsgui.wording.chart import Chart
from tpsgui.wording.table import Heading, Link, Table, TableCell, Tone

_LONGEST_MODEL_NAME = 60
_TONES: dict[TestOutcome, Tone] = {"pass": "good", "fail": "danger", "undecided": "warning"}
_Column = tuple[Heading, list[TableCell]]


@dataclass(frozen=True)
class DecisionPage:
    context: str
    mark: str
    """Says that figures are simulated or provisional."""
    advice: Advice
    leader: int | None
    """The lane that the headline names."""
    vendors: Table
    panels: list[Chart]
    basis: str
    """The stage, the SLO and the cache mode that the figures are of."""
    notes: dict[str, list[str]]
    """Lists of sentences, by title."""
    disagreements: Link | None
    awaits_votes: bool

    @property
    def text(self) -> str:
        """For a screen reader and the clipboard."""
        table = (
            [[*map(str, self.vendors.headings)], *self.vendors.texts] if self.vendors.rows else []
        )
        lines = [self.context, self.mark, self.advice.headline, self.advice.summary]
        lines += [*map("\t".join, table), self.basis]
        lines += [line for title, each in self.notes.items() for line in (title, *each)]
        return "\n".join(filter(None, lines))


class _Writer:
    def __init__(self, decision: Decision) -> None:
        self._decision, self._contest, self._vendors = decision, decision.contest, decision.vendors
        self._adviser = Adviser(decision)
        self._naming, self._money = self._adviser.naming, self._adviser.money

    def _link(self, vendor: Vendor, what: str, requests: Requests, why: str = "") -> Link | None:
        name = self._naming.name(vendor)
        return (
            Link(f"{name}: {what}", requests, why and f"{name} {why}.") if any(requests) else None
        )

    def _ruling_cell(
        self, vendor: Vendor, ruling: Ruling[object], words: RulingWords, titles: tuple[str, str]
    ) -> TableCell:
        """`titles` name all the evidence, and the requests at fault."""
        if ruling.outcome == "not_tested":
            return TableCell(words.figure, tone="muted")
        link = self._link(vendor, titles[0], ruling.evidence, words.reason)
        if ruling.outcome == "fail":
            link = self._link(vendor, titles[1], ruling.at_fault, words.reason) or link
        tone = None if ruling.outcome == "pass" else _TONES[ruling.outcome]
        return TableCell(words.figure, words.note, tone, ruling.outcome, link)

    def _test(self, key: str) -> Iterator[_Column]:
        """The note that most vendors share goes in the heading."""
        if all(vendor.rulings[key].outcome == "not_tested" for vendor in self._vendors):
            return
        wording = TEST_WORDINGS[key]
        titles = wording.evidence, wording.at_fault
        cells = [
            self._ruling_cell(v, v.rulings[key], ruling_words(self._naming, v, key), titles)
            for v in self._vendors
        ]
        if key == "right":
            cells = [*map(self._with_lost_pairs, self._vendors, cells)]
            shared = MODEL_JUDGED if self._decision.is_model_judged else ""
        else:
            ((usual, count),) = Counter(cell.note for cell in cells).most_common(1)
            shared = usual if 2 * count >= len(cells) and all(c.note for c in cells) else ""
            cells = [replace(cell, note="") if cell.note == shared else cell for cell in cells]
        yield replace(wording.heading(self._naming), note=shared), cells

    def _with_lost_pairs(self, vendor: Vendor, cell: TableCell) -> TableCell:
        found = vendor.checked
        if found.standard and not found.deciding:
            return TableCell(cell.text, tone="muted")
        if cell.tick == "undecided" and not found.checked_cases:
            return replace(cell, tone="muted")
        if not (cell.link and found.compared and found.deciding is found.compared):
            return cell
        if not any(lost := found.compared.at_fault):
            return cell
        title = f"{self._naming.name(vendor)}: pairs that it lost"
        return replace(cell, link=replace(cell.link, title=title, requests=lost, are_pairs=True))

    def _kinds(self) -> Iterator[_Column]:
        rulings = [kind_rulings(self._contest, vendor.entrant) for vendor in self._vendors]
        for of_kind in zip(*rulings, strict=True):
            kind, pairs = of_kind[0].reason.kind, zip(self._vendors, of_kind, strict=True)
            yield (
                Heading(kind),
                [self._ruling_cell(v, r, kind_words(r), (kind, kind)) for v, r in pairs],
            )

    def _median(self, key: str, title: str, note: str) -> _Column:
        def cell(vendor: Vendor) -> TableCell:
            found = vendor.figures[key]
            text = metric_text(self._contest.runs[0].metrics[key], found.value, found.estimate)
            return TableCell(text, link=self._link(vendor, title.lower(), found.evidence))

        return Heading(title, note, is_figure=True), [*map(cell, self._vendors)]

    def _capacity(self, vendor: Vendor) -> TableCell:
        held, text = vendor.capacity, DASH
        if held and held.rate:
            text = request_rate(held.rate) + ("" if held.failed_at else "+")
        link = self._link(vendor, "every stage", vendor.rulings["serves"].evidence)
        return TableCell(text, link=link)

    def _speeds(self) -> Iterator[_Column]:
        """The figure that decides who is fastest is always among them, unless cost decides."""
        contest, first = self._contest, self._contest.runs[0]
        by_speed = contest.terms.prefer == "speed"
        if by_speed or not (contest.is_purchase and contest.terms.slo):
            yield self._median(FIRST_ANSWER, "Starts answering", "median wait")
        if by_speed and any(v.figures[TIME_FOR_ANSWER].value for v in self._vendors):
            what = (
                f"{first.plan.answer_tokens:,} tokens" if False in first.reply_forms else "a call"
            )
            if first.plan.workload.is_task:
                what = "the whole task"
            yield self._median(TIME_FOR_ANSWER, "Finishes", f"median for {what}")
        if len(contest.load.levels) > 1 and any(run.capacity for run in contest.runs):
            heading = Heading("Holds", "requests a second", is_figure=True)
            yield heading, [*map(self._capacity, self._vendors)]
        elif contest.terms.slo.tokens_per_s if contest.terms.slo else not contest.is_purchase:
            yield self._median(STANDARD_SPEED, "Writes", "standard tokens/s")

    def _cost(self, vendor: Vendor) -> TableCell:
        if (cost := vendor.cost) is None:
            return TableCell(DASH)
        has_note = cost.yearly_usd is not None or cost.is_only_a_floor
        note = self._money.range_text(cost) if has_note else ""
        if cost.per_thousand_usd is None:
            note = f"a year, for {note}"
        link = self._link(vendor, "cost", cost.evidence)
        return TableCell(self._money.text(cost), note, "text", link=link)

    def _against_today(self, vendor: Vendor, today: Vendor) -> TableCell:
        gap_usd = self._money.gap_usd(vendor.cost, today.cost)
        if gap_usd is None or vendor is today or vendor.outcome == "fail":
            return TableCell("")
        text = (
            f"{'−' if gap_usd < 0 else '+'}{amount_text(abs(gap_usd))}" if gap_usd else "The same"
        )
        is_gain = gap_usd < 0 and vendor is self._decision.choice.vendor
        return TableCell(text, tone="good" if is_gain else None)

    def _costs(self) -> Iterator[_Column]:
        if any(vendor.cost for vendor in self._vendors):
            title = "A year" if self._contest.monthly_requests else "Per 1,000 requests"
            yield Heading(title, is_figure=True), [*map(self._cost, self._vendors)]
        if (today := self._decision.incumbent) and today.cost:
            cells = [self._against_today(vendor, today) for vendor in self._vendors]
            yield Heading("Against today", is_figure=True), cells

    def _columns(self) -> list[_Column]:
        if self._contest.is_check:
            return [*self._test("serves"), *self._kinds(), *self._test("slo")]
        tests = (column for key in TEST_WORDINGS for column in self._test(key))
        return [*tests, *self._speeds(), *self._costs()]

    def _status(self, vendor: Vendor) -> TableCell:
        outcome = vendor.soundness if self._contest.is_check else vendor.outcome
        status = self._adviser.status(vendor)
        if not self._contest.complete:
            if outcome == "fail" and not self._contest.is_check:
                return TableCell(f"{status} so far", tone="danger")
            return TableCell("Not decided yet", tone="muted")
        is_plain = vendor is self._decision.incumbent and vendor is not self._decision.leader
        return TableCell(status, tone=None if is_plain and outcome == "pass" else _TONES[outcome])

    def _name(self, vendor: Vendor) -> TableCell:
        """The mark goes beneath, where a narrow window cannot cut it off."""
        name = self._naming.name(vendor)
        bare = name.removesuffix(marked("", vendor.entrant.simulated))
        note = "" if bare == name else "simulated"
        return TableCell(bare, note, "text", lane=vendor.entrant.lane)

    def _table(self) -> Table:
        columns = self._columns() if self._vendors else []
        rows = [
            [
                self._name(vendor),
                self._status(vendor),
                *(cells[index] for _, cells in columns),
            ]
            for index, vendor in enumerate(self._vendors)
        ]
        headings = [Heading("Vendor"), Heading("Result"), *(heading for heading, _ in columns)]
        return Table("vendors", "The vendors", headings, rows)

    def _stages(self) -> str:
        """Those of the figures, with the vendors that were shown at another than most."""
        by_stage: dict[str, dict[Vendor, None]] = {}
        for vendor in self._vendors:
            for entry in vendor.entrant.entries:
                if entry.shown:
                    stage = brief_stage_text(entry.findings, entry.shown.stage)
                    by_stage.setdefault(stage, {})[vendor] = None
        ranked = sorted(by_stage, key=lambda stage: -len(by_stage[stage]))
        others = [f"for {self._naming.names(by_stage[each])} with {each}" for each in ranked[1:]]
        return ", and ".join([f"with {each}" for each in ranked[:1]] + others)

    def _basis(self) -> Iterator[str]:
        contest, slo = self._contest, self._contest.terms.slo
        if contest.is_check:
            yield "Each kind of case shows its right answers out of those given."
            yield soundness.MEANING
            return
        if stages := self._stages():
            yield f"Times were measured {stages}."
        if slo:
            yield f"The service level objective (SLO) is: {slo_text(slo)}."
        else:
            yield "There is no service level objective (SLO), so none was tested."
        if all(vendor.rulings["right"].outcome == "not_tested" for vendor in self._vendors):
            yield "No answers were graded, so a vendor could pass with wrong ones."
        if slo and slo.tokens_per_s:
            yield "A standard token is about three quarters of an English word."
        yield CACHE_MODES[contest.plan.workload.cache_mode]

    def _context(self) -> Iterator[str]:
        contest, first = self._contest, self._contest.runs[0]
        yield shortened(shared_model(contest.plan), _LONGEST_MODEL_NAME)
        if drawn := sample_text(first.results):
            yield drawn
        else:
            yield counted(len(self._vendors), "vendor") if self._vendors else ""
            requests = sum(len(run.results.samples) for run in contest.runs)
            yield f"{counted(requests, 'request')} measured"
        if any(run.results.location for run in contest.runs):
            yield f"from {listed(self._naming.places)}"
        if peak := peak_rate(first):
            yield f"peak {request_rate(float(f'{peak:.3g}'))} a second"
        if contest.monthly_requests:
            yield f"{contest.monthly_requests:,} requests a month"

    def _disagreements(self) -> Link | None:
        runs, is_fresh = self._contest.runs, self._contest.is_check
        cases = {(is_fresh and n, e.case) for n, run in enumerate(runs) for e in run.disagreements}
        requests = [sorted(each.first_wrong for each in run.disagreements) for run in runs]
        title = f"{counted(len(cases), 'case')} where vendors disagree"
        return Link(title, requests) if cases else None

    def page(self) -> DecisionPage:
        decision, advice = self._decision, self._adviser.advice()
        caveats = all_caveats(decision)
        shown = [caveat_text(self._naming, each) for each in main_caveats(decision, caveats)]
        some = f" ({len(shown)} of {len(caveats)})" if len(shown) < len(caveats) else ""
        notes = {"Why": advice.details, f"Main caveats{some}": shown}
        marks = [simulated_mark(each.simulated for each in self._contest.everyone)]
        marks += [MODEL_JUDGED] if decision.is_model_judged else []
        marks += [] if self._contest.complete else ["Provisional"]
        if any(run.results.later_terms for run in self._contest.runs):
            marks.append("Terms changed")
        return DecisionPage(
            " · ".join(filter(None, self._context())),
            " · ".join(filter(None, marks)).upper(),
            advice,
            decision.leader.entrant.lane if decision.leader else None,
            self._table(),
            panels(self._adviser) if self._vendors else [],
            " ".join(self._basis()) if self._vendors else "",
            {title: sentences for title, sentences in notes.items() if sentences},
            self._disagreements(),
            decision.awaits_votes,
        )


def decision_page(decision: Decision) -> DecisionPage:
    return _Writer(decision).page()
