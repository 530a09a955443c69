"""Keeping tpsgui's own folders and files from the computer's other users.

Windows has no such modes, and already keeps a user's application data to that user.
"""

import stat
from contextlib import suppress
from itertools import chain
from pathlib import Path

from filelock import BaseFileLock, FileLock

from tpsgui.system.files import replacing
from tpsgui.system.paths import cache_dir, config_dir, data_dir

PRIVATE_FILE = 0o600

_JSON_FILES = ("settings", "providers", "prices", "calibration", "salt")
# TPSGUI_HOME may name a folder that also holds files of the user's own.
_OUR_FILES = (
    "history.sqlite3*",
    "history*.lock",
    "errors.log",
    "running",
    "running/*",
    *(f"{name}.{ending}" for name in _JSON_FILES for ending in ("json*", "lock")),
)


def make_folder(folder: Path) -> None:
    """One of ours, and those of ours that it lies in."""
    for ours in (config_dir(), data_dir(), cache_dir(), folder):
        if folder.is_relative_to(ours):
            ours.mkdir(0o700, parents=True, exist_ok=True)


def make_file(path: Path) -> None:
    """Empty, unless it is there already."""
    if not path.exists():  # closing any descriptor of a database would drop SQLite's locks on it
        make_folder(path.parent)
        with suppress(FileExistsError):
            path.touch(PRIVATE_FILE, exist_ok=False)


def write_private(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    with replacing(path, PRIVATE_FILE) as scratch:
        scratch.write_bytes(data)


def private_lock(path: Path, timeout_s: float) -> BaseFileLock:
    return FileLock(path, timeout_s, PRIVATE_FILE, thread_local=False)


def close_to_others() -> None:
    """What earlier releases made, or a copy from a backup, can be read by anyone."""
    folders = {config_dir(), data_dir()}
    files = (path for folder in folders for name in _OUR_FILES for path in folder.glob(name))
    with suppress(OSError):
        for path in chain(folders, [cache_dir()], files, cache_dir().rglob("*")):
            with suppress(OSError):
                mode = path.stat().st_mode
                if mode & 0o077 and not mode & stat.S_ISVTX:  # a sticky folder is everyone's
                    path.chmod(mode & 0o700)
