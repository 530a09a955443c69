"""Bills in words, with no more digits than they deserve."""

import math

from tpsgui.decision.costs import VendorCost
from tpsgui.decision.decision import Decision
from tpsgui.text.formatting import DASH, in_millions, usd
from tpsgui.text.phrases import counted


def _three_digits(number: float) -> float:
    return round(number, 2 - math.floor(math.log10(number))) if number else 0.0


def amount_text(amount_usd: float, estimate: bool = False) -> str:
    whole = round(amount_usd) if amount_usd >= 100 else amount_usd
    return usd(whole, estimate, 3).removesuffix(".00")


def volume_text(requests: float) -> str:
    """Such as "5.6 million"."""
    rounded = float(f"{requests:.2g}")
    return in_millions(rounded) or f"{rounded:,.0f}"


class Money:
    """Amounts are for a year where the volume is known, and otherwise for 1,000 requests."""

    def __init__(self, decision: Decision) -> None:
        self._is_sampled = any(run.results.traffic for run in decision.contest.runs)

    def shown_usd(self, cost: VendorCost, ratio: float = 1) -> float:
        amount = ratio * (
            cost.per_thousand_usd or 0 if cost.yearly_usd is None else cost.yearly_usd
        )
        if self._is_sampled and not cost.servers:
            return _three_digits(amount)
        return round(amount) if amount >= 100 else amount

    @staticmethod
    def unit(cost: VendorCost) -> str:
        return "per 1,000 requests" if cost.yearly_usd is None else "a year"

    def text(self, cost: VendorCost | None, ratio: float = 1) -> str:
        return amount_text(self.shown_usd(cost, ratio), cost.estimate) if cost else DASH

    def range_text(self, cost: VendorCost) -> str:
        if cost.servers:
            hourly = amount_text(cost.servers[0].usd_per_hour)
            count = cost.server_count or 1
            bound = "up to " if cost.may_need_fewer_servers and count > len(cost.servers) else ""
            return f"{bound}{counted(count, 'server')} at {hourly} an hour"
        if cost.is_only_a_floor:
            return "or more: replies were cut"
        ends = (_three_digits(self.shown_usd(cost, r)) for r in (cost.low_ratio, cost.high_ratio))
        return " to ".join(map(amount_text, ends))

    def gap_usd(self, own: VendorCost | None, other: VendorCost | None) -> float | None:
        """How much more the first costs, by the amounts as shown, so that the three add up."""
        if not (own and other) or self.unit(own) != self.unit(other):
            return None
        return self.shown_usd(own) - self.shown_usd(other)
