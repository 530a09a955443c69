"""Incumbents, servers paid by the hour, and terms that change after the run."""

import pytest
from msgspec.structs import replace

from tests.support.decisions import choice, lane, said, statuses
from tests.support.results import START_S, results
from tpsgui.decision.decision import decide
from tpsgui.model.loads import load_of
from tpsgui.model.plan import Plan, Slo, Workload
from tpsgui.reports.bench.summary_json import summary_json
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.page import decision_page

SLO = Slo(first_answer_s=2)
PURCHASE = {"prefer": "cost", "monthly_requests": 1_000_000, "workload": Workload(prompts="log")}


def purchase(samples, *settings, **plan):
    """`settings` are each lane's."""
    run = results(samples, **PURCHASE | plan)
    lanes = [replace(each, **own) for each, own in zip(run.plan.plan_lanes, settings, strict=True)]
    return replace(run, plan=replace(run.plan, lanes=lanes))


def at_rate(index, rate, wait_s=0.3, usd=0.01, count=120):
    made = lane(index, wait_s, usd, [], count, concurrency=0, rate=rate, input_length=None)
    return [replace(each, started_s=START_S + n / rate) for n, each in enumerate(made)]


def with_own_server(*own, usd_per_hour=2, **plan):
    """Today's vendor costs $120,000 a year, at a peak of 12 requests a second."""
    samples = at_rate(0, 12) + [s for rate, wait_s in own for s in at_rate(1, rate, wait_s, None)]
    plan = {"slo": SLO, "rate": 12, "duration_s": 10} | plan
    return purchase(samples, {"incumbent": True}, {"usd_per_hour": usd_per_hour}, **plan)


def vendor_json(run, label="lane1"):
    found = summary_json(decide(run))["recommendation"]["vendors"]
    return next(each for each in found if each["lane"] == label)


def changed(run, **terms):
    return run.with_terms(replace(run.terms, **terms))


@pytest.mark.parametrize(
    ("usd", "chosen", "headline"),
    [
        (0.004, 1, "Move to lane1, and save about $72,000 a year."),
        (0.0099, 0, "Stay with lane0: about as cheap as any vendor that passes every test."),
        (0.01, 0, "Stay with lane0: about as cheap as any vendor that passes every test."),
        (0.01002, 0, "Stay with lane0: about as cheap as any vendor that passes every test."),
        (0.02, 0, "Stay with lane0: the cheapest vendor that passes every test."),
    ],
)
def test_the_incumbent_is_left_only_for_a_clear_saving(usd, chosen, headline):
    run = purchase(
        lane(0, usd=0.01, wrong=[]) + lane(1, usd=usd, wrong=[]), {"incumbent": True}, {}
    )
    assert (choice(decide(run)), said(decide(run)).headline) == (chosen, headline)
    assert vendor_json(run)["yearly_saving_usd"] == pytest.approx(12e6 * (0.01 - usd))


def test_an_incumbent_that_fails_is_left_even_at_a_price():
    samples = lane(0, 5, 0.01, []) + lane(1, 1, 0.02, [])
    found = decide(purchase(samples, {"incumbent": True}, {}, slo=SLO))
    assert said(found).headline == "Move to lane1: the only vendor that passes every test."
    assert decision_page(found).vendors.rows[0][-1].text == "+$120,000"


def test_a_purchase_names_its_leader_and_recommends_nobody_until_answers_are_checked():
    found = summary_json(decide(purchase(lane(0) + lane(1, usd=0.0005), {}, {})))["recommendation"]
    assert (found["lane"], found["leader"]) == (None, "lane1")
    assert found["headline"] == "lane1 leads, but nobody has checked its answers."


def test_other_plans_never_say_choose():
    found = decide(results(lane(0) + lane(1, usd=0.0005), prefer="cost"))
    assert said(found).headline == "lane1 is the cheapest vendor that passes every test."
    assert statuses(found) == {"lane1": "Cheapest", "lane0": "Passes"}


def test_a_server_paid_by_the_hour_is_billed_for_as_many_as_the_peak_needs():
    run = with_own_server((12, 9), (6, 5), (3, 0.3))
    own = vendor_json(run)
    assert (own["servers"], own["yearly_usd"], own["tests"][2]["outcome"]) == (4, 70_080, "pass")
    assert choice(decide(run)) == 1 and decide(run).slo_passed
    assert "with 4 servers, projected" in decision_page(decide(run)).text
    # Two servers are needed from 250,000 a month, and cost more than today's vendor until 292,000.
    assert own["break_even_monthly_requests"] == 292_000


def test_the_break_even_volume_agrees_with_todays_bills():
    """One server is cheaper today, although a second would not be at first."""
    own = vendor_json(with_own_server((12, 0.3), usd_per_hour=10))
    assert own["yearly_saving_usd"] > 0
    assert own["break_even_monthly_requests"] == 730_000


def test_servers_that_cost_more_when_full_never_break_even():
    own = vendor_json(with_own_server((12, 9), (6, 0.3), usd_per_hour=7))
    assert (own["servers"], own["break_even_monthly_requests"]) == (2, None)


