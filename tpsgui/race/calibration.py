"""The instrument's own error on this machine, from racing a server that knows its send times."""

import statistics
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated

import msgspec

from tpsgui import __version__
from tpsgui.demo.truth import TRUTH_PATH, Truth
from tpsgui.measure.figures import Figures, figures_of
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.providers.provider import DEMO
from tpsgui.race.entries import Options
from tpsgui.race.racer import Racer
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.json_file import JsonFile, Versioned
from tpsgui.system.paths import data_dir
from tpsgui.system.threads import in_background

ROUNDS = 5
_LANES = 8
_TIMEOUT_S = 20.0
_PROMPT = Prompt("Check this machine.")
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


async def calibrate(racer: Racer, progress: Callable[[float], None]) -> Calibration:
    """Takes about seven seconds. `progress` hears the share done, from 0 to 1."""
    pairs: list[tuple[Figures, Truth]] = []
    for number in range(ROUNDS):
        progress(number / ROUNDS)
        pairs += await _race_once(racer)
    calibration = calibration_of(pairs)
    await in_background(lambda: _save(calibration, racer.notify))
    progress(1.0)
    return calibration


def calibration_of(pairs: Sequence[tuple[Figures, Truth]]) -> Calibration:
    ttft_errors_s, rate_errors = [], []
    for ours, true in pairs:
        if ours.ttft_s is None or ours.tokens_per_s is None or true.tokens_per_s is None:
            raise UserError(
                "This machine was too busy to measure a speed at all. "
                "Close other programs and check again."
            )
        ttft_errors_s.append(abs(ours.ttft_s - true.ttft_s))
        rate_errors.append(abs(ours.tokens_per_s / true.tokens_per_s - 1))
    return Calibration(
        datetime.now().astimezone().replace(microsecond=0),
        __version__,
        len(pairs),
        sum("client_lag" in ours.warnings for ours, _ in pairs),
        statistics.median(ttft_errors_s),
        max(ttft_errors_s),
        statistics.median(rate_errors),
        max(rate_errors),
    )


async def _race_once(racer: Racer) -> list[tuple[Figures, Truth]]:
    # Staggered, so that most first tokens arrive while other lanes stream.
    models = [f"sprinter:ttft={100 + 23 * n},tps=200,tokens=200,log=1" for n in range(_LANES)]
    lanes = [Lane(DEMO, model) for model in models]
    entries = await racer.prepare(lanes, [_PROMPT] * _LANES, Options(_TIMEOUT_S))
    race = racer.start(entries, save=False)
    try:
        await race.finished.wait()
    finally:
        race.stop()
    for lane in race.lanes:
        if (end := lane.tally.end) and end.status != "ok":
            raise UserError(f"The check did not finish: {end.cause or 'it was stopped'}.")
    assert entries[0].job
    url = origin(entries[0].job.url) + TRUTH_PATH
    truths = {truth.model: truth for truth in await in_background(lambda: _take_truths(url))}
    if not truths.keys() >= set(models):
        raise UserError("Another check is running. Wait for it to end.")
    return [(figures_of(lane.tally), truths[lane.timeline.lane.model]) for lane in race.lanes]


def _take_truths(url: str) -> list[Truth]:
    import httpx  # slow to import, and the window needs this module at launch

    from tpsgui.system.network import plain_client

    try:
        with plain_client(url, _TIMEOUT_S) as client:
            return msgspec.json.decode(client.delete(url).content, type=list[Truth])
    except (httpx.HTTPError, msgspec.DecodeError) as error:
        raise UserError(f"The demo server did not give its send times: {error}") from error


def _save(calibration: Calibration, notify: Callable[[str], None]) -> None:
    try:
        with _file(notify).editing() as saved:
            saved.latest = calibration
    except UserError as error:
        notify(f"This check was not saved. {error}")
