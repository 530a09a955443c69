"""How long the history takes to open, list, search and rank with many saved races.

    python benchmarks/history.py [--races 10000]

The races are made up and go to a scratch folder. Run it while nothing else is running.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
import uuid
from datetime import UTC, datetime, timedelta

from tpsgui.measure.events import End, Finish, Sent, Text, Usage
from tpsgui.measure.timeline import Cost, Lane, Prompt, Timeline
from tpsgui.model.round import Round
from tpsgui.model.run import Run, race_plan
from tpsgui.store.history import History
from tpsgui.store.identity import lane_key, question_key

LANES, MODELS, CHUNKS, PROMPT_WORDS, REPEATS = 4, 20, 12, 100, 7
WORDS = ["latency", "Straße", "explain", "poem", "résumé", "stream", "ocean", "compiler"]


def made_up_race(number: int, chance: random.Random) -> Round:
    at = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=number)).isoformat()
    prompt = Prompt(" ".join(chance.choices(WORDS, k=PROMPT_WORDS)) + f" case{number}.")
    lanes = []
    for model in chance.sample(range(MODELS), LANES):
        lane = Lane(f"provider{model % 5}", f"model{model}")
        first_s, gap_s = chance.uniform(0.1, 1), chance.uniform(0.05, 0.3)
        texts = [Text(first_s + n * gap_s, "answer", " word" * 9, 45, 9, 9) for n in range(CHUNKS)]
        end_s = texts[-1].at_s
        ending = [Usage(end_s, "{}", 100, 9 * CHUNKS), Finish(end_s, "stop"), End(end_s, "ok")]
        events = [Sent(0.0, at, 0.05), *texts, *ending]
        cost = Cost(chance.uniform(0.0001, 0.01), "own")
        lanes.append(Timeline(lane, lane.spec, prompt, cost=cost, events=events))
    race_id = str(uuid.UUID(int=chance.getrandbits(128)))
    return Round.of_lanes(
        Run(race_id, race_plan([]), [], at, "UTC", "", "0", False, kind="race"), lanes
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--races", type=int, default=10_000)
    count, chance = parser.parse_args().races, random.Random(1)
    with tempfile.TemporaryDirectory() as home:
        os.environ["TPSGUI_HOME"] = home
        for start in range(0, count, 500):
            batch = [made_up_race(n, chance) for n in range(start, min(count, start + 500))]
            History(print).add(batch)
        last = batch[-1]
        keys = [(lane_key(lane), question_key(lane)) for lane in last.lanes]
        jobs = {
            "open and list all": lambda history: history.races(),
            "filters' choices": lambda history: history.providers() + history.models(),
            "search, one match": lambda history: history.races(f"CASE{count // 2}."),
            "search, all match": lambda history: history.races("strasse RÉSUMÉ"),
            "filter by provider": lambda history: history.races(provider="provider1"),
            "leaderboard": lambda history: history.leaderboard(),
            "one lane's trend": lambda history: history.trend(keys[0][0]),
            "load a race": lambda history: history.load(last.id).lanes,
            "estimate's evidence": lambda history: history.past_replies(keys, 8),
        }
        size_mb = History(print).database.path.stat().st_size / 1e6
        print(
            f"{count:,} races of {LANES} lanes, {size_mb:.0f} MB; {REPEATS} runs, each opens anew"
        )
        for name, job in jobs.items():
            times_ms = []
            for _ in range(REPEATS):
                start_s = time.perf_counter()
                rows = len(job(History(print)))
                times_ms.append((time.perf_counter() - start_s) * 1000)
            median_ms, worst_ms = statistics.median(times_ms), max(times_ms)
            print(f"{name:20} median {median_ms:5.0f} ms  worst {worst_ms:5.0f} ms  {rows:6} rows")


if __name__ == "__main__":
    main()
