"""tpsgui, run as its users run it."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing.reference import Reference
from timing.scoring import Reading, Score

_PROMPT_START = 40


def _tpsgui(home: str, *arguments: str, prefix: tuple[str, ...] = (), **variables: str) -> Any:
    variables |= {"TPSGUI_HOME": home, "TPSGUI_NO_DOWNLOAD": "1"}
    command = [*prefix, sys.executable, "-m", "tpsgui", *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    if done.returncode:
        sys.exit(f"tpsgui {arguments[0]} failed:\n{done.stderr[-2000:]}{done.stdout[:2000]}")
    return json.loads(done.stdout)


def _reading(result: Any) -> Reading:
    if result["status"] != "ok":
        sys.exit(f"A request failed: {result['error']}")
    lagged = "client_lag" in result["warnings"]
    return Reading(result["ttft_s"], result["tokens_per_s"], result["connect_s"], lagged)


def bench(server: Reference, model: str, streams: int, rounds: int) -> Score:
    with tempfile.TemporaryDirectory() as home:
        plan = Path(home, "plan.toml")
        plan.write_text(
            f'lanes = ["openai-chat/{model}@{server.base_url}"]\n'
            f"rounds = {rounds}\nwarmup = 0\nconcurrency = {streams}\n"
            "[workload]\ninput_tokens = 64\noutput_tokens = 200\n"
        )
        requests = _tpsgui(home, "bench", str(plan))["requests"]
    # Each prompt opens with a number of its own.
    truths = {truth.prompt[:_PROMPT_START]: truth for truth in server.take_truths()}
    return Score([(_reading(r), truths.pop(r["prompt"][:_PROMPT_START])) for r in requests])


def race(
    server: Reference, models: list[str], base_url: str = "", window: bool = False, **variables: str
) -> Score:
    """`base_url` is that of a relay. The window opens on a virtual screen of its own."""
    lanes = [f"openai-chat/{model}@{base_url or server.base_url}" for model in models]
    arguments, prefix = ["race", "Go", "--lane", *lanes], ()
    if window:
        arguments.append("--window")
        prefix = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1920x1080x24")
        variables["QT_QPA_PLATFORM"] = "xcb"
    with tempfile.TemporaryDirectory() as home:
        results = _tpsgui(home, *arguments, prefix=prefix, **variables)["lanes"]
    truths = {truth.model: truth for truth in server.take_truths()}
    return Score([(_reading(r), truths[m]) for r, m in zip(results, models, strict=True)])
