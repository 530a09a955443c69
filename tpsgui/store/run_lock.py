"""Who runs a benchmark. The system drops a lock when its process dies, which tells of a crash."""

from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, Timeout

from tpsgui.system.errors import UserError
from tpsgui.system.paths import data_dir
from tpsgui.system.privacy import make_folder, private_lock

_WAIT_S = 0.3  # another process may only be looking


def path_of(name: str) -> Path:
    return data_dir() / "running" / f"{name}.lock"


def acquire(name: str, busy: str = "") -> BaseFileLock:
    """`name` is a benchmark's id, unless `busy` gives another message for a lock that is held."""
    lock = private_lock(path_of(name), _WAIT_S)
    try:
        make_folder(path_of(name).parent)
        lock.acquire()
    except Timeout:
        raise UserError(busy or f"Benchmark {name[:8]} is running. Stop it there first.") from None
    except OSError as error:
        raise UserError(f"Cannot save to {data_dir()}: {error.strerror}.") from error
    return lock


def is_held(run_id: str) -> bool:
    if not path_of(run_id).exists():
        return False
    try:
        with private_lock(path_of(run_id), 0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def remove(run_id: str) -> None:
    """The lock's file, and whatever else was kept beside it."""
    for path in path_of(run_id).parent.glob(f"{run_id}.*"):
        with suppress(OSError):
            path.unlink()
