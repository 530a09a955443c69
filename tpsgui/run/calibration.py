"""The instrument's own error on this machine, from racing a server that knows its send times."""

import statistics
from collections.abc import Callable, Sequence
from datetime import datetime

import msgspec

from tpsgui import __version__
from tpsgui.demo.truth import TRUTH_PATH, Truth
from tpsgui.measure.figures import Figures, figures_of
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.providers.provider import DEMO
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.store.calibration import Calibration, save_calibration
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background

ROUNDS = 5
_LANES = 8
_TIMEOUT_S = 20.0
_PROMPT = Prompt("Check this machine.")


async def calibrate(racer: Racer, progress: Callable[[float], None]) -> Calibration:
    """Takes about seven seconds. `progress` hears the share done, from 0 to 1."""
    pairs: list[tuple[Figures, Truth]] = []
    for number in range(ROUNDS):
        progress(number / ROUNDS)
        pairs += await _race_once(racer)
    calibration = calibration_of(pairs)
    await in_background(lambda: save_calibration(calibration, racer.notify))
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
    setup = await racer.prepare(lanes, [_PROMPT] * _LANES, Options(_TIMEOUT_S))
    race = racer.start(setup, save=False)
    try:
        await race.finished.wait()
    finally:
        race.stop()
    for lane in race.lanes:
        if (end := lane.tally.end) and end.status != "ok":
            raise UserError(f"The check did not finish: {end.cause or 'it was stopped'}.")
    url = origin(setup.targets[0].provider.base_url) + TRUTH_PATH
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
