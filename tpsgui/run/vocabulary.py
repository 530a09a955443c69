"""tiktoken's `o200k_base`, loaded in the background. Until it is there, counts are estimates."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from tpsgui.measure.counting import CountTokens
from tpsgui.system.errors import UserError
from tpsgui.system.paths import cache_dir
from tpsgui.system.privacy import write_private
from tpsgui.system.threads import in_background
from tpsgui.system.tokenizer import (
    FILE_NAME,
    URL,
    is_genuine,
    load_from,
    load_local,
    read_vocabulary,
)


class Vocabulary:
    def __init__(self) -> None:
        self.count_tokens: CountTokens | None = None
        self.status = "Loading the vocabulary…"
        self.on_change: Callable[[], None] = lambda: None
        self._looked_locally = asyncio.Event()
        self._loading: asyncio.Task[None] | None = None

    def start_loading(self) -> None:
        self._loading = self._loading or asyncio.create_task(self.find())

    async def settled_locally(self) -> None:
        """Wait for a copy on this disk, which takes a moment, but never for a download."""
        self.start_loading()
        await self._looked_locally.wait()

    async def install(self, path: Path) -> None:
        """Take a file that the user fetched some other way."""
        self._adopt(await in_background(lambda: _install(read_vocabulary(path))))

    def close(self) -> None:
        if self._loading:
            self._loading.cancel()

    async def find(self) -> None:
        try:
            counter = await in_background(load_local)
        finally:
            self._looked_locally.set()
        if counter:
            self._adopt(counter)
        elif os.environ.get("TPSGUI_NO_DOWNLOAD"):
            self._report("Token counts are estimates: TPSGUI_NO_DOWNLOAD is set.")
        else:
            self._report("Downloading the vocabulary. Token counts are estimates until then.")
            try:
                self._adopt(await in_background(lambda: _install(_download())))
            except UserError as error:
                self._report(f"Token counts are estimates. {error}")

    def _adopt(self, counter: CountTokens) -> None:
        self.count_tokens = counter
        self.status = "Standard tokens are counted with o200k_base."
        self.on_change()

    def _report(self, status: str) -> None:
        if self.count_tokens is None:
            self.status = status
            self.on_change()


def _download() -> bytes:
    import httpx
    from socksio import SOCKSError

    from tpsgui.system.network import plain_client

    try:
        with plain_client(URL, timeout_s=20) as client:
            return client.get(URL).raise_for_status().content
    except (httpx.HTTPError, SOCKSError) as error:
        raise UserError(f"The vocabulary did not download ({type(error).__name__}).") from error


def _install(data: bytes) -> CountTokens:
    data = data.replace(b"\r\n", b"\n")  # it is text, which Windows tools may have converted
    if not is_genuine(data):
        raise UserError(f"That is not the o200k_base vocabulary. Get it from {URL}")
    try:
        write_private(cache_dir() / FILE_NAME, data)
    except OSError as error:
        raise UserError(
            f"Cannot save the vocabulary in {cache_dir()}: {error.strerror}."
        ) from error
    return load_from(cache_dir())
