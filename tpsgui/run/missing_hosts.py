"""What must be set up before a saved race, perhaps someone else's, can be run again."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from tpsgui.measure.timeline import Timeline
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.provider import Provider
from tpsgui.providers.saved import Endpoint
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable


@dataclass(frozen=True)
class MissingHost:
    name: str
    """The provider as the race's lanes spell it."""
    provider: Provider
    """At the address that the race used. It may not be saved yet."""
    namesake: Provider | None = None
    """The user's provider of the same name, where that is another server."""


def missing_hosts(timelines: Sequence[Timeline], catalog: Catalog, keys: Keys) -> list[MissingHost]:
    """Nothing is saved. A new address gets none of the user's keys, whatever its name."""
    known, missing = catalog.all(), []
    named = {t.lane.provider: t for t in timelines if t.endpoint and not t.lane.base_url}
    for name, raced in named.items():
        own = known.get(name)
        if own and own.base_url and origin(own.base_url) == origin(raced.endpoint):
            if own.needs_key and not (own.cloud or keys.source(own)):
                missing.append(MissingHost(name, own))
        elif own and not own.base_url:  # a preset that has not been told its resource or region
            provider = catalog.checked(name, Endpoint(base_url=raced.endpoint))
            missing.append(MissingHost(name, provider))
        else:
            taken = {each.provider.name for each in missing}
            missing.append(MissingHost(name, _endpoint(raced, catalog, taken), own))
    return missing


def _endpoint(raced: Timeline, catalog: Catalog, taken: set[str]) -> Provider:
    for each in catalog.all().values():
        if (each.base_url, each.protocol.name) == (raced.endpoint, raced.protocol):
            return each
    title = printable(raced.provider_title or raced.lane.provider)[:60]
    for candidate in (title, f"{title} at {urlsplit(raced.endpoint).netloc}"):
        try:
            name = catalog.name_for(candidate)
        except UserError:
            continue
        if name not in taken:
            return catalog.checked(name, Endpoint(raced.protocol, raced.endpoint, title=candidate))
    raise UserError(f"Add {raced.endpoint} under Providers, then run the race again.")
