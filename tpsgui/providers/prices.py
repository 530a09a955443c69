"""What a reply cost: by the user's price, else the stream's word, else the genai-prices list."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from tpsgui.measure.events import Usage
from tpsgui.measure.figures import Figures, figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Bill, Cost, Lane, Price, Timeline
from tpsgui.protocols.billing_terms import billing_terms
from tpsgui.system.json_file import JsonFile, Versioned
from tpsgui.system.masks import salted
from tpsgui.system.paths import config_dir

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_AWS_LISTED_REGION = "us-east-1"
# Keeping data in one region costs more from GPT-5.4 and Claude 4.6 on. The list lacks this.
_RESIDENCY_FACTOR = 1.1
_REGIONAL_OPENAI = re.compile(r"https://[a-z]+\.api\.openai\.com\b")
_RESIDENT_GPT = re.compile(r"gpt-(5\.[4-9]|[6-9])")
_RESIDENT_CLAUDE = re.compile(r"claude-[a-z]+-(4-[6-9]|[5-9])")


@dataclass(frozen=True)
class ListedPrice:
    price: Price
    stand_in: str = ""
    """Whose price this is, if the list has none for exactly this provider, model and region."""


@dataclass(frozen=True)
class Pricing:
    own: Price | None = None
    price_id: str = ""
    """The provider's name in the price list."""


class SavedPrices(Versioned):
    prices: dict[str, Price] = msgspec.field(default_factory=dict)
    """By `Lane.price_key`."""

    def __post_init__(self) -> None:
        self.prices = {salted(key): price for key, price in self.prices.items()}


class OwnPrices:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._file = JsonFile(config_dir() / "prices.json", SavedPrices, notify)

    def all(self) -> dict[str, Price]:
        return self._file.load().prices

    def set(self, lane: Lane, price: Price | None) -> None:
        with self._file.editing() as saved:
            saved.prices.pop(lane.price_key, None)
            saved.prices |= {lane.price_key: price} if price else {}


def load_price_list() -> None:
    """It takes a third of a second, which must not fall inside a race."""
    listed_price("openai", ["gpt-4o"], Usage(0.0, ""), 1, 1)


def listed_price(
    price_id: str,
    models: list[str],
    usage: Usage,
    input_tokens: int,
    output_tokens: int,
    when: datetime | None = None,
    endpoint: str = "",
) -> ListedPrice | None:
    """For a reply of this size, from the first of these models that genai-prices knows."""
    import genai_prices

    written = usage.cache_write_tokens or 0
    counts = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=usage.cached_tokens or 0,
        cache_write_tokens=written,
        cache_write_1h_tokens=min(usage.cache_write_1h_tokens or 0, written),
    )
    terms = {"service_tier": usage.service_tier, "speed": usage.speed}
    context = {name: value for name, value in terms.items() if value}
    calculate = partial(
        genai_prices.calc_price, counts, provider_id=price_id, genai_request_timestamp=when
    )
    for model in filter(None, models):
        try:
            found = calculate(model, price_context=context)
        except (LookupError, ValueError):  # an unknown model, or counts that contradict each other
            continue
        if not found.total_price:  # an entry without prices
            return None
        factor = _residency_factor(found, usage.region, endpoint)
        input_usd = found.total_price - found.output_price  # with any fee for the request
        price = Price(
            float(input_usd * 10**6 / max(1, input_tokens)) * factor,
            float(found.output_price * 10**6 / max(1, output_tokens)) * factor,
        )
        stand_in = _stand_in(found, model.lower(), endpoint)
        if context and not stand_in and calculate(model).total_price == found.total_price:
            stand_in = f"the standard price, as the list has none for {' '.join(context.values())}"
        return ListedPrice(price, stand_in)
    return None


def _residency_factor(found: "PriceCalculation", region: str, endpoint: str) -> float:
    is_resident = (region == "us" and _RESIDENT_CLAUDE.match(found.model.id)) or (
        _REGIONAL_OPENAI.match(endpoint) and _RESIDENT_GPT.match(found.model.id)
    )
    return _RESIDENCY_FACTOR if is_resident else 1.0


def _stand_in(found: "PriceCalculation", model: str, endpoint: str) -> str:
    from genai_prices.data import providers

    if found.model not in found.provider.models:
        makers = (each.name for each in providers if found.model in each.models)
        return f"{next(makers, 'the maker')}'s own price for {found.model.id}"
    if model.endswith("-latest"):
        return f"the price of {found.model.id}, though the alias may have moved to another model"
    if found.provider.id == "aws":
        # Claude has one global and one regional price, the same in all commercial regions.
        everywhere = "claude" in model and "us-gov" not in model + endpoint
        in_listed_region = f".{_AWS_LISTED_REGION}." in endpoint
        other_profile = model.startswith("global.") and not found.model.id.startswith("global.")
        if other_profile or not (everywhere or in_listed_region):
            return f"AWS's price for {found.model.id} in {_AWS_LISTED_REGION}"
    return ""


def listed_rates(
    price_id: str,
    model: str,
    input_tokens: int,
    endpoint: str,
    body: object = None,
    cache_ttl: str = "",
) -> ListedPrice | None:
    """With the rates for cached tokens apart, for a forecast. Long prompts can cost more.

    `body` is a request's, which may ask for a tier, a speed or a region.
    """
    asked = replace(Usage(0.0, ""), **billing_terms(body))
    kept_an_hour = input_tokens if cache_ttl == "1h" else None
    plain, cached, written = (
        listed_price(price_id, [model], usage, input_tokens, 1000, endpoint=endpoint)
        for usage in (
            asked,
            replace(asked, cached_tokens=input_tokens),
            replace(asked, cache_write_tokens=input_tokens, cache_write_1h_tokens=kept_an_hour),
        )
    )
    if not (plain and cached and written):
        return plain
    price = replace(
        plain.price,
        cached_input_usd_per_million=cached.price.input_usd_per_million,
        cache_write_usd_per_million=written.price.input_usd_per_million,
    )
    return ListedPrice(price, plain.stand_in)


def cost_at(price: Price, figures: Figures) -> Cost | None:
    """At the user's own price. None for a request whose tokens cannot be counted."""
    if not figures.billed_input_tokens or figures.billed_output_tokens is None:
        return None
    bill = Bill(
        price,
        figures.billed_input_tokens,
        figures.billed_output_tokens,
        figures.cached_tokens or 0,
        figures.cache_write_tokens or 0,
    )
    return Cost(bill.usd, "own", figures.input_tokens is None or figures.count_is_estimate, bill)


def cost_of(timeline: Timeline, tally: Tally, pricing: Pricing) -> Cost | None:
    figures, usage = figures_of(tally), tally.usage or Usage(0.0, "")
    if pricing.own and (cost := cost_at(pricing.own, figures)):
        return cost
    if usage.cost_usd is not None:
        return Cost(usage.cost_usd, "stream")
    if figures.billed_output_tokens is None or not pricing.price_id:
        return None
    when = datetime.fromisoformat(tally.sent.started_at) if tally.sent else None
    models = [tally.detail.model, timeline.lane.sent_model]
    counts = (figures.billed_input_tokens or 0, figures.billed_output_tokens)
    listed = listed_price(pricing.price_id, models, usage, *counts, when, timeline.endpoint)
    if not (listed and (cost := cost_at(listed.price, figures))):
        return None
    estimate = cost.estimate or bool(listed.stand_in)
    return replace(cost, source="genai-prices", estimate=estimate, stand_in_price=listed.stand_in)
