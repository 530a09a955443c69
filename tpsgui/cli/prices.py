"""`tpsgui price`: the user's own prices, for later runs or for a saved benchmark."""

import argparse

import msgspec

from tpsgui.cli.output import console, filled_table, say, table
from tpsgui.measure.masked import masked_lane
from tpsgui.measure.timeline import Price
from tpsgui.model.repricing import with_later_prices, with_volume
from tpsgui.model.run import Run
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.prices import OwnPrices
from tpsgui.providers.saved import providers_file
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.formatting import DASH, lane_letter
from tpsgui.text.phrases import printable

_RATE_TITLES = ("Input", "Output", "Cached input", "Cache write")


def run(arguments: argparse.Namespace) -> int:
    price = _given_price(arguments)
    if arguments.run_id:
        _change_run(arguments, price)
    elif arguments.monthly_requests is not None:
        raise UserError("--monthly-requests needs --run, with the id of a saved benchmark.")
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


def _lanes_named(run: Run, name: str) -> list[int]:
    """By label, or else by letter or by provider and model."""
    labels = [lane.label for lane in run.lanes]
    letters = [lane_letter(lane) for lane in range(len(labels))]
    for names in (labels, letters, [lane.lane for lane in run.plan.plan_lanes]):
        if lanes := [lane for lane, each in enumerate(names) if each == name]:
            return lanes
    known = ", ".join(f"{letter} ({label})" for letter, label in zip(letters, labels, strict=True))
    raise UserError(f"Benchmark {run.id[:8]} has no such lane. Its lanes are {known}.")


def _change_run(arguments: argparse.Namespace, price: Price | None) -> None:
    # The analysis is slow to load, and listing one's own prices does not need it.
    from tpsgui.bench.analysis import analyse
    from tpsgui.bench.analysis.cost_tables import cost_table, prices_table

    history, volume = History(say), arguments.monthly_requests
    saved = history.open(arguments.run_id, "benchmark")
    if arguments.upstream:
        raise UserError("With --run, name the lane by its label or letter, without --upstream.")
    if bool(arguments.lane) != (bool(price) or arguments.forget):
        raise UserError("Name a lane, and give its two prices or --forget.")
    if not 0 <= (volume or 0) <= 10**12:
        raise UserError("--monthly-requests must be between 0 and a trillion.")
    lanes = _lanes_named(saved.run, arguments.lane) if arguments.lane else []

    def edited(run: Run) -> Run:
        run = with_later_prices(run, dict.fromkeys(lanes, None if arguments.forget else price))
        return run if volume is None else with_volume(run, volume or None)

    if lanes or volume is not None:
        history.change(saved.id, edited)
    analysis = analyse(history.open(saved.id).results())
    if not (
        found := [each for each in (prices_table(analysis), cost_table(analysis)) if each.rows]
    ):
        say("No lane of this benchmark has a price.")
    for each in found:
        console().print(each.title, style="bold")
        console().print(filled_table(each.columns, each.rows))
