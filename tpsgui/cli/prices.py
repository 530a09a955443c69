"""`tpsgui price`: the user's own prices, which go before any other."""

import argparse

import msgspec

from tpsgui.cli.output import console, say, table
from tpsgui.measure.masked import masked_lane
from tpsgui.measure.timeline import Price
from tpsgui.measure.wording import printable
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.prices import OwnPrices
from tpsgui.providers.saved import providers_file
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder


def run(arguments: argparse.Namespace) -> int:
    prices = OwnPrices(say)
    if arguments.lane:
        lane = msgspec.structs.replace(parse_lane(arguments.lane), upstream=arguments.upstream)
        lane = masked_lane(lane, SecretFinder())
        if arguments.input is None and lane.price_key not in prices.all():
            say(f"You have set no price for {lane.price_key}.")
        elif arguments.forget:
            prices.set(lane, None)
        elif arguments.input is not None:
            Catalog(providers_file(say)).for_lane(lane)
            given = {
                "input_usd_per_million": arguments.input,
                "output_usd_per_million": arguments.output,
            }
            try:
                prices.set(lane, msgspec.convert(given, Price))
            except msgspec.ValidationError:
                raise UserError("Give two prices of 0 or more: for input, then output.") from None
    listing = table("Lane", ">Input, USD per million", ">Output, USD per million")
    for spec, price in sorted(prices.all().items()):
        usd = (price.input_usd_per_million, price.output_usd_per_million)
        listing.add_row(printable(SecretFinder().url(spec)), *(f"{each:g}" for each in usd))
    console().print(listing)
    return 0
