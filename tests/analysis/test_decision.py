import pytest
from msgspec.structs import replace

from benchmarks.right_answers import set_aside
from tests.support.results import results, sample
from tpsgui.bench.analysis import analyse
from tpsgui.bench.analysis.as_json import summary_json
from tpsgui.bench.analysis.locations import Locations
from tpsgui.bench.analysis.model_names import other_models
from tpsgui.grading.grade import Grade
from tpsgui.model.plan import Checks, PlanLane, Slo, Workload

SLO = Slo(first_answer_s=1)
LAGGED = {"warnings": ("client_lag",)}


def lane(index, wait_s=0.5, usd=0.001, wrong=None, count=100, **fields):
    def grade(n):
        return None if wrong is None else Grade("wrong_answer" if n in wrong else "right")

    return [sample(index, n, wait_s, usd=usd, grade=grade(n), **fields) for n in range(count)]


def decision(samples, **plan):
    return analyse(results(samples, **plan)).recommendation


@pytest.mark.parametrize(("prefer", "choice"), [(None, 0), ("speed", 0), ("cost", 1)])
def test_the_plan_picks_between_the_cheapest_and_the_fastest(prefer, choice):
    samples = lane(0, 0.36, 0.009) + lane(1, 0.5, 0.001)
    found = decision(samples, prefer=prefer, monthly_requests=1_000_000)
    assert (found.lane, found.fastest.lane, found.cheapest.lane) == (choice, 0, 1)
    assert found.yearly_difference_usd == pytest.approx(96_000)
    wording = ("more and starts answering 140 ms sooner", "less and starts answering 140 ms later")
    assert f"costs $96,000 a year {wording[choice]}" in found.summary


def test_the_first_failed_test_is_the_reason_and_names_its_requests():
    found = decision(lane(0, wrong=[]) + lane(1, 5, wrong=range(30)), slo=SLO)
    ((vendor, reason),) = found.set_aside
    assert [test.outcome for test in vendor.tests] == ["pass", "fail", "fail"]
    assert "got 70% of 100 cases right, clearly fewer than the 100% of lane0" in reason
    assert vendor.deciding_test.at_fault == [list(range(101, 131))]


def test_a_minimum_holds_even_when_all_are_equally_wrong():
    samples = lane(0, wrong=range(20)) + lane(1, 0.9, wrong=range(20))
    assert decision(samples, checks=Checks(min_correct=0.8)).lane == 0
    assert decision(samples, checks=Checks(min_correct=0.81)).lane is None
    assert decision(lane(0) + lane(1, 0.9), checks=Checks(min_correct=0.8)).lane is None


def test_repeats_of_one_case_are_one_trial():
    samples = [
        sample(index, n, case=n % 3, grade=Grade("wrong_answer" if index > n % 3 else "right"))
        for index in (0, 1)
        for n in range(300)
    ]
    analysis = analyse(results(samples))
    assert not analysis.recommendation.set_aside
    assert [each.case for each in analysis.disagreements] == [0]


def test_a_failed_request_is_a_miss_and_not_a_wrong_answer_too():
    failed = [sample(1, n, error="server", grade=Grade("failed")) for n in range(70, 100)]
    found = decision(lane(0, wrong=[]) + lane(1, wrong=[], count=70) + failed, slo=SLO)
    assert [test.outcome for test in found.vendors[1].tests] == ["pass", "pass", "fail"]


def test_a_pass_when_idle_does_not_hide_a_failure_under_load():
    samples = lane(0, 0.2) + lane(0, 5, concurrency=8) + lane(1, 3) + lane(1, 3, concurrency=8)
    found = decision(samples, slo=SLO, concurrency=[1, 8])
    assert found.headline == "No vendor passes every test."
    assert found.vendors[0].tests[2].title == "SLO with 8 at once"
    assert (found.status(found.vendors[0]), found.vendors[0].first_answer_s.value) == (
        "Too slow at peak",
        5,
    )


@pytest.mark.parametrize("slo", [None, SLO])
def test_no_choice_rests_on_figures_that_this_computer_spoiled(slo):
    found = decision(lane(0, 3, figures=LAGGED) + lane(1), slo=slo)
    assert (found.lane, found.fastest) == (None, None)
    assert "this computer fell behind" in found.headline
    assert all(test.outcome != "fail" for vendor in found.vendors for test in vendor.tests)


def test_a_few_answers_from_another_model_fail_the_first_test():
    swapped = [sample(0, n, 0.1, returned_model="other-8b") for n in (100, 101)]
    found = decision(lane(0, 0.1) + swapped + lane(1))
    assert found.lane == 1 and "2 of 102 requests with another model" in found.set_aside[0][1]


