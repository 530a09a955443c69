"""A log through a run: which requests are sent, in what order, and what a cache then holds."""

import json
import os
import random
from collections import defaultdict
from contextlib import closing
from itertools import pairwise
from statistics import fmean

import pytest

from tests.support import chat
from tests.support.server import head
from tpsgui.analysis.bills import request_cost
from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.workloads import warming
from tpsgui.bench.workloads.order import CaseOrder
from tpsgui.bench.workloads.prompts import read_workload
from tpsgui.bench.workloads.warming import Warmups
from tpsgui.measure.counting import estimate_tokens
from tpsgui.model.loads import load_of
from tpsgui.model.plan import Plan, PlanLane, Schedule, Workload
from tpsgui.model.run import Request, prompt_of
from tpsgui.protocols.conversation import cache_points
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options

NOON_S = 1_800_000_000


def conversation(name, turns, at_s, system="Shop rules. " * 40, words=5, gap_s=30):
    messages = [{"role": "system", "content": system}]
    for turn in range(turns):
        messages = [*messages, {"role": "user", "content": f"{name}.{turn} " + "why " * words}]
        reply = {"role": "assistant", "content": "Because."}
        yield {"timestamp": NOON_S + at_s + turn * gap_s, "messages": messages, "response": reply}
        messages = [*messages, reply]


