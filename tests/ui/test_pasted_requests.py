import json
import shlex

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from tests.support import chat
from tests.support.agents import REQUEST, agent
from tests.support.racing import until
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, race, states
from tpsgui.model.plan_file import read_plan, write_plan
from tpsgui.model.redaction import plan_without_text
from tpsgui.prompts.prompt import Prompt
from tpsgui.system.paths import config_dir

KEY = "sk-test-0123456789abcdef"
TURNS = [
    {"role": "user", "content": "Name a star."},
    {"role": "assistant", "content": "Vega"},
    {"role": "user", "content": "Another?"},
]


def paste(window, what):
    clipboard = QApplication.clipboard()
    clipboard.setImage(what) if isinstance(what, QImage) else clipboard.setText(what)
    window.race.prompt_bar.editor.paste()


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    how = (
        Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    for event in (QDragEnterEvent(QPointF(9, 9), *how), QDropEvent(QPointF(9, 9), *how)):
        QApplication.sendEvent(window.race.prompt_bar.editor.viewport(), event)


@on_qt_loop
async def test_a_dropped_request_and_image_are_taken_and_a_log_is_profiled(tmp_path):
    body, picture = json.dumps({"messages": TURNS}), QImage(8, 8, QImage.Format.Format_RGB32)
    (tmp_path / "request.json").write_text(body)
    (tmp_path / "log.jsonl").write_text(f"{body}\n{body}\n")
    picture.fill(0)
    picture.save(str(tmp_path / "picture.png"))
    async with opened() as window:
        for name in ("request.json", "picture.png", "log.jsonl"):
            drop(window, tmp_path / name)
        prompt = window.race.prompt_bar.prompt()
        assert (prompt.text, len(prompt.earlier), len(prompt.images)) == ("Another?", 2, 1)
        await until(lambda: window.bench.traffic.headline.text().startswith("2 requests"))


@on_qt_loop
async def test_a_pasted_command_loses_its_key_and_offers_its_endpoint(serve):
    server = serve(agent)
    body = shlex.quote(json.dumps(REQUEST | {"seed": 3, "user": "someone"}))
    async with opened(f"anthropic/m@{server.url}") as window:
        bar = window.race.prompt_bar
        paste(
            window, f"curl {server.url}/chat/completions -H 'Authorization: Bearer {KEY}' -d {body}"
        )
        assert bar.editor.text() == "Weather in Oslo?"
        assert "user" in bar.paste_note.text()
        assert "Lane A (m) cannot carry" in bar.refusal.text()
        click(bar.endpoint_button)
        click((await dialog_of(window)).accept_button)
        await until(lambda: len(window.race.session.lanes) == 2)
        window.race.session.remove(window.race.session.progress[0])
        assert bar.refusal.isHidden()
        await race(window)
        (sent,) = server.requests
        assert (sent.headers["authorization"], sent.json["seed"]) == (f"Bearer {KEY}", 3)
    assert not [path for path in config_dir().glob("*.json") if KEY in path.read_text()]


@on_qt_loop
async def test_a_typed_result_serves_every_lane_and_the_task_can_be_raced_again(serve):
    server = serve(agent)
    async with opened(server.lane(), f"anthropic/m@{server.url}") as window:
        screen = window.race
        paste(window, json.dumps(REQUEST))
        click(screen.prompt_bar.edit_button)
        editor = await dialog_of(window)
        editor.agent.setChecked(True)
        click(editor.accept_button)
        await until(lambda: screen.prompt_bar.prompt().max_steps)
        running = await screen.start()
        await until(lambda: states(window) == ["Needs a result"] * 2)
        assert screen.busy
        dialog = await dialog_of(window)
        dialog.field.setPlainText(f"Rain {KEY}")
        click(dialog.accept_button)
        await until(lambda: states(window) == ["Finished"] * 2)
        assert sum(b"Rain [key removed]" in each.body for each in server.requests) == 2
        assert "← Rain" in screen.board.panes[0].reply.toPlainText()
        assert screen.board.charts.plot.chart.key == "waterfall"
        screen.race_again(running.record())
        await until(lambda: states(window) == ["Needs a result"] * 2)
        assert len(server.requests[-1].json["messages"]) == 1
        screen.stop()
        await until(lambda: states(window) == ["Unfinished"] * 2)


@on_qt_loop
async def test_the_editor_refuses_a_broken_schema_and_keeps_the_rest():
    async with opened() as window:
        bar = window.race.prompt_bar
        choose(bar.presets_button, "Agent with three tools")
        before = bar.prompt()
        click(bar.edit_button)
        editor = await dialog_of(window)
        for at in [*range(editor.parts.count()), 2]:
            editor.parts.setCurrentRow(at)
        assert editor.prompt == before
        editor.page.widget().findChildren(QPlainTextEdit)[1].setPlainText("{")
        click(editor.accept_button)
        assert "The parameters of track_order" in editor.problem.text()
        editor.reject()
        assert bar.prompt() == before


@on_qt_loop
async def test_turns_and_an_image_are_rerun_and_repeated_but_not_kept_in_settings(serve, tmp_path):
    server = serve(chat.reply("Rigel"))
    async with opened(server.lane()) as window:
        screen, picture = window.race, QImage(8, 8, QImage.Format.Format_RGB32)
        picture.fill(0)
        paste(window, json.dumps({"messages": TURNS}))
        paste(window, picture)
        assert window.context.settings.prompt.images == ()
        await race(window)
        screen.session.insert(1, screen.session.lanes[0])
        await screen.session.rerun(screen.session.progress[1], Prompt("x"), screen._conditions())
        await until(screen.board.standings.repeat_button.isVisible)
        await until(lambda: states(window) == ["Finished"] * 2)
        first, again = (each.json["messages"] for each in server.requests)
        assert first == again and "data:image/png" in str(first[2])
        click(screen.board.standings.repeat_button)
        click((await dialog_of(window)).accept_button)
        await until(lambda: len(server.requests) > 2)
        assert server.requests[2].json["messages"][1:] == first[1:]
        plan = window.bench.form.plan()
        write_plan(plan, tmp_path / "plan.toml")
        assert read_plan(tmp_path / "plan.toml").workload.request == plan.workload.request
        assert plan_without_text(plan).workload.request == Prompt("(withheld)")
