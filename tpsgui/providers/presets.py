"""The providers that tpsgui knows, read from `resources/providers.toml`."""

import functools
from typing import Literal

import msgspec

from tpsgui.protocols.base import Quirks
from tpsgui.protocols.model_list import ModelList
from tpsgui.system.paths import resource


class PresetQuestion(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Something that a preset must be told, to fill `{name}` in its address or a header."""

    name: str
    title: str
    example: str
    default: str = ""
    env: tuple[str, ...] = ()
    optional: bool = False
    first_label: bool = False
    """The answer is a host name's first part, so a whole pasted address is cut down to it."""
    header: str = ""
    """The request header that carries the answer, if there is one."""
    prefix: str = ""
    """How every answer starts. It stops a key pasted in the wrong field from being saved."""


class SpecialUrl(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base URL for certain answers."""

    when: dict[str, str]
    base_url: str


class Preset(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    base_url: str
    protocol: str = "openai-chat"
    note: str = ""
    """What a user should know before setting the provider up."""
    key_env: tuple[str, ...] = ()
    """A preset that names none needs no key."""
    same_vendor_as: str = ""
    """The preset that this reaches by another protocol. They share one saved key."""
    key_header: str = ""
    """Where the key goes, if not where the protocol puts it."""
    asks: tuple[PresetQuestion, ...] = ()
    address_env: str = ""
    """A variable that moves a local server, as `OLLAMA_HOST` does."""
    quirks: Quirks = Quirks()
    special_urls: tuple[SpecialUrl, ...] = ()
    """The first that fits goes before `base_url`."""
    cloud: Literal["", "google", "aws"] = ""
    """Whose own credentials stand in when there is no key."""
    key_drops_path: str = ""
    """A pattern for the part of the address that is left out when a key is used instead."""
    price_id: str = ""
    """The provider's id in `genai-prices`."""
    priced_models: str = ""
    """A pattern for the names there that a lane can send, where not all can be."""
    model_list: ModelList | None = None
    """In place of the protocol's."""
    public_models: bool = False
    """The list is, or may be, open to anyone, so fetching it proves nothing about a key."""
    offers_models: bool = True
    """False if the list holds no names that a lane can use. Fetching it still tests the key."""
    key_lists_models: bool = True
    """False if the list takes only the cloud's own credentials."""


@functools.cache
def presets() -> dict[str, Preset]:
    return msgspec.toml.decode(resource("providers.toml").read_bytes(), type=dict[str, Preset])
