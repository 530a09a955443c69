"""How smooth, quick and small the real window is. It needs a display of 1920x1080, such as Xvfb.

    python benchmarks/window.py [cost] [frames] [stage] [long] [launch] [idle] [memory]
    python benchmarks/window.py cost --against PYTHON [--runs N]

Run it while nothing else is running. Streams come from a server in a process of its own.
`--against` names the Python of a virtualenv that holds another version of tpsgui:

    git worktree add ../old 38f60a0
    python -m venv ../old/.venv && ../old/.venv/bin/pip install ../old psutil
    python benchmarks/window.py cost --against ../old/.venv/bin/python
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from statistics import fmean, median, quantiles
from unittest.mock import patch

import psutil

PARTS = ("launch", "idle", "memory", "cost", "frames", "stage", "long")
WORDS = "a long reply runs on through many plain words and never seems to end at all".split()  # noqa: SIM905
LAUNCH = """
import asyncio
from tpsgui.ui.app import run_window
async def script(window):
    while not window.race.board.panes[0].dashboard.explained:
        await asyncio.sleep(0.002)
    print(flush=True)
    window.close()
run_window(script)
"""


async def stream(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """The model's name is STYLE_TOKENS_RATE, where the style is prose or unbroken."""
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
    style, tokens, rate = json.loads(body)["model"].split("_")
    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
    words = random.Random(0).choices(WORDS, k=int(tokens))  # text that repeats could be cached
    began_s = time.perf_counter() + 0.05
    for index, word in enumerate(words):
        if (wait_s := began_s + index / int(rate) - time.perf_counter()) > 0:
            await asyncio.sleep(wait_s)
        text = word.title() if style == "unbroken" else f" {word}" if index % 90 else ".\\n\\n"
        writer.write(b'data: {"choices":[{"delta":{"content":"%s"}}]}\n\n' % text.encode())
    writer.write(b'data: {"choices":[{"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n')
    writer.close()


async def serve() -> None:
    server = await asyncio.start_server(stream, "127.0.0.1")
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


