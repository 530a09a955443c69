import multiprocessing
import os
import signal
import threading

import psutil
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QToolTip,
    QWidget,
)

from tests.support import chat
from tests.support.racing import until
from tests.support.server import HANG, head, refused_url, response
from tests.support.window import (
    choose,
    click,
    dialog_of,
    on_qt_loop,
    opened,
    press,
    race,
    rows,
    states,
    type_into,
)
from tpsgui.drawing.theme import DARK, LIGHT
from tpsgui.providers.lanes import parse_lane

FAST, SLOW = "demo/sprinter:ttft=10,tps=600,tokens=240", "demo/staller:stall=0,tps=60,tokens=50"


def titles(window):
    return [pane.header.title.text() for pane in window.race.board.panes]


@on_qt_loop
async def test_first_run_races_the_demo_with_one_click():
    async with opened() as window:
        assert titles(window) == ["Sprinter", "Slow starter", "Thinker", "Staller"]
        assert set(states(window)) == {"Ready"}
        type_into(window.race.prompt_bar.max_tokens, "30")
        panes = await race(window)
        assert set(states(window)) == {"Finished"}
        assert all("Simulated" in pane.header.subtitle.text() for pane in panes)
        assert panes[0].reply.toPlainText().startswith("Keep-alive lets")
        assert "Hit token limit" in panes[0].warnings.text()


@on_qt_loop
async def test_standings_follow_the_unit_and_the_length():
    async with opened(SLOW, FAST) as window:
        await race(window)
        standings = window.race.board.standings
        window.race.board.refresh()
        assert [row[:2] for row in rows(standings.table)] == [["1", "Sprinter"], ["2", "Staller"]]
        before = rows(standings.table)[0]
        standings.unit_box.setCurrentText("Characters/s")
        standings.length_box.setValue(4000)
        after = rows(standings.table)[0]
        assert standings.table.horizontalHeaderItem(4).text() == "4,000 chars take"
        # Without the vocabulary, a speed in tokens is marked as an estimate.
        characters, tokens = (float(row[3].strip("≈ ").replace(",", "")) for row in (after, before))
        assert characters > 3 * tokens
        assert after[4] != before[4]
        for tab in window.race.board.charts.tabs.buttons:
            click(tab)
            assert window.race.board.charts.plot.accessibleName().startswith(tab.text())
            window.repaint()


