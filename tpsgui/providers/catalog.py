"""Every provider that a lane can name: the demo, presets, saved endpoints and bare protocols."""

import re
import unicodedata
from dataclasses import replace
from itertools import chain, count
from urllib.parse import urlsplit

from msgspec.structs import replace as replace_struct

from tpsgui.measure.timeline import Lane
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.headers import check_header
from tpsgui.providers.presets import Preset, presets
from tpsgui.providers.provider import DEMO, Provider, provider_from
from tpsgui.providers.saved import Endpoint, SavedProviders
from tpsgui.providers.urls import clean_base_url
from tpsgui.providers.vault import Vault
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.json_file import JsonFile
from tpsgui.system.masks import MASKED
from tpsgui.system.secrets import SecretFinder

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,63}")


class Catalog:
    def __init__(self, file: JsonFile[SavedProviders], vault: Vault | None = None) -> None:
        self._file = file
        self._vault = vault or Vault(file)

    def all(self) -> dict[str, Provider]:
        """The user's own endpoints, then the presets."""
        saved = self._file.load().endpoints
        own = sorted(name for name in saved if saved[name].protocol in PROTOCOLS)
        return {
            name: self._masked(name, saved.get(name, Endpoint())) for name in (*own, *presets())
        }

    def get(self, name: str) -> Provider:
        if provider := self.all().get(name):
            return provider
        if name in PROTOCOLS:
            raise UserError(
                f"{name} is a protocol, so it needs a URL: {name}/MODEL@http://HOST:PORT/PATH."
            )
        raise UserError(f'There is no provider "{name}". `tpsgui providers` lists them.')

    def for_lane(self, lane: Lane) -> Provider:
        if lane.provider == DEMO:
            if lane.base_url:
                raise UserError("A demo lane takes no URL.")
            return Provider(DEMO, Preset("Demo", ""), "", Endpoint())
        if not lane.base_url:
            provider = self.get(lane.provider)
            provider.check_complete()
            return provider
        if lane.provider in PROTOCOLS and lane.provider not in self.all():
            provider = Provider(lane.provider, Preset("", "", lane.provider), "", Endpoint())
        else:
            provider = self.get(lane.provider)
        base_url = clean_base_url(lane.base_url, provider.protocol)
        if provider.base_url and origin(base_url) == origin(provider.base_url):
            return replace(provider, base_url=base_url)
        # Keys and headers stay with the origin that they were given for.
        # Nor do a vendor's prices hold for another server that speaks its protocol.
        title = urlsplit(base_url).netloc
        is_regional = title.endswith(f".{urlsplit(provider.base_url).netloc}")  # eu.api.openai.com
        price_id = provider.preset.price_id if is_regional else ""
        preset = replace_struct(provider.preset, title=title, key_env=(), price_id=price_id)
        return Provider("", preset, base_url, Endpoint())

    def name_for(self, title: str) -> str:
        """A free name by which lanes can spell a new endpoint: "acme-cloud" for "Acme Cloud"."""
        if not title.strip():
            raise UserError("Give the endpoint a name.")
        known = self.all()
        taken = {text.casefold() for each in known.values() for text in (each.name, each.title)}
        if title.casefold() in taken:
            raise UserError(f'There is already a provider called "{title}".')
        plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
        stem = re.sub(r"[^a-z0-9._]+", "-", plain)[:36].strip("-._") or "endpoint"
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(name for name in names if name not in (*known, *PROTOCOLS, DEMO))

    def checked(self, name: str, endpoint: Endpoint) -> Provider:
        """The provider that saving this would make, or an error saying what is wrong with it."""
        if endpoint.protocol or name not in presets():
            if not _NAME.fullmatch(name) or name == DEMO or name in PROTOCOLS:
                raise UserError(
                    "A name has up to 40 lower-case letters, digits, dots and dashes, "
                    'and cannot be "demo" or a protocol such as "openai-chat".'
                )
            if name in presets() and self.get(name).is_preset:
                raise UserError(f'"{name}" is a preset. Choose another name for your endpoint.')
            if endpoint.protocol not in PROTOCOLS:
                raise UserError(f"The protocol must be one of {', '.join(PROTOCOLS)}.")
        if endpoint.base_url or endpoint.protocol:
            protocol = PROTOCOLS[endpoint.protocol or presets()[name].protocol]
            endpoint = replace_struct(
                endpoint, base_url=clean_base_url(endpoint.base_url, protocol)
            )
        provider = self._masked(name, endpoint)
        if unknown := set(endpoint.answers) - {question.name for question in provider.preset.asks}:
            raise UserError(f"{provider.title} has no setting {', '.join(sorted(unknown))}.")
        if endpoint.key_env and not _VARIABLE_NAME.fullmatch(endpoint.key_env):
            raise UserError("Give the variable's name, such as MY_API_KEY, and not the key itself.")
        for header in (*endpoint.headers, *endpoint.secret_headers):
            check_header(header, endpoint.headers.get(header, ""))
        provider.check_complete()
        return provider

    def save_secrets(self, provider: Provider) -> bool:
        """Those in its URL and plain headers. False if no keyring took them. May wait for one."""
        texts = " ".join([provider.saved.base_url, *provider.saved.headers.values()])
        return self._vault.save_masked(provider.base_url, MASKED.findall(texts))

    def move_secrets_to_keyring(self) -> None:
        """The first release left some in the file. Without a keyring they stay there."""
        for name, endpoint in self._file.load().endpoints.items():
            provider = self.all().get(name)
            if provider and provider.saved != endpoint and self.save_secrets(provider):
                self.save(provider)

    def _masked(self, name: str, endpoint: Endpoint) -> Provider:
        finder = SecretFinder()
        headers = {each: finder.header(each, value) for each, value in endpoint.headers.items()}
        masked = replace_struct(endpoint, base_url=finder.url(endpoint.base_url), headers=headers)
        provider = provider_from(name, masked)
        self._vault.hold_masked(provider.base_url, finder.found)
        return provider

    def save(self, provider: Provider) -> None:
        with self._file.editing() as saved:
            saved.endpoints[provider.name] = provider.saved

    def remove(self, name: str) -> None:
        with self._file.editing() as saved:
            saved.endpoints.pop(name, None)
