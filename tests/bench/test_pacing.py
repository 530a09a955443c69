import pytest

from tpsgui.bench.retry_after import retry_after_s
from tpsgui.model.checks import failed_checks
from tpsgui.model.passes import Timetable
from tpsgui.model.plan import Checks, Plan, Schedule
from tpsgui.model.stages import turns


def test_lanes_alternate_in_turns_only_past_the_stream_limit():
    plan = Plan(["a/b"] * 3, rounds=4)
    assert list(turns(plan, 170)) == [(range(3), range(4))]
    assert list(turns(plan, 256)) == [
        (range(2), range(2)),
        (range(2, 3), range(2)),
        (range(2, 3), range(2, 4)),
        (range(2), range(2, 4)),
    ]


@pytest.mark.parametrize(
    ("minute", "done", "repeat"),
    [
        (0, {}, 0),
        (30, {0: 1}, 0),  # half a pass is finished within its hour
        (1, {0: 2}, 1),
        (61, {0: 2}, 1),
        (170, {0: 2}, 3),  # passes 1 and 2 were slept through
        (-90, {0: 2, 1: 2}, 2),  # the clock was set back
        (181, {0: 2, 3: 2}, None),
        (999, {0: 1}, None),
    ],
)
def test_missed_passes_are_skipped(minute, done, repeat):
    plan = Plan(["a/b"], rounds=2, schedule=Schedule(60, 4))
    assert Timetable(plan, 1000).next_repeat(1000 + minute * 60, done) == repeat


@pytest.mark.parametrize(
    ("headers", "wait_s"),
    [
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "2"}, 2),
        ({"retry-after": "Thu, 01 Jan 1970 00:02:00 GMT"}, 20),
        ({"retry-after": "Fri, 02 Jan 1970 00:00:09 GMT", "date": "2 Jan 1970 00:00:00 GMT"}, 9),
        ({"retry-after": "nan"}, 0),
        ({"retry-after": "-4"}, 0),
    ],
)
def test_retry_after(headers, wait_s):
    assert retry_after_s(headers, 100) == wait_s


def test_checks_name_what_failed_and_a_runaway_pattern_ends():
    assert failed_checks(Checks("PARIS", r"\d", True, 5), '{"paris": 1}') == ()
    failed = failed_checks(Checks("b", r"^(a|aa)+$", True, 999), "a" * 200 + "!")
    assert failed == ("contains", "pattern", "valid_json", "min_characters")
