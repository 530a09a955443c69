import asyncio
import itertools
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest

from tests.support.chat import reply
from tests.support.racing import until
from tests.support.server import HANG, response
from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.forecast import forecast
from tpsgui.decision.decision import decide
from tpsgui.measure import figures
from tpsgui.model.plan import Checks, Plan, PlanLane, Schedule, Workload
from tpsgui.providers.credentials import Credentials
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.wording.bench.caveats import caveat_texts

HELLO = reply("Hello", " there")


@pytest.fixture
async def racer(monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    with closing(Racer(print)) as racer:
        yield racer


async def run(racer, lanes, options=None, **settings):
    return await (
        await Benchmark.create(racer, Plan(lanes, **settings), options or Options())
    ).run()


def prompts(server):
    return [request.json["messages"][-1]["content"] for request in server.requests]


def texts(racer, results):
    timelines = (outcome.timeline for outcome in racer.history.open(results.id).outcomes())
    return [(timeline.prompt.text, *reversed(timeline.texts())) for timeline in timelines]


def on_request(number, step):
    counter = itertools.count(1)
    return lambda request: step if next(counter) == number else HELLO


def dollar_a_token(server):
    return PlanLane(server.lane(), input_usd_per_million=0, output_usd_per_million=1e6)


async def test_lanes_share_prompts_that_start_differently(racer, serve, monkeypatch):
    one, other = serve(HELLO), serve(HELLO)
    results = await run(racer, [one.lane(), other.lane()], rounds=3, checks=Checks("bye"))
    assert prompts(one) == prompts(other)
    await run(racer, [one.lane()], rounds=3)
    assert len({prompt[:12] for prompt in prompts(one)}) == 8
    assert [sample.round for sample in results.samples] == [0, 0, 1, 1, 2, 2]
    assert {sample.failed_checks for sample in results.samples} == {("contains",)}
    history = racer.history
    assert texts(racer, results)[::2] == [(p, "Hello there", "") for p in prompts(other)[1:]]
    assert history.open(results.id[:8]).results() == results
    assert racer.history.races() == racer.history.leaderboard() == []
    monkeypatch.setattr(figures, "FORMULA_VERSION", figures.FORMULA_VERSION + 1)
    monkeypatch.setattr(figures, "FEWEST_TOKENS_FOR_A_RATE", 1)
    assert "too_short" in results.samples[0].figures.warnings
    assert "too_short" not in history.open(results.id).results().samples[0].figures.warnings


async def test_cached_prompts_are_sent_as_they_are(racer, serve):
    server = serve(HELLO)
    await run(racer, [server.lane()], rounds=2, workload=Workload(prompt="Hi", cache="exact"))
    assert prompts(server) == ["Hi"] * 3


async def test_workers_do_not_wait_for_each_other(racer, serve):
    held = threading.Event()
    server = serve(on_request(1, [held, HELLO]))
    plan = Plan([server.lane()], rounds=3, warmup=0, concurrency=4)
    benchmark = await Benchmark.create(racer, plan, Options())
    running = asyncio.create_task(benchmark.run())
    await until(lambda: benchmark.status.done == 9)
    held.set()
    assert len((await running).samples) == len(set(prompts(server))) == 12


async def test_workers_go_on_while_our_loop_stalls_and_own_up_when_they_run_dry(racer, serve):
    held = threading.Event()
    server = serve(held, HELLO)
    running = asyncio.create_task(run(racer, [server.lane()], rounds=3, warmup=0, concurrency=2))
    await until(lambda: len(server.requests) == 2)
    held.set()
    while len(server.requests) < 4:
        time.sleep(0.01)  # blocks the loop
    time.sleep(1)
    late = [each.round for each in (await running).samples if "light_load" in each.figures.warnings]
    assert late == [2, 2]


async def test_a_429_counts_and_its_wait_is_honoured(racer, serve):
    server = serve(on_request(1, response(429, "slow down", {"Retry-After-Ms": "400"})))
    first, second = (await run(racer, [server.lane()], rounds=2, warmup=0)).samples
    assert (first.error_kind, second.error_kind, len(server.requests)) == ("rate_limit", None, 2)
    assert second.started_s - first.started_s >= 0.4


async def test_pause_cancel_and_resume_repeat_nothing_finished(racer, serve):
    quick, slow = serve(HELLO), serve(on_request(2, HANG))
    plan = Plan([quick.lane(), slow.lane()], rounds=3, warmup=0)
    benchmark = await Benchmark.create(racer, plan, Options())
    benchmark.pause()
    running = asyncio.create_task(benchmark.run())
    await asyncio.sleep(0.3)
    assert (benchmark.status.phase, quick.requests) == ("Paused.", [])
    benchmark.unpause()
    await until(lambda: benchmark.status.done == 3 and len(slow.requests) == 2)
    with pytest.raises(UserError, match="is running"):
        await Benchmark.resume(racer, benchmark.id, Options())
    benchmark.cancel()
    assert (await running).state == racer.history.benchmarks()[0].state == "interrupted"
    results = await (await Benchmark.resume(racer, benchmark.id, Options())).run()
    assert (results.state, len(results.samples), len(quick.requests)) == ("complete", 6, 3)
    assert len(set(prompts(slow))) == 4


@pytest.mark.parametrize("concurrency", [1, 8])
async def test_the_cap_counts_warm_ups_and_requests_in_flight(racer, serve, concurrency):
    server, workload = serve(HELLO), Workload(max_tokens=2)
    settings = {"rounds": 5, "concurrency": concurrency, "workload": workload}
    capped = await run(racer, [dollar_a_token(server)], spending_cap_usd=9, **settings)
    assert (capped.state, len(server.requests), len(capped.samples)) == ("capped", 4, 3)
    assert (await (await Benchmark.resume(racer, capped.id, Options())).run()).state == "capped"
    assert len(server.requests) == 4
    resumed = await Benchmark.resume(racer, capped.id, Options(), spending_cap_usd=100)
    assert (await resumed.run()).state == "complete"
    assert resumed.status.spent_usd == 2 * len(server.requests)


async def test_a_forecast_sends_nothing_and_claims_only_true_ceilings(racer, serve):
    server = serve(HELLO)
    plan = Plan([dollar_a_token(server)], rounds=4, workload=Workload(max_tokens=300))
    known = await forecast(racer, plan)
    assert (known.requests, known.warmups, known.likely_usd, known.most_usd) == (4, 1, 1000, 1500)
    unlimited = await forecast(racer, Plan([dollar_a_token(server)]))
    assert unlimited.most_usd is None
    assert "No token limit" in unlimited.notes[0]
    with pytest.raises(UserError, match="needs a key"):
        await forecast(racer, Plan(["openai/gpt-4o"]))
    assert server.requests == []


@pytest.fixture
def sign_ins(racer, monkeypatch):
    """Makes every lane a cloud's. Each sign-in takes the next of these tokens, or raises it."""
    tokens, for_lane = [], racer.catalog.for_lane

    def credentials(*_):
        if isinstance(token := tokens.pop(0) if tokens else "first", Exception):
            raise token
        return Credentials(sign=lambda *_: {"X-Token": token})

    monkeypatch.setattr(racer.catalog, "for_lane", lambda at: replace(for_lane(at), cloud="aws"))
    monkeypatch.setattr(racer.keys, "credentials", credentials)
    return tokens


async def test_expiring_tokens_are_renewed(racer, serve, sign_ins, monkeypatch):
    server, now = serve(HELLO), time.time
    benchmark = await Benchmark.create(racer, Plan([server.lane()], rounds=1), Options())
    sign_ins.append("second")
    monkeypatch.setattr(time, "time", lambda: now() + 3600)
    await benchmark.run()
    assert [request.headers["x-token"] for request in server.requests] == ["second"] * 2


@pytest.mark.parametrize("renewal", ["second", UserError("Run aws sso login.")])
async def test_an_expired_sign_in_is_not_charged_to_the_vendor(racer, serve, sign_ins, renewal):
    expired = response(403, {"message": "The security token included in the request is expired"})
    server = serve(lambda request: expired if request.headers["x-token"] == "first" else HELLO)
    benchmark = await Benchmark.create(racer, Plan([server.lane()], rounds=2, warmup=0), Options())
    sign_ins.append(renewal)
    if isinstance(renewal, str):
        assert (await benchmark.run()).state == "complete"
    else:
        with pytest.raises(UserError, match=r"has expired\. Run aws sso login"):
            await benchmark.run()
    assert benchmark.status.errors == 0


async def test_a_schedule_skips_what_it_slept_through(racer, serve, monkeypatch):
    plan = Plan([serve(HELLO).lane()], rounds=2, schedule=Schedule(60, 4))
    benchmark, now = await Benchmark.create(racer, plan, Options()), time.time
    running = asyncio.create_task(benchmark.run())
    await until(lambda: benchmark.status.next_repeat_at)
    monkeypatch.setattr(time, "time", lambda: now() + 3 * 3600)
    assert [sample.repeat for sample in (await running).samples] == [0, 0, 3, 3]
    assert (benchmark.status.done, benchmark.status.planned) == (4, 8)
    assert benchmark.status.phase == "Finished, but skipped 2 of its 4 passes."
    about_money, about_passes, *_ = caveat_texts(decide(benchmark.results()))
    assert about_money.startswith("Costs are missing")
    assert "2 of the schedule's 4 passes were skipped" in about_passes


async def test_a_private_run_keeps_no_text_and_needs_its_plan_to_resume(racer, serve, home):
    server = serve(HELLO)
    plan = Plan([server.lane()], rounds=2, workload=Workload(prompt="Zanzibar", system="Zanzibar"))
    benchmark = await Benchmark.create(racer, plan, Options(private=True, location="Oslo"))
    benchmark.cancel()
    await benchmark.run()
    with pytest.raises(UserError, match="Give the plan"):
        await Benchmark.resume(racer, benchmark.id, Options())
    results = await (await Benchmark.resume(racer, benchmark.id, Options(), plan=plan)).run()
    assert prompts(server)[-1].endswith("Zanzibar")
    assert (results.location, results.private) == ("Oslo", True)
    assert texts(racer, results) == [("", "", "")] * 2
    assert b"Zanzibar" not in (home / "history.sqlite3").read_bytes()
