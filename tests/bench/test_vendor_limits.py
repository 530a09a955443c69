import itertools
from contextlib import closing

import pytest

from tests.support.chat import reply
from tests.support.server import response
from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.forecast import forecast
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.model.plan import Plan, PlanLane
from tpsgui.model.presets import WORKLOADS
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError

CHAT = next(iter(WORKLOADS.values()))


@pytest.fixture
async def racer(monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    with closing(Racer(print)) as racer:
        yield racer


async def test_a_wait_named_in_the_body_is_honoured(racer, serve):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.4s"}]
    refusal = response(429, {"error": {"message": "slow down", "details": details}})
    count = itertools.count()
    server = serve(lambda request: reply("Hello") if next(count) else refusal)
    benchmark = await Benchmark.create(racer, Plan([server.lane()], rounds=2, warmup=0), Options())
    first, second = (await benchmark.run()).samples
    assert (first.error_kind, second.error_kind) == ("rate_limit", None)
    assert second.started_s - first.started_s >= 0.4


async def test_a_preset_makes_room_for_a_thinking_budget_and_says_so(racer, serve):
    server = serve(response(500))
    spec = f"anthropic/claude-haiku-4-5@{server.url}"
    lanes = [PlanLane(spec, label=effort, effort=effort) for effort in ("low", "high")]
    plan = Plan([*lanes, "demo/sprinter"], rounds=1, warmup=0, workload=CHAT)
    notes = [note for note in (await forecast(racer, plan)).notes if "thinking budget" in note]
    assert len(notes) == 1 and notes[0].startswith("high gets a token limit of 18,384")
    plan = Plan(lanes, rounds=1, warmup=0, workload=CHAT)
    benchmark = await Benchmark.create(racer, plan, Options())
    benchmark.cancel()
    await benchmark.run()
    results = await (await Benchmark.resume(racer, benchmark.id, Options(), plan=plan)).run()
    assert sorted(request.json["max_tokens"] for request in server.requests) == [2000, 18_384]
    assert [lane.max_tokens for lane in results.plan.plan_lanes] == [None, 18_384]


async def test_a_lanes_own_limit_is_never_raised(racer, serve):
    lane = PlanLane(f"anthropic/claude-haiku-4-5@{serve().url}", effort="medium", max_tokens=4096)
    with pytest.raises(UserError, match="budget of 4,096 tokens"):
        await forecast(racer, Plan([lane], workload=CHAT))


@pytest.mark.parametrize("provider", ["anthropic", "bedrock", "databricks"])
async def test_a_race_stops_before_sending_a_budget_over_the_limit(racer, serve, provider):
    lanes = [Lane(provider, "claude-haiku-4-5", serve().url, effort="low")]
    with pytest.raises(UserError, match="Raise the limit above 1,024"):
        await racer.prepare(lanes, [Prompt("Hi", max_tokens=1024)], Options())
    assert (await racer.prepare(lanes, [Prompt("Hi", max_tokens=1025)], Options())).targets


async def test_the_forecast_says_whose_price_stands_in(racer, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://example.openai.azure.com")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "key-for-a-forecast")
    own = PlanLane("azure/gpt-4.1", input_usd_per_million=1, output_usd_per_million=2)
    notes = (await forecast(racer, Plan(["azure/gpt-5", own]))).notes  # sends nothing
    (note,) = (note for note in notes if "≈" in note)
    assert "The cost of gpt-5 " in note and "OpenAI's own price for gpt-5" in note
