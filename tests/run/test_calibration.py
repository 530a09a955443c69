import asyncio
import json
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from pytest import approx

from tpsgui.demo.truth import Truth
from tpsgui.run import calibration
from tpsgui.run.calibration import calibrate, calibration_of
from tpsgui.run.racer import Racer
from tpsgui.store.calibration import Calibration, latest_calibration
from tpsgui.store.history import History
from tpsgui.system.errors import UserError

FIRST_FORMAT = {
    "version": 1,
    "latest": {
        "checked_at": "2026-03-04T10:00:00Z",
        "tpsgui_version": "0.1.0",
        "requests": 40,
        "lagged_requests": 0,
        "median_ttft_error_s": 0.00002,
        "worst_ttft_error_s": 0.0015,
        "median_rate_error": 0.00001,
        "worst_rate_error": 0.002,
    },
}
CHECKED = Calibration(
    datetime(2026, 3, 4, 10, tzinfo=UTC), "0.1.0", 40, 0, 2e-5, 0.0015, 1e-5, 0.002
)


def pair(ttft_s, tokens_per_s, *warnings):
    ours = SimpleNamespace(ttft_s=ttft_s, tokens_per_s=tokens_per_s, warnings=warnings)
    return ours, Truth("m", "", 0.0, 0.2, 1.2, 100.0)


def test_early_and_late_errors_do_not_cancel():
    found = calibration_of([pair(0.201, 101), pair(0.198, 98), pair(0.21, 100, "client_lag")])
    assert (found.median_ttft_error_s, found.worst_ttft_error_s) == approx((0.002, 0.01))
    assert (found.median_rate_error, found.worst_rate_error) == approx((0.01, 0.02))
    assert (found.requests, found.lagged_requests) == (3, 1)


def test_a_reply_without_a_rate_is_not_left_out_quietly():
    with pytest.raises(UserError, match="too busy"):
        calibration_of([pair(0.2, 100), pair(0.9, None)])


def test_the_sentence():
    assert CHECKED.sentence == (
        "Checked on 4 March 2026 with 40 simulated replies: time to first token was typically off "
        "by 0.02 ms (at worst 1.50 ms), and tokens/s by under 0.01% (at worst 0.20%). "
        "That meets tpsgui's target of typically 1 ms and 0.2%."
    )
    assert "That misses" in replace(CHECKED, median_ttft_error_s=0.0011).sentence
    assert "That misses" in replace(CHECKED, median_rate_error=0.0021).sentence
    assert "lagged during 3 of them" in replace(CHECKED, lagged_requests=3).sentence


@pytest.mark.parametrize(
    ("text", "expected"),
    [(json.dumps(FIRST_FORMAT), CHECKED), ("{broken", None), ('{"version": 99}', None)],
)
def test_reading_the_saved_check(home, text, expected):
    assert latest_calibration() is None
    home.mkdir(exist_ok=True)
    (home / "calibration.json").write_text(text)
    assert latest_calibration() == expected


async def test_a_check_is_saved_apart_from_the_history(home, monkeypatch):
    monkeypatch.setattr(calibration, "ROUNDS", 2)
    shares = []
    with closing(Racer(print)) as racer:
        found = await calibrate(racer, shares.append)
    assert shares == [0, 0.5, 1] and found.requests == 16
    assert found.worst_ttft_error_s > 0 and latest_calibration() == found
    assert History(print).races() == []


async def test_a_cancelled_check_saves_nothing():
    second_round = asyncio.Event()
    with closing(Racer(print)) as racer:
        check = asyncio.create_task(calibrate(racer, lambda share: share and second_round.set()))
        await second_round.wait()
        check.cancel()
        with pytest.raises(asyncio.CancelledError):
            await check
    assert latest_calibration() is None
