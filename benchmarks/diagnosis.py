"""How often a diagnosis names a planted cause, and how often it blames a sound server.

Real diagnoses run, many at once, against the reference server. A relay adds the network's delay
and cold starts. Each trial draws its own speeds, sizes and jitter.
"""

import argparse
import asyncio
import itertools
import multiprocessing
import os
import random
import re
import socket
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from statistics import median
from urllib.parse import urlsplit

from timing.reference import reference

from tpsgui.bench.diagnosing.preparing import set_up_diagnosis
from tpsgui.bench.diagnosing.saved import saved_findings
from tpsgui.bench.diagnosing.sending import Diagnosis
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options

CAUSES = ("network", "cold_start", "prefill", "reasoning", "buffering", "queueing", "decoding")
ROUND_TRIP_S, COLD_S = 1.0, 2.0
DEMO_NAMES = {"clump": "lump", "servers": "slots", "jitter": "scatter", "id": "log"}
REFEREE_ONLY = ("summary", "tail", "ping", "nousage", "slots", "cache")


@dataclass
class Trial:
    planted: tuple[str, ...]
    schedule: dict[str, int]
    prompt_words: int = 8
    shares: bool | None = None
    """With a second lane: whether both are on one server."""
    faults: list[str] = field(default_factory=list)


def draw(planted, chance):
    tps = chance.randint(7, 13) if "decoding" in planted else chance.randint(35, 80)
    tokens = max(24, round(tps * chance.uniform(0.9, 1.3)))
    if "decoding" in planted and "network" in planted:  # the round trip must be over a fifth
        tps = 13
    schedule = {"ttft": chance.randint(100, 400), "tps": tps, "n": tokens}
    schedule["jitter"] = chance.choice((10, 20, 30))
    trial = Trial(planted, schedule)
    part_s = max(1.0, 0.5 * tokens / tps) * chance.uniform(1, 1.3)
    if "prefill" in planted:
        trial.prompt_words = chance.choice((700, 1200, 4000))
        schedule |= {"prefill": round(trial.prompt_words / part_s)} | chance.choice(
            ({}, {"cache": 1})
        )
    if "reasoning" in planted:
        count = round(part_s * tps)
        schedule |= chance.choice(
            ({"think": count}, {"hide": count}, {"hide": count, "summary": 5})
        )
    if "buffering" in planted:
        lumps = {"clump": max(5, round(tps * chance.uniform(0.36, 0.5)))}
        schedule |= lumps if "decoding" in planted else chance.choice((lumps, lumps, {"burst": 1}))
    if "queueing" in planted:
        schedule["servers"] = chance.choice((1, 2, 3, 4, 5, 6, 8, 12))
    if not planted:  # things that look like a cause, and are none
        trial.prompt_words = chance.choice((8, 2000))
        decoys = (
            *({}, {"ttft": 1200}, {"chunk": 20}, {"tail": 300}, {"ping": 50}, {"nousage": 1}),
            *({"slots": 8}, {"prefill": 30_000}, {"think": 4}, {"clump": 5}),
        )
        schedule |= chance.choice(decoys)
    return trial


def trials(chance):
    """Without end. Each lap has every cause alone, every pair, and sound servers."""
    while True:
        kinds = [*([(cause,) for cause in CAUSES] * 2), *itertools.combinations(CAUSES, 2)]
        lap = [draw(planted, chance) for planted in (*kinds, *[()] * 14)]
        for shares in (True, True, False, False):
            lap.append(trial := draw(("queueing",) if shares else (), chance))
            trial.shares = shares
            trial.schedule |= {"servers": 1} if shares else {}
        chance.shuffle(lap)
        yield from lap


async def _relay(listeners, port):
    loop, woken = asyncio.get_running_loop(), set()

    async def pump(reader, writer, delay_s, is_cold):
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                model = is_cold and re.search(rb'"model": "([^"]+)"', data)
                if model and model[1] not in woken:
                    woken.add(model[1])
                    await asyncio.sleep(COLD_S)
                loop.call_later(delay_s, lambda d=data: writer.is_closing() or writer.write(d))
        loop.call_later(delay_s + 0.001, writer.close)

    for (is_far, is_cold), listener in listeners.items():

        async def link(reader, writer, delay_s=is_far * ROUND_TRIP_S / 2, is_cold=is_cold):
            back, onward = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(
                pump(reader, onward, delay_s, is_cold), pump(back, writer, delay_s, False)
            )

        await asyncio.start_server(link, sock=listener, backlog=1024)
    await asyncio.Event().wait()


