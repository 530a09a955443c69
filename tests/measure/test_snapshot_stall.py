import pytest

from tests.support.timelines import progress_at, stream, timeline
from tpsgui.racing.snapshot import State, snapshots
from tpsgui.racing.standings import standings


def test_a_hung_lane_slows_down_and_loses_its_lead():
    hung, steady = timeline(stream(0.2, 100, 61)), timeline(stream(0.2, 40, 900))
    lanes = snapshots([progress_at(hung, 6.2), progress_at(steady, 6.2)])
    assert lanes[0].state is State.STALLED
    assert lanes[0].figures.tokens_per_s == pytest.approx(10)
    assert standings([lane.figures for lane in lanes], 400)[0].lane_index == 1
