"""Remakes the pictures and the sample report in docs/, from the simulated provider."""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tpsgui.reports.background import RaceOrder, export_in_background
from tpsgui.ui.app import run_window
from tpsgui.ui.window import Window

DOCS = Path(__file__).resolve().parent
IMAGES = DOCS / "images"
MID_RACE_S = 2.45


async def race(window: Window) -> None:
    try:
        window.context.change(theme="dark")
        window.context.save()
        window.resize(1440, 900)
        running = await window.race.start()
        assert running
        await asyncio.sleep(MID_RACE_S)
        window.grab().save(str(IMAGES / "race.png"))
        await running.finished.wait()
        order = RaceOrder(running.record(), str(IMAGES / "race.gif"))
        await export_in_background(order, lambda _: None)

        window.show_screen(window.bench)
        while not window.bench.list.count():
            await asyncio.sleep(0.1)
        window.bench.list.setCurrentRow(0)
        await asyncio.sleep(2)
        window.grab().save(str(IMAGES / "benchmark.png"))
    finally:
        window.close()


with tempfile.TemporaryDirectory() as home:
    os.environ["TPSGUI_HOME"] = home
    subprocess.run([sys.executable, "-m", "tpsgui", "calibrate"], check=True)
    bench = ["bench", str(DOCS / "sample-plan.toml"), "--report", str(DOCS / "sample-report.pdf")]
    subprocess.run([sys.executable, "-m", "tpsgui", *bench], check=True)
    run_window(race)
