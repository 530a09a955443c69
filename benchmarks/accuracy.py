"""Timing error against a referee: a server that knows when it really sent each token.

    python benchmarks/accuracy.py [--window] [--lanes 8] [--tps 330] [--races 10]

TPSGUI_REFEREE names the referee's script. Run it while nothing else is running.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx


@contextmanager
def referee() -> Iterator[str]:
    command = [sys.executable, os.environ["TPSGUI_REFEREE"]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def race(base_url: str, models: list[str], window: bool) -> list[tuple[Any, Any]]:
    """Each lane's result beside the referee's truth."""
    lanes = [f"openai-chat/{model}@{base_url}" for model in models]
    command = [sys.executable, "-m", "tpsgui", "race", "Go", "--json", "--lane", *lanes]
    output = subprocess.run(command + ["--window"] * window, capture_output=True, check=True).stdout
    truths = httpx.delete(base_url.removesuffix("/v1") + "/truth", trust_env=False).json()
    by_model = {truth["model"]: truth for truth in truths}
    return list(zip(json.loads(output)["lanes"], (by_model[m] for m in models), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--window", action="store_true", help="with the window painting")
    parser.add_argument("--lanes", type=int, default=8)
    parser.add_argument("--tps", type=int, default=330)
    parser.add_argument("--races", type=int, default=10)
    arguments = parser.parse_args()
    # Staggered, so that most first tokens arrive while other lanes are being drawn.
    models = [f"ttft{200 + 37 * n}_tps{arguments.tps}_n600" for n in range(arguments.lanes)]
    with referee() as base_url:
        races = [race(base_url, models, arguments.window) for _ in range(arguments.races)]
    pairs = [pair for each in races for pair in each]
    received = [[truth["received_s"] for _, truth in each] for each in races]
    errors = {
        "TTFT error, ms": [1000 * abs(ours["ttft_s"] - truth["ttft_s"]) for ours, truth in pairs],
        "tokens/s error, %": [
            100 * abs(ours["tokens_per_s"] / truth["tokens_per_s"] - 1) for ours, truth in pairs
        ],
        "first to last request, ms": [1000 * (max(times) - min(times)) for times in received],
    }
    for name, values in errors.items():
        median = statistics.median(values)
        print(f"{name:28} median {median:.3f}  worst {max(values):.3f}  n={len(values)}")


if __name__ == "__main__":
    main()