@contextmanager
def server() -> Iterator[tuple[str, int]]:
    command = [sys.executable, __file__, "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().strip(), process.pid
        finally:
            process.kill()


def report(what: str, value: float, unit: str, most: float) -> None:
    print(
        f"{what:58} {value:8.2f} {unit:3} target {most:g}: {'met' if value <= most else 'MISSED'}"
    )


def p99(values: list[float]) -> float:
    return quantiles(values, n=100, method="inclusive")[98]


def evenly_paced(record, tokens_per_s: float):
    """On a busy machine tokens arrive in clumps, which would leave some frames little to draw."""
    for timeline in record.lanes:
        for index, event in enumerate(timeline.events[1:]):
            event.at_s = 0.05 + index / tokens_per_s
    return record


class Trial:
    """Races in the window, noting when each paint was complete and what it had cost."""

    def __init__(self, window, url: str, server_pid: int) -> None:
        from PySide6.QtCore import QEvent, QObject

        self.window, self.url, self.server_pid = window, url, server_pid
        self.on_paint: Callable[[], None] = lambda: None
        trial = self

        class Watcher(QObject):
            def eventFilter(self, watched, event) -> bool:
                if event.type() is not QEvent.Type.UpdateRequest:
                    return False
                watched.event(event)
                trial.on_paint()
                return True

        window.installEventFilter(Watcher(window))

    async def line_up(self, model: str, lanes: int) -> None:
        from tpsgui.measure.timeline import Lane

        screen = self.window.race
        if screen.session.lanes != (wanted := [Lane("openai-chat", model, self.url)] * lanes):
            screen.session.set_lanes(wanted)
            await asyncio.sleep(0.5)

    async def race(self, model: str, lanes: int):
        await self.line_up(model, lanes)
        return await self.window.race.start()

    def processes(self) -> list[psutil.Process]:
        ours = [psutil.Process(), *psutil.Process().children()]
        return [process for process in ours if process.pid != self.server_pid]

    async def print_costs(self) -> None:
        """Replays a race by 1/60 s a frame, so that every version and machine draws the same."""
        race = await self.race("prose_5400_1800", 8)
        await race.finished.wait()
        await asyncio.sleep(1)
        record = evenly_paced(race.record(), 1800)
        for on_stage in (False, True):
            print(1000 * await self.replayed_frame_s(record, on_stage))

    async def replayed_frame_s(self, record, on_stage: bool) -> float:
        self.window.replay(record)
        player, costs_s, done = self.window.race.player, [], asyncio.Event()
        began_s = time.thread_time()

        def tick() -> None:
            nonlocal began_s
            costs_s.append(time.thread_time() - began_s)
            player.replay.seek(len(costs_s) / 60)
            began_s = time.thread_time()
            if player.at_end:
                done.set()

        player.tick = tick
        self.window.present(on_stage)
        self.window.setGeometry(0, 0, 1920, 1080)  # full screen needs a window manager
        await done.wait()
        self.window.present(False)
        self.window.race.show_replay(None)
        return fmean(costs_s[30:-10])

    async def stage(self) -> None:
        await self.frames(on_stage=True)

    async def frames(self, on_stage: bool = False) -> None:
        """A token counts as drawn after the first paint for which its lane's text was read."""
        from tpsgui.drawing.reply_blocks import ReplyBlocks

        await self.line_up("prose_18000_1800", 8)
        self.window.present(on_stage)
        self.window.setGeometry(0, 0, 1920, 1080)  # full screen needs a window manager
        await asyncio.sleep(0.5)
        race = await self.window.race.start()
        if on_stage:
            self.window.stage.show_runner.open()
        cpu_s, paints_s, counts, read = [], [], [], {}
        catch_up = ReplyBlocks.catch_up

        def note_text(reply, lane) -> None:
            read[lane.tally] = len(lane.tally.text)
            catch_up(reply, lane)

        def note_paint() -> None:
            if any(read.values()) and not all(lane.tally.end for lane in race.lanes):
                paints_s.append(time.perf_counter())
                cpu_s.append(time.thread_time())
                counts.append([read.get(lane.tally, 0) for lane in race.lanes])

        self.on_paint = note_paint
        with patch.object(ReplyBlocks, "catch_up", note_text):
            await race.finished.wait()
        delays_ms = [
            1000 * (paint_s - lane.sent_clock_s - at_s)
            for paint_s, span in zip(paints_s, pairwise([[0] * 8, *counts]), strict=True)
            for lane, first, end in zip(race.lanes, *span, strict=True)
            for at_s in lane.tally.text.times_s[first:end]
        ]
        intervals_ms = [1000 * (b - a) for a, b in pairwise(paints_s)]
        self.window.present(False)
        print(f"{'The stage' if on_stage else 'The window'}, 8 lanes at 1,800 tokens/s:")
        cost_ms = 1000 * (cpu_s[-1] - cpu_s[0]) / (len(cpu_s) - 1)
        report("CPU time per paint, reading the streams included", cost_ms, "ms", 17)
        report("Paint interval, median", median(intervals_ms), "ms", 17)
        report("Paint interval, p99", p99(intervals_ms), "ms", 33)
        report("Arrival to drawn, median", median(delays_ms), "ms", 50)
        report("Arrival to drawn, p99", p99(delays_ms), "ms", 50)

    async def long(self) -> None:
        for style in ("prose", "unbroken"):
            race = await self.race(f"{style}_100000_5000", 1)
            cpu_s: list[float] = []
            self.on_paint = lambda cpu_s=cpu_s: cpu_s.append(time.thread_time())
            while not race.lanes[0].tally.text or race.lanes[0].tally.text.times_s[-1] < 19.9:
                await asyncio.sleep(0.02)
            costs_s = [b - a for a, b in pairwise(cpu_s)]
            ratio = fmean(costs_s[-120:]) / fmean(costs_s[20:140])
            freezes_s, until_s = [], time.perf_counter() + 4
            while (before_s := time.perf_counter()) < until_s:
                await asyncio.sleep(0.001)
                freezes_s.append(time.perf_counter() - before_s)
            assert race.lanes[0].tally.succeeded
            report(f"100,000 tokens, {style}: last frames' cost over first", ratio, "×", 1.5)
            report(
                f"100,000 tokens, {style}: longest freeze at the end",
                1000 * max(freezes_s),
                "ms",
                100,
            )

    async def idle(self) -> None:
        await (await self.race("prose_200_1000", 8)).finished.wait()
        await asyncio.sleep(3)
        before_s = sum(sum(process.cpu_times()[:2]) for process in self.processes())
        await asyncio.sleep(20)
        used_s = sum(sum(process.cpu_times()[:2]) for process in self.processes()) - before_s
        report("Idle after a race, all processes, of one core", 100 * used_s / 20, "%", 1)

    async def memory(self) -> None:
        sizes_mb = []
        for _ in range(500):
            await (await self.race("prose_100_2500", 8)).finished.wait()
            sizes_mb.append(sum(process.memory_info().rss for process in self.processes()) / 2**20)
        report("Resident memory, all processes, 8 lanes, most", max(sizes_mb), "MB", 450)
        growth_mb = fmean(sizes_mb[-50:]) - fmean(sizes_mb[50:100])
        report("Growth from races 51–100 to races 451–500", growth_mb, "MB", 10)


def launch() -> None:
    def time_to_output_s(*arguments: str) -> float:
        began_s = time.perf_counter()
        with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
            assert process.stdout and process.stdout.readline()
            return time.perf_counter() - began_s

    window_s = median(time_to_output_s("-c", LAUNCH) for _ in range(7))
    report("Launch to a painted window, median of 7", window_s, "s", 1.5)
    help_s = median(time_to_output_s("-m", "tpsgui", "--help") for _ in range(7))
    report("tpsgui --help, median of 7", help_s, "s", 0.2)


def spread(values: list[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def cost(against: str | None, runs: int) -> None:
    """The versions take turns, so that a busy spell of the machine falls on both."""

    def costs_ms(python: str) -> list[float]:
        return list(map(float, subprocess.check_output([python, __file__, "--costs"]).split()))

    pythons = [sys.executable, *filter(None, [against])]
    rounds = [[costs_ms(python) for python in pythons] for _ in range(runs)]
    print(f"CPU time per frame, as the median and range of {runs} runs:")
    for index, view in enumerate(("Window", "Stage")):
        ours_ms = [each[0][index] for each in rounds]
        report(f"{view}: {spread(ours_ms)}", median(ours_ms), "ms", 17)
        if against:
            theirs_ms = [each[1][index] for each in rounds]
            shares = [ours / theirs for ours, theirs in zip(ours_ms, theirs_ms, strict=True)]
            print(f"{view}, the other version: {spread(theirs_ms)}")
            report(f"{view}, this over the other: {spread(shares)}", median(shares), "×", 1)


def in_window(parts: list[str]) -> None:
    from tpsgui.ui.app import run_window

    async def script(window) -> None:
        window.setGeometry(0, 0, 1920, 1080)
        try:
            with server() as (url, pid):
                trial = Trial(window, url, pid)
                for part in parts:
                    await getattr(trial, part)()
                    trial.on_paint = lambda: None
        finally:
            window.close()

    run_window(script)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="all of them, unless some are named")
    parser.add_argument("--against", metavar="PYTHON", help="another version, for `cost`")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="of `cost` (3)")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {min(unknown)}")
    parts = options.parts or PARTS
    if "launch" in parts:
        launch()
    if "cost" in parts:
        cost(options.against, options.runs)
    if rest := [part for part in PARTS if part in parts and part not in ("launch", "cost")]:
        in_window(rest)


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        asyncio.run(serve())
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"TPSGUI_HOME": home, "TPSGUI_NO_DOWNLOAD": "1"}
        if sys.argv[1:] == ["--costs"]:
            in_window(["print_costs"])
        else:
            main()
