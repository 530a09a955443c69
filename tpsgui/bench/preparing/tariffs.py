"""What a lane's requests can cost, before they are sent."""

import json
from dataclasses import dataclass

from tpsgui.bench.plans.plan import PlanLane
from tpsgui.measure.events import Usage
from tpsgui.measure.timeline import Price, Timeline
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.prices import ListedPrice, Pricing, listed_price
from tpsgui.race.entries import Entry


@dataclass(frozen=True)
class PromptSize:
    likely_tokens: int
    most_tokens: int
    """By any vendor's tokenizer, with its chat template."""


@dataclass(frozen=True)
class Tariff:
    pricing: Pricing
    price: Price | None
    """The user's, or else the list price for the plan's longest prompt."""
    most_output_tokens: int | None
    stand_in_price: str = ""
    """Whose price `price` is, if the list has none for exactly this lane."""

    def usd(self, input_tokens: float, output_tokens: float) -> float:
        """0 without a price."""
        return self.price.usd(input_tokens, output_tokens) if self.price else 0.0


def tariff_of(lane: PlanLane, entry: Entry, most_input_tokens: int) -> Tariff:
    own, price_id = lane.price or entry.pricing.own, entry.pricing.price_id
    listed = None if own else _list_price(price_id, entry.timeline, most_input_tokens)
    assert entry.job
    limit = PROTOCOLS[entry.job.protocol].most_output_tokens(json.loads(entry.job.body))
    price, stand_in = (listed.price, listed.stand_in) if listed else (own, "")
    return Tariff(Pricing(own, price_id), price, limit, stand_in)


def _list_price(price_id: str, timeline: Timeline, input_tokens: int) -> ListedPrice | None:
    """Some vendors charge more for every token once a prompt is long."""
    if not price_id:
        return None
    models, usage = [timeline.lane.sent_model], Usage(0.0, "")
    return listed_price(price_id, models, usage, input_tokens, 1000, endpoint=timeline.endpoint)
