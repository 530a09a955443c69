import pytest

from benchmarks.right_answers import set_aside
from tests.support.decisions import choice, decided, lane, outcomes, reasons, said, statuses
from tests.support.results import results, sample
from tpsgui.analysis.findings import Findings
from tpsgui.decision.decision import decide
from tpsgui.grading.grade import Grade
from tpsgui.model.plan import Checks, Slo, Workload
from tpsgui.reports.bench.summary_json import summary_json

SLO = Slo(first_answer_s=1)
LAGGED = {"warnings": ("client_lag",)}


@pytest.mark.parametrize(("prefer", "chosen"), [("speed", 0), ("cost", 1)])
def test_the_plan_picks_between_the_cheapest_and_the_fastest(prefer, chosen):
    samples = lane(0, 0.36, 0.009) + lane(1, 0.5, 0.001)
    found = decided(samples, prefer=prefer, monthly_requests=1_000_000)
    assert (choice(found), found.speed.fastest.label, found.cheapest.label) == (
        chosen,
        "lane0",
        "lane1",
    )
    assert summary_json(found)["recommendation"]["yearly_difference_usd"] == pytest.approx(96_000)
    wording = ("more and starts 140 ms sooner", "less and starts 140 ms later")
    assert f"costs $96,000 a year {wording[chosen]}" in said(found).summary


def test_the_first_failed_test_is_the_reason_and_names_its_requests():
    found = decided(lane(0, wrong=[]) + lane(1, 5, wrong=range(30)), slo=SLO)
    vendor, (reason,) = found.vendors[1], reasons(found)
    assert outcomes(vendor) == ["pass", "fail", "fail"]
    assert "got 70% of 100 cases right, clearly fewer than the 100% of lane0" in reason
    assert vendor.deciding_ruling.at_fault == [list(range(101, 131))]


def test_a_minimum_holds_even_when_all_are_equally_wrong():
    samples = lane(0, wrong=range(20)) + lane(1, 0.9, wrong=range(20))
    assert choice(decided(samples, checks=Checks(min_correct=0.8))) == 0
    assert choice(decided(samples, checks=Checks(min_correct=0.81))) is None
    assert choice(decided(lane(0) + lane(1, 0.9), checks=Checks(min_correct=0.8))) is None


def test_repeats_of_one_case_are_one_trial():
    samples = [
        sample(index, n, case=n % 3, grade=Grade("wrong_answer" if index > n % 3 else "right"))
        for index in (0, 1)
        for n in range(300)
    ]
    analysis = Findings(results(samples))
    assert not reasons(decide(analysis.results))
    assert [each.case for each in analysis.disagreements] == [0]


def test_a_failed_request_is_a_miss_and_not_a_wrong_answer_too():
    failed = [sample(1, n, error="server", grade=Grade("failed")) for n in range(70, 100)]
    found = decided(lane(0, wrong=[]) + lane(1, wrong=[], count=70) + failed, slo=SLO)
    assert outcomes(found.vendors[1]) == ["pass", "pass", "fail"]


def test_a_pass_when_idle_does_not_hide_a_failure_under_load():
    samples = lane(0, 0.2) + lane(0, 5, concurrency=8) + lane(1, 3) + lane(1, 3, concurrency=8)
    found = decided(samples, slo=SLO, concurrency=[1, 8])
    assert said(found).headline == "No vendor passes every test."
    assert found.vendors[0].rulings["slo"].reason.cell.stage.concurrency == 8
    assert (statuses(found)["lane0"], found.vendors[0].figures["first_answer_s"].value) == (
        "Too slow at peak",
        5,
    )


@pytest.mark.parametrize("slo", [None, SLO])
def test_no_choice_rests_on_figures_that_this_computer_spoiled(slo):
    found = decided(lane(0, 3, figures=LAGGED) + lane(1), slo=slo)
    assert (choice(found), found.speed.fastest) == (None, None)
    assert "this computer fell behind" in said(found).headline
    assert all(vendor.outcome != "fail" for vendor in found.vendors)


def test_a_few_answers_from_another_model_fail_the_first_test():
    swapped = [sample(0, n, 0.1, returned_model="llama-3.1-8b") for n in (100, 101)]
    found = decided(lane(0, 0.1, returned_model="llama-3.3-70b") + swapped + lane(1))
    assert choice(found) == 1 and "2 of 102 requests with another model" in reasons(found)[0]


