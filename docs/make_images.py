"""Remakes the pictures and the sample report in docs/, from the simulated provider."""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QWidget

from tpsgui.bench.diagnosing.preparing import set_up_diagnosis
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.reports.background import RaceOrder, export_in_background
from tpsgui.run.agent import example_agent
from tpsgui.run.setup import Options
from tpsgui.ui.app import run_window
from tpsgui.ui.diagnosis.window import DiagnosisWindow
from tpsgui.ui.window import Window

DOCS = Path(__file__).resolve().parent
IMAGES = DOCS / "images"
MID_RACE_S = 2.45


async def save(window: QWidget, name: str, after_s: float) -> None:
    await asyncio.sleep(after_s)
    window.grab().save(str(IMAGES / name))


async def diagnosis_picture(window: Window) -> None:
    prompt = Prompt("Sum up these notes. " + "The river rose again today. " * 900)
    lanes, context = [Lane("demo", "troubled")], window.context
    view = DiagnosisWindow(window, context, Options())
    await view.run(await set_up_diagnosis(context.racer, lanes, prompt, Options()))
    view.resize(1400, 720)
    await save(view, "diagnosis.png", 1)
    view.close()


async def purchase_pictures(window: Window) -> None:
    bench = window.bench
    window.show_screen(bench)
    while not bench.list.count():
        await asyncio.sleep(0.1)
    bench.list.setCurrentRow(0)
    await save(window, "benchmark.png", 4)
    bench.open_traffic([])
    bench.traffic.sample_button.click()
    window.resize(1280, 720)
    await save(window, "traffic.png", 4)


async def pictures(window: Window) -> None:
    try:
        window.context.change(theme="dark")
        window.context.save()
        QCursor.setPos(0, 0)  # or whatever is under it is highlighted
        window.resize(1440, 900)
        running = await window.race.start()
        assert running
        await save(window, "race.png", MID_RACE_S)
        await running.finished.wait()
        for name in ("race.gif", "card.png"):
            order = RaceOrder(running.record(), str(IMAGES / name))
            await export_in_background(order, lambda _: None)

        window.context.change(countdown=False)
        window.present(True)
        window.stage.show_runner.start()
        await save(window, "stage.png", MID_RACE_S)
        while window.race.busy:
            await asyncio.sleep(0.1)
        window.present(False)

        window.resize(1440, 900)
        window.race.prompt_bar.set_prompt(example_agent())
        running = await window.race.start()
        assert running
        await running.finished.wait()
        await save(window, "agent.png", 1)

        await diagnosis_picture(window)
        await purchase_pictures(window)
    finally:
        window.close()


with tempfile.TemporaryDirectory() as home:
    os.environ["TPSGUI_HOME"] = home
    subprocess.run([sys.executable, "-m", "tpsgui", "calibrate"], check=True)
    bench = ["bench", str(DOCS / "sample-plan.toml"), "--report", str(DOCS / "sample-report.pdf")]
    subprocess.run([sys.executable, "-m", "tpsgui", *bench], check=True)
    run_window(pictures)
