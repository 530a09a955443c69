"""What a lane's requests can cost, before they are sent."""

import json
from dataclasses import dataclass

from tpsgui.bench.plans.plan import PlanLane
from tpsgui.measure.events import Usage
from tpsgui.measure.timeline import Price
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.prices import Pricing, listed_price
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

    def usd(self, input_tokens: float, output_tokens: float) -> float:
        """0 without a price."""
        return self.price.usd(input_tokens, output_tokens) if self.price else 0.0


def tariff_of(lane: PlanLane, entry: Entry, most_input_tokens: int) -> Tariff:
    own, price_id = lane.price or entry.pricing.own, entry.pricing.price_id
    price = own or _list_price(price_id, entry.timeline.lane.model, most_input_tokens)
    assert entry.job
    limit = PROTOCOLS[entry.job.protocol].most_output_tokens(json.loads(entry.job.body))
    return Tariff(Pricing(own, price_id), price, limit)


def _list_price(price_id: str, model: str, input_tokens: int) -> Price | None:
    """Some vendors charge more for every token once a prompt is long."""
    if not price_id:
        return None
    return listed_price(price_id, [model], Usage(0.0, ""), input_tokens, output_tokens=1000)
