"""The spending cap, against vendors that bill what they send."""

import base64
import json
import random
import subprocess
import sys
import threading

import pytest
from msgspec.structs import replace

from tests.bench.test_runner import racer, run  # noqa: F401
from tests.support.billing import Vendor, priced
from tests.support.server import HANG
from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.forecast import forecast
from tpsgui.model.plan import Checks, Plan, PlanLane, Workload
from tpsgui.model.plan_file import write_plan
from tpsgui.prompts.prompt import Image, Prompt
from tpsgui.run.setup import Options
from tpsgui.store.regrading import regrade
from tpsgui.system.errors import UserError

# ruff: noqa: F811
ENDLESS = 10**6


async def started(racer, lanes, **settings):
    return await Benchmark.create(racer, Plan(lanes, **settings), Options())


@pytest.mark.parametrize("obeys", [True, False])
async def test_one_short_reply_then_long_ones_at_a_rate(racer, serve, obeys):
    vendor = Vendor(lambda n: ENDLESS if n else 5, obeys, gap_s=0.01)
    benchmark = await started(racer, [priced(serve(vendor))], rate=30, spending_cap_usd=0.2)
    results = await benchmark.run()
    assert results.state == "capped" and 0.05 < vendor.billed_usd <= 0.2
    assert vendor.billed_usd <= benchmark.status.spent_usd + 1e-9
    notes = " ".join(benchmark.forecast.notes)
    assert all(f"{limit:,}" in notes for limit in vendor.limits)
    assert "will probably stop" in notes and results.cap_to_finish_usd > 1


@pytest.mark.parametrize("vendor", [{}, {"hidden": ENDLESS}, {"obeys": False, "gap_s": 0.001}])
async def test_a_reply_that_we_cut_is_not_held_against_the_vendor(racer, serve, tmp_path, vendor):
    (file := tmp_path / "cases.jsonl").write_text(json.dumps({"prompt": "Sum?", "expected": 4}))
    settings = {"workload": Workload(prompts=str(file)), "checks": Checks(contains="4")}
    lanes = [priced(serve(Vendor(lambda _: ENDLESS, **vendor)))]
    results = await run(racer, lanes, rounds=1, warmup=0, spending_cap_usd=0.05, **settings)
    (sample,) = results.samples
    assert (sample.figures.status, sample.grade, sample.failed_checks) == ("ok", None, ())
    faults = {"hit_token_limit", "cut_short", "no_answer", "limit_ignored"}
    assert "hit_ceiling" in sample.figures.warnings and faults.isdisjoint(sample.figures.warnings)
    assert regrade(racer.history, results.id, []).requests == 0


async def test_a_vendor_that_neither_shows_nor_counts_its_reasoning(racer, serve):
    vendor = Vendor(lambda _: 50, hidden=600, counts=False)
    results = await run(racer, [priced(serve(vendor))], rounds=30, spending_cap_usd=0.1)
    assert results.state == "capped" and 0.02 < vendor.billed_usd <= 0.1
    resumed = await Benchmark.resume(racer, results.id, Options(), results.cap_to_finish_usd)
    assert (await resumed.run()).state == "complete"


async def test_the_users_own_limit_is_sent_and_counts_as_theirs(racer, serve):
    vendor, workload = Vendor(lambda _: 500), Workload(max_tokens=100)
    results = await run(
        racer, [priced(serve(vendor))], rounds=1, workload=workload, spending_cap_usd=1
    )
    assert vendor.limits == [100, 100]
    assert "hit_token_limit" in results.samples[0].figures.warnings


async def test_a_lane_that_reasons_gets_the_highest_ceiling_that_it_accepts(racer, serve):
    plain, thinker = Vendor(lambda _: 50), Vendor(lambda _: 50, hidden=900, most_accepted=8192)
    lanes = [priced(serve(plain)), priced(serve(thinker))]
    results = await run(racer, lanes, rounds=2, spending_cap_usd=5)
    assert (plain.limits, thinker.limits) == ([4000] * 3, [4000, 32_000, 16_000, 8000, 8000])
    assert [sample.figures.status for sample in results.samples] == ["ok"] * 4


async def test_claudes_ceiling_leaves_room_after_its_thinking_budget(racer, serve):
    server = serve(HANG)
    extra = {"thinking": {"type": "enabled", "budget_tokens": 10_000}}
    lane = replace(priced(server, extra=extra), lane=f"anthropic/claude-sonnet-4-5@{server.url}")
    expected = await forecast(racer, Plan([lane], spending_cap_usd=0.22))
    assert any("ceiling of 14,000" in note for note in expected.notes)


