"""When `client_lag` is set, from made-up stamps."""

import time

import pytest

from tpsgui.engine import recorder as recorder_module
from tpsgui.engine.recorder import Recorder
from tpsgui.measure.events import Notice, Text


def lagged(doubts_s, before_end=lambda: None):
    reports = []
    recorder = Recorder(0, [], reports.append)
    recorder.sent(time.perf_counter(), 0.0, [])
    for number, doubt_s in enumerate(doubts_s):
        recorder.gather([Text(0.2 + number, "answer", "a")], doubt_s)
    before_end()
    recorder.end(None)
    notices = [event for report in reports for event in report.events if isinstance(event, Notice)]
    return [notice.code for notice in notices] == ["client_lag"]


@pytest.mark.parametrize(
    ("doubts_s", "expected"),
    [
        ([0.005, 0, 0.03], False),
        ([0.02, 0, 0], True),
        ([0, 0.5, 0], False),
        ([0, 0, 0.1], True),
    ],
)
def test_only_lag_that_could_move_a_figure_counts(doubts_s, expected):
    assert lagged(doubts_s) == expected


def test_a_sleep_counts(monkeypatch):
    woken_s = recorder_module._wall_offset_s() + 60
    assert lagged(
        [0, 0], lambda: monkeypatch.setattr(recorder_module, "_wall_offset_s", lambda: woken_s)
    )
