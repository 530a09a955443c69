"""The Requests tab of a benchmark, and the rule that one benchmark runs at a time."""

import asyncio
import uuid

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.support import chat
from tests.support.racing import until
from tests.support.server import head
from tests.support.timelines import finished
from tests.support.window import click, dialog_of, on_qt_loop, opened
from tpsgui.bench.benchmark import Benchmark
from tpsgui.measure.events import End
from tpsgui.model.plan import Plan, Slo, Workload
from tpsgui.model.run import Outcome, Request, Run, RunLane
from tpsgui.model.stages import Stage
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.store.history import History
from tpsgui.store.rows import RequestRow
from tpsgui.system.errors import UserError
from tpsgui.ui.bench.run_view import REQUESTS
from tpsgui.ui.inspector.dialog import Inspector

ROUNDS, SLOWEST, FAILED = 1550, 3051, 3078


def save_long_benchmark():
    usual, slow = finished(0.5, 50, 4), finished(7, 50, 4)
    failed = replace(usual, events=[usual.events[0], End(0.1, "error", "server", "HTTP 503")])
    plan = Plan(["groq/one", "groq/two"], rounds=ROUNDS, workload=Workload(prompt="Count."))
    plan = replace(plan, slo=Slo(first_answer_s=5))
    lanes = [RunLane(name, "Groq", "openai-chat", "", False) for name in plan.lanes]
    run = Run(str(uuid.uuid4()), plan, lanes, "2026-01-01T12:00:00+01:00", "CET", "", "0", False)
    rows = []
    for index in range(2 * ROUNDS):
        block, lane = divmod(index, 2)
        request = Request(lane, 0, Stage(), block=block, marker=f"Marker {block + 1}. ")
        timeline = {SLOWEST: slow, FAILED: failed}.get(index + 1, usual)
        rows.append(RequestRow.of(run, Outcome(request, timeline)))
    history = History(print)
    history.begin(run, [Case(Prompt("Count."))])
    history.append(run.id, rows, state="complete")


def click_heading(table, section):
    header = table.horizontalHeader()
    middle = header.sectionViewportPosition(section) + header.sectionSize(section) // 2
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(middle, 8))


@on_qt_loop
async def test_late_requests_are_sorted_filtered_inspected_and_replayed():
    save_long_benchmark()
    async with opened() as window:
        window.show_screen(window.bench)
        await until(window.bench.list.count)
        window.bench.list.setCurrentRow(0)
        await until(window.bench.view.isVisible)
        click(window.bench.view.tabs.buttons[REQUESTS])
        view = window.bench.view.requests
        cell = lambda row, column: view.table.model().index(row, column).data()  # noqa: E731
        assert view.position.text() == "3,100 of 3,100 requests"

        click_heading(view.table, 4)
        assert (cell(0, 0), cell(3099, 0)) == (f"{SLOWEST:,}", f"{FAILED:,}")
        assert cell(0, 1) == "A · one"
        assert "Missed the SLO" in cell(0, 8) and "SLO" not in cell(1, 8)
        await until(lambda: "Marker 1526." in view.prompt.toPlainText())
        click(view.inspect_button)
        inspector = await dialog_of(window)
        assert isinstance(inspector, Inspector)
        inspector.reject()

        view.filter_box.setCurrentText("Failed")
        assert (view.position.text(), cell(0, 0)) == ("1 of 3,100 requests", f"{FAILED:,}")
        await until(lambda: "HTTP 503" in view.columns[1][1].toPlainText())
        view.lane_box.setCurrentIndex(1)
        assert view.position.text() == "0 of 3,100 requests"
        assert not view.inspect_button.isEnabled()
        view.lane_box.setCurrentIndex(2)
        click(view.replay_button)
        await until(window.race.replay_bar.isVisible)
        replayed = window.race.player.race
        assert replayed.name == "Benchmark, round 1539"
        assert [lane.events[-1].status for lane in replayed.lanes] == ["ok", "error"]


@on_qt_loop
async def test_a_second_benchmark_cannot_start_while_the_first_loads(serve, monkeypatch):
    server, begin = serve(head(), chat.words(3), chat.ending(3)), Benchmark.begin
    loading, loaded = asyncio.Event(), asyncio.Event()

    async def begin_slowly(*arguments):
        loading.set()
        await loaded.wait()
        return await begin(*arguments)

    monkeypatch.setattr(Benchmark, "begin", begin_slowly)
    async with opened() as window:
        window.show_screen(window.bench)
        driver, plan = window.bench.driver, Plan([server.lane()], rounds=2, warmup=0)
        first = asyncio.create_task(driver.start(plan))
        click((await dialog_of(window)).accept_button)
        await until(loading.is_set)
        with pytest.raises(UserError, match="is starting"):
            await driver.start(plan)
        loaded.set()
        assert await first
        await until(lambda: not driver.running)
        assert len(window.context.racer.history.benchmarks()) == 1 and len(server.requests) == 2
