"""Prices and a monthly volume that are set after a benchmark has run.

The costs that were saved stay as they are, and later prices are applied as the run is read.
"""

from collections.abc import Mapping

from msgspec.structs import asdict, replace

from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Price
from tpsgui.model.plan import Plan
from tpsgui.model.run import Outcome, Run
from tpsgui.providers.prices import cost_at


def with_later_prices(run: Run, prices: Mapping[int, Price | None]) -> Run:
    """By lane. None gives a lane back the costs that it was saved with."""
    merged = {**run.later_prices, **prices}
    return replace(run, later_prices={lane: price for lane, price in merged.items() if price})


def with_volume(run: Run, monthly_requests: int | None) -> Run:
    return replace(run, plan=replace(run.plan, monthly_requests=monthly_requests))


def repriced_plan(run: Run) -> Plan:
    lanes = [
        replace(planned, **asdict(price)) if (price := run.later_prices.get(lane)) else given
        for lane, (given, planned) in enumerate(
            zip(run.plan.lanes, run.plan.plan_lanes, strict=True)
        )
    ]
    return replace(run.plan, lanes=lanes)


def repriced_outcome(run: Run, outcome: Outcome) -> Outcome:
    if (price := run.later_prices.get(outcome.request.lane)) is None:
        return outcome
    timeline = outcome.timeline
    cost = cost_at(price, figures_of(Tally.of(timeline))) or timeline.cost
    return replace(outcome, timeline=replace(timeline, cost=cost))