@pytest.mark.parametrize("tokens", [70, 120])
def test_answers_cut_by_a_hidden_limit_fail_though_no_limit_was_sent(tokens):
    cut = {"warnings": ("hit_token_limit",), "output_tokens": tokens}
    found = decided(lane(0, 0.1, figures=cut, standard_output_tokens=tokens) + lane(1))
    assert statuses(found)["lane0"] == "Cuts its answers"


def test_several_locations_give_one_decision_and_one_bill():
    plan = {"slo": SLO, "prefer": "cost", "monthly_requests": 1000}
    oslo = results(lane(0) + lane(1, usd=0.002), ["a", "b"], location="Oslo", **plan)
    lima = results(lane(0, usd=0.004) + lane(1, 3), ["b", "a"], location="Lima", **plan)
    found = decide(oslo, lima)
    assert found.recommended.label == "b" and found.recommended.cost.yearly_usd == pytest.approx(36)
    assert "0% of requests in Lima" in reasons(found)[0]
    assert found.vendors[1].deciding_ruling.at_fault == [[], list(range(101, 201))]


def test_equal_vendors_are_rarely_set_aside_and_a_worse_one_is_caught():
    assert set_aside([0.9] * 3, runs=150, repeats=3)[0] <= 0.05
    assert set_aside([0.95, 0.95, 0.75], runs=150)[1] >= 0.9


def test_in_a_search_a_vendor_is_judged_at_its_capacity():
    def stage(index, rate, wait_s):
        return lane(index, wait_s, concurrency=0, rate=rate)

    samples = stage(0, 2, 0.2) + stage(0, 4, 0.3) + stage(0, 8, 5) + stage(1, 2, 5) + stage(1, 1, 5)
    found = decided(samples, slo=SLO, rate="search")
    assert choice(found) == 0 and found.recommended.rulings["slo"].reason.cell.stage.rate == 4
    assert "0% of requests with 1 request a second" in reasons(found)[0]


def searched(index, holds, fails, miss=None, usd=0.001):
    """Its wait grows with the rate, and every lane starts at 2 a second."""
    made = [
        lane(index, 0.2 + rate / 100, usd, concurrency=0, rate=rate) for rate in sorted({2, holds})
    ]
    made += (
        [lane(index, usd=usd, concurrency=0, rate=fails, **miss or {"wait_s": 5})] if fails else []
    )
    return [each for stage in made for each in stage]


def test_a_search_says_what_each_vendor_holds_and_compares_figures_at_one_rate():
    samples = searched(0, 7.5, 8, {"error": "rate_limit"}, 0.0005) + searched(1, 16.3, 17.5)
    found = decided(samples, slo=SLO, rate="search")
    big, small = found.vendors
    assert choice(found) == 1 and (big.capacity.rate, small.capacity.rate) == (16.3, 7.5)
    assert said(found).headline == (
        "lane1 is the vendor that holds the most. lane1 holds 16.3 requests a second, limited "
        "by slowness. lane0 holds 7.5, limited by a quota (429)."
    )
    assert [v.figures["first_answer_s"].value for v in (big, small)] == pytest.approx([0.22, 0.22])
    by_cost = decided(samples, slo=SLO, rate="search", prefer="cost")
    assert choice(by_cost) == 0 and "holds 7.5" in said(by_cost).headline


@pytest.mark.parametrize(
    ("rival", "words"),
    [
        ((7.5, 8), "holds 7.5, limited by slowness"),
        ((4, 0), "at least 4, the highest rate tried"),
        ((4, 6, {"wait_s": 5, "figures": LAGGED}), "at least 4, the most that this computer"),
    ],
)
def test_a_search_names_no_winner_unless_the_rival_is_shown_to_hold_less(rival, words):
    found = decided(searched(0, 8, 8.6) + searched(1, *rival), slo=SLO, rate="search")
    assert found.choice.vendor is None and words in said(found).headline
    assert said(found).summary.startswith(
        "Too close to call" if rival[0] > 4 else "The search did not find"
    )


