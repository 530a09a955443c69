"""A diagnosis of a made-up server, with made-up timestamps."""

import heapq
import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tpsgui.diagnosis.findings import findings_of
from tpsgui.diagnosis.probes import diagnosis_plan
from tpsgui.diagnosis.queueing import next_batch_size
from tpsgui.diagnosis.schedule import ROUNDS
from tpsgui.measure.events import Detail, End, Headers, Notice, Sent, Text, Usage
from tpsgui.measure.timeline import Evidence, Lane, Prompt, Reply, Timeline
from tpsgui.model.plan import PlanLane
from tpsgui.model.probe import Probe
from tpsgui.model.results import sample_of
from tpsgui.model.run import Outcome, Request, Run, RunLane
from tpsgui.model.stages import Stage

START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass
class Endpoint:
    wait_s: float = 0.2
    tokens_per_s: float = 50
    tokens: int = 50
    prompt_tokens: int = 10
    connect_s: float = 0.001
    redirect_s: float = 0
    cold_s: float = 0
    reports_load: bool = False
    prefill_tokens_per_s: float = 1e9
    caches: bool = False
    hidden_tokens: int = 0
    lump_tokens: int = 1
    slots: int = 99
    refuses_above: int = 99
    usual_tokens_per_s: float | None = None
    jitter: float = 0.1


def _events(server, chance, queued_s, prompt_tokens, tokens, load_s):
    speed, wait_s = (
        each * (1 + chance.uniform(-1, 1) * server.jitter)
        for each in (server.tokens_per_s, server.wait_s)
    )
    first_s = queued_s + load_s + wait_s + prompt_tokens / server.prefill_tokens_per_s
    first_s += server.hidden_tokens / speed + server.connect_s + server.redirect_s
    lump = server.lump_tokens
    for number in range(tokens):
        released = min(tokens - 1, number // lump * lump + lump - 1)
        yield Text(first_s + released / speed, "answer", " word", 5, 1, 1)


def diagnosed(server, seed=0, state="complete"):
    chance, outcomes = random.Random(seed), []
    long_tokens = server.prompt_tokens if server.prompt_tokens >= 1000 else 1500
    sizes = {Probe.OWN: server.prompt_tokens, Probe.MEDIUM: long_tokens // 2}
    sizes |= {Probe.LONG: long_tokens, Probe.REPEAT: long_tokens}
    usual = server.usual_tokens_per_s
    evidence = Evidence(usual_reply=Reply(0, 0, 0.0, usual) if usual else None)

    def send(probe, at_once=1):
        block = outcomes[-1].request.block + 1 if outcomes else 0
        size, free_s = sizes.get(probe, 40), [0.0] * min(at_once, server.slots)
        tokens = {Probe.OWN: server.tokens, Probe.CROWD: 32}.get(probe, 16)
        is_cached = (
            server.caches and probe == outcomes[-1].request.case == Probe.REPEAT if block else False
        )
        load_s = 0 if block else server.cold_s
        for worker in range(at_once):
            started_at = (START + timedelta(minutes=block)).isoformat()
            events = [Sent(0.0, started_at, server.connect_s if worker or not block else 0.0)]
            if server.redirect_s:
                events.append(Notice(server.redirect_s, "redirected", "/v2"))
                events.append(Headers(server.redirect_s + server.connect_s, 200, {}))
            if worker >= server.refuses_above:
                events += [Headers(0.01, 429, {}), End(0.01, "error", "rate_limit", "Slow down")]
            else:
                read = 0 if is_cached else size
                events += _events(server, chance, heapq.heappop(free_s), read, tokens, load_s)
                heapq.heappush(free_s, end_s := events[-1].at_s)
                hidden, timings = server.hidden_tokens, {"load_s": load_s}
                events.append(Detail(end_s, timings=timings if server.reports_load else {}))
                events += [Usage(end_s, "", size, tokens + hidden, hidden), End(end_s, "ok")]
            timeline = Timeline(
                Lane("ollama", "m"), "m", Prompt(""), events=events, evidence=evidence
            )
            timeline.prompt_tokens = size
            request = Request(0, int(probe), Stage(at_once), block=block, worker=worker)
            outcomes.append(Outcome(request, timeline))

    for probe, rounds in ROUNDS.items():
        for _ in range(rounds):
            send(probe)
    samples = []
    while True:
        samples += map(sample_of, outcomes[len(samples) :])
        if not (size := next_batch_size(samples)):
            break
        send(Probe.CROWD, size)
    plan = diagnosis_plan([PlanLane("ollama/m")], Prompt("A secret question"), 300)
    lanes = [RunLane("m", "Ollama", "ollama", "http://localhost:11434", False)]
    run = Run("0" * 32, plan, lanes, START.isoformat(), "UTC", "", "1", False, kind="diagnosis")
    return findings_of(run, state, outcomes)
