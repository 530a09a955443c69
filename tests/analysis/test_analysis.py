import json
from datetime import datetime

import pytest
from msgspec.structs import replace

from tests.support.decisions import choice, decided, said
from tests.support.results import START_S, noisy_results, results, sample
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.trends import zone_of
from tpsgui.decision.decision import decide
from tpsgui.measure.timeline import Bill, Cost, Price
from tpsgui.model.plan import Schedule, Slo, Workload
from tpsgui.reports.bench.summary_json import summary_json
from tpsgui.wording.bench.charts import run_charts
from tpsgui.wording.bench.details import detail_tables

SLO = Slo(first_answer_s=1, tokens_per_s=50)
NO_SPEED = dict.fromkeys(("standard_tokens_per_s", "answer_standard_tokens_per_s"))


def lane(index, rounds=20, **fields):
    return [sample(index, number, **fields) for number in range(rounds)]


def verdict_on(metric, samples):
    return next(v for v in Findings(results(samples)).verdicts if v.metric == metric)


def slo_of(samples):
    return Findings(results(samples, slo=SLO)).cells[0].slo


def test_a_verdict_gives_the_gap_to_the_nearest_rival():
    found = verdict_on("ttft_s", lane(0, wait_s=0.9) + lane(1, wait_s=0.5) + lane(2, wait_s=0.6))
    assert (found.winner, found.rival, found.ratio) == (1, 2, pytest.approx(1.2))


def test_few_rounds_are_too_close_and_say_how_many_more():
    found = verdict_on("ttft_s", lane(0, 4, wait_s=0.5) + lane(1, 4, wait_s=0.6))
    assert (found.winner, found.more_rounds) == (None, 10)


def test_the_bar_rises_with_the_number_of_lanes():
    lanes = [lane(n, 6, wait_s=1 + n) for n in range(4)]
    assert verdict_on("ttft_s", lanes[0] + lanes[1]).winner == 0
    assert verdict_on("ttft_s", [s for samples in lanes for s in samples]).winner is None


def test_a_failed_request_loses_its_round():
    quick = [sample(0, n, 0.1, error="server" if n > 2 else None) for n in range(20)]
    assert verdict_on("ttft_s", quick + lane(1)).winner == 1