def test_a_cheap_vendor_that_holds_half_as_much_is_not_chosen_for_want_of_a_clear_fail():
    nearly = lane(1, 0.2, concurrency=0, rate=7.3, count=30)
    small = searched(1, 6.7, 16, usd=0.0005) + nearly
    assert choice(decided(searched(0, 14.6, 16) + small, slo=SLO, rate="search")) == 0


@pytest.mark.parametrize(
    ("slo", "wait_s", "lagged", "outcome"),
    [
        (SLO, 0.2, 200, "pass"),
        (SLO, 3, 200, "undecided"),
        (Slo(first_answer_s=1, attainment=0.99), 3, 6, "undecided"),
        (Slo(tokens_per_s=1), 0.2, 200, "undecided"),
    ],
)
def test_the_decision_and_the_slo_table_agree_about_late_stamps(slo, wait_s, lagged, outcome):
    samples = lane(0, wait_s, count=lagged, figures=LAGGED) + lane(0, count=200)[lagged:]
    analysis = Findings(results(samples, slo=slo))
    test, in_table = decide(analysis.results).vendors[0].rulings["slo"], analysis.cells[0].slo
    assert (test.outcome, test.waits_for == "fair_run") == (outcome, outcome == "undecided")
    assert in_table.spoiled == (outcome != "pass")


def test_a_run_too_short_to_rank_speeds_does_not_choose_the_slowest_for_its_price():
    found = decided(lane(0, 0.2, 0.002, count=3) + lane(1, 5, 0.001, count=3))
    assert found.choice.vendor is None and said(found).headline.startswith("Too few rounds")


@pytest.mark.parametrize(("late", "status"), [(0, "Passes"), (2, "Needs a longer run")])
def test_a_pass_under_load_vouches_for_a_light_stage_that_was_clean_but_short(late, status):
    light = [sample(0, n, 5 if n < late else 0.2) for n in range(20)]
    found = decided(light + lane(0, concurrency=8), slo=SLO, concurrency=[1, 8])
    assert statuses(found)["lane0"] == status


def test_a_light_pass_does_not_vouch_for_a_short_peak():
    found = decided(lane(0) + lane(0, count=20, concurrency=8), slo=SLO, concurrency=[1, 8])
    assert statuses(found)["lane0"] == "Needs a longer run"
    assert "Run again with longer stages" in said(found).summary


@pytest.mark.parametrize("short", [{"warnings": ("too_short",)}, {"call_done_s": 0.5}])
def test_a_reply_too_short_to_time_is_judged_on_its_waits(short):
    untimed = {"figures": short | {"standard_tokens_per_s": None}, "standard_output_tokens": 12}
    samples = lane(0, 2, count=11) + lane(0, **untimed)[11:47] + lane(0)[47:]
    ruling = decided(samples, slo=Slo(first_answer_s=1, tokens_per_s=30)).vendors[0].rulings["slo"]
    assert ruling.share == pytest.approx(0.89)
    assert decided(lane(0, **untimed), slo=Slo(first_answer_s=1, tokens_per_s=30)).slo_passed
    no_waits = decided(lane(0, **untimed), slo=Slo(tokens_per_s=30))
    assert statuses(no_waits) == {"lane0": "Speed unknown"} and not no_waits.slo_passed


@pytest.mark.parametrize(
    ("plan", "outcome"),
    [
        ({}, "undecided"),
        ({"workload": Workload(suite="vendor-check")}, "fail"),
        ({"checks": Checks(min_correct=0.1)}, "pass"),
    ],
)
def test_being_as_wrong_as_the_others_is_no_pass(plan, outcome):
    found = decided(lane(0, wrong=range(80)) + lane(1, 0.9, wrong=range(80)), **plan)
    assert [vendor.rulings["right"].outcome for vendor in found.vendors] == [outcome] * 2
    assert (found.choice.vendor is not None) == (outcome == "pass")


def test_the_saving_is_the_difference_of_the_costs_as_shown():
    samples = lane(0, 0.36, 8004.6 / 12_000) + lane(1, 0.5, 3522.4 / 12_000)
    found = decided(samples, prefer="cost", monthly_requests=1000)
    assert (
        "costs $3,522 a year" in said(found).summary and "$4,483 a year less" in said(found).summary
    )
    assert any("for $4,483 a year more" in sentence for sentence in said(found).details)
