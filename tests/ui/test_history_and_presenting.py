import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.support import chat
from tests.support.racing import until
from tests.support.server import response
from tests.support.window import (
    choose,
    click,
    dialog_of,
    on_qt_loop,
    opened,
    pick_file,
    press,
    race,
    states,
    type_into,
)
from tpsgui.drawing.readouts import spoken
from tpsgui.drawing.runners import runners
from tpsgui.ui.present import show
from tpsgui.ui.present.show import Act

FAST, SLOW = "demo/sprinter:ttft=10,tps=600,tokens=180", "demo/staller:stall=0,tps=60,tokens=50"


async def history(window, count):
    window.show_screen(window.history)
    races = window.history.races
    await until(lambda: races.count.text().startswith(f"{count} race"))
    return races


@on_qt_loop
async def test_a_race_is_exported_imported_elsewhere_and_replayed_alike(tmp_path, monkeypatch):
    async with opened(FAST, SLOW) as window:
        await race(window)
        live = [spoken(lane) for lane in window.race.board.lanes]
        choose(window.race.share_button, "Copy as Markdown")
        await until(lambda: "|" in QApplication.clipboard().text())
        choose(window.race.share_button, "JSON for import…")
        await pick_file(window, tmp_path / "race.json")
        await until(lambda: "Saved" in window.toast.text())
    monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / "elsewhere"))
    async with opened() as window:
        assert (await history(window, 0)).empty.isVisible()
        for news in ("Imported", "already"):
            click(window.history.import_button)
            await pick_file(window, tmp_path / "race.json")
            await until(lambda news=news: news in window.toast.text())
        click((await history(window, 1)).replay_button)
        await until(lambda: states(window) == ["Finished", "Finished"])
        assert [spoken(lane) for lane in window.race.board.lanes] == live
        bar = window.race.replay_bar
        assert bar.isVisible() and bar.recorded.text().startswith("Recorded")
        bar.slider.setValue(0)
        assert (
            states(window)[1] != "Finished" and not window.race.board.panes[1].reply.toPlainText()
        )
        click(bar.forward_button)
        assert window.race.player.replay.position_s > 0 and bar.play_button.text() == "Play"
        await press(window, Qt.Key.Key_Escape)
        assert states(window) == ["Ready"] * 4


@on_qt_loop
async def test_search_rename_rerun_and_delete(serve):
    server = serve(chat.reply("Hi"))
    async with opened(server.lane()) as window:
        for text in ("About cats", "About dogs"):
            window.race.prompt_bar.editor.setPlainText(text)
            await race(window)
        races = await history(window, 2)
        type_into(races.search, "CATS")
        await history(window, 1)
        click(races.rerun_button)
        await until(lambda: len(server.requests) == 3)
        assert server.requests[2].json == server.requests[0].json
        await history(window, 2)
        click(races.rename_button)
        dialog = await dialog_of(window)
        type_into(dialog.focusWidget(), "<b>Cats</b>")
        click(dialog.accept_button)
        await until(lambda: "<b>Cats</b>" in [row[1] for row in races.table.texts()])
        races.table.selectAll()
        click(races.delete_button)
        click((await dialog_of(window)).accept_button)
        await history(window, 0)
        races.search.clear()
        assert (await history(window, 1)).table.texts()[0][1] == "About dogs"


@on_qt_loop
async def test_the_leaderboard_sorts_and_keeps_simulated_lanes_apart(serve):
    lanes = [serve(chat.reply("Hi")).lane(model) for model in ("alpha", "beta")]
    async with opened(*lanes, FAST) as window:
        await race(window)
        await race(window)
        await history(window, 2)
        window.history.tabs.choose(1)
        board = window.history.leaderboard
        await until(lambda: len(board.trend.points) == 2)
        board.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
        assert [("beta" in row[0], row[7]) for row in board.table.texts()] == [
            (True, "2"),
            (False, "2"),
        ]
        board.simulated.setChecked(True)
        await until(lambda: len(board.table.texts()) == 1)
        assert board.table.texts()[0][0].endswith("(simulated)")
        window.repaint()


@on_qt_loop
async def test_private_mode_writes_no_text_anywhere(serve, home):
    async with opened(serve(chat.reply("Xylophone")).lane()) as window:
        window.race.prompt_bar.editor.setPlainText("Marzipan")
        window.context.save()
        choose(window.settings_button, "Private mode: save no prompts or replies")
        await race(window)
        assert window.private_mark.isVisible()
        window.context.change(private=False)
        await window.race.start(follow_up=True)
        races = await history(window, 2)
        assert [row[-1] for row in races.table.texts()] == ["Private", "Private"]
        assert not races.rerun_button.isEnabled()
        click(races.replay_button)
        await until(lambda: window.race.player and states(window) == ["Finished"])
        assert "private mode" in window.race.board.panes[0].reply.placeholderText()
    written = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"Marzipan" not in written and b"Xylophone" not in written


@on_qt_loop
async def test_the_first_remote_prompt_waits_for_consent_once(serve, monkeypatch):
    proxy = serve(chat.reply("Hi"))
    monkeypatch.setenv("HTTP_PROXY", proxy.origin)
    async with opened("openai-chat/m@http://model.test/v1") as window:
        click(window.race.prompt_bar.start_button)
        dialog = await dialog_of(window)
        assert proxy.requests == []
        click(dialog.accept_button)
        await until(lambda: states(window) == ["Finished"])
    async with opened() as window:
        await race(window)
        assert len(proxy.requests) == 2


@pytest.fixture
def brisk(monkeypatch):
    for name in ("COUNTDOWN_S", "LINGER_S", "CARD_IN_LOOP_S"):
        monkeypatch.setattr(show, name, 0.05)


@on_qt_loop
async def test_presenting_blind_hides_names_and_addresses(serve, brisk):
    async with opened(SLOW, FAST, serve(response(500)).lane("hidden-model")) as window:
        await press(window, Qt.Key.Key_F11)
        stage = window.stage
        assert window.isFullScreen() and not window.race.isVisible()
        await press(window, Qt.Key.Key_B)
        await press(window, Qt.Key.Key_Space)
        assert stage.show_runner.act is Act.COUNTDOWN
        await until(lambda: stage.show_runner.act is Act.READING)
        assert stage.scene.titles[0].startswith("Lane A")
        assert "hidden-model" not in str([stage.scene.name(i) for i in range(3)])
        await press(window, Qt.Key.Key_R)
        places = [runner.place for runner in runners(stage.scene.lanes, 400)]
        assert dict(zip(stage.scene.titles, places, strict=True)) == {
            "Sprinter (simulated)": 1,
            "Staller (simulated)": 2,
            "hidden-model": None,
        }
        assert "127.0.0.1" not in str([stage.scene.name(i) for i in range(3)])
        window.repaint()
        await press(window, Qt.Key.Key_Escape)
        assert not window.isFullScreen() and states(window) == ["Finished", "Finished", "Failed"]


@on_qt_loop
async def test_a_booth_loop_replays_and_sends_nothing_more(serve, brisk):
    server = serve(0.05, chat.reply("Hi"))
    async with opened(server.lane()) as window:
        window.context.change(booth_loop=True)
        window.present(True)
        window.stage.show_runner.start()
        await until(
            lambda: window.stage.scene.recorded and window.stage.show_runner.act is Act.CARD
        )
        window.present(False)
        assert len(server.requests) == 1 and window.race.player is None