def test_one_crowded_round_is_one_trial():
    crowd = [sample(n % 2, 0, 0.4 + n % 2 / 4, concurrency=64, worker=n // 2) for n in range(128)]
    analysis = Findings(results(crowd, slo=SLO, concurrency=64))
    assert {verdict.winner for verdict in analysis.verdicts} == {None}
    assert analysis.cells[0].slo.status == "not_enough_data"
    assert not analysis.cells[0].distributions["ttft_s"].percentiles[50].supported


@pytest.mark.parametrize("state", ["running", "interrupted", "capped"])
def test_an_unfinished_run_decides_nothing(state):
    analysis = Findings(results(lane(0, 60) + lane(1, 60, wait_s=0.9), state=state, slo=SLO))
    assert (analysis.verdicts, choice(decide(analysis.results))) == ([], None)
    assert not decide(analysis.results).slo_passed


def test_a_pass_takes_59_rounds_without_a_miss():
    assert slo_of(lane(0, 58)).status == "not_enough_data"
    assert decided(lane(0, 59), slo=SLO).slo_passed


@pytest.mark.parametrize(
    "miss",
    [
        {"error": "server"},
        {"figures": {"first_answer_s": None}},
        {"failed_checks": ("contains",)},
        {"wait_s": 1.1},
        {"speed": 49},
    ],
)
def test_what_misses_the_slo(miss):
    assert slo_of(lane(0, **miss)).status == "fail"


def test_an_unmeasurable_speed_neither_passes_nor_fails():
    assert slo_of(lane(0, 100, figures=NO_SPEED)).status == "pass"  # 201 tokens within 2.5 s
    found = slo_of(lane(0, 100, speed=20, figures=NO_SPEED))
    assert (found.status, found.undecided) == ("not_enough_data", 100)


def test_throughput_leaves_out_the_time_between_rounds():
    samples = [sample(0, n // 4, concurrency=4, worker=n % 4) for n in range(12)]
    cell = Findings(results(samples, concurrency=4)).cells[0]
    assert cell.achieved_concurrency == pytest.approx(4)
    assert cell.aggregate_tokens_per_s == pytest.approx(4 * 201 / 2.5)
    assert cell.requests_per_hour == pytest.approx(4 * 3600 / 2.5)


def test_throttling_begins_where_streams_slow_down():
    speeds = {1: 100, 4: 98, 8: 50}
    samples = [s for c, speed in speeds.items() for s in lane(0, speed=speed, concurrency=c)]
    analysis = Findings(results(samples, concurrency=[*speeds]))
    assert analysis.throttling[0, 500].stage.concurrency == 8
    assert analysis.drop_from_idle(analysis.cells[2]) == pytest.approx(0.5)


def test_input_speed_needs_a_slope():
    lengths = [1000, 10_000]
    samples = [s for n in lengths for s in lane(0, wait_s=0.2 + n / 5000, input_length=n)]
    samples += [s for n in lengths for s in lane(1, input_length=n)]
    speeds = Findings(results(samples, workload=Workload(input_tokens=lengths))).input_speeds
    assert [speed.tokens_per_s for speed in speeds] == [pytest.approx(5000), None]
    assert Findings(results(lane(0))).input_speeds == []


def test_a_schedule_gives_the_last_72_hours_and_local_hours():
    samples = [
        sample(0, 0, 9 if hour < 100 else 1, repeat=hour, started_s=START_S + 3600 * hour)
        for hour in range(173)
    ]
    assert (
        Findings(results(samples, schedule=Schedule(60)))
        .over_time[0]
        .last_72_hours["ttft_s"]
        .ordered
        == [1] * 73
    )
    assert [*Findings(results(samples[:1], schedule=Schedule(60))).over_time[0].by_hour] == [22]


def test_costs_count_what_met_the_slo_and_unknown_is_not_zero():
    priced = [sample(0, n, 0.5 + n % 2, usd=0.002) for n in range(20)]
    known, unknown = summary_json(decided(priced + lane(1), slo=SLO, monthly_requests=5000))[
        "summary"
    ]
    keys = ("per_thousand_usd", "per_month_usd", "per_slo_request_usd")
    assert [known["cost"][key] for key in keys] == pytest.approx((2, 10, 0.004))
    assert unknown["cost"] is None


def test_neither_small_tokens_nor_early_thinking_wins_the_recommendation():
    flattered = lane(0, wait_s=2, figures={"ttft_s": 0.05, "tokens_per_s": 900})
    assert choice(decide(results(flattered + lane(1)))) == 1


def test_price_settles_a_tie_only_when_every_price_is_known():
    assert choice(decide(results(lane(0, usd=0.2) + lane(1, usd=0.1)))) == 1
    assert choice(decide(results(lane(0, usd=0.2) + lane(1)))) is None


def test_a_simulated_lane_is_never_the_purchase():
    samples = lane(0, wait_s=0.1) + lane(1, wait_s=0.5) + lane(2, wait_s=0.9)
    advice = decide(results(samples, simulated=[0]))
    assert choice(advice) == 1
    assert "lane0" not in " ".join(said(advice).sentences)
    assert choice(decide(results(samples, simulated=[0, 1, 2]))) is None


@pytest.mark.parametrize(
    "samples",
    [
        [],
        lane(0, 1),
        lane(0, error="auth") + lane(1, error="auth"),
        lane(0, error="auth") + lane(1, usd=0),
        lane(0, figures=NO_SPEED) + lane(1),
    ],
)
def test_thin_results_still_give_json_tables_and_charts(samples):
    analysis = Findings(results(samples, slo=SLO, schedule=Schedule(5)))
    summary = json.loads(json.dumps(summary_json(decide(analysis.results)), allow_nan=False))[
        "summary"
    ]
    assert sum(cell["requests"] for cell in summary) == len(samples)
    assert all(
        len(row) == len(table.headings)
        for table in detail_tables(decide(analysis.results))
        for row in table.rows
    )
    assert all(series.points for chart in run_charts(analysis) for series in chart.series)


def test_json_has_the_promised_keys():
    found = summary_json(decide(noisy_results()))
    cell = found["summary"][0]
    assert {"lane", "concurrency", "requests", "errors", "aggregate_tokens_per_s"} <= cell.keys()
    assert cell["input_tokens"] == 500
    assert cell["ttft_s"]["p50"] < cell["ttft_s"]["p95"]
    assert cell["tokens_per_s"]["p5"] < cell["tokens_per_s"]["p50"]
    promised = {"metric": "ttft_s", "concurrency": 1, "input_tokens": 500, "winner": "lane0"}
    assert any(promised.items() <= verdict.items() for verdict in found["verdicts"])


def test_cet_in_july_is_not_taken_for_a_place_with_summer_time():
    algiers = replace(results([]), created_at="2026-07-01T12:00:00+01:00", time_zone="CET")
    assert datetime.fromisoformat(algiers.created_at).astimezone(zone_of(algiers)).hour == 12


def row_of(key, analysis, index=0):
    return next(
        table for table in detail_tables(decide(analysis.results)) if table.key == key
    ).texts[index]


def test_a_reader_can_work_the_cost_out_from_the_price_and_the_counts():
    bills = [Bill(Price(3, 15), 626, 100), Bill(Price(3, 15), 626, 301)]
    costs = [Cost(b.price.usd(b.input_tokens, b.output_tokens), "own", bill=b) for b in bills]
    analysis = Findings(results([sample(0, n, cost=cost) for n, cost in enumerate(costs)]))
    assert row_of("prices", analysis) == [
        "lane0",
        "Your price",
        "$3.00 in, $15.00 out",
        "626.0",
        "200.5",
    ]
    assert row_of("cost", analysis) == ["lane0", "$4.89"]


def test_a_stand_in_price_is_marked_but_exact_counts_are_not():
    cost = Cost(0.0045, "genai-prices", True, Bill(Price(3, 15), 1000, 100), "Acme's own price")
    assert row_of("prices", Findings(results([sample(0, 0, cost=cost)])))[1:] == [
        "≈ List price: Acme's own price",
        "≈ $3.00 in, $15.00 out",
        "1,000.0",
        "100.0",
    ]


def test_a_winner_that_fails_often_is_flagged():
    flaky = [sample(0, n, 0.1, error="server" if n < 10 else None) for n in range(100)]
    row = row_of("verdicts", Findings(results(flaky + lane(1, 100), slo=SLO)), 1)
    assert row[1] == "lane0" and row[2].endswith("lost 10 of them by failing. It misses the SLO.")
