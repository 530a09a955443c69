"""Which vendor to buy: of those that pass every test, the cheapest or the fastest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal, NamedTuple

from tpsgui.bench.analysis import soundness
from tpsgui.bench.analysis.cells import Cell
from tpsgui.bench.analysis.findings import Findings
from tpsgui.bench.analysis.metrics import FIRST_ANSWER, TIME_FOR_ANSWER
from tpsgui.bench.analysis.vendors import (
    MOSTLY_WRONG,
    TOO_FEW,
    UNTIMED,
    Figure,
    Vendor,
    is_spoiled,
    vendors_of,
)
from tpsgui.bench.analysis.verdicts import Verdict, verdict
from tpsgui.bench.analysis.wording import OWN_PROMPTS, setting_text, verdict_detail
from tpsgui.text import formatting
from tpsgui.text.phrases import listed

_CLEARLY_CHEAPER = 0.95
_SAME_COST = 0.995
_NOTICEABLE_S = 0.01
_MOST_NAMED = 4
_MOST_IN_HEADLINE = 3
_BECAUSE = "is set aside because it "
_REMEDIES = {
    MOSTLY_WRONG: "most answers were graded wrong. Check the expected answers, or set the share of "
    "right answers that you need",
    UNTIMED: "the answers were too short or sudden to time. Run again with no speed in the SLO",
    TOO_FEW: "there were too few requests. Run again with longer stages or more rounds",
}


@dataclass(frozen=True)
class Decision:
    """All that the decision page shows. Until a run is complete, the tests are provisional."""

    headline: str
    summary: str
    """What goes under the headline: what the choice saves or costs, or why there is none."""
    details: list[str] = field(default_factory=list)
    """Why each vendor was set aside, and what the choice rests on."""
    vendors: list[Vendor] = field(default_factory=list)
    """The choice, then others that pass, then the undecided, then those that fail."""
    choice: Vendor | None = None
    """It may be simulated, if they all are."""
    cheapest: Vendor | None = None
    """Of those that pass. None unless all their prices are known."""
    fastest: Vendor | None = None
    """Of those that pass. None if no vendor is clearly faster than the rest."""
    yearly_difference_usd: float | None = None
    """How much more the fastest costs than the cheapest."""
    prefer: Literal["cost", "speed"] = "speed"
    places: list[str] = field(default_factory=list)
    """One for each run, in the order of every `Requests`."""
    is_check: bool = False
    """Its words are the vendor check's, which say whether each host is sound and name no choice."""

    @property
    def lane(self) -> int | None:
        """The lane to buy. Never a simulated one."""
        return None if self.choice is None or self.choice.simulated else self.choice.lane

    @property
    def sentences(self) -> list[str]:
        return [*filter(None, [self.summary]), *self.details]

    @property
    def set_aside(self) -> list[tuple[Vendor, str]]:
        """Each vendor that does not pass, and a sentence that says why."""
        return _set_aside(self.vendors)

    def status(self, vendor: Vendor) -> str:
        """A few words for under the vendor's name."""
        if self.is_check:
            return soundness.STATUSES[soundness.outcome(vendor)]
        if test := vendor.deciding_test:
            return test.label
        return "Recommended" if vendor is self.choice else "Passes"


class _Speed(NamedTuple):
    level: list[Vendor]
    """Those that nobody was shown to beat, in any location."""
    verdicts: list[tuple[str, Findings, Verdict]]
    spoiled: bool


def _set_aside(vendors: Iterable[Vendor]) -> list[tuple[Vendor, str]]:
    return [
        (vendor, f"{vendor.name} {_BECAUSE * (test.outcome == 'fail')}{test.reason}.")
        for vendor in vendors
        if (test := vendor.deciding_test)
    ]


def _names(vendors: Iterable[Vendor]) -> str:
    return listed(vendor.name for vendor in vendors)


def _shared_stages(findings: Findings, vendors: Sequence[Vendor]) -> list[list[Cell]]:
    """The vendors' cells at each stage that they all ran, the lightest first."""
    labels, lanes = {vendor.label for vendor in vendors}, findings.results.lanes
    stages = (
        [cell for cell in cells if lanes[cell.lane].label in labels]
        for cells in findings.by_setting.values()
    )
    return [cells for cells in stages if len(cells) == len(labels)]


