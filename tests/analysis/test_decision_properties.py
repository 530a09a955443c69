"""What must hold for any run. Each seed makes up a plan and its vendors."""

import random

import pytest
from msgspec.structs import replace

from tests.support.results import results, sample
from tpsgui.decision.decision import decide
from tpsgui.grading.grade import Grade
from tpsgui.model.plan import Slo, Workload
from tpsgui.reports.bench.summary_json import summary_json
from tpsgui.wording.bench.page import decision_page

SEEDS = range(30)
RANKS = {"fail": 0, "undecided": 1, "pass": 2, "not_tested": 2}


def made_up(seed):
    chance = random.Random(seed)
    plan = {
        "concurrency": chance.choice([[1], [1, 3]]),
        "slo": chance.choice([None, Slo(first_answer_s=1, attainment=0.9)]),
        "prefer": chance.choice(["cost", "speed"]),
        "workload": chance.choice([Workload(), Workload(prompts="log")]),
    }
    vendors = {
        label: {
            "wait_s": chance.choice([0.2, 0.2, 0.5, 0.8]),
            "usd": chance.choice([0.001, 0.001, 0.003]),
            "wrong": chance.choice([0, 0.05, 0.4]),
            "failing": chance.choice([0, 0, 0.03]),
        }
        for label in "abc"
    }
    return plan, vendors


def decided(seed, plan, vendors):
    """A vendor's luck goes with its label, so that only what is changed differs."""
    samples = []
    for lane, (label, own) in enumerate(vendors.items()):
        chance = random.Random(f"{seed}{label}")
        for workers in plan["concurrency"]:
            for n in range(30 * workers):
                wait_s, is_wrong = own["wait_s"] * chance.lognormvariate(0, 0.2), chance.random()
                fails = chance.random() < own["failing"]
                mark = "failed" if fails else "wrong_answer" if is_wrong < own["wrong"] else "right"
                made = sample(lane, n // workers, wait_s, error="server" if fails else None)
                cost = sample(usd=None if fails else own["usd"]).cost
                samples.append(
                    replace(made, concurrency=workers, case=n % 30, grade=Grade(mark), cost=cost)
                )
    return decide(results(samples, [*vendors], **plan))


def essence(decision):
    found = summary_json(decision)["recommendation"]
    tests = {v["lane"]: [(t["outcome"], t["share"]) for t in v["tests"]] for v in found["vendors"]}
    return [found[key] for key in ("lane", "cheapest", "fastest")], tests, decision.slo_passed


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_the_lanes_changes_nothing(seed):
    plan, vendors = made_up(seed)
    backwards = dict(reversed(vendors.items()))
    assert essence(decided(seed, plan, vendors)) == essence(decided(seed, plan, backwards))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_vendor_that_only_gets_worse_never_rises(seed):
    plan, vendors = made_up(seed)
    key, worse = [("wait_s", 0.3), ("usd", 0.001), ("wrong", 0.3)][seed % 3]
    harmed = vendors | {"a": vendors["a"] | {key: vendors["a"][key] + worse}}
    before, after = (decided(seed, plan, each) for each in (vendors, harmed))
    was, now = (next(v for v in each.vendors if v.label == "a") for each in (before, after))
    assert all(RANKS[now.rulings[k].outcome] <= RANKS[was.rulings[k].outcome] for k in was.rulings)
    assert after.recommended is not now or before.recommended is was


@pytest.mark.parametrize("seed", SEEDS)
def test_the_page_the_json_and_the_exit_status_agree(seed):
    plan, vendors = made_up(seed)
    decision = decided(seed, plan, vendors)
    page, output = decision_page(decision), summary_json(decision)
    found, headings = output["recommendation"], [each.text for each in page.vendors.headings]
    assert page.advice.headline == found["headline"]
    assert page.advice.headline_parts[1] == (found["lane"] or "")
    for row, vendor in zip(page.vendors.rows, found["vendors"], strict=True):
        tested = [test["outcome"] for test in vendor["tests"] if test["outcome"] != "not_tested"]
        assert (row[0].text, row[1].text) == (vendor["lane"], vendor["status"])
        assert [cell.tick for cell in row if cell.tick] == tested
    if plan["slo"]:
        ticks = {row[headings.index("Starts within 1 s")].tick for row in page.vendors.rows}
        assert output["slo_passed"] == decision.slo_passed == (ticks == {"pass"})
    passing = [vendor for vendor in found["vendors"] if vendor["status"] in ("Fastest", "Passes")]
    if passing and passing[0]["status"] == "Fastest":
        assert passing[0] == min(passing, key=lambda vendor: vendor["time_for_answer_s"])


def test_a_short_light_stage_gets_one_answer_from_the_page_and_the_exit_status():
    samples = [
        sample(0, n // c, concurrency=c, worker=n % c) for c in (1, 8) for n in range(30 * c)
    ]
    decision = decide(results(samples, slo=Slo(first_answer_s=1), concurrency=[1, 8], rounds=30))
    assert decision.vendors[0].outcome == "pass" and decision.slo_passed
