"""Nothing that this computer, another lane or the plan's order does may tilt a lane's figures."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing

import pytest

from tests.bench.test_runner import HELLO, dollar_a_token, on_request, prompts, run
from tests.support.decisions import said
from tests.support.racing import until
from tests.support.server import HANG, head, response
from tpsgui.bench.benchmark import Benchmark
from tpsgui.cli.main import main
from tpsgui.decision.decision import decide
from tpsgui.engine.messages import Report
from tpsgui.measure.events import End
from tpsgui.model.plan import Plan, Workload
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.wording.bench.caveats import caveat_texts

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture
async def racer(monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    with closing(Racer(print)) as racer:
        yield racer


async def test_an_outage_costs_requests_in_proportion_and_is_named(racer, serve):
    down_until_s = []

    def answer(request):
        if len(server.requests) == 9:
            down_until_s.append(time.monotonic() + 0.5)
        is_down = down_until_s and time.monotonic() < down_until_s[0]
        return response(503, "down") if is_down else [0.2, HELLO]

    server = serve(answer)
    results = await run(racer, [server.lane()], rounds=10, concurrency=4)
    assert 3 <= sum(bool(sample.error_kind) for sample in results.samples) <= 16
    assert any("had an outage of about" in caveat for caveat in caveat_texts(decide(results)))


def test_a_lane_that_asks_for_a_days_wait_is_set_aside(serve, tmp_path, capsys):
    refusing = serve(on_request(2, response(429, "quota", {"Retry-After": "86400"})))
    good, plan = serve(HELLO), tmp_path / "plan.toml"
    plan.write_text(
        f"lanes = {[refusing.lane(), good.lane()]}\nrounds = 5\nwarmup = 0\nworkload.prompt = 'Hi'"
    )
    assert main(["bench", str(plan), "--report", str(tmp_path / "run.tpsgui")]) == 1
    said = capsys.readouterr()
    assert (len(refusing.requests), len(good.requests)) == (2, 5)
    assert "set aside because it asked for a wait of 24.0 h" in said.err
    assert f"{good.origin.removeprefix('http://')} is the only vendor that" in said.out
    assert "was set aside because" in said.out
    assert main(["import", str(tmp_path / "run.tpsgui")]) == 0


async def test_a_long_wait_is_named_and_still_holds_after_a_resume(racer, serve):
    server = serve(on_request(1, response(429, "quota", {"Retry-After": "200"})))
    benchmark = await Benchmark.create(racer, Plan([server.lane()], rounds=2, warmup=0), Options())
    for _ in range(2):
        running = asyncio.create_task(benchmark.run())
        await until(lambda: benchmark.status.notices)  # noqa: B023
        assert benchmark.status.notices == (f"Waiting 3 min, as {server.lane()} asked.",)
        benchmark.cancel()
        await running
        benchmark = await Benchmark.resume(racer, benchmark.id, Options())
    assert len(server.requests) == 1


async def test_every_level_of_a_sweep_starts_one_fair_order(racer, serve, tmp_path):
    (file := tmp_path / "sorted.txt").write_text("\n".join(f"row {n}" for n in range(99)))
    server = serve(HELLO)
    workload = Workload(prompts=str(file))
    await run(racer, [server.lane()], rounds=3, warmup=0, concurrency=[1, 4], workload=workload)
    rows = [prompt.rpartition("\n")[2] for prompt in prompts(server)]
    assert set(rows[:3]) < set(rows[3:]) and len(set(rows[3:])) == 12
    assert max(int(row.split()[1]) for row in rows) > 50


async def test_lanes_on_one_origin_and_model_get_different_markers(racer, serve):
    server = serve(HELLO)
    await run(racer, [server.lane("m"), server.lane("m"), server.lane("other")], rounds=2, warmup=0)
    by_model = Counter(
        (each.json["model"], p[:12])
        for each, p in zip(server.requests, prompts(server), strict=True)
    )
    assert set(by_model.values()) == {1} and len({marker for _, marker in by_model}) == 4


async def test_runs_in_two_places_compare_by_their_prompts_not_their_paths(racer, serve, tmp_path):
    lane, runs = serve(HELLO).lane(), []
    for folder, text in (("oslo", "Hello"), ("lima", "Hello"), ("pune", "Goodbye")):
        (file := tmp_path / folder / "prompts.txt").parent.mkdir()
        file.write_text(text)
        results = await run(racer, [lane], rounds=1, warmup=0, workload=Workload(prompts=str(file)))
        assert racer.history.open(results.id).results() == results
        runs.append(results)
    assert "differ" not in said(decide(*runs[:2])).headline
    assert "The runs differ in their prompt file," in said(decide(*runs)).headline
    assert main(["report", results.id, "--out", str(page := tmp_path / "report.html")]) == 0
    assert "prompts.txt" in page.read_text() and str(tmp_path) not in page.read_text()


async def test_the_cap_counts_a_timeout_at_the_most_it_can_cost(racer, serve):
    server = serve([head(), HANG])
    settings = {"timeout_s": 0.2, "warmup": 0, "workload": Workload(max_tokens=4)}
    results = await run(racer, [dollar_a_token(server)], spending_cap_usd=9, **settings)
    assert (results.state, len(server.requests)) == ("capped", 2)


@posix
def test_too_few_open_files_are_refused_before_anything_is_sent(serve, tmp_path):
    server, plan = serve(HELLO), tmp_path / "plan.toml"
    plan.write_text(f"lanes = ['{server.lane()}']\nconcurrency = 200")
    command = [
        "sh",
        "-c",
        'ulimit -n 128; exec "$@"',
        "sh",
        sys.executable,
        "-m",
        "tpsgui",
        "bench",
        str(plan),
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, server.requests) == (2, []) and "224 open files" in done.stderr


@posix
async def test_a_request_that_a_suspension_spoiled_is_sent_again(racer, serve):
    server = serve(on_request(1, [0.3, HELLO]))
    running = asyncio.create_task(run(racer, [server.lane()], rounds=2, warmup=0))
    await until(lambda: server.requests)
    os.kill(racer.engine.pid, signal.SIGSTOP)
    await asyncio.sleep(1.5)
    os.kill(racer.engine.pid, signal.SIGCONT)
    samples = (await running).samples
    assert ([sample.error for sample in samples], len(server.requests)) == ([None, None], 3)


async def test_a_fault_in_the_engine_stops_the_run_and_blames_no_lane(racer, serve, monkeypatch):
    benchmark = await Benchmark.create(racer, Plan([serve(HELLO).lane()], warmup=0), Options())

    def fail(jobs, _process):
        for _, listener in jobs:
            end = End(0.0, "error", "engine", "Unexpected KeyError")
            asyncio.get_running_loop().call_soon(listener, Report(0, [end]))
        return [0] * len(jobs)

    monkeypatch.setattr(racer.engine, "start", fail)
    with pytest.raises(UserError, match="could not measure a request: Unexpected KeyError"):
        await benchmark.run()
    assert racer.history.open(benchmark.id).results().samples == []
