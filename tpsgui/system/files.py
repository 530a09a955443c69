"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

# Windows renames no file that is open, and readers and virus scanners hold ours for a moment.
_RENAME_WAITS_S = (0.01, 0.03, 0.1, 0.3, 0.5) if sys.platform == "win32" else ()


def _rename(source: Path, target: Path) -> Path:
    for wait_s in _RENAME_WAITS_S:
        with suppress(PermissionError):
            return source.replace(target)
        time.sleep(wait_s)
    return source.replace(target)


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield an empty file that takes the place of `path` if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}{path.suffix}")
    with suppress(OSError):  # what the user had closed to others stays closed
        mode &= path.stat().st_mode | 0o600
    try:
        scratch.touch(mode)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        _rename(scratch, path)
    finally:
        if scratch.exists():
            scratch.unlink()


def write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def damaged_name(path: Path) -> Path:
    return path.with_name(f"{path.name}.damaged-{datetime.now():%Y%m%d-%H%M%S-%f}")


def keep_aside(path: Path) -> Path:
    """Rename a damaged file, so that a new one does not overwrite it."""
    return _rename(path, damaged_name(path))
