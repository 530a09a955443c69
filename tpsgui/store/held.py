"""What a run's requests in flight may cost. After a crash it counts as spent.

It changes with every request, so it is a file of its own: a commit would hold sending up.
"""

from contextlib import suppress
from io import FileIO
from pathlib import Path

from tpsgui.store import run_lock
from tpsgui.system.errors import UserError
from tpsgui.system.privacy import make_file


def _path(run_id: str) -> Path:
    return run_lock.path_of(run_id).with_suffix(".held")


def left_by_crash_usd(run_id: str) -> float:
    with suppress(OSError, ValueError):
        return max(0.0, float(_path(run_id).read_bytes()))
    return 0.0


class HeldFile:
    """For whoever has the run's lock."""

    def __init__(self, run_id: str) -> None:
        self._path = _path(run_id)
        self._file: FileIO | None = None

    def write(self, usd: float) -> None:
        try:
            if self._file is None:
                make_file(self._path)
                self._file = FileIO(self._path, "w")
            self._file.seek(0)
            self._file.write(b"%024.9f" % usd)
        except OSError as error:
            raise UserError(f"Cannot save to {self._path}: {error.strerror}.") from error

    def close(self, keep: bool) -> None:
        if self._file:
            self._file.close()
        if not keep:
            with suppress(OSError):
                self._path.unlink()