def _speed(runs: Mapping[str, Findings], vendors: list[Vendor], stage: int) -> _Speed:
    level, verdicts, spoiled = vendors, [], False
    for place, findings in runs.items() if len(vendors) > 1 else ():
        if not (stages := _shared_stages(findings, vendors)):
            continue
        cells = stages[stage]
        measurable = all(cell.median(TIME_FOR_ANSWER) is not None for cell in cells)
        metric = findings.metrics[TIME_FOR_ANSWER if measurable else FIRST_ANSWER]
        if any(map(is_spoiled, cells)):
            spoiled = True
        elif found := verdict(metric, cells):
            verdicts.append((place, findings, found))
            labels = {findings.results.lanes[lane].label for lane in found.level}
            level = [vendor for vendor in level if vendor.label in labels]
    return _Speed(vendors if spoiled else level, verdicts, spoiled)


def _price(vendor: Vendor) -> float:
    return vendor.per_thousand_usd.value or 0.0


def _cheapest(vendors: Sequence[Vendor], margin: float = 1) -> list[Vendor]:
    """The cheapest first, then any within the margin of it. Empty if a price is unknown."""
    if any(vendor.per_thousand_usd.value is None for vendor in vendors):
        return []
    ranked = sorted(vendors, key=_price)
    return [vendor for vendor in ranked if margin * _price(vendor) <= _price(ranked[0])]


def _rounded(usd: float) -> float:
    return round(usd) if usd >= 100 else usd


def money(usd: float, *figures: Figure) -> str:
    return formatting.usd(_rounded(usd), any(f.estimate for f in figures), 3).removesuffix(".00")


def _money_between(one: Figure, other: Figure) -> str:
    """Of the amounts as they are shown, so that the three figures add up."""
    one_usd, other_usd = one.value or 0, other.value or 0
    gap_usd = _rounded(one_usd) - _rounded(other_usd) or one_usd - other_usd
    return money(abs(gap_usd), one, other)


def _bill(vendor: Vendor) -> tuple[Figure, str]:
    if vendor.yearly_usd.value is None:
        return vendor.per_thousand_usd, "per 1,000 requests"
    return vendor.yearly_usd, "a year"


def _against(choice: Vendor, rival: Vendor) -> str:
    """What it costs or saves, and how much sooner or later it answers."""
    (own, unit), (theirs, _), said = _bill(choice), _bill(rival), []
    if own.value is not None and theirs.value is not None:
        gap = theirs.value - own.value
        amount = f"{_money_between(own, theirs)} {unit} {'less' if gap > 0 else 'more'}"
        said.append(f"costs {amount if gap else 'the same'}")
    own_s, theirs_s = choice.first_answer_s.value, rival.first_answer_s.value
    comparable = own_s and theirs_s and choice.stage == rival.stage
    if comparable and own_s and theirs_s and abs(own_s - theirs_s) >= _NOTICEABLE_S:
        gap_s = formatting.duration(abs(own_s - theirs_s))
        said.append(f"starts answering {gap_s} {'sooner' if own_s < theirs_s else 'later'}")
    return f"Compared with {rival.name}, it {' and '.join(said)}." if said else ""


def _about(vendor: Vendor, stages: bool) -> str:
    bill, unit = _bill(vendor)
    said = [] if bill.value is None else [f"costs {money(bill.value, bill)} {unit}"]
    if vendor.first_answer_s.value is not None:
        said.append(
            f"typically starts answering in {formatting.duration(vendor.first_answer_s.value)}"
        )
    where = f" with {vendor.stage.removeprefix(f'{OWN_PROMPTS} and ')}" * stages
    return f"{vendor.name} {' and '.join(said)}{where}." if said else ""


def _speed_sentences(speed: _Speed, several: bool) -> Iterator[str]:
    for place, findings, found in speed.verdicts:
        names, title = findings.names, findings.metrics[found.metric].title
        cells = {cell.lane: cell for cell in findings.by_setting[found.setting]}
        if found.metric == TIME_FOR_ANSWER and title.endswith("tokens"):  # and not a tool call
            title = f"Time that an answer of {findings.plan.answer_tokens:,} tokens would take"
        title += f" in {place}" * several
        title += f", with {setting_text(found.setting)}" * (len(findings.by_setting) > 1)
        if found.winner is None:
            yield f"{title}: {verdict_detail(found, names)}"
        elif found.ratio and found.ratio > 1:
            own, theirs = (
                formatting.duration(cells[lane].median(found.metric))
                for lane in (found.winner, found.rival)
            )
            yield f"{title}: {own} from {names[found.winner]}, {theirs} from {names[found.rival]}."
        else:
            yield f"{title}: {names[found.winner]} wins, as {names[found.rival]} failed more often."


