"""Of the vendors that pass, the one that the buyer prefers: the cheapest or the fastest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import combinations

from tpsgui.analysis.metrics import FIRST_ANSWER, TIME_FOR_ANSWER
from tpsgui.analysis.verdicts import Verdict, verdict
from tpsgui.decision.contest import Contest
from tpsgui.decision.vendors import Vendor

_CLEARLY_CHEAPER = 0.95
_SAME_COST = 0.995


class Ground(Enum):
    # A vendor is chosen, because it is
    ONLY = auto()
    CHEAPEST = auto()
    AS_CHEAP_AND_FASTEST = auto()
    FASTEST = auto()
    AS_FAST_AND_CHEAPER = auto()
    HOLDS_MOST = auto()
    INCUMBENT_AS_CHEAP = auto()
    INCUMBENT_AS_FAST = auto()
    # None is, because
    INCOMPLETE = auto()
    UNLIKE_PLANS = auto()
    NO_RIVAL = auto()
    NONE_PASSES = auto()
    UNCHECKED = auto()
    MEASURED_UNFAIRLY = auto()
    NO_PRICE = auto()
    BILL_CUT = auto()
    NO_VOLUME = auto()
    SAME_COST = auto()
    SPEED_SPOILED = auto()
    NONE_FASTEST_EVERYWHERE = auto()
    CALLS_AND_PROSE = auto()
    TOO_FEW_ROUNDS = auto()
    TOO_CLOSE = auto()
    LIMITS_UNKNOWN = auto()


@dataclass(frozen=True)
class Choice:
    ground: Ground
    vendor: Vendor | None = None
    among: Sequence[Vendor] = ()
    """Without a vendor, those that the ground is about."""
    of_largest: bool = False
    """It was made among the vendors that hold the most."""


@dataclass(frozen=True)
class SpeedRanking:
    """At the stage that is shown."""

    level: list[Vendor]
    """Those that nobody was shown to beat, in any location."""
    verdicts: dict[int, Verdict]
    """By run."""
    spoiled: bool

    @property
    def fastest(self) -> Vendor | None:
        return self.level[0] if len(self.level) == 1 else None


def speed_ranking(contest: Contest, vendors: Sequence[Vendor]) -> SpeedRanking:
    level, verdicts, spoiled = list(vendors), {}, False
    in_order = sorted(vendors, key=lambda vendor: vendor.label)  # which settles ties
    for number, run in enumerate(contest.runs):
        entries = (e for vendor in in_order for e in vendor.entrant.entries if e.run == number)
        cells = [entry.shown for entry in entries if entry.shown]
        if len(cells) < max(2, len(vendors)):
            continue
        measurable = all(cell.median(TIME_FOR_ANSWER) is not None for cell in cells)
        if any(cell.is_spoiled for cell in cells):
            spoiled = True
        elif found := verdict(run.metrics[TIME_FOR_ANSWER if measurable else FIRST_ANSWER], cells):
            verdicts[number] = found
            labels = {run.results.lanes[lane].label for lane in found.level}
            level = [vendor for vendor in level if vendor.label in labels]
    return SpeedRanking(list(vendors) if spoiled else level, verdicts, spoiled)


def amounts_usd(vendors: Sequence[Vendor]) -> dict[Vendor, float]:
    """In one unit: a year, or else 1,000 requests. Empty unless every vendor has one."""
    costs = {vendor: vendor.cost for vendor in vendors if vendor.cost}
    yearly = {v: cost.yearly_usd for v, cost in costs.items() if cost.yearly_usd is not None}
    each = {v: c.per_thousand_usd for v, c in costs.items() if c.per_thousand_usd is not None}
    return next((found for found in (yearly, each) if len(found) == len(vendors)), {})


def cheapest(vendors: Sequence[Vendor], margin: float = 1) -> list[Vendor]:
    """The cheapest first, then any within the margin of it. Empty if a cost is unknown."""
    usd = amounts_usd(vendors)
    ranked = sorted(usd, key=lambda vendor: (usd[vendor], vendor.label))
    return [vendor for vendor in ranked if margin * usd[vendor] <= usd[ranked[0]]]


def _saves_clearly(rival: Vendor, incumbent: Vendor) -> bool:
    """By more than either bill's range. They share a sample, so their errors mostly cancel."""
    assert rival.cost and incumbent.cost
    usd = amounts_usd([rival, incumbent])
    return usd[rival] < min(
        usd[incumbent] / rival.cost.high_ratio, usd[incumbent] * incumbent.cost.low_ratio
    )


