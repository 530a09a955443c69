"""tiktoken's `o200k_base`, from a copy on this disk."""

import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from tpsgui.system.errors import UserError
from tpsgui.system.paths import cache_dir, resource

URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
FILE_NAME = hashlib.sha1(URL.encode(), usedforsecurity=False).hexdigest()  # as tiktoken names it
_LARGEST_FILE_BYTES = 8 << 20


def read_vocabulary(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_LARGEST_FILE_BYTES)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def is_genuine(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == SHA256


def load_local() -> Callable[[str], int] | None:
    bundled = str(resource("vocabulary"))  # only bundles have this folder
    for folder in filter(None, (os.environ.get("TIKTOKEN_CACHE_DIR"), str(cache_dir()), bundled)):
        try:
            if is_genuine(read_vocabulary(Path(folder, FILE_NAME))):
                return load_from(Path(folder))
        except UserError:
            continue
    return None


def load_from(folder: Path) -> Callable[[str], int]:
    # With a genuine file in this folder, tiktoken never starts its own download.
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder)
    return _counter()


@functools.cache  # it takes half a second to build, and every genuine file is the same
def _counter() -> Callable[[str], int]:
    import tiktoken
    from tiktoken_ext.openai_public import o200k_base

    definition = o200k_base()
    encoding = tiktoken.Encoding(**definition)
    definition["mergeable_ranks"].clear()  # a third of the memory, and counting uses its own copy
    return lambda text: len(encoding.encode_ordinary(text))
