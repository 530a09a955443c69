"""The decision in sentences. Only a purchase says to choose, move or stay."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tpsgui.analysis.metrics import FIRST_ANSWER, TIME_FOR_ANSWER
from tpsgui.decision.choice import Ground
from tpsgui.decision.decision import Decision
from tpsgui.decision.vendors import Vendor
from tpsgui.text.formatting import duration
from tpsgui.text.phrases import listed
from tpsgui.wording.bench import soundness
from tpsgui.wording.bench.measures import brief_stage_text, capacity_text, metric_title
from tpsgui.wording.bench.money import Money, amount_text, volume_text
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.bench.rulings import ruling_words
from tpsgui.wording.bench.settings import setting_title
from tpsgui.wording.bench.tasks import skipped_tools_text
from tpsgui.wording.bench.verdicts import verdict_detail
from tpsgui.wording.bench.votes import MODEL_JUDGED, judge_sentences, next_step, standard_text

_MOST_NAMED = 4
_MOST_CAPACITIES_FIRST = 3
_MERITS = {
    Ground.ONLY: ("Passes", "the only vendor that {fit}"),
    Ground.CHEAPEST: ("Cheapest", "the cheapest vendor that {fit}"),
    Ground.AS_CHEAP_AND_FASTEST: ("Cheapest", "as cheap as any vendor that {fit}, and faster"),
    Ground.FASTEST: ("Fastest", "the fastest vendor that {fit}"),
    Ground.AS_FAST_AND_CHEAPER: (
        "Fast, and cheaper",
        "as fast as any vendor that {fit}, and cheaper",
    ),
    Ground.HOLDS_MOST: ("Holds the most", "the vendor that holds the most"),
    Ground.INCUMBENT_AS_CHEAP: ("As cheap as any", "about as cheap as any vendor that {fit}"),
    Ground.INCUMBENT_AS_FAST: ("As fast as any", "as fast as any vendor that {fit}"),
}
"""The status of the chosen vendor where nothing is being bought, and what it is."""
_NO_CHOICE = {
    Ground.NO_PRICE: "The cheapest is unknown without a price for {names}.",
    Ground.BILL_CUT: "The cheapest is unknown: the spending cap cut the replies of {names}.",
    Ground.NO_VOLUME: "The cheapest is unknown without a volume, since you pay by the hour for "
    "{names}.",
    Ground.SAME_COST: "Too close to call: {names} cost the same.",
    Ground.SPEED_SPOILED: "The fastest is unknown: this computer fell behind while it measured.",
    Ground.NONE_FASTEST_EVERYWHERE: "{names} pass every test, but none is fastest everywhere.",
    Ground.CALLS_AND_PROSE: "The fastest is unknown: tool calls are not timed against prose.",
    Ground.TOO_FEW_ROUNDS: "Too few rounds to name the fastest of {names}.",
    Ground.TOO_CLOSE: "Too close to call between {names}.",
    Ground.LIMITS_UNKNOWN: "The search did not find the limits of all of {names}.",
    Ground.MEASURED_UNFAIRLY: "No result: this computer fell behind while it measured {names}.",
}


@dataclass(frozen=True)
class Advice:
    headline_parts: tuple[str, str, str]
    """Before the leading vendor's name, the name, and after it."""
    summary: str = ""
    """What goes under the headline: what the choice saves or costs, or why there is none."""
    details: list[str] = field(default_factory=list)
    """Why each vendor was set aside, and what the choice rests on."""

    @property
    def headline(self) -> str:
        return "".join(self.headline_parts)

    @property
    def sentences(self) -> list[str]:
        return [self.summary, *self.details] if self.summary else self.details