def _run_relay(listeners, port):
    asyncio.run(_relay(listeners, port))


@contextmanager
def relays(base_url):
    """Base URLs, by whether the server is far away and whether it starts cold."""
    kinds = ((True, False), (False, True), (True, True))
    listeners = {kind: socket.create_server(("127.0.0.1", 0)) for kind in kinds}
    process = multiprocessing.Process(target=_run_relay, args=(listeners, urlsplit(base_url).port))
    process.start()
    try:
        urls = {k: f"http://127.0.0.1:{v.getsockname()[1]}/v1" for k, v in listeners.items()}
        yield urls | {(False, False): base_url}
    finally:
        process.kill()


def model_of(server, schedule, number):
    more = schedule | {"id": number}
    if server.is_demo:
        more = {DEMO_NAMES.get(k, k): v for k, v in more.items() if k not in REFEREE_ONLY}
    return server.model(more.pop("ttft"), more.pop("tps"), more.pop("n"), **more)


async def diagnose(racer, server, urls, trial, number):
    url = urls["network" in trial.planted, "cold_start" in trial.planted]
    numbers = {None: [number], True: [number, number], False: [number, number + 1]}[trial.shares]
    lanes = [Lane("openai-chat", model_of(server, trial.schedule, n), url) for n in numbers]
    prompt = Prompt(" ".join(["town"] * trial.prompt_words))
    diagnosis = await Diagnosis.begin(
        racer, await set_up_diagnosis(racer, lanes, prompt, Options())
    )
    await diagnosis.run()
    return diagnosis.id


def score(trial, found, counts, errors):
    lane, schedule = found.lanes[0], trial.schedule
    named, checks = {each.cause for each in lane.causes}, lane.checks

    def note(title, holds):
        counts[title, "of"] += 1
        counts[title, "right"] += holds
        trial.faults += [] if holds else [title]

    for cause in trial.planted:
        note(f"{cause}, {'alone' if len(trial.planted) == 1 else 'in a pair'}", cause in named)
        note("Planted causes named", cause in named)
    note(
        f"{'Faulty' if trial.planted else 'Sound'} servers given no false cause",
        named <= {*trial.planted},
    )
    if "servers" in schedule:
        note("Exact number of streams", checks.queueing.streams == schedule["servers"])
    if "prefill" in trial.planted and "prefill" in named:
        note("Caching told right", checks.prefill.caches == ("cache" in schedule))
        errors.append(abs(checks.prefill.tokens_per_s / schedule["prefill"] - 1))
    if trial.shares is not None:
        note("Sharing told right", any(each.is_slowed for each in found.sharing) == trial.shares)
    if trial.faults:
        print(
            f"{found.run.id[:8]} {schedule}: planted {trial.planted}, named {named or 'none'}",
            trial.faults,
        )


async def measure(server, urls, arguments):
    upcoming = enumerate(trials(random.Random(arguments.seed)), 1)
    done, began_s = [], time.monotonic()
    with closing(Racer(print)) as racer:

        async def work(place):
            await asyncio.sleep(place * 0.25)
            while time.monotonic() - began_s < arguments.seconds:
                number, trial = next(upcoming)
                done.append((trial, await diagnose(racer, server, urls, trial, 2 * number)))

        await set_up_diagnosis(
            racer, [Lane("openai-chat", "m", server.base_url)], Prompt("a"), Options()
        )
        await asyncio.gather(*map(work, range(arguments.at_once)))
    counts, errors, durations_s = Counter(), [], []
    for trial, run_id in done:
        score(trial, found := saved_findings(racer.history.open(run_id)), counts, errors)
        durations_s.append(found.duration_s / len(found.lanes))
    print(f"\n{len(done)} diagnoses, with a median of {median(durations_s):.0f} s for a lane")
    for title in sorted({title for title, _ in counts}):
        print(f"{title:38} {counts[title, 'right']:4} of {counts[title, 'of']}")
    if errors:
        print(f"Error of the reading speed: median {median(errors):.0%}, most {max(errors):.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--at-once", type=int, default=60, help="diagnoses that run together")
    parser.add_argument("--seconds", type=float, default=60, help="how long new ones are started")
    parser.add_argument("--keep", metavar="FOLDER", help="keep the history there, to look into")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        reference() as server,
        relays(server.base_url) as urls,
    ):
        os.environ["TPSGUI_HOME"] = arguments.keep or home
        asyncio.run(measure(server, urls, arguments))


if __name__ == "__main__":
    main()
