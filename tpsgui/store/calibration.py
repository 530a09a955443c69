"""`calibration.json`: the latest check of how exactly tpsgui measures on this machine."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

import msgspec

from tpsgui.system.errors import UserError
from tpsgui.system.json_file import JsonFile, Versioned
from tpsgui.system.paths import data_dir

_TARGET_TTFT_ERROR_S, _TARGET_RATE_ERROR = 0.001, 0.002
_MS, _PERCENT = (1000, " ms"), (100, "%")

_Error = Annotated[float, msgspec.Meta(ge=0)]


def _size(error: float, unit: tuple[int, str]) -> str:
    """No error reads as zero."""
    scale, name = unit
    return f"under 0.01{name}" if error * scale < 0.01 else f"{error * scale:.2f}{name}"


class Calibration(msgspec.Struct, frozen=True):
    """Errors are sizes, without a sign. Those of tokens/s are shares of the true rate."""

    checked_at: datetime
    tpsgui_version: str
    requests: int
    lagged_requests: int
    """How many carried `client_lag`."""
    median_ttft_error_s: _Error
    worst_ttft_error_s: _Error
    median_rate_error: _Error
    worst_rate_error: _Error

    @property
    def meets_targets(self) -> bool:
        return (
            self.median_ttft_error_s <= _TARGET_TTFT_ERROR_S
            and self.median_rate_error <= _TARGET_RATE_ERROR
        )

    @property
    def sentence(self) -> str:
        day = self.checked_at
        errors = (
            f"Checked on {day.day} {day:%B %Y} with {self.requests} simulated replies: "
            f"time to first token was typically off by {_size(self.median_ttft_error_s, _MS)} "
            f"(at worst {_size(self.worst_ttft_error_s, _MS)}), and tokens/s by "
            f"{_size(self.median_rate_error, _PERCENT)} "
            f"(at worst {_size(self.worst_rate_error, _PERCENT)}). "
            f"That {'meets' if self.meets_targets else 'misses'} tpsgui's target of typically "
            f"{_TARGET_TTFT_ERROR_S * 1000:g} ms and {_TARGET_RATE_ERROR:.1%}."
        )
        if not self.lagged_requests:
            return errors
        return (
            f"{errors} This machine lagged during {self.lagged_requests} of them, "
            "so close other programs and check again."
        )


class _Saved(Versioned):
    latest: Calibration | None = None


def _file(notify: Callable[[str], None]) -> JsonFile[_Saved]:
    return JsonFile(data_dir() / "calibration.json", _Saved, notify)


def latest_calibration() -> Calibration | None:
    """A check that cannot be read counts as none, so that it never holds up a report."""
    try:
        return _file(lambda _: None).load().latest
    except UserError:
        return None


def save_calibration(calibration: Calibration, notify: Callable[[str], None]) -> None:
    try:
        with _file(notify).editing() as saved:
            saved.latest = calibration
    except UserError as error:
        notify(f"This check was not saved. {error}")
