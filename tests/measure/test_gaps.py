import pytest

from tests.support import timelines
from tpsgui.measure.gaps import gaps_of, stalls_in
from tpsgui.measure.tally import Tally


def test_a_stall_stands_out_from_the_usual_gap():
    parts = (timelines.stream(0.1, 50, 50), timelines.stream(3.08, 50, 50))
    (stall,) = stalls_in(gaps_of(Tally.of(timelines.timeline(*parts)).text))
    assert (stall.from_s, stall.length_s) == pytest.approx((1.08, 2.0))
    assert stalls_in(gaps_of(Tally.of(timelines.finished(0.1, 2, 30)).text)) == []
