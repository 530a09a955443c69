"""Who runs a benchmark. The system drops a lock when its process dies, which tells of a crash."""

from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from tpsgui.system.errors import UserError
from tpsgui.system.paths import data_dir

_PATIENCE_S = 0.3  # another process may only be looking


def _path(run_id: str) -> Path:
    return data_dir() / "running" / f"{run_id}.lock"


def claim(run_id: str) -> BaseFileLock:
    lock = FileLock(_path(run_id), thread_local=False)
    try:
        _path(run_id).parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=_PATIENCE_S)
    except Timeout:
        raise UserError(f"Benchmark {run_id[:8]} is running. Stop it there first.") from None
    except OSError as error:
        raise UserError(f"Cannot save to {data_dir()}: {error.strerror}.") from error
    return lock


def is_claimed(run_id: str) -> bool:
    try:
        with FileLock(_path(run_id), timeout=0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def forget(run_id: str) -> None:
    with suppress(OSError):
        _path(run_id).unlink()