@pytest.mark.parametrize("tokens", [70, 120])
def test_answers_cut_by_a_hidden_limit_fail_though_no_limit_was_sent(tokens):
    cut = {"warnings": ("hit_token_limit",), "output_tokens": tokens}
    found = decision(lane(0, 0.1, figures=cut, standard_output_tokens=tokens) + lane(1))
    assert found.status(found.vendors[1]) == "Cuts its answers"


@pytest.mark.parametrize(
    ("asked", "returned", "others"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06 gpt-4o-2024-11-20 gpt-4o", ""),
        ("mistral-large-latest", "mistral-large-2411", ""),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", ""),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5", ""),
        ("gemini-flash-latest", "gemini-2.5-flash-preview-09-2025", ""),
        ("deepseek-chat", "deepseek-v4-flash", ""),
        ("a/llama-v3p1-70b-instruct", "Meta-Llama-3.1-70B-Instruct-FP8 llama3.1:70b", ""),
        ("default", "/models/Qwen3-8B-Q4_K_M.gguf", ""),
        ("openrouter/auto", "gpt-4o claude-opus-4", ""),
        ("gpt-4o", "gpt-4o gpt-4o-mini-2024-07-18", "gpt-4o-mini-2024-07-18"),
        ("llama-3.3-70b", "llama-3.1-8b", "llama-3.1-8b"),
        ("llama-3.3-70b", "qwen-70b", "qwen-70b"),
        ("big-model", "big-model cheap-model cheap-model", "cheap-model"),
    ],
)
def test_an_alias_or_a_dated_name_is_not_another_model(asked, returned, others):
    assert other_models(asked, returned.split()) == set(others.split())


def test_several_locations_give_one_decision_and_one_bill():
    plan = {"slo": SLO, "prefer": "cost", "monthly_requests": 1000}
    oslo = results(lane(0) + lane(1, usd=0.002), ["a", "b"], location="Oslo", **plan)
    lima = results(lane(0, usd=0.004) + lane(1, 3), ["b", "a"], location="Lima", **plan)
    found = Locations([analyse(oslo), analyse(lima)]).recommendation
    assert found.choice.label == "b" and found.choice.yearly_usd.value == pytest.approx(36)
    assert "0% of requests in Lima" in found.set_aside[0][1]
    assert found.vendors[1].deciding_test.at_fault == [[], list(range(101, 201))]


def test_equal_vendors_are_rarely_set_aside_and_a_worse_one_is_caught():
    assert set_aside([0.9] * 3, runs=150, repeats=3)[0] <= 0.05
    assert set_aside([0.95, 0.95, 0.75], runs=150)[1] >= 0.9


def test_in_a_search_a_vendor_is_judged_at_its_capacity():
    def stage(index, rate, wait_s):
        return lane(index, wait_s, concurrency=0, rate=rate)

    samples = stage(0, 2, 0.2) + stage(0, 4, 0.3) + stage(0, 8, 5) + stage(1, 2, 5) + stage(1, 1, 5)
    found = decision(samples, slo=SLO, rate="search")
    assert found.lane == 0 and found.choice.tests[2].title == "SLO at 4 a second"
    assert "0% of requests at 1 a second" in found.set_aside[0][1]


def searched(index, holds, fails, miss=None, usd=0.001):
    """Its wait grows with the rate, and every lane starts at 2 a second."""
    made = [
        lane(index, 0.2 + rate / 100, usd, concurrency=0, rate=rate) for rate in sorted({2, holds})
    ]
    made += [lane(index, usd=usd, concurrency=0, rate=fails, **miss or {"wait_s": 5})] * bool(fails)
    return [each for stage in made for each in stage]


def test_a_search_says_what_each_vendor_holds_and_compares_figures_at_one_rate():
    samples = searched(0, 7.5, 8, {"error": "rate_limit"}, 0.0005) + searched(1, 16.3, 17.5)
    found = decision(samples, slo=SLO, rate="search")
    big, small = found.vendors
    assert found.lane == 1 and (big.capacity.rate, small.capacity.rate) == (16.3, 7.5)
    assert found.headline == (
        f"Choose {big.name}: it holds the most. {big.name} holds 16.3 requests a second, limited "
        f"by slowness. {small.name} holds 7.5, limited by a quota (429)."
    )
    assert big.stage == small.stage
    assert big.first_answer_s.value == small.first_answer_s.value == pytest.approx(0.22)
    by_cost = decision(samples, slo=SLO, rate="search", prefer="cost")
    assert by_cost.lane == 0 and "holds 7.5" in by_cost.headline


@pytest.mark.parametrize(
    ("rival", "said"),
    [
        ((7.5, 8), "holds 7.5, limited by slowness"),
        ((4, 0), "at least 4, the highest rate tried"),
        ((4, 6, {"wait_s": 5, "figures": LAGGED}), "at least 4, the most that this computer"),
    ],
)
def test_a_search_names_no_winner_unless_the_rival_is_shown_to_hold_less(rival, said):
    found = decision(searched(0, 8, 8.6) + searched(1, *rival), slo=SLO, rate="search")
    assert found.choice is None and said in found.headline
    assert found.summary.startswith("Too close to call" if rival[0] > 4 else "No choice between")


