"""When `client_lag` is set, from made-up stamps."""

import time

import pytest

from tpsgui.engine import lag
from tpsgui.engine.messages import Job
from tpsgui.engine.recorder import Recorder
from tpsgui.measure.events import Notice, Text


async def lagged(lags_s, before_end=lambda: None):
    reports = []
    monitor = lag.LoopLagMonitor()
    recorder = Recorder(0, reports.append, monitor, Job("", {}, b"", "", "", [], 1))
    with monitor.watching():
        recorder.sent(time.perf_counter(), 0.0, [])
    for number, lag_s in enumerate(lags_s):
        recorder.gather([Text(0.2 + number, "answer", "a")], lag_s)
    before_end()
    recorder.end(None)
    notices = [event for report in reports for event in report.events if isinstance(event, Notice)]
    return [notice.code for notice in notices] == ["client_lag"]


@pytest.mark.parametrize(
    ("lags_s", "expected"),
    [
        ([0.005, 0, 0.03], False),
        ([0.02, 0, 0], True),
        ([0, 0.5, 0], False),
        ([0, 0, 0.1], True),
    ],
)
async def test_only_lag_that_could_move_a_figure_counts(lags_s, expected):
    assert await lagged(lags_s) == expected


async def test_a_sleep_counts(monkeypatch):
    woken_s = lag.wall_offset_s() + 60
    assert await lagged([0, 0], lambda: monkeypatch.setattr(lag, "wall_offset_s", lambda: woken_s))