class Adviser:
    def __init__(self, decision: Decision) -> None:
        self.decision, self.contest = decision, decision.contest
        self.naming, self.money = Naming(decision.contest), Money(decision)
        self._name = self.naming.name

    def status(self, vendor: Vendor) -> str:
        """A few words for beside the vendor's name."""
        choice = self.decision.choice
        if self.contest.is_check:
            return soundness.STATUSES[vendor.soundness]
        if choice.ground is Ground.UNCHECKED and vendor is self.decision.leader:
            return "Leads, undecided" if vendor.checked.checked_cases else "Leads, unchecked"
        if test := vendor.deciding_test():
            return ruling_words(self.naming, vendor, test).status
        if vendor is choice.vendor:
            return "Recommended" if self.contest.is_purchase else _MERITS[choice.ground][0]
        return "Your vendor today" if vendor.entrant.is_incumbent else "Passes"

    def why_not(self, vendor: Vendor) -> str:
        """Empty if it passes."""
        if not (test := vendor.deciding_test()):
            return ""
        because = "is set aside because it " if vendor.outcome == "fail" else ""
        return f"{self._name(vendor)} {because}{ruling_words(self.naming, vendor, test).reason}."

    def _headline_of_choice(self, vendor: Vendor) -> tuple[str, str, str]:
        decision, choice, name = self.decision, self.decision.choice, self._name(vendor)
        fit = "passes every test"
        if any(each.outcome == "undecided" and not each.awaits_review for each in decision.vendors):
            fit = "is shown to pass every test"
        fit = "holds about as much" if choice.of_largest else fit + self.naming.everywhere
        merit = _MERITS[choice.ground][1].format(fit=fit)
        if not self.contest.is_purchase:
            return "", name, f" is {merit}."
        today = decision.incumbent
        verb = "Choose" if today is None else "Stay with" if today is vendor else "Move to"
        before = f"Would {verb.lower()} " if vendor.entrant.simulated else f"{verb} "
        gap_usd = self.money.gap_usd(today.cost, vendor.cost) if today else None
        if vendor.cost and gap_usd and gap_usd > 0:
            saving = f"{amount_text(gap_usd)} {self.money.unit(vendor.cost)}"
            return before, name, f", and save about {saving}."
        return before, name, f": {merit}."

    def _headline(self) -> tuple[str, str, str]:
        choice, vendors = self.decision.choice, self.decision.vendors
        if choice.vendor:
            return self._headline_of_choice(choice.vendor)
        if choice.ground is Ground.UNCHECKED:
            lack = "nobody has checked its answers"
            if choice.among[0].checked.checked_cases:
                lack = "its answers need more checking"
            return "", self._name(choice.among[0]), f" leads, but {lack}."
        if choice.ground is Ground.NO_RIVAL:
            test = vendors[0].deciding_test()
            reason = "passes every test. It had no rival"
            reason = ruling_words(self.naming, vendors[0], test).reason if test else reason
            return f"{self._name(vendors[0])} {reason}.", "", ""
        if choice.ground is Ground.NONE_PASSES:
            is_open = any(vendor.outcome == "undecided" for vendor in vendors)
            passes = "has been shown to pass" if is_open else "passes"
            return f"No vendor {passes} every test{self.naming.everywhere}.", "", ""
        names = self.naming.names(choice.among)
        names = f"{len(choice.among)} vendors" if choice.among[_MOST_NAMED:] else names
        return _NO_CHOICE[choice.ground].format(names=names), "", ""

    def _about(self, vendor: Vendor) -> Iterator[str]:
        cost, wait_s, said = vendor.cost, vendor.figures[FIRST_ANSWER].value, []
        if cost:
            said.append(f"costs {self.money.text(cost)} {self.money.unit(cost)}")
        if wait_s is not None:
            entry = vendor.entrant.entries[0]
            where = ""
            if entry.shown and len(entry.findings.by_stage) > 1:
                where = f" with {brief_stage_text(entry.findings, entry.shown.stage)}"
            said.append(f"typically starts answering in {duration(wait_s)}{where}")
        if said:
            yield f"{self._name(vendor)} {' and '.join(said)}."

    def _against(self, vendor: Vendor, rival: Vendor) -> Iterator[str]:
        said = []
        if vendor.cost and (gap_usd := self.money.gap_usd(vendor.cost, rival.cost)) is not None:
            amount = f"{amount_text(abs(gap_usd))} {self.money.unit(vendor.cost)}"
            amount = f"{amount} {'more' if gap_usd > 0 else 'less'}" if gap_usd else "the same"
            said.append(f"costs {amount}")
        if gap_s := self.decision.wait_gap_s(vendor, rival):
            said.append(f"starts {duration(abs(gap_s))} {'later' if gap_s > 0 else 'sooner'}")
        if said:
            yield f"Compared with {self._name(rival)}, it {' and '.join(said)}."

    def _of_answers(self, vendor: Vendor) -> Iterator[str]:
        found = vendor.checked
        if self.decision.awaits_votes:
            if found.checked_cases:
                yield f"It {ruling_words(self.naming, vendor, 'right').reason}."
            yield from next_step(self.decision)
        elif found.standard and found.compared and found.compared.verdict.outcome == "pass":
            how = MODEL_JUDGED if found.is_model_judged else "by blind votes"
            standard = standard_text(self.naming, found.standard)
            yield f"Its answers are as good as {standard} ({how})."

    def _summary(self) -> Iterator[str]:
        decision = self.decision
        if decision.choice.ground is Ground.NO_PRICE:
            yield "Add the price to this run's terms. Nothing needs to be sent again."
        if lead := decision.leader or (decision.passing[0] if len(decision.passing) == 1 else None):
            yield from self._about(lead)
            if rival := decision.rival:
                yield from self._against(lead, rival)
            if lead.cost and lead.cost.gains_from_caching:
                uncached = self.money.text(lead.cost, lead.cost.uncached_ratio or 1)
                yield f"Without its cache it would cost {uncached}."
            yield from self._of_answers(lead)
            for vendor, least_usd in decision.possibly_cheaper:
                yield (
                    f"{self._name(vendor)} was not tried at this volume's peak, and may cost as "
                    f"little as {amount_text(least_usd)}."
                )
        elif not decision.passing and not self.contest.load.finds_capacity:
            by_remedy: dict[str, list[Vendor]] = {}
            for vendor in decision.vendors:
                if test := vendor.deciding_test():
                    remedy = ruling_words(self.naming, vendor, test).remedy
                    by_remedy.setdefault(remedy, []).append(vendor)
            for remedy, some in by_remedy.items():
                if remedy:
                    yield f"{self.naming.names(some)} may yet pass, but {remedy}."

    def _cheapest_and_fastest(self) -> Iterator[str]:
        cheapest, fastest = self.decision.cheapest, self.decision.speed.fastest
        if not (cheapest and self.decision.passing[1:]):
            return
        said = f"Of the vendors that pass, {self._name(cheapest)} is"
        if fastest is cheapest:
            yield f"{said} both cheapest and fastest."
        elif fastest and fastest.cost:
            more = amount_text(self.money.gap_usd(fastest.cost, cheapest.cost) or 0)
            yield (
                f"{said} the cheapest. {self._name(fastest)} is the fastest, "
                f"for {more} {self.money.unit(fastest.cost)} more."
            )
        else:
            yield f"{said} the cheapest."

    def _speeds(self) -> Iterator[str]:
        for number, found in self.decision.speed.verdicts.items():
            run, names = self.contest.runs[number], self.naming.lanes[number]
            title = metric_title(run, found.metric)
            is_prose = True not in run.reply_forms and not run.plan.workload.is_task
            if found.metric == TIME_FOR_ANSWER and is_prose:
                title = f"Time that an answer of {run.plan.answer_tokens:,} tokens would take"
            title += self.naming.where(number)
            if found.winner is None:
                yield f"{title}: {verdict_detail(run, found, names)}"
            elif found.is_ahead_on_speed:
                winner, rival = names[found.winner], names[found.rival]
                own, theirs = map(duration, found.medians)
                yield f"{title}: {own} from {winner}, {theirs} from {rival}."
                if skipped := skipped_tools_text(run, found, names):
                    yield skipped
            else:
                winner, rival = names[found.winner], names[found.rival]
                yield f"{title}: {winner} wins, as {rival} failed more often."

    def break_evens(self) -> Iterator[str]:
        for vendor in self.decision.vendors:
            if vendor.outcome != "fail" and (found := self.decision.break_even(vendor)):
                yield (
                    f"{self._name(vendor)} costs less than {self._name(found.rival)} above "
                    f"{volume_text(found.monthly_requests)} requests a month"
                    + ("." if found.is_tested else ", if one server can keep up.")
                )

    def _capacities(self) -> list[str]:
        """Those that pass come first, the largest first."""
        if not self.contest.load.finds_capacity:
            return []
        held = [(vendor, vendor.capacity) for vendor in self.decision.vendors if vendor.capacity]
        held.sort(key=lambda each: (each[0].outcome != "pass", -(each[1].rate or 0)))
        return [
            f"{self._name(vendor)} {capacity_text(own, n == 0 or n >= _MOST_CAPACITIES_FIRST)}"
            + (", but is set aside." if own.rate and vendor.outcome == "fail" else ".")
            for n, (vendor, own) in enumerate(held)
        ]

    def _details(self) -> Iterator[str]:
        contest, vendors = self.contest, self.decision.vendors
        yield from self._cheapest_and_fastest()
        if vendors[1:]:
            yield from (
                self.why_not(v) for v in vendors if v.deciding_test() and not v.awaits_review
            )
        yield from judge_sentences(self.decision)
        yield from self.break_evens()
        yield from self._speeds()
        if contest.runs[1:] and contest.monthly_requests:
            yield (
                f"Costs are for {contest.monthly_requests:,} requests a month in all, shared "
                f"equally among {len(contest.runs)} locations."
            )
        if all(vendor.entrant.simulated for vendor in vendors):
            yield "Every vendor is simulated, so this is no ground for a purchase."
        elif len(contest.entrants) < len(contest.everyone):
            yield "Simulated vendors take no part in this result."

    def _before_the_end(self) -> Advice:
        runs = [run.results for run in self.contest.runs]
        done = sum(len(results.samples) for results in runs)
        return Advice(
            (f"No result until {'every' if runs[1:] else 'the'} run is complete.", "", ""),
            f"{done:,} of {sum(results.planned_requests for results in runs):,} requests are done.",
            ["Verdicts wait for the planned end, since judging early finds false winners."],
        )

    def advice(self) -> Advice:
        decision, held = self.decision, self._capacities()
        if decision.choice.ground is Ground.UNLIKE_PLANS:
            unlike = listed(setting_title(each.setting) for each in decision.differences)
            own = (Adviser(each).advice().headline for each in decision.separate)
            return Advice(
                (f"The runs differ in their {unlike}, so each has its own result.", "", ""),
                details=[f"{at}: {said}" for at, said in zip(self.naming.places, own, strict=True)],
            )
        if decision.choice.ground is Ground.INCOMPLETE:
            return self._before_the_end()
        if self.contest.is_check:
            summary, details = soundness.summary_and_details(self.naming, decision.vendors)
            headline = soundness.headline(self.naming, decision.vendors)
            return Advice((headline, "", ""), summary, details + held)
        first, others = held[:_MOST_CAPACITIES_FIRST], held[_MOST_CAPACITIES_FIRST:]
        before, name, after = self._headline()
        said, details = [*self._summary()], [*others, *self._details()]
        if first and not name:  # what each vendor holds is a search's answer
            return Advice((" ".join(first), "", ""), " ".join([before, *said]), details)
        return Advice((before, name, " ".join([after, *first])), " ".join(said), details)