def _incumbent_among(vendors: Sequence[Vendor]) -> Vendor | None:
    return next((vendor for vendor in vendors if vendor.entrant.is_incumbent), None)


def _cut_bills(vendors: Sequence[Vendor]) -> list[Vendor]:
    """Those that may only look cheap, since we cut their replies."""
    return [vendor for vendor in vendors if vendor.cost and vendor.cost.is_only_a_floor]


def _by_cost(contest: Contest, vendors: list[Vendor]) -> Choice:
    if unpriced := [vendor for vendor in vendors if vendor.cost is None]:
        return Choice(Ground.NO_PRICE, among=unpriced)
    if not (level := cheapest(vendors, _SAME_COST)):
        return Choice(Ground.NO_VOLUME, among=[v for v in vendors if v.cost and v.cost.servers])
    if cut := _cut_bills(level):
        return Choice(Ground.BILL_CUT, among=cut)
    incumbent = _incumbent_among(vendors)
    if level == [incumbent]:
        return Choice(Ground.CHEAPEST, incumbent)
    if incumbent and (incumbent in level or not _saves_clearly(level[0], incumbent)):
        return Choice(Ground.INCUMBENT_AS_CHEAP, incumbent)
    if len(level) == 1:
        return Choice(Ground.CHEAPEST, level[0])
    if fastest := speed_ranking(contest, level).fastest:
        return Choice(Ground.AS_CHEAP_AND_FASTEST, fastest)
    return Choice(Ground.SAME_COST, among=level)


def _by_speed(contest: Contest, vendors: list[Vendor]) -> Choice:
    speed = speed_ranking(contest, vendors)
    if speed.spoiled:
        return Choice(Ground.SPEED_SPOILED, among=vendors)
    if not speed.level:
        return Choice(Ground.NONE_FASTEST_EVERYWHERE, among=vendors)
    if speed.fastest:
        return Choice(Ground.FASTEST, speed.fastest)
    if any(not found.rounds for found in speed.verdicts.values()):
        return Choice(Ground.CALLS_AND_PROSE, among=speed.level)
    # With too few rounds nobody can be shown faster, and the slowest would win on price.
    if any(found.too_few_rounds for found in speed.verdicts.values()):
        return Choice(Ground.TOO_FEW_ROUNDS, among=speed.level)
    if len(level := cheapest(speed.level, _CLEARLY_CHEAPER)) == 1 and not _cut_bills(level):
        return Choice(Ground.AS_FAST_AND_CHEAPER, level[0])
    if incumbent := _incumbent_among(level or speed.level):
        return Choice(Ground.INCUMBENT_AS_FAST, incumbent)
    return Choice(Ground.TOO_CLOSE, among=speed.level)


def _by_capacity(contest: Contest, vendors: list[Vendor]) -> Choice:
    """Speed, and then cost, decide only among those that hold the most."""
    held = {vendor: vendor.capacity for vendor in vendors if vendor.capacity}
    level = [v for v in held if not any(each.clearly_exceeds(held[v]) for each in held.values())]
    if len(level) == 1:
        return Choice(Ground.HOLDS_MOST, level[0])
    if not all(held[one].is_level_with(held[other]) for one, other in combinations(level, 2)):
        return Choice(Ground.LIMITS_UNKNOWN, among=level)
    return replace(_by_speed(contest, level), of_largest=True)


def _among(contest: Contest, vendors: list[Vendor]) -> Choice:
    if len(vendors) == 1:
        return Choice(Ground.ONLY, vendors[0])
    if contest.terms.prefer == "cost":
        return _by_cost(contest, vendors)
    return (_by_capacity if contest.load.finds_capacity else _by_speed)(contest, vendors)


def choose(contest: Contest, vendors: Sequence[Vendor]) -> Choice:
    """Vendors that await a review take part, so that nobody wins because they were not asked."""
    if not contest.complete:
        return Choice(Ground.INCOMPLETE)
    contenders = [vendor for vendor in vendors if vendor.outcome == "pass" or vendor.awaits_review]
    choice = _among(contest, contenders) if contenders else Choice(Ground.NONE_PASSES)
    unfair = [vendor for vendor in vendors if vendor.was_measured_unfairly]
    if (best := choice.vendor) and contest.terms.prefer == "cost":
        unfair = [vendor for vendor in unfair if cheapest([best, vendor]) != [best]]
    if unfair:
        return Choice(Ground.MEASURED_UNFAIRLY, among=unfair)
    if len(vendors) == 1:
        return Choice(Ground.NO_RIVAL, among=vendors)
    if best and best.rulings["right"].waits_for == "review":
        return Choice(Ground.UNCHECKED, among=[best])
    return choice
