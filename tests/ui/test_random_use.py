import asyncio
import os
import random
from contextlib import suppress

import psutil
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from tests.support import chat
from tests.support.racing import until
from tests.support.server import HANG, head, response
from tests.support.window import dialog_of, on_qt_loop, opened, race, states
from tpsgui.model.plan import Plan
from tpsgui.providers.lanes import parse_lane
from tpsgui.ui.bench.run_view import REQUESTS

ACTIONS = int(os.environ.get("TPSGUI_RANDOM_ACTIONS", "1000"))
SEED = int(os.environ.get("TPSGUI_RANDOM_SEED", "1"))


def sockets(process):
    return [each for each in process.net_connections("tcp") if each.status != psutil.CONN_LISTEN]


def actions(window, chance, lanes):
    screen, board = window.race, window.race.board

    def tap(*buttons):
        if (button := chance.choice(buttons)).isVisible():
            QTest.mouseClick(button, Qt.MouseButton.LeftButton)

    def pick(menu_button):
        if menu_button.isVisible():
            menu_button.menu().aboutToShow.emit()
            chance.choice(menu_button.menu().actions()).trigger()

    def keys(*names):
        QTest.keySequence(window, chance.choice(names))

    def pane():
        return chance.choice(board.panes)

    def replay():
        if record := screen.session.record():
            window.replay(record)

    return {
        lambda: tap(screen.prompt_bar.start_button, screen.replay_bar.play_button): 20,
        lambda: keys("Esc", "Ctrl+Return", "Ctrl+Shift+Return", "Space", ",", "."): 16,
        lambda: pick(pane().header.menu_button): 20,
        lambda: tap(
            *board.charts.tabs.buttons, pane().fold_button, pane().header.inspect_button
        ): 8,
        lambda: tap(*window.tabs.buttons, *window.history.tabs.buttons): 4,
        lambda: window.show_screen(screen): 8,
        lambda: screen.session.set_lanes(chance.choices(lanes, k=chance.randint(1, 7))): 4,
        lambda: screen.prompt_bar.editor.setPlainText(
            chance.choice(["", "Hi", "世界", "Go on"])
        ): 4,
        lambda: board.standings.unit_box.setCurrentIndex(chance.randrange(4)): 4,
        lambda: window.context.change(one_at_a_time=chance.random() < 0.3): 2,
        lambda: window.context.change(theme=chance.choice(["light", "dark"])): 0.3,
        lambda: window.present(chance.random() < 0.25): 5,
        lambda: window.resize(chance.randint(1100, 1500), chance.randint(650, 900)): 1,
        lambda: screen.replay_bar.slider.setValue(chance.randrange(10_000)): 3,
        replay: 2,
        lambda: kill_engine(window): 0.3,
    }


def kill_engine(window):
    if pid := window.context.racer.engine.pid:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()


def benchmark_actions(window, chance, lanes):
    screen, view, requests = window.bench, window.bench.view, window.bench.view.requests

    def tap(*buttons):
        if shown := [each for each in buttons if each.isVisible() and each.isEnabled()]:
            QTest.mouseClick(chance.choice(shown), Qt.MouseButton.LeftButton)

    def start():
        chosen, workers = chance.sample(lanes, 2), chance.choice([1, 3])
        screen.form.set_plan(Plan(chosen, rounds=6, warmup=0, concurrency=workers))
        tap(screen.new_button)
        tap(screen.form.start_button)

    def delete():
        if screen.more_button.isVisible():
            (menu := screen.more_button.menu()).aboutToShow.emit()
            next(each for each in menu.actions() if each.text() == "Delete…").trigger()

    def choose_in(box):
        box.setCurrentIndex(chance.randrange(max(1, box.count())))

    return {
        start: 6,
        lambda: tap(view.pause_button): 4,
        lambda: tap(view.stop_button): 4,
        lambda: tap(view.resume_button): 6,
        delete: 3,
        lambda: screen.list.setCurrentRow(chance.randrange(max(1, screen.list.count()))): 6,
        lambda: tap(*view.tabs.buttons): 3,
        lambda: tap(view.tabs.buttons[REQUESTS]): 6,
        lambda: choose_in(chance.choice([requests.lane_box, requests.filter_box])): 4,
        lambda: requests.table.horizontalHeader().setSortIndicator(
            chance.randrange(9), chance.choice(list(Qt.SortOrder))
        ): 4,
        lambda: requests.table.selectRow(chance.randrange(6)): 4,
        lambda: tap(requests.inspect_button, requests.replay_button): 4,
        lambda: window.show_screen(screen): 8,
        lambda: kill_engine(window): 1,
    }