def test_a_cheap_vendor_that_holds_half_as_much_is_not_chosen_for_want_of_a_clear_fail():
    nearly = lane(1, 0.2, concurrency=0, rate=7.3, count=30)
    small = searched(1, 6.7, 16, usd=0.0005) + nearly
    assert decision(searched(0, 14.6, 16) + small, slo=SLO, rate="search").lane == 0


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
    analysis = analyse(results(samples, slo=slo))
    test, in_table = analysis.recommendation.vendors[0].tests[2], analysis.cells[0].slo
    assert (test.outcome, test.spoiled) == (outcome, outcome == "undecided")
    assert in_table.title == ("Pass" if outcome == "pass" else "No verdict")


def test_a_run_too_short_to_rank_speeds_does_not_choose_the_slowest_for_its_price():
    found = decision(lane(0, 0.2, 0.002, count=3) + lane(1, 5, 0.001, count=3))
    assert found.choice is None and found.headline.startswith("Too few rounds to choose")


def test_lanes_given_by_address_get_short_names_that_tell_them_apart():
    lanes = {
        "p/big@http://one:1/v1": "one:1",
        "p/big@https://two/v1": "two",
        "p/org/small@http://one:1/v1": "one:1",
    }
    assert names_of(lanes) == ["big at one:1", "big at two", "org/small"]


def test_vendors_go_by_their_providers_display_names_and_json_by_their_labels():
    hosts = {"acme-cloud/m": "Acme Cloud", "dune/m": "Dune"}
    assert names_of(hosts) == ["Acme Cloud", "Dune"]
    assert names_of(hosts | {"dune/n": "Dune"}) == ["Acme Cloud · m", "Dune · m", "Dune · n"]
    assert names_of(hosts | {"dune/m #2": "Dune"}) == ["Acme Cloud", "Dune · m", "Dune · m #2"]
    assert names_of(hosts, {"dune/m": PlanLane("dune/m", "dune/m")}) == ["Acme Cloud", "dune/m"]


def names_of(titles, planned=None):
    run = results([sample(lane) for lane in range(len(titles))], [*titles])
    lanes = [replace(lane, provider_title=titles[lane.label]) for lane in run.lanes]
    specs = [(planned or {}).get(label, label.removesuffix(" #2")) for label in titles]
    analysis = analyse(replace(run, lanes=lanes, plan=replace(run.plan, lanes=specs)))
    assert [row["lane"] for row in summary_json(analysis)["summary"]] == [*titles]
    return [v.name for v in sorted(analysis.recommendation.vendors, key=lambda v: v.lane)]


@pytest.mark.parametrize(("late", "status"), [(0, "Passes"), (2, "Needs a longer run")])
def test_a_pass_under_load_vouches_for_a_light_stage_that_was_clean_but_short(late, status):
    light = [sample(0, n, 5 if n < late else 0.2) for n in range(20)]
    found = decision(light + lane(0, concurrency=8), slo=SLO, concurrency=[1, 8])
    assert found.status(found.vendors[0]) == status


def test_a_light_pass_does_not_vouch_for_a_short_peak():
    found = decision(lane(0) + lane(0, count=20, concurrency=8), slo=SLO, concurrency=[1, 8])
    assert found.status(found.vendors[0]) == "Needs a longer run"
    assert "Run again with longer stages" in found.summary


def test_answers_too_short_to_time_are_not_shown_as_missing_the_slo():
    samples = lane(0, figures={"standard_tokens_per_s": None})
    found = decision(samples, slo=Slo(first_answer_s=1, tokens_per_s=30))
    test = found.vendors[0].deciding_test
    assert (test.label, test.share) == ("Speed unknown", None)
    assert "no speed in the SLO" in found.summary


@pytest.mark.parametrize(
    ("plan", "outcome"),
    [
        ({}, "undecided"),
        ({"workload": Workload(suite="vendor-check")}, "fail"),
        ({"checks": Checks(min_correct=0.1)}, "pass"),
    ],
)
def test_being_as_wrong_as_the_others_is_no_pass(plan, outcome):
    found = decision(lane(0, wrong=range(80)) + lane(1, 0.9, wrong=range(80)), **plan)
    assert [vendor.tests[1].outcome for vendor in found.vendors] == [outcome] * 2
    assert (found.choice is not None) == (outcome == "pass")


def test_the_saving_is_the_difference_of_the_costs_as_shown():
    samples = lane(0, 0.36, 8004.6 / 12_000) + lane(1, 0.5, 3522.4 / 12_000)
    found = decision(samples, prefer="cost", monthly_requests=1000)
    assert "costs $3,522 a year" in found.summary and "$4,483 a year less" in found.summary
    assert any("for $4,483 a year more" in sentence for sentence in found.details)