@pytest.mark.parametrize("load", [{"concurrency": 8, "rounds": 3}, {"rate": 40, "duration_s": 0.5}])
async def test_the_proposed_cap_finishes_the_run(racer, serve, load):
    plan = Plan([priced(serve(Vendor(lambda _: 350)))], **load)
    cap_usd = (await forecast(racer, plan)).proposed_cap_usd
    benchmark = await started(racer, plan.lanes, spending_cap_usd=cap_usd, **load)
    assert not any("stop this run" in note for note in benchmark.forecast.notes)
    assert (await benchmark.run()).state == "complete"


async def test_a_tight_cap_lowers_the_ceiling_before_it_stops_the_run(racer, serve):
    vendor = Vendor(lambda _: 100)
    results = await run(
        racer, [priced(serve(vendor))], concurrency=8, rounds=3, spending_cap_usd=0.25
    )
    assert (results.state, vendor.limits[-1]) == ("complete", 1000)


async def test_a_lane_needs_a_price_unless_it_cannot_charge(racer, serve):
    server = serve(Vendor(lambda _: 5))
    with pytest.raises(UserError, match="No price is known for Gateway"):
        await run(racer, [priced(server), PlanLane(server.lane(), "Gateway")], spending_cap_usd=1)
    assert not server.requests
    hourly = PlanLane(server.lane("ours"), usd_per_hour=4)
    plan = Plan([priced(server), hourly, "demo/sprinter", "ollama/llama3"], spending_cap_usd=1)
    assert (await forecast(racer, plan)).likely_usd == pytest.approx(21 * 0.00325, rel=0.01)
    assert (await run(racer, [hourly], rounds=1, spending_cap_usd=0.01)).state == "complete"
    assert "max_tokens" not in server.requests[-1].json


async def test_the_ending_admits_an_overshoot_that_could_not_be_seen(racer, serve):
    vendor = Vendor(lambda _: 5, obeys=False, hidden=200_000)
    benchmark = await started(racer, [priced(serve(vendor), label="Rogue")], spending_cap_usd=1)
    await benchmark.run()
    assert len(vendor.limits) == 1
    assert "spent $2.00, over its cap of $1.00. Rogue billed more" in benchmark.status.phase


async def test_requests_in_flight_at_a_crash_count_once(racer, serve, tmp_path):
    arrived = threading.Semaphore(0)
    server = serve(lambda _: (arrived.release(), HANG)[1])
    settings = {"concurrency": 4, "rounds": 1, "warmup": 0, "workload": Workload(max_tokens=1000)}
    write_plan(Plan([priced(server)], spending_cap_usd=0.08, **settings), tmp_path / "p.toml")
    with subprocess.Popen([sys.executable, "-m", "tpsgui", "bench", tmp_path / "p.toml"]) as child:
        assert all(arrived.acquire(timeout=120) for _ in range(4))
        child.kill()
    (crashed,) = racer.history.benchmarks()
    for _ in range(2):
        resumed = await Benchmark.resume(racer, crashed.id, Options())
        assert (await resumed.run()).state == "capped"
        assert 4 * 0.0145 < resumed.status.spent_usd < 0.08
    assert len(server.requests) == 4


async def test_the_disk_forecast_counts_the_images_that_will_be_saved(racer, serve):
    noise = Image("image/png", base64.b64encode(random.Random(1).randbytes(10**6)).decode())
    workload = Workload(request=Prompt("What is this?", images=(noise,)))
    plan = Plan([priced(serve(Vendor(lambda _: 5)))], rounds=2, workload=workload)
    benchmark = await Benchmark.create(racer, plan, Options())
    await benchmark.run()
    racer.history.database.empty_log()
    saved_bytes = racer.history.database.path.stat().st_size
    assert benchmark.forecast.disk_bytes == pytest.approx(saved_bytes, rel=0.15)
    assert (await forecast(racer, plan, Options(private=True))).disk_bytes < 50_000


async def test_the_forecast_calls_lanes_by_their_names(racer, serve):
    server = serve(Vendor(lambda _: 5))
    notes = (await forecast(racer, Plan([server.lane("one"), server.lane("two")]))).notes
    assert any(note.startswith("No price is known for one, two, so") for note in notes)
