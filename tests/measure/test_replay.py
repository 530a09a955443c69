import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.timelines import ending, finished, progress_at, stream, timeline, usage
from tpsgui.drawing.readouts import spoken
from tpsgui.racing.replay import Replay
from tpsgui.racing.snapshot import State, snapshots

THINKER = timeline(stream(0.3, 50, 40, "reasoning"), stream(2.5, 40, 60), usage(100, 40), ending())


@given(st.lists(st.floats(0, 4), min_size=1, max_size=5))
def test_any_way_of_scrubbing_shows_what_the_live_race_showed(positions_s):
    lanes = [finished(0.2, 100, 150), THINKER]
    replay = Replay(lanes)
    for position_s in positions_s:
        replay.seek(position_s)
    live = snapshots([progress_at(lane, replay.position_s) for lane in lanes])
    for replayed, shown in zip(snapshots(replay.progress), live, strict=True):
        assert (replayed.figures, replayed.estimate) == (shown.figures, shown.estimate)
        assert spoken(replayed) == spoken(shown)


def test_steps_go_from_arrival_to_arrival():
    replay = Replay([finished(0.2, 10, 3)])
    positions_s = []
    for forward in (True, True, True, True, False):
        replay.step(forward)
        positions_s.append(replay.position_s)
    assert positions_s == pytest.approx([0.2, 0.3, 0.4, 0.4, 0.3])
    assert replay.progress[0].tally.text.total() == 2


def test_a_lane_that_left_later_waits_its_turn():
    first, second = finished(0.2, 100, 81), finished(0.5, 100, 51)
    second.events[0].offset_s = 1.0
    replay = Replay([first, second], one_at_a_time=True)
    replay.seek(0.9)
    assert [lane.state for lane in snapshots(replay.progress)] == [State.STREAMING, State.QUEUED]
    replay.seek(99)
    assert replay.position_s == pytest.approx(2.0)
    assert snapshots(replay.progress)[1].figures.ttft_s == 0.5
