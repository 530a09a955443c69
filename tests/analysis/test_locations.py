import pytest

from tests.support.decisions import said
from tests.support.results import results, sample
from tpsgui.decision.choice import Ground
from tpsgui.decision.decision import decide
from tpsgui.model.plan import Slo, Workload
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.details import detail_tables

SLO = Slo(first_answer_s=1)


def run(location, *waits_s, **plan):
    samples = [sample(lane, n, wait_s) for lane, wait_s in enumerate(waits_s) for n in range(60)]
    return results(samples, location=location, **plan)


@pytest.mark.parametrize(
    ("oslo", "lima", "slo", "headline"),
    [
        ((0.2, 0.6), (0.4, 0.8), None, "lane0 is the fastest vendor that passes"),
        ((0.2, 0.6), (0.8, 0.4), None, "lane0 and lane1 pass every test, but none is"),
        ((0.2, 0.6), (1.5, 0.8), SLO, "lane1 is the only vendor that passes"),
        ((0.2, 0.6), (0.9, 0.6), SLO, "lane0 and lane1 pass every test, but none is"),
        ((0.2, 1.6), (1.5, 0.8), SLO, "No vendor passes every test"),
    ],
)
def test_the_headline_says_what_holds_everywhere(oslo, lima, slo, headline):
    found = decide(run("Oslo", *oslo, slo=slo), run("Lima", *lima, slo=slo))
    assert said(found).headline.startswith(headline)
    assert said(found).headline.endswith(("in every location.", "everywhere."))


def test_unlike_or_unfinished_runs_get_no_common_choice():
    oslo, longer = run("Oslo", 0.2, 0.6), Workload(output_tokens=900)
    unlike = decide(oslo, run("Lima", 0.2, 0.6, workload=longer))
    assert "differ in their answer length" in said(unlike).headline
    assert "" not in [text for row in detail_tables(unlike)[0].texts for text in row]
    unfinished = decide(oslo, run("Lima", 0.2, 0.6, state="capped"))
    assert unfinished.choice.ground is Ground.INCOMPLETE


def test_equal_counts_in_two_places_do_not_read_as_a_total():
    samples = [sample(0, n, error="server" if n == 0 else None) for n in range(30)]
    found = decide(*(results(samples, location=place) for place in ("Oslo", "Lima")))
    assert "In each location: 1 of 30 requests failed" in " ".join(caveat_texts(found))
