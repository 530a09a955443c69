"""The endpoint of a pasted curl command, as a lane."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tpsgui.cases.pasted import PastedRequest
from tpsgui.measure.timeline import Lane
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.provider import Provider
from tpsgui.providers.saved import Endpoint
from tpsgui.providers.urls import clean_base_url


@dataclass(frozen=True)
class PastedEndpoint:
    lane: Lane
    host: str
    provider: Provider | None = None
    """Set if the pasted key is to be saved, as this provider's."""
    key: str = field(default="", repr=False)
    key_header: str = ""
    """Where the command had the key, if not where the protocol puts it."""

    def save_key(self, catalog: Catalog, keys: Keys) -> bool:
        """False if no keyring took it, so that it is only in memory. May wait for the keyring."""
        assert self.provider
        if self.provider.name not in catalog.all():
            catalog.save(self.provider)
        if self.key_header:
            value = f"Bearer {self.key}" if self.key_header == "authorization" else self.key
            return keys.save_header(self.provider, self.key_header, value)
        return keys.save(self.provider, self.key)


def endpoint_of(pasted: PastedRequest, catalog: Catalog, keys: Keys) -> PastedEndpoint | None:
    """None without an address and a model. A key that the user has already is never replaced."""
    if not (pasted.url and pasted.model):
        return None
    base_url = clean_base_url(pasted.url, PROTOCOLS[pasted.protocol])
    host, providers = urlsplit(base_url).netloc, catalog.all()
    for name, known in providers.items():
        if (known.base_url, known.protocol.name) == (base_url, pasted.protocol):
            lacks_key = pasted.key and not (keys.source(known) or known.saved.secret_headers)
            lane = Lane(name, pasted.model)
            return PastedEndpoint(lane, host, known if lacks_key else None, pasted.key)
    if not pasted.key:
        return PastedEndpoint(Lane(pasted.protocol, pasted.model, base_url), host)
    stem = re.sub(r"[^a-z0-9.]+", "-", host.lower()).strip("-.")[:34]
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(providers) + 2)))
    name = next(each for each in names if each not in providers)
    usual = PROTOCOLS[pasted.protocol].key_header.lower()
    header = "" if pasted.key_header == usual else pasted.key_header
    saved = Endpoint(pasted.protocol, base_url, secret_headers=(header,) if header else ())
    provider = catalog.checked(name, saved)
    return PastedEndpoint(Lane(name, pasted.model), host, provider, pasted.key, header)
