from pytest import approx

from tests.support.timelines import ending, figures, stream
from tpsgui.measure.events import End
from tpsgui.racing.standings import Crossover, Pace, Standing, crossovers, standings


def test_time_for_the_same_answer():
    assert Pace(0.8, 0, 40).time_for_s(180) == approx(5.3)
    assert Pace(0.3, 0, 18).time_for_s(180) == approx(10.3)
    assert Pace(0.3, 200, 18).time_for_s(180) == 0.3


def test_a_slow_starter_overtakes():
    quick_start, fast = Pace(0.2, 0, 40), Pace(0.4, 0, 100)
    assert (quick_start.time_for_s(2000), fast.time_for_s(2000)) == approx((50.2, 20.4))
    (crossover,) = crossovers([quick_start, None, fast], 2000)
    assert crossover.tokens == approx(40 / 3)
    assert (crossover.overtaker_index, crossover.overtaken_index) == (2, 0)
    assert crossovers([quick_start, fast], 13) == crossovers([fast, fast], 2000) == []


def test_a_crossover_exactly_at_the_end_of_a_first_chunk():
    assert crossovers([Pace(1, 0, 10), Pace(2, 10, 20)], 100) == [Crossover(10, 2, 1, 0)]


def test_neither_a_short_answer_nor_a_failure_wins():
    lanes = [
        figures(stream(0.1, 500, 300), End(1, "error", "cut")),
        figures(stream(0.25, 4, 2), ending()),
        figures(stream(0.25, 20, 21), ending()),
        figures(stream(1, 100, 1001), ending()),
    ]
    assert standings(lanes, 401) == [
        Standing(3, 1, 5),
        Standing(2, 2, 20.25),
        Standing(0, None, None),
        Standing(1, None, 0.5),
    ]
    assert [standing.rank for standing in standings([lanes[3]] * 2, 400)] == [1, 1]
