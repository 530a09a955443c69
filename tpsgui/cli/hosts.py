"""`tpsgui hosts`, and the lanes of `--model`."""

import argparse
import asyncio

from tpsgui.cli.output import console, filled_table, print_json, say
from tpsgui.measure.timeline import Lane
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.hosts import Hosts
from tpsgui.providers.keys import Keys
from tpsgui.providers.model_names import compare_models
from tpsgui.providers.model_search import LONGEST_QUERY, HostedModel
from tpsgui.providers.offers import Offer
from tpsgui.providers.prices import OwnPrices
from tpsgui.providers.saved import providers_file
from tpsgui.providers.vault import Vault
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import counted, listed
from tpsgui.wording.hosts import key_state, prices_text

_MOST_NEAR_MODELS = 8


def _search(query: str) -> tuple[Hosts, list[Offer], list[HostedModel]]:
    """The offers of the model itself, and then the models that come near."""
    if not 0 < len(query.strip()) <= LONGEST_QUERY:
        raise UserError(f"Give a model's name, of at most {LONGEST_QUERY} characters.")
    file = providers_file(say)
    vault = Vault(file)
    hosts = Hosts(Catalog(file, vault), Keys(vault), OwnPrices(say))
    asyncio.run(hosts.refresh())
    for name, problem in hosts.problems.items():
        say(f"{hosts.providers[name].title} gave no model list. {problem}")
    same, near = [], []
    for model in hosts.search(query):
        offers = [each for each in model.offers if compare_models(query, each.model) == "same"]
        same += offers
        if others := [each for each in model.offers if each not in offers]:
            near.append(HostedModel(others))
    return hosts, same, near[:_MOST_NEAR_MODELS]


def _only_size(query: str, near: list[HostedModel]) -> HostedModel | None:
    """A name may leave out the size of a model that comes in only one."""
    sizes = [model for model in near if model.is_a_size_of(query)]
    if len(sizes) != 1:
        return None
    say(f'"{query}" comes in one size: {sizes[0].title}.')
    return sizes[0]


def _not_found(query: str, near: list[HostedModel]) -> str:
    if sizes := [model.title for model in near if model.is_a_size_of(query)]:
        return f'"{query}" comes in several sizes, so name one: {", ".join(sizes)}.'
    if not near:
        return f'No known host serves "{query}". `tpsgui providers` lists the hosts.'
    likely = listed(f"{each.title} ({counted(len(each.hosts), 'host')})" for each in near[:3])
    return f'No known model is named "{query}". The nearest: {likely}.'


def run(arguments: argparse.Namespace) -> int:
    query = " ".join(arguments.query)
    hosts, same, near = _search(query)
    ready = hosts.ready

    def ready_first(offers: list[Offer]) -> list[Offer]:
        return sorted(offers, key=lambda offer: offer.provider.name not in ready)

    same, others = ready_first(same), [o for model in near for o in ready_first(model.offers)]
    if arguments.json:
        print_json([_entry(hosts, offer, offer in same) for offer in same + others])
        return 0
    if not same and (model := _only_size(query, near)):
        same, others = ready_first(model.offers), [o for o in others if o not in model.offers]
    if not same:
        say(_not_found(query, near))
    for title, offers in (("Lane", same), ("Other models like it", others)):
        rows = [
            (o.lane.spec, o.name.variant, prices_text(hosts.price(o)), key_state(hosts, o.provider))
            for o in offers
        ]
        if rows:
            columns = (title, "Variant", ">Input / output, a million tokens", "Key")
            console().print(filled_table(columns, rows), "")
    return 0


def _entry(hosts: Hosts, offer: Offer, is_same: bool) -> dict[str, object]:
    price = hosts.price(offer)
    return {
        "provider": offer.provider.name,
        "model": offer.model,
        "same_model": is_same,
        "variant": offer.name.variant or None,
        "ready": offer.provider.name in hosts.ready,
        "input_usd_per_million": price and price.input_usd_per_million,
        "output_usd_per_million": price and price.output_usd_per_million,
    }


def lanes_for_model(query: str) -> list[Lane]:
    """One on every host that is ready. A model that only comes near is never raced."""
    hosts, same, near = _search(query)
    model = HostedModel(same) if same else _only_size(query, near)
    if model is None:
        raise UserError(_not_found(query, near))
    best, ready = model.best_offers(query), hosts.ready
    offers = [offer for offer in best if offer.provider.name in ready]
    if not offers:
        raise UserError(
            f'"{query}" is served by {listed(offer.provider.title for offer in best)}, but none '
            "is set up. Save keys with `tpsgui providers import .env` or `tpsgui providers key`."
        )
    for offer in offers:
        copy = " (a quantised copy)" if offer.name.is_quantised else ""
        say(f"{offer.provider.title}: {offer.model}{copy}")
    return [offer.lane for offer in offers]
