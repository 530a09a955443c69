import pytest

from tests.support.results import results, sample
from tpsgui.bench.analysis import analyse
from tpsgui.bench.analysis.locations import Locations
from tpsgui.model.plan import Slo, Workload

SLO = Slo(first_answer_s=1)


def run(location, *waits_s, **plan):
    samples = [sample(lane, n, wait_s) for lane, wait_s in enumerate(waits_s) for n in range(60)]
    return analyse(results(samples, location=location, **plan))


@pytest.mark.parametrize(
    ("oslo", "lima", "slo", "headline"),
    [
        ((0.2, 0.6), (0.4, 0.8), None, "Choose lane0: the fastest vendor that passes"),
        ((0.2, 0.6), (0.8, 0.4), None, "lane0 and lane1 pass every test, but none is"),
        ((0.2, 0.6), (1.5, 0.8), SLO, "Choose lane1: the only vendor that passes"),
        ((0.2, 0.6), (0.9, 0.6), SLO, "lane0 and lane1 pass every test, but none is"),
        ((0.2, 1.6), (1.5, 0.8), SLO, "No vendor passes every test"),
    ],
)
def test_the_headline_says_what_holds_everywhere(oslo, lima, slo, headline):
    found = Locations([run("Oslo", *oslo, slo=slo), run("Lima", *lima, slo=slo)])
    assert found.recommendation.headline.startswith(headline)
    assert found.recommendation.headline.endswith("in every location.")


def test_unlike_or_unfinished_runs_get_no_common_choice():
    oslo, longer = run("Oslo", 0.2, 0.6), Workload(output_tokens=900)
    unlike = Locations([oslo, run("Lima", 0.2, 0.6, workload=longer)])
    assert "differ in their workload settings" in unlike.recommendation.headline
    assert "" not in [text for row in unlike.tables[0].rows for text in row]
    unfinished = Locations([oslo, run("Lima", 0.2, 0.6, state="capped")])
    assert unfinished.recommendation.headline.startswith("No recommendation")


def test_equal_counts_in_two_places_do_not_read_as_a_total():
    samples = [sample(0, n, error="server" if n == 0 else None) for n in range(30)]
    found = Locations([analyse(results(samples, location=place)) for place in ("Oslo", "Lima")])
    assert "In each location: 1 of 30 requests failed" in " ".join(found.caveats)
