"""tiktoken's `o200k_base`, loaded in the background. Until it is there, counts are estimates."""

import asyncio
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from tpsgui.measure.counting import CountTokens
from tpsgui.system.errors import UserError
from tpsgui.system.paths import cache_dir, resource
from tpsgui.system.privacy import write_private
from tpsgui.system.threads import in_background

URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
FILE_NAME = hashlib.sha1(URL.encode(), usedforsecurity=False).hexdigest()  # as tiktoken names it
_LARGEST_FILE_BYTES = 8 << 20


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
        self._adopt(await in_background(lambda: _install(_read(path))))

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


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_LARGEST_FILE_BYTES)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _is_genuine(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == SHA256


def load_local() -> CountTokens | None:
    bundled = str(resource("vocabulary"))  # only bundles have this folder
    for folder in filter(None, (os.environ.get("TIKTOKEN_CACHE_DIR"), str(cache_dir()), bundled)):
        try:
            if _is_genuine(_read(Path(folder, FILE_NAME))):
                return _load(Path(folder))
        except UserError:
            continue
    return None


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
    if not _is_genuine(data):
        raise UserError(f"That is not the o200k_base vocabulary. Get it from {URL}")
    try:
        write_private(cache_dir() / FILE_NAME, data)
    except OSError as error:
        raise UserError(
            f"Cannot save the vocabulary in {cache_dir()}: {error.strerror}."
        ) from error
    return _load(cache_dir())


def _load(folder: Path) -> CountTokens:
    # With a genuine file in this folder, tiktoken never starts its own download.
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder)
    return _counter()


@functools.cache  # it takes half a second to build, and every genuine file is the same
def _counter() -> CountTokens:
    import tiktoken
    from tiktoken_ext.openai_public import o200k_base

    encoding = tiktoken.Encoding(**o200k_base())
    return lambda text: len(encoding.encode_ordinary(text))
