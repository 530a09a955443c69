"""Finding model servers on this computer, at the addresses that their presets name."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from tpsgui.providers.credentials import Credentials
from tpsgui.providers.model_cache import cache_models
from tpsgui.providers.models import fetch_models
from tpsgui.providers.provider import Provider
from tpsgui.system.addresses import is_loopback
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import counted

_TIMEOUT_S = 2.0


@dataclass(frozen=True)
class LocalServer:
    provider: Provider
    models: list[str] | None
    """None if no model server answered there."""

    def __str__(self) -> str:
        found = "nothing found" if self.models is None else counted(len(self.models), "model")
        return f"{self.provider.title} at {self.provider.base_url}: {found}"


def _probe(provider: Provider) -> LocalServer:
    try:
        # No key is sent: anything at all may be listening on a common port.
        models = fetch_models(provider, Credentials(), _TIMEOUT_S)
    except UserError:
        return LocalServer(provider, None)
    cache_models(provider, models)
    return LocalServer(provider, models)


async def find_local_servers(providers: Iterable[Provider]) -> list[LocalServer]:
    """Those that answered come first."""
    local = [each for each in providers if each.is_preset and is_loopback(each.base_url)]
    servers = await asyncio.gather(*(in_background(partial(_probe, each)) for each in local))
    return sorted(servers, key=lambda server: server.models is None)