async def act_at_random(window, chance, weights, count):
    for action in chance.choices(list(weights), list(weights.values()), k=count):
        action()
        await asyncio.sleep(chance.choice([0.001, 0.005, 0.04]))
        for dialog in window.findChildren(QDialog):
            if dialog.isVisible():
                chance.choice([dialog.accept, dialog.accept, dialog.reject])()
        window.activateWindow()


@on_qt_loop
async def test_random_benchmarking_crashes_nothing_and_charges_no_lane(serve, home):
    chance = random.Random(SEED)
    servers = [serve(head(), wait_s, chat.words(5), chat.ending(5)) for wait_s in (0, 0.02, 0.1)]
    lanes = [server.lane() for server in servers]
    async with opened(lanes[0]) as window:
        window.show_screen(screen := window.bench)
        driver, history = screen.driver, window.context.racer.history
        weights = benchmark_actions(window, chance, lanes)
        await act_at_random(window, chance, weights, ACTIONS // 3)
        while not any(server.requests for server in servers):  # a busy machine needs more turns
            await act_at_random(window, chance, weights, 20)

        def has_settled():
            for dialog in window.findChildren(QDialog):
                dialog.reject()
            driver.stop()
            return asyncio.all_tasks() == {asyncio.current_task()}

        await until(has_settled)
        for run in history.benchmarks():
            assert run.state == ("complete" if run.done == run.planned else "interrupted")
            assert (run.failed, len(history.open(run.id).results().samples)) == (0, run.done)
        starting = asyncio.create_task(driver.start(Plan(lanes, rounds=1)))
        (await dialog_of(window)).accept()
        await starting
        await until(lambda: not driver.running)
        assert history.benchmarks()[0].done == 3
    assert not list(home.rglob("errors.log"))


@on_qt_loop
async def test_random_use_crashes_nothing_and_leaks_nothing(serve):
    chance = random.Random(SEED)
    servers = [
        serve(head(), chat.words(10, field="reasoning"), chat.words(30), chat.ending(40)),
        serve(head(), chat.chunk("Half"), HANG),
        serve(head(), chat.words(5)),
        serve(response(429, "Slow down")),
    ]
    lanes = [parse_lane(server.lane()) for server in servers]
    lanes.append(parse_lane("demo/thinker:ttft=20,tps=900,think=20,tokens=60"))
    children_before = set(psutil.Process().children())
    async with opened() as window:
        window.race.session.set_lanes(lanes)
        await act_at_random(window, chance, actions(window, chance, lanes), ACTIONS)

        window.present(False)
        window.show_screen(window.race)
        window.race.show_replay(None)
        window.race.stop()
        await until(lambda: not window.race.busy)
        window.race.session.set_lanes(lanes[:1])
        window.race.prompt_bar.editor.setPlainText("Still there?")
        await until(window.race.prompt_bar.start_button.isVisible)
        await race(window)
        assert states(window) == ["Finished"]
        assert sum(len(server.requests) for server in servers) > ACTIONS / 100
        await until(lambda: not sockets(psutil.Process(window.context.racer.engine.pid)))
        await until(lambda: asyncio.all_tasks() == {asyncio.current_task()})
    assert set(psutil.Process().children()) <= children_before
