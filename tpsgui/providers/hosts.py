"""The models of every provider, and which providers are ready to race."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress

from tpsgui.measure.timeline import Price
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.model_cache import cache_models, cached_models
from tpsgui.providers.model_search import HostedModel, hosted_models, search
from tpsgui.providers.models import KeyRefused, NoModelList, fetch_models
from tpsgui.providers.offers import Offer, offers_of
from tpsgui.providers.prices import OwnPrices, listed_rates
from tpsgui.providers.provider import Provider
from tpsgui.system.addresses import crosses_network_unencrypted, origin
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background

_LIST_TIMEOUT_S = 5.0
_SHORT_PROMPT_TOKENS = 1000


class Hosts:
    """It starts from what is on this computer. `refresh` asks the providers that are set up."""

    def __init__(self, catalog: Catalog, keys: Keys, prices: OwnPrices) -> None:
        self._catalog, self._keys, self._own_prices = catalog, keys, prices.all()
        self.waiting: set[str] = set()
        self.problems: dict[str, UserError] = {}
        """By provider, why its list could not be had."""
        self._fetched: dict[str, list[str]] = {}
        self.reload()

    def reload(self) -> None:
        """The first call loads the price data, which takes a third of a second."""
        known = self._catalog.all().items()
        self.providers = {name: each for name, each in known if not each.preset.same_vendor_as}
        self.key_sources = {name: self._keys.source(each) for name, each in self.providers.items()}
        self._index()

    def _index(self) -> None:
        self._models = hosted_models(
            offer
            for name, provider in self.providers.items()
            for offer in offers_of(provider, self._fetched.get(name) or cached_models(provider))
        )

    def is_set_up(self, provider: Provider) -> bool:
        """It has a key, or is an address that the user saved and that wants none."""
        has_key = bool(self.key_sources[provider.name])
        is_keyless = bool(provider.saved.base_url) and not provider.key_env
        return bool(provider.base_url) and (has_key or is_keyless)

    def refused_key(self, provider: Provider) -> bool:
        return isinstance(self.problems.get(provider.name), KeyRefused)

    @property
    def ready(self) -> set[str]:
        return {
            name
            for name, each in self.providers.items()
            if self.is_set_up(each) and each.preset.offers_models and not self.refused_key(each)
        }

    def search(self, query: str) -> list[HostedModel]:
        return search(self._models, query, self.ready)

    def price(self, offer: Offer) -> Price | None:
        """The user's own, or else the list's for a short prompt."""
        provider = offer.provider
        if (own := self._own_prices.get(offer.lane.price_key)) or not provider.preset.price_id:
            return own
        where = (provider.preset.price_id, offer.model, _SHORT_PROMPT_TOKENS, provider.base_url)
        listed = listed_rates(*where)
        return listed.price if listed else None

    async def refresh(
        self,
        on_answer: Callable[[], None] = lambda: None,
        only: Collection[str] | None = None,
        unencrypted_allowed: Collection[str] = (),
    ) -> None:
        """All are asked at once, and `on_answer` runs as each answers or fails."""

        async def ask(provider: Provider) -> None:
            self.problems.pop(provider.name, None)
            try:
                with suppress(NoModelList):
                    models = await in_background(lambda: self._fetch(provider, unencrypted_allowed))
                    self._fetched[provider.name] = models
                    self._index()
            except UserError as error:
                self.problems[provider.name] = error
            self.waiting.discard(provider.name)
            on_answer()

        asked = [
            provider
            for name, provider in self.providers.items()
            if self.is_set_up(provider) and provider.preset.offers_models
            if only is None or name in only
        ]
        self.waiting |= {provider.name for provider in asked}
        await asyncio.gather(*map(ask, asked))

    def _fetch(self, provider: Provider, unencrypted_allowed: Collection[str]) -> list[str]:
        credentials = self._keys.credentials(provider)
        exposed = credentials.secrets and crosses_network_unencrypted(provider.base_url)
        if exposed and origin(provider.base_url) not in unencrypted_allowed:
            raise UserError("The list was not fetched, as the key would travel unencrypted.")
        models = fetch_models(provider, credentials, _LIST_TIMEOUT_S)
        cache_models(provider, models)
        return models
