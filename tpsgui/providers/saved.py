"""`providers.json`: the user's endpoints and what they told presets. It never holds a secret."""

from collections.abc import Callable

import msgspec

from tpsgui.system.json_file import JsonFile, Versioned
from tpsgui.system.paths import config_dir


class Endpoint(msgspec.Struct, frozen=True, omit_defaults=True):
    """Under a preset's name it adjusts that preset. Under any other it is a provider of its own."""

    protocol: str = ""
    base_url: str = ""
    answers: dict[str, str] = {}
    key_env: str = ""
    headers: dict[str, str] = {}
    secret_headers: tuple[str, ...] = ()
    """Names only. The values are in the keyring."""
    title: str = ""
    """The name to show for the user's own endpoint, if not the one that lanes spell."""


class SavedProviders(Versioned):
    endpoints: dict[str, Endpoint] = {}  # noqa: RUF012
    in_keyring: list[str] = []  # noqa: RUF012
    """Which keyring entries exist, so that a lane without one never prompts for an unlock."""


def providers_file(notify: Callable[[str], None]) -> JsonFile[SavedProviders]:
    return JsonFile(config_dir() / "providers.json", SavedProviders, notify)
