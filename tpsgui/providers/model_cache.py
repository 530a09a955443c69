"""Each provider's last model list, so that the picker fills at once and works offline."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from tpsgui.providers.provider import Provider
from tpsgui.system.paths import cache_dir
from tpsgui.system.privacy import write_private

_FORMAT_VERSION = 1


def _path(provider: Provider) -> Path:
    name = hashlib.sha256(f"{provider.name} {provider.base_url}".encode()).hexdigest()[:24]
    return cache_dir() / f"models-v{_FORMAT_VERSION}" / f"{name}.json"


def cached_models(provider: Provider) -> list[str]:
    try:
        return msgspec.json.decode(_path(provider).read_bytes(), type=list[str])
    except (OSError, ValueError):
        return []


def cache_models(provider: Provider, names: list[str]) -> None:
    with suppress(OSError):  # the list can be fetched again
        write_private(_path(provider), msgspec.json.encode(names))
