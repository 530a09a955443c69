import pytest

from tpsgui.model.loads import load_of
from tpsgui.model.plan import Plan, PlanLane, Slo

LANES = ["a/b", PlanLane("own/b", usd_per_hour=1.2)]
SLO = Slo(first_answer_s=2)


def rates_tried(plan, lane, holds):
    load, tried = load_of(plan), {}
    while (rate := load.next_level(lane, tried)) is not None:
        tried[rate] = holds(rate)
    return list(tried)


@pytest.mark.parametrize(
    ("rate", "capacity", "expected"),
    [
        (12, 20, [12]),
        (12, 4, [12, 6, 3]),
        ([1, 8], 2.5, [1, 8, 4, 2]),
        ([3, 6, 12], 4, [3, 6]),
        (12, 0.01, [12, 6, 3, 1.5, 0.75, 0.375, 0.1875]),
    ],
)
def test_a_server_paid_by_the_hour_is_tried_at_half_the_rate_until_it_passes(
    rate, capacity, expected
):
    plan = Plan(LANES, rate=rate, duration_s=10, slo=SLO)

    def holds(rate):
        return "passed" if rate <= capacity else "stopped"

    assert rates_tried(plan, 1, holds) == expected
    assert set(rates_tried(plan, 0, holds)) <= set(load_of(plan).levels)


def test_no_lower_rate_is_tried_where_even_an_idle_server_was_too_slow():
    plan = Plan(LANES, rate=12, duration_s=10, slo=SLO)
    assert rates_tried(plan, 1, lambda _: "hopeless") == [12]


def test_a_halved_rate_keeps_enough_requests_to_pass():
    load = load_of(Plan(LANES, rate=12, duration_s=10, slo=SLO))
    assert load.size(load.stage(1.5)) == load.size(load.stage(12)) == 120
    assert load.has_stage(load.stage(1.5, 500))
