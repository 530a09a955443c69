"""`tpsgui price`: the user's own prices, for later runs or for a saved benchmark."""

import argparse

import msgspec

from tpsgui.cli.output import console, print_table, say, table
from tpsgui.measure.masked import masked_lane
from tpsgui.measure.timeline import Price
from tpsgui.model.terms import Terms
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.prices import OwnPrices
from tpsgui.providers.saved import providers_file
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.formatting import DASH
from tpsgui.text.phrases import printable

_RATE_TITLES = ("Input", "Output", "Cached input", "Cache write")


def run(arguments: argparse.Namespace) -> int:
    price = _given_price(arguments)
    if arguments.run_id:
        if price and arguments.per_hour is not None:
            raise UserError("Give prices for tokens or --per-hour, not both.")
        _change_run(arguments, price or arguments.per_hour)
    elif arguments.monthly_requests is not None or arguments.per_hour is not None:
        raise UserError("--monthly-requests and --per-hour need --run, with a benchmark's id.")
    else:
        _change_own_prices(arguments, price)
    return 0


def _given_price(arguments: argparse.Namespace) -> Price | None:
    rates = (arguments.input, arguments.output, arguments.cached, arguments.cache_write)
    if all(rate is None for rate in rates):
        return None
    try:
        return msgspec.convert(dict(zip(Price.__struct_fields__, rates, strict=True)), Price)
    except msgspec.ValidationError:
        raise UserError(
            "Give two prices of 0 or more: for input, then output. "
            "--cached and --cache-write are optional, and also 0 or more."
        ) from None


def _change_own_prices(arguments: argparse.Namespace, price: Price | None) -> None:
    prices = OwnPrices(say)
    if arguments.lane:
        lane = msgspec.structs.replace(parse_lane(arguments.lane), upstream=arguments.upstream)
        lane = masked_lane(lane, SecretFinder())
        if price is None and lane.price_key not in prices.all():
            say(f"You have set no price for {lane.price_key}.")
        elif arguments.forget:
            prices.set(lane, None)
        elif price:
            Catalog(providers_file(say)).for_lane(lane)
            prices.set(lane, price)
    listing = table("Lane", *(f">{title}" for title in _RATE_TITLES))
    for spec, saved in sorted(prices.all().items()):
        rates = (DASH if rate is None else f"{rate:g}" for rate in msgspec.structs.astuple(saved))
        listing.add_row(printable(SecretFinder().url(spec)), *rates)
    console().print(listing)
    console().print("US dollars for a million tokens.", style="dim")


def _change_run(arguments: argparse.Namespace, price: Price | float | None) -> None:
    # The analysis is slow to load, and listing one's own prices does not need it.
    from tpsgui.cli.terms import change_terms, lanes_named
    from tpsgui.decision.decision import decide
    from tpsgui.wording.bench.details import detail_tables

    history, volume = History(say), arguments.monthly_requests
    saved = history.open(arguments.run_id, "benchmark")
    if arguments.upstream:
        raise UserError("With --run, name the lane by its label or letter, without --upstream.")
    if bool(arguments.lane) != (price is not None or arguments.forget):
        raise UserError("Name a lane, and give its two prices, --per-hour or --forget.")

    def edited(terms: Terms) -> Terms:
        for lane in lanes_named(saved.run, arguments.lane) if arguments.lane else ():
            terms = terms.with_price(lane, None if arguments.forget else price, saved.run.plan)
        if volume is None:
            return terms
        return msgspec.structs.replace(terms, monthly_requests=volume or None)

    tables = detail_tables(decide(change_terms(history, saved, edited).results()))
    if not (found := [each for each in tables if each.key in ("prices", "cost", "bill")]):
        say("No lane of this benchmark has a price.")
    for each in found:
        print_table(each, console())
