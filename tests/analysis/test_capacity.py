import numpy as np
import pytest

from benchmarks.queues import Queue, Server, error_rates, search
from benchmarks.verdicts import Scenario, winner
from tests.support.decisions import reasons, statuses
from tests.support.results import START_S, results, sample
from tpsgui.analysis.findings import Findings
from tpsgui.bench.live import LaneTotals, LiveLoad, Waiting
from tpsgui.decision.decision import decide
from tpsgui.model.plan import Plan, Slo
from tpsgui.model.stages import Stage
from tpsgui.reports.bench.summary_json import summary_json
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.charts import run_charts
from tpsgui.wording.bench.details import detail_tables

SLO = Slo(first_answer_s=1)


def stage(rate, count=200, each=lambda n: {}):
    """`each` gives what is special about a request."""
    common = {"concurrency": 0, "rate": rate, "late_s": 0.0, "wait_s": 0.2}
    return [
        sample(0, n * 50 // count, **common | {"started_s": START_S + n / rate} | each(n))
        for n in range(count)
    ]


def analysed(samples, rate=10):
    return Findings(results(samples, slo=SLO, rate=rate, duration_s=20))


def workers(missed):
    made = [
        sample(0, n // 16, 2 if n in missed else 0.2, concurrency=16, worker=n % 16)
        for n in range(960)
    ]
    return Findings(results(made, slo=SLO, concurrency=16)).cells[0].slo


def test_956_of_960_passes_but_whole_rounds_of_misses_count_as_few_trials():
    assert workers({5, 300, 301, 800}).status == "pass"
    assert workers(set(range(0, 960, 60))).status == "pass"
    together = workers(set(range(320, 336)))
    assert (together.status, together.met) == ("not_enough_data", 944)
    assert 100 < together.more_requests < 2000


def test_error_rates_behind_a_simulated_queue():
    assert error_rates(Queue(12, 8, 0.6), runs=60).meets_targets
    assert error_rates(Queue(12, 8, 0.8, duration_s=60), runs=100).passes_at_94 <= 0.05


def test_equal_lanes_under_correlated_load_seldom_get_a_winner():
    rng = np.random.default_rng(0)
    winners = [winner(Scenario("equal", 2, concurrency=4), rng) for _ in range(200)]
    assert winners.count(None) >= 185
    assert winner(Scenario("faster", 2, concurrency=4, noise=0.1, gap=0.5), rng) == 0


def test_a_nearly_full_server_seldom_passes_by_luck():
    assert error_rates(Queue(2, 4, 0.85, duration_s=300), runs=300).passes_at_94 <= 0.07


@pytest.mark.parametrize(("arrivals", "capacity"), [("constant", 20), ("poisson", 18.3)])
def test_a_search_comes_within_a_tenth_of_a_simulated_server_s_capacity(arrivals, capacity):
    server, rng = Server(8, 0.4, 1), np.random.default_rng(0)
    assert server.capacity(arrivals) == pytest.approx(capacity, rel=0.01)
    found = sorted(search(server, arrivals, rng)[0] for _ in range(20))
    assert 0.9 * capacity <= found[5] <= found[15] <= capacity


def test_a_growing_queue_does_not_pass_before_it_reaches_the_limit():
    assert analysed(stage(10)).cells[0].slo.status == "pass"
    growing = analysed(stage(10, each=lambda n: {"wait_s": 0.2 + n / 260}))
    assert (growing.cells[0].slo.met, growing.cells[0].slo.status) == (200, "not_enough_data")


def test_an_undecided_stage_says_how_much_more_it_needs():
    note = next(
        t.note for t in detail_tables(decide(analysed(stage(10, 40)).results)) if t.key == "slo"
    )
    assert note.endswith("a fresh run of 7 s, about 30 more requests, should decide it.")


@pytest.mark.parametrize("wait_s", [0.2, 5])
@pytest.mark.parametrize(
    "fault",
    [
        lambda n: {"late_s": 0.1, "figures": {"warnings": ("light_load",)}} if n < 20 else {},
        lambda n: {"late_s": 2, "figures": {"warnings": ("light_load",)}} if n == 9 else {},
        lambda n: {"error": "engine"} if n == 9 else {},
    ],
)
def test_a_stage_that_this_computer_spoiled_gets_no_pass_or_fail(fault, wait_s):
    analysis = analysed(stage(10, each=lambda n: {"wait_s": wait_s} | fault(n)))
    assert (analysis.cells[0].slo.status, decide(analysis.results).slo_passed) == (
        "not_enough_data",
        False,
    )
    assert (analysis.capacity[0].failed_at, analysis.capacity[0].limit) == (None, "this_computer")
    assert any(
        "could not keep up the load" in each for each in caveat_texts(decide(analysis.results))
    )


def test_a_slow_connection_counts_against_the_lane():
    assert analysed(stage(10, each=lambda n: {"late_s": 0.9})).cells[0].slo.status == "fail"


@pytest.mark.parametrize(("parts", "status"), [(2, "pass"), (4, "not_enough_data")])
def test_an_interrupted_stage_is_remarked_on(parts, status):
    analysis = analysed(stage(10, each=lambda n: {"part": n * parts // 200}))
    assert analysis.cells[0].slo.status == status
    assert any("queue emptied" in each for each in caveat_texts(decide(analysis.results)))


@pytest.mark.parametrize(
    ("miss", "limit"),
    [({"error": "rate_limit"}, "quota"), ({"wait_s": 3}, "slowness"), ({"error": "cut"}, "errors")],
)
def test_capacity_names_its_limit(miss, limit):
    samples = stage(5) + stage(10) + stage(20, each=lambda n: miss if n % 2 else {})
    analysis = analysed(samples, [5, 10, 20])
    (found,) = summary_json(decide(analysis.results))["capacity"]
    assert (found["rate"], found["failed_at"], found["limit"]) == (10, 20, limit)
    decision = decide(analysis.results)
    is_refused = statuses(decision)["lane0"] == "Rate-limited at peak"
    assert is_refused == ("429" in reasons(decision)[0]) == (limit == "quota")
    chart = run_charts(analysis)[0]
    assert (chart.key, chart.limits[0].value) == ("rate", 1)


@pytest.mark.parametrize(("missed_at", "limit"), [(11.2, "slowness"), (20, "undecided")])
def test_a_miss_just_above_an_undecided_stage_names_a_search_s_limit(missed_at, limit):
    growing = stage(10.4, each=lambda n: {"wait_s": 0.2 + n / 260})
    samples = stage(10) + growing + stage(missed_at, each=lambda n: {"wait_s": 3})
    (found,) = analysed(samples, "search").capacity
    assert (found.rate, found.failed_at, found.limit) == (10, 10.4, limit)


def test_throughput_at_a_light_rate_counts_the_idle_time():
    assert analysed(stage(0.1), 0.1).cells[0].requests_per_hour == pytest.approx(360)


def test_a_strip_buckles_before_its_late_replies_have_ended():
    live = LiveLoad(Plan(["a/b"], rate=2, slo=SLO))
    live.begin_stage(0, Stage(0, 500, 2), 100)
    for number in range(40):
        live.note_sent(0, 100 + number / 2)
        live.note_ended(sample(wait_s=0.2), 100.1 + number / 2)

    def strip(*in_flight):
        return live.strip(0, "A", LaneTotals(), list(in_flight), 120)

    calm = strip(Waiting(30, has_text=True))
    assert (calm.headline, calm.offered_rate, calm.recent_wait_s) == ("Holding", 2, 0.2)
    queued = strip(*[Waiting(3, has_text=False)] * 5)
    assert (queued.headline, queued.in_flight, queued.recent_wait_s) == ("Buckling", 5, 3)
    for _ in range(9):
        live.note_ended(sample(error="rate_limit"), 120)
    assert strip().headline == "Rate-limited"


def test_a_strip_does_not_show_the_last_stage_s_wait_beside_this_stage_s_health():
    live = LiveLoad(Plan(["a/b"], rate="search", slo=SLO))
    live.begin_stage(0, Stage(0, 500, 8), 100)
    live.note_ended(sample(0, 0, 5), 101)
    live.begin_stage(0, Stage(0, 500, 4), 102.5)
    live.note_ended(sample(0, 0, 0.2), 104)
    strip = live.strip(0, "A", LaneTotals(), [], 105)
    assert (strip.headline, strip.recent_wait_s) == ("Holding", 0.2)
    assert max(each.longest_wait_s for each in strip.seconds) == 5


def test_the_first_replies_are_not_served_faster_than_they_were_sent():
    live = LiveLoad(Plan(["a/b"], rate=2, slo=SLO))
    live.begin_stage(0, Stage(0, 500, 2), 100)
    for number in range(8):
        live.note_sent(0, 100 + number / 2)
    for _ in range(5):
        live.note_ended(sample(wait_s=0.2), 103.5)
    strip = live.strip(0, "A", LaneTotals(), [], 104)
    assert strip.served_rate == strip.offered_rate == 2
