import asyncio
import random
import threading
from contextlib import closing
from itertools import groupby, pairwise
from statistics import fmean, stdev

import pytest

from tests.support.chat import reply
from tests.support.racing import until
from tests.support.server import response
from tpsgui.analysis.findings import Findings
from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.forecast import forecast
from tpsgui.cli.main import main
from tpsgui.decision.decision import decide
from tpsgui.model.loads import load_of
from tpsgui.model.loads.search_steps import bracket, next_rate
from tpsgui.model.passes import requests_per_lane
from tpsgui.model.plan import Plan, PlanLane, Slo, Workload
from tpsgui.model.plan_file import checked
from tpsgui.model.stages import Stage
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.reports.bench.summary_json import summary_json
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError

HELLO = reply("Hello", " there")


@pytest.fixture
async def racer(monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    with closing(Racer(print)) as racer:
        yield racer


async def create(racer, lanes, **settings):
    return await Benchmark.create(racer, Plan(lanes, warmup=0, **settings), Options())


def test_poisson_arrivals_are_seeded_and_have_exponential_gaps():
    plan, stage = Plan(["a/b"], rate=50), Stage(0, 500, 50.0)
    times_s = load_of(plan).arrival_times_s([], stage, 0)
    assert (
        times_s
        == load_of(plan).arrival_times_s([], stage, 0)
        != load_of(plan).arrival_times_s([], stage, 1)
    )
    gaps_s = [after - before for before, after in pairwise(times_s)]
    assert len(times_s) == 3000
    assert [fmean(gaps_s), stdev(gaps_s)] == pytest.approx([0.02, 0.02], rel=0.06)


@pytest.mark.parametrize(
    ("settings", "expected_s"),
    [
        ({}, [0, 0.5, 2]),
        ({"duration_s": 1}, [0, 0.5]),
        ({"rate": 2, "duration_s": 2.5}, [0, 0.25, 1, 1.5, 1.75]),
    ],
)
def test_a_trace_keeps_its_times_unless_a_rate_scales_them(settings, expected_s):
    cases = [Case(Prompt("x"), at_s=at_s) for at_s in (2, 0, 0.5)]
    plan, cases = load_of(Plan(["a/b"], arrivals="trace", **settings)).fitted_to(cases)
    assert load_of(plan).arrival_times_s(cases, load_of(plan).stages[0], 0) == pytest.approx(
        expected_s
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rate": 2, "concurrency": 4}, "not both"),
        ({"rate": 2, "rounds": 4}, '"rounds"'),
        ({"rate": "fast"}, '"search"'),
        ({"rate": 0}, '"rate" is wrong'),
        ({"rate": "search"}, "needs an .slo."),
        ({"rate": 2, "max_rate": 9}, '"max_rate"'),
        ({"duration_s": 5}, 'needs a "rate"'),
        ({"arrivals": "trace"}, '"prompts"'),
        ({"rate": 9000, "duration_s": 9000}, "over the limit"),
    ],
)
def test_a_wrong_load_is_refused_by_name(settings, cause):
    with pytest.raises(UserError, match=cause):
        checked(Plan(["a/b"], **settings))


@pytest.mark.parametrize("capacity", [0.3, 1.9, 2, 8, 37.5, 99])
def test_a_search_closes_in_to_a_tenth(capacity):
    tried = {}
    while rate := next_rate(tried, 2, 100):
        tried[rate] = "passed" if rate <= capacity else "missed"
    held, failed_at = bracket(tried)
    assert held <= capacity < failed_at < 1.1 * held
    assert len(tried) <= 10


def test_a_search_looks_above_and_then_below_a_stage_that_is_too_close_to_pass():
    assert next_rate({15: "promising"}, 15, 40) == 30
    assert next_rate({15: "promising", 30: "missed"}, 15, 40) == 21.2
    assert next_rate({15: "promising", 16.3: "missed", 30: "missed"}, 15, 40) == 7.5


def test_a_search_closes_in_further_below_a_stage_that_is_too_close_to_pass():
    assert next_rate({16: "passed", 17.4: "missed", 32: "missed"}, 2, 100) is None
    assert next_rate({16: "passed", 17.4: "promising", 19: "missed"}, 2, 100) == 16.7


@pytest.mark.parametrize(
    ("rate", "duration_s", "size"),
    [(0.1, None, 148), (2, None, 1200), (50, None, 7200), (2, 9, 18)],
)
def test_a_stage_with_an_slo_is_long_enough_to_pass_unless_the_plan_sets_it(rate, duration_s, size):
    plan = Plan(["a/b"], rate=rate, duration_s=duration_s, slo=Slo(total_s=9))
    assert load_of(plan).size(load_of(plan).stages[0]) == size


@pytest.mark.parametrize(("max_rate", "duration_s"), [(None, None), (2, None), (40, 8)])
def test_no_search_sends_more_than_its_forecast(max_rate, duration_s):
    plan = Plan(["a/b"], rate="search", max_rate=max_rate, duration_s=duration_s, slo=Slo(ttft_s=1))
    rng = random.Random(0)
    for _ in range(500):
        tried = {}
        while rate := next_rate(tried, *load_of(plan).range):
            tried[rate] = rng.choices(["passed", "promising", "missed"], [2, 2, 1])[0]
        sent = sum(load_of(plan).size(Stage(0, None, rate)) for rate in tried)
        assert sent <= requests_per_lane(plan)


