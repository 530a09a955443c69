"""Made-up benchmark results."""

import dataclasses
import itertools
import random

from tpsgui.measure.figures import Figures
from tpsgui.measure.timeline import Cost
from tpsgui.model.plan import Plan
from tpsgui.model.results import Results, Sample
from tpsgui.model.run import RunLane
from tpsgui.reports.bench.inputs import ReportSource, Texts

START_S = 1_780_000_000.0
_UNKNOWN = dict.fromkeys(field.name for field in dataclasses.fields(Figures))


def sample(lane=0, round=0, wait_s=0.5, speed=100.0, *, error=None, usd=None, figures=(), **fields):
    """A reply of 201 tokens. `figures` and `fields` override those of Figures and Sample."""
    total_s = wait_s + 200 / speed
    measured = {
        "status": "ok",
        **dict.fromkeys(("ttft_s", "first_answer_s"), wait_s),
        **dict.fromkeys(("tokens_per_s", "standard_tokens_per_s"), speed),
        "answer_standard_tokens_per_s": speed,
        "total_s": total_s,
        "input_tokens": fields.get("input_length", 500),
        "output_tokens": 201,
    }
    always = {
        "first_answer_standard_tokens": 1,
        "warnings": (),
        **dict.fromkeys(("count_is_estimate", "rate_is_estimate", "standard_is_estimate"), False),
    }
    known = {"status": "error"} if error else measured
    defaults = {
        "repeat": 0,
        "concurrency": 1,
        "input_length": 500,
        "worker": 0,
        "case": round,
        "started_s": START_S + 60 * round,
        "duration_s": wait_s if error else total_s,
        "error_kind": error,
        "error": error and "HTTP 503: the model is overloaded",
        "standard_output_tokens": 0 if error else 201,
        "returned_model": "" if error else f"model-{lane}",
        "upstream": "",
        "cost": None if usd is None or error else Cost(usd, "own"),
        "failed_checks": (),
    }
    return Sample(
        lane=lane,
        round=round,
        figures=Figures(**_UNKNOWN | always | known | dict(figures)),
        **defaults | fields,
    )


def results(samples, labels=None, *, simulated=(), state="complete", location="", **plan):
    labels = labels or [f"lane{n}" for n in range(1 + max((s.lane for s in samples), default=0))]
    return Results(
        id="3f2c9a1e-5b7d-4c60-9e11-8a4d2f6b7c01",
        plan=Plan([f"openai-chat/m{n}@http://127.0.0.1:1/v1" for n in range(len(labels))], **plan),
        lanes=[
            RunLane(label, "Made up", "openai-chat", "http://127.0.0.1:1/v1", n in simulated)
            for n, label in enumerate(labels)
        ],
        created_at="2026-05-28T22:26:40+02:00",
        time_zone="Europe/Berlin",
        location=location,
        app_version="0.1.0",
        private=False,
        state=state,
        planned_requests=len(samples),
        samples=samples,
    )


def noisy_results(lanes=3, *, seed=1, repeats=1, labels=None, simulated=(), location="", **plan):
    """Later lanes are slower and cheaper, the last is flaky, and all slow down past 8 streams."""
    rng, planned, samples = random.Random(seed), Plan(["x/y"], **plan), []
    passes = itertools.product(range(repeats), planned.input_lengths, planned.concurrencies)
    for number, (repeat, length, concurrency) in enumerate(passes):
        for lane, worker in itertools.product(range(lanes), range(concurrency)):
            clock_s = START_S + 3600 * number
            for round in range(planned.round_count):
                wait_s = (0.25 + 0.12 * lane + (length or 0) / 20_000) * rng.lognormvariate(0, 0.2)
                speed = 180 / (1 + 0.4 * lane) / max(1, concurrency / 8) ** 0.5
                made = sample(
                    lane,
                    round,
                    wait_s,
                    speed * rng.lognormvariate(0, 0.1),
                    error="server" if lane == lanes - 1 and rng.random() < 0.1 else None,
                    usd=0.002 / (1 + lane),
                    repeat=repeat,
                    concurrency=concurrency,
                    input_length=length,
                    worker=worker,
                    case=round,
                    started_s=clock_s,
                )
                samples.append(made)
                clock_s += made.duration_s
    return results(samples, labels, simulated=simulated, location=location, **plan)


def with_texts(
    run, prompt="Describe a harbour at dawn.", answer="Gulls wheel over the boats. " * 30
):
    return ReportSource(
        run, lambda: (Texts(prompt, "" if s.error else answer, "") for s in run.samples)
    )