def _choose(
    passing: list[Vendor], speed: _Speed, prefer: str, several: bool
) -> tuple[Vendor | None, str]:
    """The choice and what it is, or None and the headline."""
    fit = "passes every test" + " in every location" * several
    if len(passing) == 1:
        return passing[0], f"the only vendor that {fit}"
    if prefer == "cost":
        if not (level := _cheapest(passing, _SAME_COST)):
            unpriced = (vendor for vendor in passing if vendor.per_thousand_usd.value is None)
            return None, f"No choice by cost without a price for {_names(unpriced)}."
        if len(level) == 1:
            return level[0], f"the cheapest vendor that {fit}"
        if len(speed.level) == 1 and speed.level[0] in level:
            return speed.level[0], f"as cheap as any vendor that {fit}, and the fastest"
        return None, f"Too close to call: {_names(level)} cost the same."
    if speed.spoiled:
        return None, "No choice by speed: this computer fell behind while it measured."
    if not speed.level:
        return None, f"{_names(passing)} pass every test, but none is fastest in every location."
    if len(speed.level) == 1:
        return speed.level[0], f"the fastest vendor that {fit}"
    # With too few rounds nobody can be shown faster, and the slowest would win on price.
    few = any(found.too_few_rounds for *_, found in speed.verdicts)
    if not few and len(level := _cheapest(speed.level, _CLEARLY_CHEAPER)) == 1:
        return level[0], f"no vendor that {fit} is clearly faster, and it costs less"
    if any(not found.rounds for *_, found in speed.verdicts):
        return None, "No choice by speed: tool calls are not timed against prose."
    why = "Too few rounds to choose" if few else "Too close to call"
    among = (
        _names(speed.level) if len(speed.level) <= _MOST_NAMED else f"{len(speed.level)} vendors"
    )
    return None, f"{why} between {among}."


def _holding_most(vendors: list[Vendor]) -> list[Vendor]:
    """Those that no other was shown to exceed in capacity."""
    held = [vendor.capacity for vendor in vendors if vendor.capacity]
    return [
        vendor
        for vendor in vendors
        if not (vendor.capacity and any(each.clearly_exceeds(vendor.capacity) for each in held))
    ]


def _choose_by_capacity(
    runs: Mapping[str, Findings], passing: list[Vendor]
) -> tuple[Vendor | None, str]:
    """Speed, and then cost, decide only among those that hold the most."""
    level = _holding_most(passing)
    if len(level) == 1:
        return level[0], "it holds the most"
    pairs = combinations((vendor.capacity for vendor in level if vendor.capacity), 2)
    if not all(one.is_level_with(other) for one, other in pairs):
        return None, f"No choice between {_names(level)}: the search did not find every limit."
    choice, why = _choose(level, _speed(runs, level, 0), "speed", len(runs) > 1)
    return choice, why.replace("passes every test", "holds about as much")


def _capacity_sentences(vendors: list[Vendor]) -> list[str]:
    """Those that pass come first, the largest first."""
    held = [(vendor, vendor.capacity) for vendor in vendors if vendor.capacity]
    held.sort(key=lambda each: (not each[0].passes, -(each[1].rate or 0)))
    return [
        f"{vendor.name} {capacity.text(unit=index == 0 or index >= _MOST_IN_HEADLINE)}"
        + ", but is set aside" * bool(capacity.rate and _order(vendor, None) == 3)
        + "."
        for index, (vendor, capacity) in enumerate(held)
    ]


def _unfairly_left_out(vendors: list[Vendor], choice: Vendor | None, prefer: str) -> list[Vendor]:
    """Those that might have been the choice, had this computer not spoiled their figures."""
    spoiled = [v for v in vendors if (test := v.deciding_test) and test.spoiled]
    if choice and prefer == "cost":
        return [vendor for vendor in spoiled if _cheapest([choice, vendor]) != [choice]]
    return spoiled


def _remedies(vendors: list[Vendor]) -> Iterator[str]:
    """What would decide the vendors that have neither passed nor failed."""
    for label, remedy in _REMEDIES.items():
        if some := [v for v in vendors if v.deciding_test and v.deciding_test.label == label]:
            yield f"{_names(some)} may yet pass, but {remedy}."


def _order(vendor: Vendor, choice: Vendor | None) -> int:
    if test := vendor.deciding_test:
        return 3 if test.outcome == "fail" else 2
    return int(vendor is not choice)


