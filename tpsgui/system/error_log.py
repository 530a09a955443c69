"""A log of unexpected errors. It has no messages or values, since those could hold a key."""

import platform
import traceback
from datetime import datetime
from pathlib import Path

from tpsgui import __version__
from tpsgui.system.paths import data_dir
from tpsgui.system.privacy import make_file

_LARGEST_LOG_BYTES = 1 << 20


def describe(error: BaseException) -> str:
    """Its kind, and the code that it passed through."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__


def log_error(error: BaseException) -> Path | None:
    """Where it was written, or None if it could not be."""
    path = data_dir() / "errors.log"
    system = f"tpsgui {__version__}, Python {platform.python_version()}, {platform.platform()}"
    try:
        make_file(path)
        full = path.stat().st_size > _LARGEST_LOG_BYTES
        with path.open("w" if full else "a", encoding="utf-8") as log:
            log.write(f"{datetime.now().astimezone().isoformat()} {system}\n{describe(error)}\n\n")
    except OSError:
        return None
    return path
