"""The buyer's terms. They can change after a run, which never rewrites what was measured."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, replace

from tpsgui.measure.timeline import Price
from tpsgui.model.plan import Amount, Plan, PlanLane, Slo

_NO_PRICE = dict.fromkeys(Price.__struct_fields__)


def priced(lane: PlanLane, price: Price | float | None) -> PlanLane:
    """A number is an hour's price."""
    if isinstance(price, Price):
        return replace(lane, **asdict(price), usd_per_hour=None)
    return replace(lane, **_NO_PRICE, usd_per_hour=price)


class Terms(msgspec.Struct, frozen=True, omit_defaults=True):
    """Lanes go by their index in the plan."""

    slo: Slo | None = None
    monthly_requests: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    prefer: Literal["cost", "speed"] = "speed"
    incumbent: int | None = None
    usd_per_hour: dict[int, Amount] = {}
    """Of the lanes that are servers paid by the hour."""
    prices: dict[int, Price] = {}
    """Those set after the run, which stand in for the costs that were saved."""

    @classmethod
    def of(cls, plan: Plan) -> "Terms":
        lanes = dict(enumerate(plan.plan_lanes))
        return cls(
            plan.slo,
            plan.monthly_requests,
            plan.prefer,
            next((index for index, lane in lanes.items() if lane.incumbent), None),
            {n: lane.usd_per_hour for n, lane in lanes.items() if lane.usd_per_hour is not None},
        )

    def with_price(self, lane: int, price: Price | float | None, plan: Plan) -> "Terms":
        """A number is an hour's price. None gives the lane back what it ran with."""
        prices = {n: each for n, each in self.prices.items() if n != lane}
        hourly = {n: each for n, each in self.usd_per_hour.items() if n != lane}
        price = plan.plan_lanes[lane].usd_per_hour if price is None else price
        if isinstance(price, Price):
            prices[lane] = price
        elif price is not None:
            hourly[lane] = price
        return replace(self, prices=prices, usd_per_hour=hourly)

    def applied_to(self, plan: Plan) -> Plan:
        """The plan that would have these terms from the start."""

        def edited(index: int, lane: PlanLane) -> PlanLane:
            price = self.prices.get(index) or self.usd_per_hour.get(index, lane.price)
            return replace(priced(lane, price), incumbent=index == self.incumbent)

        if self == Terms.of(plan):
            return plan
        return replace(
            plan,
            lanes=[edited(*each) for each in enumerate(plan.plan_lanes)],
            slo=self.slo,
            monthly_requests=self.monthly_requests,
            prefer=self.prefer,
        )

    def is_purchase(self, plan: Plan) -> bool:
        """The user's own file, and an eye on the bill."""
        return bool(plan.workload.prompts and (self.prefer == "cost" or self.monthly_requests))
