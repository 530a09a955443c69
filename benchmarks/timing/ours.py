"""tpsgui, run as its users run it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from timing.reference import Load, Reference
from timing.scoring import Reading, Score

_PROMPT_START = 40
_VIRTUAL_SCREEN = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1920x1080x24")
_BENCH_IN_THE_WINDOW = """
import asyncio, pathlib, sys
from PySide6.QtWidgets import QApplication
from tpsgui.model.plan_file import read_plan
from tpsgui.ui.app import run_window
async def script(window):
    window.setGeometry(0, 0, 1920, 1080)
    window.show_screen(window.bench)
    plan = read_plan(pathlib.Path(sys.argv[1]))
    starting = asyncio.create_task(window.bench.driver.start(plan))
    while not starting.done():
        await asyncio.sleep(0.5)
        if forecast := QApplication.activeModalWidget():
            forecast.accept()
    assert starting.result()
    while window.bench.driver.running:
        await asyncio.sleep(0.2)
    window.close()
run_window(script)
"""


def _python(
    home: str, *arguments: str, window: bool = False, python: str = sys.executable, **variables: str
) -> str:
    """The window opens on a virtual screen of its own."""
    variables |= {"TPSGUI_HOME": home, "TPSGUI_NO_DOWNLOAD": "1", "QT_QPA_PLATFORM": "xcb"}
    command = [*(_VIRTUAL_SCREEN if window else ()), python, "-P", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    if done.returncode:
        sys.exit(f"tpsgui failed:\n{done.stderr[-2000:]}{done.stdout[:2000]}")
    return done.stdout


@contextmanager
def _planned(base_url: str, model: str, load: Load) -> Iterator[tuple[str, str]]:
    """A fresh data folder, and the plan file in it."""
    if load.rate:
        pace = (
            f'rate = {load.rate}\narrivals = "constant"\nduration_s = {load.requests / load.rate}'
        )
    else:
        pace = f"rounds = {load.requests // load.workers}\nconcurrency = {load.workers}"
    with tempfile.TemporaryDirectory() as home:
        plan = Path(home, "plan.toml")
        plan.write_text(
            f'lanes = ["openai-chat/{model}@{base_url}"]\nwarmup = 0\n{pace}\n'
            "[workload]\ninput_tokens = 64\noutput_tokens = 200\n"
        )
        yield home, str(plan)


def _reading(result: Any) -> Reading:
    if result["status"] != "ok":
        sys.exit(f"A request failed: {result['error']}")
    sent_late = "light_load" in result["warnings"]
    lagged = sent_late or "client_lag" in result["warnings"]
    return Reading(result["ttft_s"], result["tokens_per_s"], result["connect_s"], lagged, sent_late)


def bench(
    server: Reference, model: str, load: Load, python: str = sys.executable, **variables: str
) -> Score:
    """`python` may be that of another version of tpsgui."""
    with _planned(server.base_url, model, load) as (home, plan):
        printed = _python(home, "-m", "tpsgui", "bench", plan, "--json", python=python, **variables)
    requests = json.loads(printed)["requests"]
    # Each prompt opens with a number of its own.
    truths = {truth.prompt[:_PROMPT_START]: truth for truth in server.take_truths()}
    return Score([(_reading(r), truths.pop(r["prompt"][:_PROMPT_START])) for r in requests])


def send(base_url: str, model: str, load: Load, window: bool = False, **variables: str) -> None:
    """Runs and saves a benchmark, without printing each request."""
    with _planned(base_url, model, load) as (home, plan):
        program = ("-c", _BENCH_IN_THE_WINDOW) if window else ("-m", "tpsgui", "bench")
        _python(home, *program, plan, window=window, **variables)


def race(
    server: Reference, models: list[str], base_url: str = "", window: bool = False, **variables: str
) -> Score:
    """`base_url` is that of a relay."""
    lanes = [f"openai-chat/{model}@{base_url or server.base_url}" for model in models]
    arguments = ["-m", "tpsgui", "race", "Go", "--json", *["--window"] * window, "--lane", *lanes]
    with tempfile.TemporaryDirectory() as home:
        results = json.loads(_python(home, *arguments, window=window, **variables))["lanes"]
    truths = {truth.model: truth for truth in server.take_truths()}
    return Score([(_reading(r), truths[m]) for r, m in zip(results, models, strict=True)])
