"""Text that is written at one pace and released at another."""

import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.timelines import ending, figures, progress_at, stream, timeline, usage
from tpsgui.measure.events import Text
from tpsgui.measure.tally import Tally
from tpsgui.racing.snapshot import snapshots
from tpsgui.racing.standings import pace_of


def clumped(tokens, size, apart_s=0.0002, tokens_per_s=100, first_s=0.2):
    return [
        Text(
            first_s + (min(start + size, tokens) - 1) / tokens_per_s + n * apart_s,
            "answer",
            " word",
        )
        for start in range(0, tokens, size)
        for n in range(min(size, tokens - start))
    ]


def stalled(tokens_per_s, stall_s, before=140, after=260):
    resumed_s = 0.2 + before / tokens_per_s + stall_s
    return stream(0.2, tokens_per_s, before) + stream(resumed_s, tokens_per_s, after)


@pytest.mark.parametrize("apart_s", [0.00005, 0.0002, 0.001])
@pytest.mark.parametrize(("tokens", "size"), [(200, 5), (200, 20), (215, 50), (500, 100)])
def test_bursts_read_at_the_pace_of_writing(tokens, size, apart_s):
    found = figures(clumped(tokens, size, apart_s), usage(tokens), ending())
    assert found.tokens_per_s == pytest.approx(100, rel=0.01)
    assert found.standard_tokens_per_s == pytest.approx(100, rel=0.01)
    assert pace_of(found).time_for_s(400) == pytest.approx(4.19, rel=0.01)
    assert found.warnings == (("buffered",) if size >= 25 else ())  # a quarter of a second


@pytest.mark.parametrize(("tokens", "size"), [(200, 100), (300, 100), (200, 200), (150, 100)])
def test_too_few_bursts_give_no_speed(tokens, size):
    found = figures(clumped(tokens, size), usage(tokens), ending())
    assert (found.tokens_per_s, found.warnings) == (None, ("buffered",))


def test_a_pause_within_the_first_burst_does_not_split_it():
    events = clumped(500, 100)
    for event in events[40:100]:
        event.at_s += 0.012
    assert figures(events, usage(500), ending()).tokens_per_s == pytest.approx(100, rel=0.01)


def test_a_start_that_was_held_back_is_left_out():
    found = figures(clumped(100, 100), stream(1.22, 100, 300), usage(400), ending())
    assert found.tokens_per_s == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize("tokens_per_s", [100, 500, 1800, 3000])
@pytest.mark.parametrize("first_s", [0.05, 0.3, 0.8])
def test_a_steady_stream_is_no_burst(tokens_per_s, first_s):
    chance, events = random.Random(1), stream(first_s, tokens_per_s, 600)
    for before, event in pairwise(events):  # reads are late, and pile up
        event.at_s = max(before.at_s, event.at_s + chance.choice([0] * 30 + [0.003]))
    found = figures(events, usage(600), ending())
    assert found.tokens_per_s == pytest.approx(tokens_per_s, rel=0.02)


@pytest.mark.parametrize(("tokens_per_s", "stall_s"), [(100, 2), (100, 30), (500, 5), (1800, 1)])
def test_a_real_stall_counts(tokens_per_s, stall_s):
    found = figures(stalled(tokens_per_s, stall_s), usage(400), ending())
    assert found.tokens_per_s == pytest.approx(399 / (399 / tokens_per_s + stall_s))


@pytest.mark.parametrize("size", [20, 100])
def test_the_gauge_agrees_with_the_final_speed(size):
    whole = timeline(clumped(600, size), usage(600), ending())
    lanes = [snapshots([progress_at(whole, tenth / 10)])[0] for tenth in range(1, 62)]
    speeds = [lane.speed for lane in lanes if lane.speed is not None]
    assert len(speeds) > 15
    assert speeds == pytest.approx([100] * len(speeds), rel=0.03)


@given(st.lists(st.sampled_from([0, 0.0001, 0.001, 0.01, 0.3, 2]), max_size=80))
def test_bursts_found_live_are_those_found_afterwards(gaps_s):
    whole = timeline([Text(1 + sum(gaps_s[:n]), "answer", " word") for n in range(len(gaps_s))])
    live = Tally(whole)
    for event in whole.events:
        live.add(event)
        live.text.merged()
    at_once = Tally.of(whole).text.merged()
    assert (live.text.merged().times_s, live.text.merged().totals) == (
        at_once.times_s,
        at_once.totals,
    )
    assert at_once.total() == len(gaps_s)


@pytest.mark.parametrize(("tokens", "size"), [(200, 100), (60, 30)])
def test_few_bursts_give_no_speed_however_slowly_each_is_released(tokens, size):
    found = figures(clumped(tokens, size, apart_s=0.003, first_s=0.02), usage(tokens), ending())
    assert (found.tokens_per_s, found.warnings) == (None, ("buffered",))


@pytest.mark.parametrize(("apart_s", "pause_s"), [(0.003, 0), (0.0002, 0.12), (0.001, 0.08)])
def test_slow_or_uneven_bursts_read_at_the_pace_of_writing(apart_s, pause_s):
    events = clumped(400, 50, apart_s)
    for event in events[23:50]:
        event.at_s += pause_s
    assert figures(events, usage(400), ending()).tokens_per_s == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize("first_s", [0.2, 2, 10])
def test_a_stall_after_a_long_wait_is_no_burst(first_s):
    events = stream(first_s, 100, 50) + stream(first_s + 5.5, 100, 350)
    assert figures(events, usage(400), ending()).tokens_per_s == pytest.approx(399 / 8.99)


def test_a_first_burst_that_comes_slowly_leads_no_standings():
    whole = timeline(clumped(200, 100, apart_s=0.0015), usage(200), ending())
    lanes = [snapshots([progress_at(whole, at_ms / 1000)])[0] for at_ms in range(1200, 2190, 30)]
    assert {(lane.speed, lane.pace, lane.figures.tokens_per_s) for lane in lanes} == {(None,) * 3}