def a_day():
    """Short chats first, and long ones later."""
    chance = random.Random(1)
    for n in range(200):
        yield from conversation(n, chance.randint(1, 2 + n // 30), 10 * n, words=5 + n)


def written(tmp_path, rows, **settings):
    (path := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return Workload(prompts=str(path), **settings)


def drawn(workload, **load):
    plan, found = read_workload(Plan(["a/b"], workload=workload, **load), estimate_tokens)
    return plan, found, CaseOrder(plan, found.cases)


@pytest.mark.parametrize(
    ("load", "least_gap"),
    [({"rate": [2, 4], "duration_s": 60}, 10), ({"concurrency": [6, 12], "rounds": 20}, 6)],
)
def test_every_stage_is_a_fair_sample_with_turns_in_order_and_apart(tmp_path, load, least_gap):
    plan, found, order = drawn(written(tmp_path, a_day()), **load)
    samples = []
    for stage in load_of(plan).stages:
        sent = [found.cases[number].logged for number in order.cases_of(stage, 0)]
        true_tokens = found.traffic.average.input_tokens
        assert fmean(each.input_tokens for each in sent) == pytest.approx(true_tokens, rel=0.1)
        places = defaultdict(list)
        for position, each in enumerate(sent):
            places[each.conversation].append((each.turn, position))
        for turns in places.values():
            assert [turn for turn, _ in turns] == list(range(len(turns)))
            assert all(b[1] - a[1] >= least_gap for a, b in pairwise(turns))
        samples.append(set(sent))
    assert samples[0] < samples[1]


def test_each_pass_of_a_schedule_takes_other_conversations(tmp_path):
    plan, _, order = drawn(written(tmp_path, a_day()), rounds=30, schedule=Schedule(30, 1))
    first, second = (set(order.cases_of(load_of(plan).stages[0], n)) for n in range(2))
    assert len(first & second) < 5


def test_a_trace_longer_than_the_run_replays_its_busiest_stretch(tmp_path):
    rows = [{"prompt": f"q{at_s}", "at_s": at_s} for at_s in (0, 50, 100, 101, 103, 200)]
    for load in ({"duration_s": 10}, {"rate": 3, "duration_s": 1}):
        _, found, _ = drawn(written(tmp_path, rows), arrivals="trace", **load)
        assert [(case.prompt.text, case.at_s) for case in found.cases] == [
            *(("q100", 0), ("q101", 1), ("q103", 3))
        ]


def test_a_marker_goes_after_what_the_log_shows_to_be_warm(tmp_path):
    rows = [*conversation("a", 2, 0, "S"), *conversation("b", 3, 10, "S", gap_s=200)]
    rows += conversation("c", 2, 1000, "S", gap_s=400)
    plan, found, _ = drawn(written(tmp_path, rows))
    prompts = [prompt_of("benchmark", plan, Request(0, 0, marker="#"), c) for c in found.cases]
    starts = [(each.system, each.messages[0].text[:2]) for each in prompts]
    assert starts == [("#S", "a.")] * 2 + [("S", "#b")] * 3 + [("#S", "c.")] * 2
    assert [case.warmth.visit for case in found.cases] == [0, 0, 0, 0, 0, 0, 1]
    assert all(each.all_text().count("#") == 1 for each in prompts)
    assert cache_points(prompts[4]) == {4}


def test_a_prefix_that_is_needed_late_in_a_long_stage_is_warmed_just_before(tmp_path):
    rows = [row for n in range(6) for row in conversation(n, 1, n, f"Shop {n // 3}")]
    plan, found, order = drawn(written(tmp_path, rows), rate=0.01, duration_s=600)
    due_s = {position: 100.0 * position for position in range(6)}
    warmups = Warmups(plan, found.cases, order).of_prefixes(load_of(plan).stages[0], 0, due_s)
    warmed = [(each.at_s, found.cases[each.case].prompt.system) for each in warmups]
    assert warmed == [(0, "Shop 0"), (370, "Shop 1")]


@pytest.fixture
async def racer():
    with closing(Racer(print)) as racer:
        yield racer


@pytest.fixture
def cacher(serve):
    """Counts four characters as a token, and never forgets a prefix."""
    seen = [""]

    def answer(request):
        text = "".join(message["content"] + " " for message in request.json["messages"])
        cached = max(len(os.path.commonprefix([text, each])) for each in seen)  # noqa: RUF071
        seen.append(text)
        usage = chat.usage(2, len(text) // 4, prompt_tokens_details={"cached_tokens": cached // 4})
        return [head(), chat.chunk("Because."), chat.chunk(finish="stop"), usage, chat.DONE]

    prices = {"input_usd_per_million": 1000, "cached_input_usd_per_million": 100}
    server = serve(answer)
    return server, PlanLane(server.lane(), output_usd_per_million=0, **prices)


async def test_a_rerun_and_a_resumed_run_get_the_same_hits_and_bill(racer, cacher, tmp_path):
    rows = [row for n in range(40) for row in conversation(n, 3, 10 * n, words=200)]
    workload = written(tmp_path, rows, max_tokens=5)
    plan = Plan([cacher[1]], rounds=6, workload=workload)
    first = await (await Benchmark.create(racer, plan, Options())).run()
    capped = Plan([cacher[1]], rounds=6, workload=workload, spending_cap_usd=3)
    stopped = await (await Benchmark.create(racer, capped, Options())).run()
    assert stopped.state == "capped" and len(stopped.samples) % 3
    second = await (await Benchmark.resume(racer, stopped.id, Options(), 100)).run()
    for results in (first, second):
        for sample in results.samples:
            assert sample.figures.cached_tokens == pytest.approx(
                sample.logged.repeated_tokens, abs=15
            )
        average = results.traffic.average
        true_usd = (average.input_tokens - 0.9 * average.repeated_tokens) / 1000
        assert request_cost(results.samples, results.traffic).usd == pytest.approx(
            true_usd, rel=0.03
        )
    assert all(case.reply.text == "Because." for case in racer.history.open(first.id).cases())


async def test_warm_ups_during_a_stage_are_sent_and_not_measured(
    racer, cacher, tmp_path, monkeypatch
):
    monkeypatch.setattr(warming, "_SURELY_KEPT_S", 0.5)
    monkeypatch.setattr(warming, "_LEAD_S", 0.4)
    rows = [row for n in range(4) for row in conversation(n, 1, n, f"{n // 2} rules. " * 50)]
    load = {"rate": 4, "duration_s": 1, "arrivals": "constant"}
    plan = Plan([cacher[1]], workload=written(tmp_path, rows), **load)
    results = await (await Benchmark.create(racer, plan, Options())).run()
    assert [each.figures.cached_tokens > 100 for each in results.samples] == [False, True] * 2
    assert len(cacher[0].requests) == 6
