import random
import re

import pytest
from msgspec.structs import replace

from tests.support.results import results, sample
from tpsgui.decision.changes import compare
from tpsgui.grading.grade import Grade
from tpsgui.model.plan import PlanLane, Workload
from tpsgui.wording.bench.changes import changes_page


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
    headline = changes_page(compare(run(1), run(1, slower=1.8, usd=0.0012))).headline
    assert "lane0 got worse: time to first answer went from " in headline
    found = re.search(r"from (\d+) ms to (\d+) ms\.$", headline)
    assert int(found[2]) / int(found[1]) == pytest.approx(1.8, abs=0.01)
    headline = changes_page(compare(run(1), run(1, slower=0.5, wrong=15, usd=0.01))).headline
    assert "worse: right answers went from 100% to 75%. lane0 got better: time to" in headline


def with_lane(made, **settings):
    return replace(made, plan=replace(made.plan, lanes=[PlanLane("a/m", **settings)]))


def test_the_users_own_change_is_named_and_not_held_against_the_vendor():
    old, new = with_lane(run(1), effort="low"), with_lane(run(1, slower=3), effort="high")
    found = compare(old, replace(new, plan=replace(new.plan, timeout_s=60)))
    page = changes_page(found)
    assert not found.regressed and "got worse" not in page.headline
    assert page.headline.startswith("You changed lane0's reasoning effort from low to high, and")
    assert "You changed the timeout in seconds from 300 to 60." in page.notes


def test_a_new_price_explains_the_cost_and_nothing_else():
    old = with_lane(run(1), input_usd_per_million=1, output_usd_per_million=1)
    new = with_lane(run(1, 3, 0.002), input_usd_per_million=2, output_usd_per_million=2)
    verdicts = {each.metric: each.verdict for each in compare(old, new).changes}
    assert (verdicts["per_thousand_usd"], verdicts["first_answer_s"]) == (None, "worse")


def test_a_changed_system_prompt_is_named_without_its_text():
    old, new = (run(1, workload=Workload(system=text)) for text in ("SECRET 1", "SECRET 2"))
    (note,) = changes_page(compare(old, new)).notes
    assert "system prompt" in note and "SECRET" not in note