def test_a_server_that_passes_no_rate_fails_and_has_no_bill():
    own = vendor_json(with_own_server((12, 9), (6, 9)))
    assert (own["tests"][2]["outcome"], own["yearly_usd"], own["servers"]) == ("fail", None, None)


def test_without_an_slo_it_is_billed_as_one_server_and_the_page_says_so():
    run = with_own_server((12, 9), slo=None)
    assert vendor_json(run)["yearly_usd"] == 17_520
    assert "The bill of lane1 is for one server" in decision_page(decide(run)).text


def test_the_peak_and_the_servers_follow_a_later_volume():
    run = changed(with_own_server((12, 9), (6, 0.3)), monthly_requests=3_000_000)
    assert vendor_json(run)["servers"] == 6
    assert vendor_json(run, "lane0")["yearly_usd"] == pytest.approx(360_000)
    first, second, *_ = caveat_texts(decide(run))
    assert "changed after the run: the monthly volume" in first and "would be 36 requests" in second
    assert run.plan.monthly_requests == 1_000_000


def test_a_lower_volume_needs_only_the_stage_that_covers_its_peak():
    samples = at_rate(0, 6) + at_rate(0, 12) + at_rate(1, 6, usd=0.005) + at_rate(1, 12, 9, 0.005)
    run = purchase(samples, {}, {}, slo=SLO, rate=[6, 12], duration_s=20)
    assert [choice(decide(changed(run, monthly_requests=n))) for n in (600_000, 500_000)] == [0, 1]


def test_a_looser_slo_passes_nobody_at_a_peak_that_they_were_spared():
    samples = at_rate(0, 6) + at_rate(0, 12) + at_rate(1, 6, 3, 0.005)
    run = purchase(samples, {}, {}, slo=SLO, rate=[6, 12], duration_s=20)
    assert statuses(decide(run))["lane1"] == "Too slow"
    looser = decide(changed(run, slo=Slo(first_answer_s=60)))
    assert statuses(looser)["lane1"] == "Not run in full" and not looser.slo_passed
    assert "TERMS CHANGED" in decision_page(looser).mark
    assert changed(looser.contest.runs[0].results, slo=SLO).later_terms is None


def test_a_slow_vendor_in_a_purchase_is_sent_enough_for_its_bill():
    plan = Plan(["a/b"], rate=[3, 6], duration_s=100, slo=SLO)
    plain, bought = load_of(plan), load_of(replace(plan, **PURCHASE))
    first, second = bought.stages
    assert plain.should_stop(first, 60, 50) and bought.should_stop(second, 100, 95)
    assert not bought.should_stop(first, 119, 50) and bought.should_stop(first, 120, 50)


@pytest.mark.parametrize(
    ("cut", "usd", "chosen"), [(2, 0.004, 1), (20, 0.004, None), (20, 0.02, 0)]
)
def test_a_vendor_is_never_cheapest_because_we_cut_its_replies(cut, usd, chosen):
    cut_ones = lane(1, usd=usd, wrong=[], figures={"warnings": ("hit_ceiling",)})[:cut]
    samples = [*lane(0, usd=0.01, wrong=[]), *cut_ones, *lane(1, usd=usd, wrong=[])[cut:]]
    decision = decide(purchase(samples, {}, {}))
    assert choice(decision) == chosen
    assert any("bill of lane1 is too low" in text for text in caveat_texts(decision))
    assert ("or more: replies were cut" in repr(decision_page(decision))) == (cut > 5)


def test_a_server_that_held_every_rate_tried_may_still_break_even():
    run = with_own_server((12, 0.3), usd_per_hour=15)
    page = decision_page(decide(run)).text
    assert "less than lane0 above 1.1 million requests a month, if one server can keep up" in page
    assert "may need fewer servers than shown" in page and "projected" not in page
    assert vendor_json(run)["break_even_monthly_requests"] is None
    overloaded = decision_page(decide(with_own_server((12, 9), (6, 0.3), usd_per_hour=7))).text
    assert "keep up" not in overloaded and "fewer servers" not in overloaded


@pytest.mark.parametrize(("prefer", "is_shown"), [("cost", False), ("speed", True)])
def test_untimed_replies_are_a_main_caveat_only_where_speed_counts(prefer, is_shown):
    samples = lane(0, wrong=[], figures={"warnings": ("too_short",)})
    page = decision_page(decide(purchase(samples, {}, prefer=prefer)))
    assert ("Too short to time" in page.text) == is_shown


def test_servers_counted_beyond_the_rate_tried_are_an_upper_limit():
    run = with_own_server((12, 0.3), usd_per_hour=15)
    assert "may cost as little" not in said(decide(run)).summary
    page = decision_page(decide(changed(run, monthly_requests=3_000_000)))
    assert "$394,200 (up to 3 servers at $15 an hour)" in page.text
    assert "lane1 was not tried at this volume's peak" in page.advice.summary
    assert page.advice.summary.endswith("as little as $131,400.")
