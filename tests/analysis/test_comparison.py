import random
import re

import pytest
from msgspec.structs import replace

from tests.support.results import results, sample
from tpsgui.bench.analysis.comparison import compare
from tpsgui.grading.grade import Grade
from tpsgui.model.plan import Workload


def run(seed, slower=1.0, usd=0.001, wrong=0, failing=0, figures=(), **plan):
    rng = random.Random(seed)
    samples = [
        sample(
            *(0, n, 0.5 * slower * rng.lognormvariate(0, 0.2)),
            usd=usd,
            error="server" if n >= 60 - failing else None,
            grade=Grade("wrong_answer" if n < wrong else "right"),
            figures=figures,
        )
        for n in range(60)
    ]
    return results(samples, **plan)


@pytest.mark.parametrize(
    ("change", "metric", "verdict"),
    [
        ({"slower": 1.8}, "first_answer_s", "worse"),
        ({"slower": 0.5}, "first_answer_s", "better"),
        ({"slower": 1.08}, "first_answer_s", "same"),
        ({"usd": 0.0012}, "per_thousand_usd", "worse"),
        ({"wrong": 15}, "correct_share", "worse"),
        ({"failing": 15}, "error_rate", "worse"),
        ({"failing": 2}, "error_rate", None),
        ({"slower": 1.8, "figures": {"warnings": ("client_lag",)}}, "first_answer_s", None),
        ({"slower": 1.8, "workload": Workload(output_tokens=900)}, "first_answer_s", None),
    ],
)
def test_a_change_needs_evidence_and_size(change, metric, verdict):
    found = compare(run(1), run(2, **change))
    assert {each.metric: each.verdict for each in found.changes}[metric] == verdict
    assert found.regressed == (verdict == "worse")


def test_races_give_differences_and_no_verdict():
    old, new = (replace(results([sample(0, 0, wait_s)]), kind="race") for wait_s in (0.5, 5))
    changes = compare(old, new).changes
    assert changes and {each.verdict for each in changes} == {None}


def test_the_headline_gives_the_size_of_the_gravest_change():
    headline = compare(run(1), run(1, slower=1.8, usd=0.0012)).headline
    assert "lane0 got worse: time to first answer went from " in headline
    found = re.search(r"from (\d+) ms to (\d+) ms\.$", headline)
    assert int(found[2]) / int(found[1]) == pytest.approx(1.8, abs=0.01)
    headline = compare(run(1), run(1, slower=0.5, wrong=15, usd=0.01)).headline
    assert "worse: right answers went from 100% to 75%. lane0 got better: time to" in headline
