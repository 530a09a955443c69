"""The keys and addresses in a `.env` file, matched to providers."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from dotenv.parser import parse_stream
from msgspec.structs import replace

from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys, clean_key
from tpsgui.providers.provider import Provider
from tpsgui.providers.saved import Endpoint
from tpsgui.providers.urls import clean_base_url
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB
from tpsgui.system.masking import stands_for_key

_LARGEST_BYTES = MB
_KEY_VARIABLE = re.compile(r"(\w+?)_(?:API_KEY|API_TOKEN|TOKEN|KEY|TOKEN_BEDROCK)")
_ADDRESS_ENDINGS = ("BASE_URL", "API_BASE", "API_BASE_URL", "API_URL")
# Programs use these two vendors' variables for any server that speaks the protocol.
_BORROWED = ("openai", "anthropic")


@dataclass(frozen=True)
class FoundKey:
    provider: Provider
    """With the address and settings that the file gives."""
    variable: str
    key: str = field(repr=False)
    is_new_address: bool
    replaces_key: bool

    def save(self, catalog: Catalog, keys: Keys) -> bool:
        """False if no keyring took it, so that it is only in memory. May wait for the keyring."""
        if self.provider.saved != Endpoint():
            catalog.save(self.provider)
        return all([catalog.save_secrets(self.provider), keys.save(self.provider, self.key)])


@dataclass
class EnvFile:
    found: list[FoundKey] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """A sentence for each line or key that is not used. None holds a value."""


def read_env_file(path: Path, catalog: Catalog, keys: Keys) -> EnvFile:
    """Nothing is saved or sent. Raises UserError if the file holds no provider's key."""
    result, variables = EnvFile(), {}
    for line in parse_stream(io.StringIO(_text_of(path))):
        if line.error:
            result.skipped.append(f"Line {line.original.line} is not NAME=value.")
        elif line.key and line.value:
            variables[line.key.upper()] = line.value.strip()
    for variable, value in variables.items():
        if not (named := _KEY_VARIABLE.fullmatch(variable)):
            continue
        try:
            providers = _providers_for(variable, named[1], variables, catalog)
            if providers and stands_for_key(value):
                raise UserError("It holds a placeholder, not a key.")
            for provider in providers:
                _add(result, provider, variable, clean_key(value), catalog, keys)
        except UserError as error:
            result.skipped.append(f"{variable} was skipped. {error}")
    if not result.found:
        advice = "Write lines such as GROQ_API_KEY=…, or ACME_API_KEY=… with ACME_BASE_URL=…."
        raise UserError(
            " ".join([f"{path.name} holds no provider's key.", *result.skipped[:3], advice])
        )
    return result


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > _LARGEST_BYTES:
        raise UserError(f"{path.name} is over the 1 MB limit for a .env file.")
    if b"\0" in data:
        raise UserError(f"{path.name} is not UTF-8 text. Save it as plain text in UTF-8.")
    return data.decode("utf-8-sig", "replace")  # keys are ASCII, whatever the comments are in


def _add(
    result: EnvFile, provider: Provider, variable: str, key: str, catalog: Catalog, keys: Keys
) -> None:
    if other := next((each for each in result.found if each.provider.name == provider.name), None):
        if other.key != key:
            raise UserError(f"{provider.title} takes its key from {other.variable}.")
        return
    known = catalog.all().get(provider.name)
    is_new_address = known is None or known.base_url != provider.base_url
    result.found.append(FoundKey(provider, variable, key, is_new_address, keys.is_pasted(provider)))


def _providers_for(
    variable: str, prefix: str, variables: Mapping[str, str], catalog: Catalog
) -> list[Provider]:
    """A key that the file gives an address for goes to that address, and never to the vendor."""
    known = {name: p for name, p in catalog.all().items() if not p.preset.same_vendor_as}
    owners = [
        each for each in known.values() if variable in (each.saved.key_env, *each.preset.key_env)
    ] or [each for each in known.values() if variable == _usual_variable(each)]
    addresses = (variables.get(f"{prefix}_{ending}") for ending in _ADDRESS_ENDINGS)
    address = next(filter(None, addresses), "")
    if address and (owners or variable.endswith("_API_KEY")):
        return [_at_address(address, prefix, owners[0] if owners else None, catalog)]
    if not owners and variable.endswith("_API_KEY"):
        raise UserError(f"No provider is known by it. Add {prefix}_BASE_URL to make it one.")
    return [_with_answers(each, variable, variables, catalog) for each in owners]


def _usual_variable(provider: Provider) -> str:
    return re.sub(r"\W", "_", provider.name.upper()) + "_API_KEY"


def _with_answers(
    provider: Provider, variable: str, variables: Mapping[str, str], catalog: Catalog
) -> Provider:
    if variable in provider.preset.key_env and variable not in provider.key_env:
        raise UserError(f"{provider.title} was moved to {origin(provider.base_url)}.")
    asks = provider.preset.asks
    answers = {q.name: variables[name] for q in asks for name in q.env[::-1] if name in variables}
    saved = replace(provider.saved, answers=provider.saved.answers | answers)
    return catalog.checked(provider.name, saved)


def _at_address(address: str, prefix: str, owner: Provider | None, catalog: Catalog) -> Provider:
    protocol = owner.protocol if owner else catalog.get("openai").protocol
    base_url = clean_base_url(address, protocol)
    is_usual = owner and not owner.saved.base_url and origin(owner.base_url) == origin(base_url)
    if owner and is_usual:
        return owner  # SDKs differ in how much of the path their variable holds
    if not owner or owner.name in _BORROWED:
        for each in catalog.all().values():
            is_vendor = (
                each.needs_key and each.base_url and origin(each.base_url) == origin(base_url)
            )
            if is_vendor or (each.base_url == base_url and not each.is_preset):
                return each
        title = urlsplit(base_url).netloc if owner else prefix.replace("_", " ").title()
        name = catalog.name_for(title)
        key_env = "" if owner else f"{prefix}_API_KEY"
        return catalog.checked(
            name, Endpoint(protocol.name, base_url, key_env=key_env, title=title)
        )
    return catalog.checked(owner.name, replace(owner.saved, base_url=base_url))
