"""The one decision that the window, the terminal, reports, JSON and the exit status all read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import FIRST_ANSWER
from tpsgui.decision import service_level
from tpsgui.decision.choice import (
    Choice,
    Ground,
    SpeedRanking,
    amounts_usd,
    cheapest,
    choose,
    speed_ranking,
)
from tpsgui.decision.contest import Contest
from tpsgui.decision.costs import break_even_growth
from tpsgui.decision.differences import Difference, plan_differences
from tpsgui.decision.vendors import Vendor, vendors_of
from tpsgui.model.results import Results

_NOTICEABLE_S = 0.01


@dataclass(frozen=True)
class BreakEven:
    """The volume above which a vendor's servers cost less than a rival that bills by the token."""

    rival: Vendor
    monthly_requests: float
    is_tested: bool = True
    """False if it needs one server to hold more than the highest rate that was tried."""


@dataclass(frozen=True)
class Decision:
    """Until every run is complete, the rulings are provisional and nobody is chosen."""

    contest: Contest
    vendors: list[Vendor]
    """The choice, then others that pass, then the undecided, then those that fail."""
    choice: Choice
    differences: Sequence[Difference] = ()
    """What keeps runs from several locations from sharing a decision."""
    separate: Sequence["Decision"] = ()
    """Each location's own, if they cannot."""

    @property
    def recommended(self) -> Vendor | None:
        """Never a simulated vendor."""
        vendor = self.choice.vendor
        return None if vendor is None or vendor.entrant.simulated else vendor

    @property
    def leader(self) -> Vendor | None:
        """The choice, or the vendor that would be if its answers were found to be good."""
        if self.contest.is_check:
            return None
        if self.choice.ground is Ground.UNCHECKED:
            return self.choice.among[0]
        return self.choice.vendor

    @property
    def incumbent(self) -> Vendor | None:
        return next((vendor for vendor in self.vendors if vendor.entrant.is_incumbent), None)

    @property
    def is_model_judged(self) -> bool:
        return any(vendor.checked.is_model_judged for vendor in self.vendors)

    @property
    def awaits_votes(self) -> bool:
        """Nobody is chosen, and votes could change that."""
        waiting = (vendor.rulings["right"].waits_for == "review" for vendor in self.vendors)
        return self.contest.complete and self.choice.vendor is None and any(waiting)

    @property
    def passing(self) -> list[Vendor]:
        """Empty while the run cannot say fairly which vendors pass."""
        if self.choice.ground in (Ground.INCOMPLETE, Ground.MEASURED_UNFAIRLY):
            return []
        return [vendor for vendor in self.vendors if vendor.outcome == "pass"]

    @cached_property
    def speed(self) -> SpeedRanking:
        """Of the vendors that pass."""
        return speed_ranking(self.contest, self.passing)

    @property
    def cheapest(self) -> Vendor | None:
        """Of the vendors that pass. None unless all their costs are known."""
        return next(iter(cheapest(self.passing)), None)

    @property
    def rival(self) -> Vendor | None:
        """The vendor that the leader is best compared with."""
        if self.leader is None:
            return None
        usd = amounts_usd(self.passing)
        by_cost = sorted(self.passing, key=lambda vendor: (usd.get(vendor, 0), vendor.label))
        first = (self.incumbent, self.speed.fastest, self.cheapest)
        if self.leader is self.incumbent:
            first = first[::-1]
        return next((each for each in (*first, *by_cost) if each and each is not self.leader), None)

    @staticmethod
    def wait_gap_s(vendor: Vendor, rival: Vendor) -> float | None:
        """How much later it starts answering. None unless that is noticeable, and at one stage."""
        own_s, theirs_s = (each.figures[FIRST_ANSWER].value for each in (vendor, rival))
        stages = {
            e.shown.stage for each in (vendor, rival) for e in each.entrant.entries if e.shown
        }
        if own_s is None or theirs_s is None or len(stages) > 1:
            return None
        return own_s - theirs_s if abs(own_s - theirs_s) >= _NOTICEABLE_S else None

    def yearly_saving_usd(self, vendor: Vendor) -> float | None:
        """Against the incumbent. Below zero if it costs more."""
        costs = [each.cost if each else None for each in (self.incumbent, vendor)]
        today_usd, own_usd = (cost.yearly_usd if cost else None for cost in costs)
        return None if today_usd is None or own_usd is None else today_usd - own_usd

    def break_even(self, vendor: Vendor) -> BreakEven | None:
        by_token = [
            v for v in self.vendors if v.cost and not v.cost.servers and v.outcome != "fail"
        ]
        rival = self.incumbent or next(iter(cheapest(by_token)), None)
        monthly, own = self.contest.monthly_requests, vendor.cost
        if not (rival and rival.cost and own and monthly):
            return None
        if (growth := break_even_growth(own, rival.cost)) is not None:
            return BreakEven(rival, growth * monthly)
        if own.may_need_fewer_servers and rival.cost.yearly_usd and not rival.cost.servers:
            growth = own.yearly_usd_at(0) / rival.cost.yearly_usd
            return BreakEven(rival, growth * monthly, is_tested=False)
        return None

    @property
    def possibly_cheaper(self) -> list[tuple[Vendor, float]]:
        """Servers that would beat the leader if one held the peak, with that one's yearly bill."""
        lead_usd = self.leader.cost.yearly_usd if self.leader and self.leader.cost else None
        return [
            (vendor, cost.yearly_usd_at(0))
            for vendor in self.vendors
            if lead_usd and vendor.outcome != "fail" and (cost := vendor.cost)
            if cost.may_need_fewer_servers
            and cost.yearly_usd_at(0) < lead_usd < cost.yearly_usd_at(1)
        ]

    @property
    def slo_passed(self) -> bool | None:
        """Whether every lane, simulated ones too, passes the test of the SLO. None without one."""
        contest = self.contest
        if contest.terms.slo is None:
            return None
        rulings = (service_level.ruling_for(contest, each) for each in contest.everyone)
        return contest.complete and all(ruling.outcome == "pass" for ruling in rulings)


def _decision(contest: Contest) -> Decision:
    vendors = vendors_of(contest)
    choice = choose(contest, vendors)
    if choice.ground is Ground.INCOMPLETE:
        return Decision(contest, vendors, choice)
    first = choice.among if choice.ground is Ground.UNCHECKED else [choice.vendor]
    priced = amounts_usd([v for v in vendors if v.cost]) if contest.terms.prefer == "cost" else {}

    def place(vendor: Vendor) -> tuple[bool, int, bool, float]:
        rank = ("pass", "undecided", "fail").index(vendor.outcome)
        return vendor not in first, rank, vendor not in priced, priced.get(vendor, 0)

    return Decision(contest, sorted(vendors, key=place), choice)


def decide(*runs: Results) -> Decision:
    """Of one run, or of one plan in several locations."""
    found: list[Findings] = []
    for results in runs:
        found.append(Findings(results.labelled_like(each.results for each in found)))
    if differences := plan_differences(runs):
        separate = [_decision(Contest([each])) for each in found]
        return Decision(Contest(found), [], Choice(Ground.UNLIKE_PLANS), differences, separate)
    return _decision(Contest(found))