@on_qt_loop
async def test_keys_start_and_stop_and_the_socket_closes(serve):
    server = serve(head(), chat.chunk("Half an"), HANG)
    async with opened(server.lane()) as window:
        type_into(window.race.prompt_bar.temperature, "0,5")
        await press(window, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
        (pane,) = window.race.board.panes
        await until(lambda: pane.reply.toPlainText() == "Half an")
        await press(window, Qt.Key.Key_Escape)
        await until(lambda: states(window) == ["Stopped"] and server.hung_up.is_set())
        assert pane.reply.toPlainText() == "Half an"
        assert server.requests[0].json["temperature"] == 0.5
        assert "max_tokens" not in server.requests[0].json


@on_qt_loop
async def test_one_lane_stops_and_reruns_with_the_same_prompt(serve):
    go = threading.Event()
    held, other = serve(head(), go, chat.chunk("Now"), chat.ending(1)), serve(chat.reply("Hi"))
    async with opened(held.lane(), other.lane()) as window:
        click(window.race.prompt_bar.start_button)
        await until(lambda: states(window) == ["Waiting", "Finished"])
        choose(window.race.board.panes[0].header.menu_button, "Stop this lane")
        await until(lambda: states(window) == ["Stopped", "Finished"])
        go.set()
        window.race.prompt_bar.editor.setPlainText("Something else")
        choose(window.race.board.panes[0].header.menu_button, "Run this lane again")
        await until(lambda: states(window) == ["Finished", "Finished"])
        assert len(other.requests) == 1
        assert held.requests[1].json == held.requests[0].json


@on_qt_loop
async def test_a_failure_ends_its_lane_alone_and_stays_text(serve):
    hostile = serve(response(500, {"error": {"message": "<b>bold</b> claim"}}))
    cut = serve(head(), chat.chunk("Kept"))
    async with opened(hostile.lane(), cut.lane(), f"openai-chat/m@{refused_url()}", FAST) as window:
        panes = await race(window)
        assert states(window) == ["Failed", "Failed", "Failed", "Finished"]
        assert "<b>bold</b> claim" in panes[0].failure.text()
        assert panes[0].failure.textFormat() is Qt.TextFormat.PlainText
        assert panes[1].reply.toPlainText() == "Kept"
        assert "that the server is running" in panes[2].failure.text()


@on_qt_loop
async def test_markdown_shows_no_html_and_loads_no_image(serve):
    images = serve(response(200))
    text = f"**Bold** <img src='{images.url}/a'> ![cat]({images.url}/b) <script>x</script>"
    async with opened(serve(chat.reply(text)).lane()) as window:
        (pane,) = await race(window)
        shown = f"Bold <img src='{images.url}/a'> [image: cat] <script>x</script>"
        assert pane.reply.toPlainText() == shown
        pane.repaint()
        assert images.requests == []


@on_qt_loop
async def test_reasoning_is_apart_and_folds(serve):
    go = threading.Event()
    steps = (chat.chunk(reasoning="Let me see"), go, chat.chunk("Four"), chat.ending(4))
    async with opened(serve(head(), steps).lane()) as window:
        click(window.race.prompt_bar.start_button)
        (pane,) = window.race.board.panes
        await until(lambda: states(window) == ["Thinking"])
        assert pane.reply.toPlainText() == "Let me see"
        go.set()
        await until(lambda: states(window) == ["Finished"])
        assert pane.reply.toPlainText() == "Four"
        click(pane.fold_button)
        assert pane.reply.toPlainText() == "Let me see\n\nFour"


@on_qt_loop
async def test_selection_and_scroll_position_survive_streaming(serve):
    go = threading.Event()
    steps = (chat.chunk("line\n" * 80), go, chat.chunk("**more**\n" * 80), chat.ending(300))
    async with opened(serve(head(), steps).lane()) as window:
        click(window.race.prompt_bar.start_button)
        view = window.race.board.panes[0].reply
        bar = view.verticalScrollBar()
        await until(lambda: 0 < bar.value() == bar.maximum())
        view.selectAll()
        bar.triggerAction(bar.SliderAction.SliderToMinimum)
        go.set()
        await until(lambda: states(window) == ["Finished"])
        assert view.selectedText().split() == ["line"] * 80
        assert bar.value() == 0
        assert "more" in view.toPlainText() and "**" not in view.toPlainText()


@on_qt_loop
async def test_line_up_and_prompt_survive_a_restart():
    async with opened() as window:
        panes = window.race.board.panes
        choose(panes[0].header.menu_button, "Remove")
        choose(panes[1].header.menu_button, "Duplicate")
        choose(panes[3].header.menu_button, "Move left")
        click(window.race.add_button)
        hosts = await dialog_of(window)
        click(hosts.provider_button)
        dialog = await dialog_of(hosts)
        dialog.pace.tokens_per_s.setValue(777)
        type_into(dialog.options.label_field, "Mine")
        click(dialog.accept_button)
        await until(lambda: len(panes) == 5)
        window.race.prompt_bar.editor.setPlainText("Grüße,\n世界")
        window.race.prompt_bar.system.setPlainText("Be brief.")
    async with opened() as window:
        assert titles(window) == ["Slow starter", "Thinker", "Thinker #2", "Staller", "Mine"]
        assert window.race.session.lanes[-1].model == "sprinter:tps=777"
        prompt = window.race.prompt_bar.prompt()
        assert (prompt.text, prompt.system) == ("Grüße,\n世界", "Be brief.")


@pytest.mark.parametrize("count", [1, 5, 8, 16])
@on_qt_loop
async def test_panes_reflow_without_overlapping(count):
    async with opened(*[FAST] * count) as window:
        await race(window)
        boxes = [pane.geometry() for pane in window.race.board.panes]
        assert (window.width(), window.height()) == (1280, 720)
        assert all(box.right() < window.race.board.grid.viewport().width() for box in boxes)
        assert not any(a.intersects(b) for i, a in enumerate(boxes) for b in boxes[:i])
        assert window.race.add_button.isEnabled() == (count < 16)


@on_qt_loop
async def test_the_window_outlives_its_measuring_process(serve):
    async with opened(serve(head(), chat.chunk("So far"), HANG).lane()) as window:
        click(window.race.prompt_bar.start_button)
        await until(lambda: window.race.board.panes[0].reply.toPlainText())
        os.kill(window.context.racer.engine.pid, signal.SIGTERM)
        await until(lambda: states(window) == ["Failed"])
        assert "measuring process stopped" in window.banner.text.text()
        window.race.session.set_lanes([parse_lane(FAST)])
        await race(window)
        assert states(window) == ["Finished"] and window.banner.isHidden()
    assert not [p for p in psutil.Process().children() if "--child" in p.cmdline()]
    assert not multiprocessing.active_children()  # where the tests fork them


@on_qt_loop
async def test_an_empty_prompt_is_explained():
    async with opened() as window:
        window.race.prompt_bar.editor.clear()
        click(window.race.prompt_bar.start_button)
        await until(window.banner.isVisible)
        assert window.banner.text.text() == "The prompt is empty."
        await until(lambda: window.race.prompt_bar.start_button.text() == "Race")


@on_qt_loop
async def test_figures_explain_themselves_and_controls_have_names():
    async with opened(FAST) as window:
        (pane,) = await race(window)
        pane.dashboard.repaint()
        tips = []
        for box, _ in pane.dashboard.explained:
            point = box.center().toPoint()
            QApplication.sendEvent(pane.dashboard, QHelpEvent(QEvent.Type.ToolTip, point, point))
            tips.append(QToolTip.text())
        # Without the vocabulary the provider's count differs from ours, and is shown too.
        assert len(set(tips)) == len(tips) in (6, 7)
        assert "reading pace" in tips[0] and "first token" in tips[1]
        assert "First token" in pane.dashboard.accessibleDescription()
        for control in window.findChildren(QWidget):
            inner = isinstance(control.parent(), QAbstractSpinBox | QLineEdit)
            if control.isVisible() and not inner:
                if isinstance(control, QAbstractButton):
                    assert control.text() or control.accessibleName()
                elif isinstance(control, QLineEdit | QComboBox | QAbstractSpinBox):
                    assert control.accessibleName()


@on_qt_loop
async def test_the_theme_can_be_chosen():
    async with opened() as window:
        for choice, theme in (("light", LIGHT), ("dark", DARK)):
            window.context.change(theme=choice)
            await until(lambda t=theme: window.grab().toImage().pixelColor(2, 2).name() == t.page)


@on_qt_loop
async def test_damaged_settings_are_kept_and_newer_ones_untouched(home):
    home.mkdir()
    (home / "settings.json").write_text("{oops")
    async with opened() as window:
        assert "damaged" in window.banner.text.text()
    assert [path.read_text() for path in home.glob("settings.json.damaged-*")] == ["{oops"]
    (home / "settings.json").write_text('{"version": 99}')
    async with opened(FAST) as window:
        assert "newer tpsgui" in window.banner.text.text()
    assert (home / "settings.json").read_text() == '{"version": 99}'


@on_qt_loop
async def test_editing_a_demo_lane_keeps_the_pace_that_has_no_box():
    async with opened("demo/sprinter:chunk=5") as window:
        choose(window.race.board.panes[0].header.menu_button, "Edit…")
        dialog = await dialog_of(window)
        dialog.pace.ttft_ms.setValue(70)
        click(dialog.accept_button)
        await until(lambda: window.race.session.lanes[0].model == "sprinter:ttft=70,chunk=5")


@on_qt_loop
async def test_the_prompts_size_follows_its_text():
    async with opened() as window:
        bar = window.race.prompt_bar
        bar.editor.set_text(" word" * 30_000)
        assert bar.size_note.text() == "≈ 30,000 tokens in"
        bar.editor.set_text("")
        assert bar.size_note.text() == ""


@on_qt_loop
async def test_enter_on_a_gauge_explains_its_figures():
    async with opened("demo/sprinter:tokens=1") as window:
        (pane,) = await race(window)
        pane.header.inspect_button.setFocus()
        await press(window, Qt.Key.Key_Tab)
        await press(window, Qt.Key.Key_Return)
        said = [each.text() for each in (await dialog_of(window)).findChildren(QLabel)]
        assert "Time to first token" in " ".join(said)
