"""A load that several measuring processes share gives the results that one would."""

import asyncio
import os
import signal
import threading
from collections import Counter
from contextlib import closing

import msgspec
import psutil
import pytest

from tests.bench.test_runner import HELLO, run
from tests.support.chat import chunk, ending, words
from tests.support.racing import until
from tests.support.server import head, response
from tpsgui.bench.benchmark import Benchmark
from tpsgui.engine import sharing
from tpsgui.measure.counting import ReplyCounter
from tpsgui.measure.events import Text
from tpsgui.model.plan import Checks, Plan, PlanLane
from tpsgui.model.results import sample_of
from tpsgui.run.executor import Executor
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError

CALL = {"index": 0, "id": "c", "function": {"name": "note", "arguments": "{}"}}
RICH = [head(), words(25, field="reasoning_content"), chunk("\n"), words(25), chunk("s, 你好")]
RICH += [chunk(tool_calls=[CALL]), ending(56)]


@pytest.fixture
async def racer(monkeypatch):
    monkeypatch.setenv("TPSGUI_PROCESSES", "2")
    with closing(Racer(print)) as racer:
        yield racer


@pytest.fixture
def packed(monkeypatch):
    """The figures that came from a measuring process."""
    found, on_report = [], Executor._on_report

    def spy(executor, live, report):
        found.extend(filter(None, [report.figures]))
        on_report(executor, live, report)

    monkeypatch.setattr(Executor, "_on_report", spy)
    return found


async def test_a_packed_reply_is_saved_whole_with_its_own_figures(
    racer, serve, packed, count_tokens
):
    whole, cut = serve(RICH), serve(head(), words(3))
    lanes = [
        PlanLane(whole.lane(), input_usd_per_million=0, output_usd_per_million=1e6),
        cut.lane(),
    ]
    settings = {"concurrency": 2, "rounds": 1, "warmup": 0, "checks": Checks("words, 你好")}
    results = await run(racer, lanes, **settings)
    outcomes = list(racer.history.open(results.id).outcomes())
    assert len(packed) == 4 and list(map(sample_of, outcomes)) == results.samples
    for outcome, sample in zip(outcomes, results.samples, strict=True):
        texts = [event for event in outcome.timeline.events if isinstance(event, Text)]
        again, counter = (
            [Text(t.at_s, t.phase, t.text, call=t.call) for t in texts],
            ReplyCounter(count_tokens),
        )
        for event in again:
            counter.count(event)
        assert texts == again
        if sample.lane:
            assert (sample.error_kind, len(texts)) == ("cut", 3)
        else:
            assert len(texts) == 54 and sample.figures.reasoning_tokens_per_s
            assert (sample.cost.usd, sample.failed_checks) == (56, ())
    assert len(racer.engine.pids) == 1


async def test_a_private_run_packs_no_text(racer, serve, packed, no_vocabulary):
    lanes = [serve(RICH).lane()]
    results = await run(racer, lanes, Options(private=True), concurrency=2, rounds=1, warmup=0)
    outcomes = list(racer.history.open(results.id).outcomes())
    assert len(packed) == 2 and list(map(sample_of, outcomes)) == results.samples
    assert b" word" not in msgspec.json.encode(outcomes)


@pytest.mark.parametrize("load", [{"concurrency": 4, "rounds": 1}, {"rate": 40, "duration_s": 0.1}])
async def test_each_lane_is_spread_evenly(racer, serve, no_vocabulary, load):
    go = threading.Event()
    servers = [serve(head(), go, HELLO[1:]) for _ in range(2)]
    running = asyncio.create_task(run(racer, [s.lane() for s in servers], warmup=0, **load))
    await until(lambda: sum(len(server.requests) for server in servers) == 8)
    for pid in racer.engine.pids:
        ports = Counter(each.raddr.port for each in psutil.Process(pid).net_connections())
        assert [ports[server.port] for server in servers] == [2, 2]
    go.set()
    assert [sample.error for sample in (await running).samples] == [None] * 8


async def test_what_the_warm_up_learnt_reaches_every_process(racer, serve, no_vocabulary):
    refusal = response(400, '{"error": {"message": "Unknown parameter: stream_options"}}')
    server = serve(lambda request: refusal if "stream_options" in request.json else HELLO)
    await run(racer, [server.lane()], concurrency=2, rounds=1, warmup=1)
    assert ["stream_options" in each.json for each in server.requests] == [True] + [False] * 3


async def test_a_dead_process_charges_no_vendor_and_the_run_resumes(racer, serve, no_vocabulary):
    go = threading.Event()
    server = serve(head(), chunk("Hel"), go, HELLO[1:])
    plan = Plan([server.lane()], concurrency=4, rounds=2, warmup=0)
    benchmark = await Benchmark.create(racer, plan, Options())
    running = asyncio.create_task(benchmark.run())
    await until(lambda: len(server.requests) == 4)
    os.kill(racer.engine.pids[1], signal.SIGTERM)
    with pytest.raises(UserError, match="measuring process stopped"):
        await running
    saved = racer.history.open(benchmark.id)
    assert (saved.state, saved.results().samples) == ("interrupted", [])
    go.set()
    results = await (await Benchmark.resume(racer, benchmark.id, Options())).run()
    assert (results.state, [each.error for each in results.samples]) == ("complete", [None] * 8)


@pytest.mark.parametrize(
    ("cores", "streams", "rate", "count"),
    [(16, 128, 0, 1), (16, 129, 0, 2), (16, 0, 200, 4), (4, 2048, 0, 3), (1, 2048, 0, 1)],
)
def test_as_many_as_the_load_needs_and_the_cores_allow(monkeypatch, cores, streams, rate, count):
    monkeypatch.setattr(sharing, "_cores", lambda: cores)
    assert sharing.processes_for(streams, rate) == count


@pytest.mark.parametrize("text", ["0", "33", "two", "1.5"])
async def test_a_wrong_number_of_processes_is_refused_at_once(racer, monkeypatch, text):
    monkeypatch.setenv("TPSGUI_PROCESSES", text)
    with pytest.raises(UserError, match="TPSGUI_PROCESSES must be"):
        await racer.engine.ready()
