"""The disk space of a benchmark's request, and the peak memory of exporting and importing a run.

    python benchmarks/archive.py [--requests 2000 20000]

The replies are made up: 200 tokens of these docs' prose, one to a chunk, at jittered times.
It needs Linux or macOS.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from pathlib import Path

from tpsgui.measure.events import End, Finish, Headers, Sent, Text, Usage
from tpsgui.measure.timeline import Cost, Lane, Timeline
from tpsgui.model.plan import Plan
from tpsgui.model.run import Outcome, Request, Run, RunLane
from tpsgui.model.stages import Stage
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.store.history import History
from tpsgui.store.rows import RequestRow

TOKENS = 200
PAGES = sorted((Path(__file__).parent.parent / "docs").glob("*.md"))
WORDS = re.findall(r" [A-Za-z]+|[,.]", " ".join(page.read_text("utf-8") for page in PAGES))
NOW = datetime.now(UTC).isoformat()
# A child's peak starts from its parent's, so a small process starts the one that is measured.
PEAK_MB = """
import os, subprocess, sys
child = subprocess.Popen([sys.executable, "-m", "tpsgui", *sys.argv[1:]], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
assert status == 0
print(round(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)))
"""


def made_up_outcome(number: int, chance: random.Random) -> Outcome:
    headers = {name: chance.randbytes(12).hex() for name in ("x-request-id", "cf-ray", "date")}
    at_s, start = chance.uniform(0.2, 0.6), chance.randrange(len(WORDS) - TOKENS)
    events = [Sent(0.0, NOW, chance.random() / 20), Headers(at_s, 200, headers)]
    for word in WORDS[start : start + TOKENS]:
        at_s += chance.expovariate(80)
        events.append(Text(at_s, "answer", word, len(word), 1, 1))
    usage = f'{{"prompt_tokens":500,"completion_tokens":{TOKENS}}}'
    events += [Usage(at_s, usage, 500, TOKENS), Finish(at_s, "stop"), End(at_s, "ok")]
    lane = Lane("groq", "model")
    timeline = Timeline(lane, lane.spec, Prompt(""), cost=Cost(0.001, "own"), events=events)
    marker = f"{chance.randrange(10**12):012d} (ignore this number)\n\n"
    return Outcome(Request(0, 0, Stage(1, 500), block=number, marker=marker), timeline)


def saved_benchmark(history: History, count: int) -> str:
    lanes, chance = [RunLane("groq/model", "Groq", "openai-chat", "", False)], random.Random(1)
    run = Run(str(uuid.uuid4()), Plan(["groq/model"], rounds=count), lanes, NOW, "", "", "0", False)
    history.begin(run, [Case(Prompt("".join(WORDS[:500])))])
    for start in range(0, count, 500):
        outcomes = (made_up_outcome(n, chance) for n in range(start, min(count, start + 500)))
        history.append(run.id, [RequestRow.of(run, each) for each in outcomes], state="complete")
    return run.id


def peak_mb(*words: object) -> int:
    return int(subprocess.check_output([sys.executable, "-c", PEAK_MB, *map(str, words)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, nargs="+", default=[2000, 20_000])
    for count in parser.parse_args().requests:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TPSGUI_HOME"] = f"{folder}/here"
            history, archive = History(print), Path(folder, "run.tpsgui")
            export_mb = peak_mb("export", saved_benchmark(history, count), archive)
            os.environ["TPSGUI_HOME"] = f"{folder}/there"
            print(
                f"{count:,} requests: {history.database.path.stat().st_size // count:,} bytes each "
                f"in the history and {archive.stat().st_size // count:,} in the archive; "
                f"export peaks at {export_mb} MB and import at {peak_mb('import', archive)} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