def decide(runs: Mapping[str, Findings]) -> Decision:
    """`runs` are by location, and follow one plan."""
    places, first, several = list(runs), next(iter(runs.values())), len(runs) > 1
    vendors, prefer = vendors_of(runs), first.plan.prefer or "speed"
    is_check = bool(first.plan.workload.suite)
    if not all(each.complete and each.cells for each in runs.values()):
        done = sum(len(each.results.samples) for each in runs.values())
        planned = sum(each.results.planned_requests for each in runs.values())
        awaited = "verdict" if is_check else "recommendation"
        return Decision(
            f"No {awaited} until {'every' if several else 'the'} run is complete.",
            f"{done:,} of {planned:,} requests are done.",
            ["Verdicts wait for the planned end, since judging early finds false winners."],
            vendors,
            prefer=prefer,
            places=places,
            is_check=is_check,
        )
    passing = [vendor for vendor in vendors if vendor.passes]
    speed = _speed(runs, passing, 0)
    fastest = speed.level[0] if len(speed.level) == 1 else None
    cheapest = next(iter(_cheapest(passing)), None)
    choice, headline = None, ""
    is_search = first.plan.is_search
    if is_search and prefer == "speed" and len(passing) > 1:
        choice, headline = _choose_by_capacity(runs, passing)
    elif passing:
        choice, headline = _choose(passing, speed, prefer, several)
    if spoiled := _unfairly_left_out(vendors, choice, prefer):
        choice = cheapest = fastest = None
        headline = (
            f"No recommendation: this computer fell behind while it measured {_names(spoiled)}."
        )
    elif len(vendors) == 1 and (test := vendors[0].deciding_test):
        headline = f"{vendors[0].name} {test.reason}."
    elif len(vendors) == 1:
        choice, headline = None, f"{vendors[0].name} passes every test. It had no rival."
    elif not passing:
        open_yet = any(_order(vendor, None) == 2 for vendor in vendors)
        headline = f"No vendor {'has been shown to pass' if open_yet else 'passes'} every test"
        headline += " in every location." if several else "."
    elif choice:
        if any(_order(vendor, None) == 2 for vendor in vendors):
            headline = headline.replace("that passes", "shown to pass")
        headline = f"{'Would choose' if choice.simulated else 'Choose'} {choice.name}: {headline}."
        by_speed = prefer == "speed" and len(passing) > 1 and len(first.by_setting) > 1
        if by_speed and not is_search and choice not in _speed(runs, passing, -1).level:
            headline = f"At the lightest stage only, {headline[0].lower()}{headline[1:]}"

    stages, summary, details = len(first.by_setting) > 1, "", []
    if lead := choice or (passing[0] if len(passing) == 1 and not spoiled else None):
        summary = _about(lead, stages)
        others = sorted((v for v in passing if v is not lead), key=_price)
        rival = next((v for v in (fastest, cheapest, *others) if v and v is not lead), None)
        summary += f" {_against(lead, rival)}".rstrip() if rival else ""
    elif not passing and not is_search:
        summary = " ".join(_remedies(vendors))
    if is_search:
        held = _capacity_sentences(vendors)
        summary = summary if choice else f"{headline} {summary}".strip()
        headline = " ".join([headline] * bool(choice) + held[:_MOST_IN_HEADLINE])
        details += held[_MOST_IN_HEADLINE:]
    difference = None
    if cheapest and fastest:
        (low, unit), (high, _) = _bill(cheapest), _bill(fastest)
        extra = (high.value or 0) - (low.value or 0)
        difference = None if cheapest.yearly_usd.value is None else extra
        if cheapest is not fastest:
            details.append(
                f"Of the vendors that pass, {cheapest.name} is the cheapest. {fastest.name} is the "
                f"fastest, for {_money_between(low, high)} {unit} more."
            )
        elif len(passing) > 1:
            details.append(
                f"Of the vendors that pass, {fastest.name} is both cheapest and fastest."
            )
    elif cheapest and len(passing) > 1:
        details.append(f"Of the vendors that pass, {cheapest.name} is the cheapest.")
    details += [reason for _, reason in _set_aside(vendors) if len(vendors) > 1]
    details += _speed_sentences(speed, several)
    if several and first.plan.monthly_requests:
        details.append(
            f"Costs are for {first.plan.monthly_requests:,} requests a month in all, shared "
            f"equally among {len(runs)} locations."
        )
    if is_check:
        headline = soundness.headline(vendors)
        summary, details = soundness.summary_and_details(vendors)
        details += _capacity_sentences(vendors) if is_search else []
    elif all(vendor.simulated for vendor in vendors):
        details.append("Every vendor is simulated, so this is no ground for a purchase.")
    elif any(each.simulated for each in runs.values()):
        details.append("Simulated vendors take no part in this recommendation.")
    ordered = sorted(vendors, key=lambda vendor: _order(vendor, choice))
    named = (choice, cheapest, fastest, difference)
    return Decision(headline, summary, details, ordered, *named, prefer, places, is_check)
