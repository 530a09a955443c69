"""The providers that tpsgui knows, read from `resources/providers.toml`."""

import functools

import msgspec

from tpsgui.protocols.base import Quirks
from tpsgui.system.paths import resource


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Something that a preset must be told, to fill `{name}` in its address."""

    name: str
    title: str
    example: str
    default: str = ""
    env: tuple[str, ...] = ()


class Preset(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    base_url: str
    protocol: str = "openai-chat"
    key_env: tuple[str, ...] = ()
    """A preset that names none needs no key."""
    key_header: str = ""
    """Where the key goes, if not where the protocol puts it."""
    asks: tuple[Question, ...] = ()
    address_env: str = ""
    """A variable that moves a local server, as `OLLAMA_HOST` does."""
    quirks: Quirks = Quirks()


@functools.cache
def presets() -> dict[str, Preset]:
    return msgspec.toml.decode(resource("providers.toml").read_bytes(), type=dict[str, Preset])
