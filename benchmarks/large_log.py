"""The time and memory that the real `tpsgui traffic` takes for a large log of support chats.

It needs Linux, and room in the temporary folder for the largest log.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

MB = 10**6
FIRST_S = 1_800_000_000
SYSTEM_WORDS = {"long": 1500, "short": 40}
"""Rows come to about 12 kB and 3 kB. Time and memory grow with the number of rows."""


def rows(system_words: int) -> Iterator[dict[str, Any]]:
    chance, at_s = random.Random(1), float(FIRST_S)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 8))) for _ in range(2000)]
    text = " ".join(chance.choices(words, k=200_000))

    def passage(count: int) -> str:
        return text[(start := chance.randrange(len(text) - 20_000)) : start + 6 * count]

    system = {"role": "system", "content": passage(system_words)}
    for session in range(10**9):
        messages = [system]
        for _ in range(chance.randint(1, 8)):
            at_s += chance.expovariate(1)
            messages = [*messages, {"role": "user", "content": passage(chance.randint(5, 80))}]
            reply = {"role": "assistant", "content": passage(chance.randint(20, 120))}
            usage = {"prompt_tokens": system_words + 60 * len(messages), "completion_tokens": 90}
            yield {
                "timestamp": datetime.fromtimestamp(at_s, UTC).isoformat(),
                "session_id": f"s{session}",
                "messages": messages,
                "response": reply,
                "usage": usage,
            }
            messages = [*messages, reply]


def write_log(path: Path, size_mb: int, system_words: int) -> int:
    """Returns its number of rows."""
    written = 0
    with path.open("w") as file:
        for count, row in enumerate(rows(system_words), 1):
            if (written := written + file.write(json.dumps(row) + "\n")) >= size_mb * MB:
                return count
    raise AssertionError


def profile(path: Path, count: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    began_s = time.perf_counter()
    command = [sys.executable, "-m", "tpsgui", "traffic", str(path), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert json.load(child.stdout)["requests"] == count
        peak_kb = os.wait4(child.pid, 0)[2].ru_maxrss
    return time.perf_counter() - began_s, peak_kb * 1024 / MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mb", type=int, nargs="+", default=[600, 6000])
    parser.add_argument("--rows", nargs="+", choices=SYSTEM_WORDS, default=list(SYSTEM_WORDS))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("Targets: 600 MB in 30 s and 300 MB of memory, and time in proportion to size.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.jsonl")
        for kind in arguments.rows:
            for size_mb in arguments.mb:
                count = write_log(path, size_mb, SYSTEM_WORDS[kind])
                runs = [profile(path, count) for _ in range(arguments.runs)]
                times_s, peaks_mb = zip(*runs, strict=True)
                print(
                    f"{size_mb:,} MB in {count:,} {kind} rows: {min(times_s):.1f} to "
                    f"{max(times_s):.1f} s, and {max(peaks_mb):.0f} MB of memory",
                    flush=True,
                )


if __name__ == "__main__":
    main()