async def test_the_forecast_of_a_search_names_its_highest_rate(racer):
    plan = Plan(["demo/sprinter"], rate="search", max_rate=40, duration_s=8, slo=Slo(total_s=9))
    assert any("up to 40 requests a second" in note for note in (await forecast(racer, plan)).notes)


async def test_the_forecast_gives_the_busiest_second_of_uneven_arrivals(racer, tmp_path):
    async def notes(**settings):
        return " ".join((await forecast(racer, Plan(["demo/sprinter"], **settings))).notes)

    rows = (
        f'{{"timestamp": {ms}, "input_length": 50, "output_length": 5}}'
        for ms in (0, 2600, 2800, 3000, 3200, 5000)
    )
    (tmp_path / "trace.jsonl").write_text("\n".join(rows))
    traced = await notes(arrivals="trace", workload=Workload(prompts=str(tmp_path / "trace.jsonl")))
    assert "up to 1 request a second" in traced and "the busiest second has 4." in traced
    assert "busiest" not in await notes(rate=10, arrivals="constant", duration_s=5)


async def test_a_search_runs_to_its_highest_rate(racer, serve):
    slo = Slo(total_s=30, attainment=0.6)
    settings = {"rate": "search", "max_rate": 40, "duration_s": 0.5, "slo": slo}
    results = await (await create(racer, [serve(HELLO).lane()], **settings)).run()
    assert results.state == "complete"
    assert [cell.stage.rate for cell in Findings(results).cells][-2:] == [24, 40]


async def test_requests_leave_though_none_has_ended_and_lanes_get_the_same(racer, serve):
    held = threading.Event()
    one, other = serve(held, HELLO), serve(HELLO)
    benchmark = await create(racer, [one.lane(), other.lane()], rate=40, duration_s=0.5)
    running = asyncio.create_task(benchmark.run())
    await until(lambda: len(one.requests) == 20)
    held.set()
    results = await running
    assert results.state == "complete"
    assert racer.history.open(results.id).results() == results
    assert sorted(each.body for each in one.requests) == sorted(r.body for r in other.requests)
    assert all(each.late_s >= 0 for each in results.samples)
    output = summary_json(decide(results))
    rows = output["summary"] + output["verdicts"]
    assert {(row["rate"], row["concurrency"]) for row in rows} == {(40, None)}


async def test_a_429_is_a_miss_that_puts_nothing_off(racer, serve):
    server = serve(response(429, headers={"Retry-After": "200"}))
    results = await (await create(racer, [server.lane()], rate=20, duration_s=1.5)).run()
    assert [each.error_kind for each in results.samples] == ["rate_limit"] * 30


async def test_a_lane_that_clearly_fails_is_stopped_and_spared(racer, serve, tmp_path):
    slo = Slo(total_s=30, attainment=0.999)
    lanes = [serve(response(500)).lane()]
    results = await (await create(racer, lanes, rate=[30, 60], duration_s=60, slo=slo)).run()
    assert (results.state, {each.rate for each in results.samples}) == ("complete", {30})
    assert 10 <= len(results.samples) < 1800
    for name in ("run.tpsgui", "run.json"):  # fewer requests than planned is no sign of damage
        assert main(["export", results.id, str(tmp_path / name)]) == 0
        racer.history.delete(results.id)
        assert main(["import", str(tmp_path / name)]) == 0
        assert len(racer.history.open(results.id).results().samples) == len(results.samples)


async def test_a_paused_stage_goes_on_as_another_part(racer, serve):
    server = serve(HELLO)
    benchmark = await create(racer, [server.lane()], rate=20, duration_s=60)
    running = asyncio.create_task(benchmark.run())
    await until(lambda: server.requests)
    benchmark.pause()
    await until(lambda: benchmark.status.phase == "Paused.")
    benchmark.unpause()
    await until(lambda: any(each.part for each in benchmark.results().samples))
    benchmark.cancel()
    samples = sorted((await running).samples, key=lambda each: each.started_s)
    assert [part for part, _ in groupby(each.part for each in samples)] == [0, 1]


async def test_the_cap_stops_a_stage_and_a_resume_sends_only_the_rest(racer, serve):
    server = serve(HELLO)
    lane = PlanLane(server.lane(), input_usd_per_million=0, output_usd_per_million=1e6)
    settings = {"rate": 20, "duration_s": 1, "workload": Workload(max_tokens=2)}
    capped = await (await create(racer, [lane], spending_cap_usd=15, **settings)).run()
    assert (capped.state, capped.spent_usd) == ("capped", 14)
    results = await (await Benchmark.resume(racer, capped.id, Options(), 100)).run()
    assert (results.state, len(results.samples), len(server.requests)) == ("complete", 20, 20)
    assert [each.part for each in results.samples] == [0] * 7 + [1] * 13
