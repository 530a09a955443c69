from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from tests.support import chat
from tests.support.racing import until
from tests.support.server import head, refused_url, response
from tests.support.window import (
    choose,
    click,
    dialog_of,
    on_qt_loop,
    opened,
    race,
    states,
    type_into,
)
from tpsgui.providers.saved import Endpoint
from tpsgui.store.settings import LineUp
from tpsgui.text.formatting import rate
from tpsgui.ui.history.races import _row
from tpsgui.ui.history.winners import Winners
from tpsgui.ui.lanes.hosts_dialog import _last_races
from tpsgui.wording import facts


def posts(server):
    return [request.json for request in server.requests if request.method == "POST"]


@on_qt_loop
async def test_each_lane_continues_its_own_conversation(serve):
    one, other = serve(chat.reply("Red")), serve(chat.reply("Blue"))
    async with opened(one.lane(), other.lane()) as window:
        bar = window.race.prompt_bar
        bar.editor.setPlainText("A colour?")
        assert bar.follow_up_button.isHidden()
        panes = await race(window)
        bar.editor.setPlainText("Why?")
        await until(bar.follow_up_button.isVisible)
        click(bar.follow_up_button)
        await until(lambda: "turn 2" in panes[1].header.subtitle.text() and not window.race.busy)
        await race(window)
    for server, answer in ((one, "Red"), (other, "Blue")):
        turns = [[message["content"] for message in body["messages"]] for body in posts(server)]
        assert turns == [["A colour?"], ["A colour?", answer, "Why?"], ["Why?"]]


@on_qt_loop
async def test_a_lanes_settings_reach_the_request_and_its_price_the_pane(serve):
    server = serve(lambda r: chat.reply("Hi") if r.method == "POST" else response(404))
    async with opened(server.lane()) as window:
        choose(window.race.board.panes[0].header.menu_button, "Edit…")
        dialog = await dialog_of(window)
        options = dialog.options
        options.effort.setCurrentText("Effort: low")
        type_into(options.max_tokens, "77")
        type_into(options.note, "eu-west")
        type_into(options.prices.input, "1000")
        type_into(options.prices.output, "5000")
        options.extra.setPlainText("{seed: 1}")
        click(dialog.accept_button)
        assert "Extra JSON" in dialog.problem.text() and dialog.isVisible()
        options.extra.setPlainText('{"seed": 1}')
        click(dialog.accept_button)
        await until(lambda: window.race.session.lanes[0].note)
        (pane,) = await race(window)
        assert "eu-west" in pane.header.subtitle.text()
        assert "$0.010" in pane.dashboard.accessibleDescription()
    (body,) = posts(server)
    assert (body["reasoning_effort"], body["max_tokens"], body["seed"]) == ("low", 77, 1)
    assert "temperature" not in body


@on_qt_loop
async def test_the_inspector_shows_events_headers_and_the_servers_timings(serve):
    headers = {"x-request-id": "req-7", "x-ratelimit-remaining-tokens": "99", "Set-Cookie": "a=b"}
    timed = chat.event({"model": "m-2026", "choices": [], "timings": {"predicted_ms": 1500}})
    server = serve(head(200, headers), chat.words(30), timed, chat.ending(30))
    async with opened(server.lane()) as window:
        (pane,) = await race(window)
        click(pane.header.inspect_button)
        inspector = await dialog_of(window)
        *tabs, tool_calls = inspector.tabs.buttons
        assert tool_calls.isHidden()
        for tab in tabs:
            click(tab)
            inspector.repaint()
        assert [row[3] for row in inspector.events.texts()].count("answer") == 30
        click(inspector.curl_button)
        assert f"{server.url}/chat/completions" in QApplication.clipboard().text()
        lane = window.race.board.lanes[0]
        shown = dict(facts.reply_facts(lane))
        assert (shown["Request id"], shown["Returned model"]) == ("req-7", "m-2026")
        assert shown["x-ratelimit-remaining-tokens"] == "99" and "unknown" in shown["Cost"]
        assert {row[0]: row[2] for row in facts.timings(lane)}["Generating"] == "1.50 s"
        assert "set-cookie" not in dict(facts.header_rows(lane))


@on_qt_loop
async def test_a_line_up_is_named_checked_and_found_again(serve):
    specs = (serve(chat.reply("ready")).lane(), f"openai-chat/m@{refused_url()}")
    async with opened(*specs) as window:
        menu = window.race.line_ups.button
        choose(menu, "Save as…")
        dialog = await dialog_of(window)
        type_into(dialog.focusWidget(), "Board meeting")
        click(dialog.accept_button)
        await until(lambda: menu.text() == "Line-up: Board meeting")
        choose(menu, "Check line-up")
        dialog = await dialog_of(window)
        await until(lambda: dialog.summary.text() == "1 of 2 lanes are ready.")
        assert "refused" in dialog.findings[1].text()
        click(dialog.accept_button)
        assert states(window) == ["Ready", "Ready"]
        choose(menu, "Demo")
        await until(lambda: len(states(window)) == 4)
    async with opened() as window:
        choose(window.race.line_ups.button, "Board meeting")
        await until(lambda: tuple(lane.spec for lane in window.race.session.lanes) == specs)


@on_qt_loop
async def test_presets_fill_the_prompt_and_a_huge_one_is_sent_whole(serve):
    server = serve(chat.reply("Hi"))
    async with opened(server.lane()) as window:
        bar = window.race.prompt_bar
        choose(bar.presets_button, "Code")
        assert "Python" in bar.prompt().text
        bar.editor.set_text(huge := "lorem ipsum " * 50_000)
        assert "600,000 characters" in bar.editor.placeholderText()
        await race(window)
    assert posts(server)[0]["messages"][0]["content"] == huge


@on_qt_loop
async def test_editing_a_lane_keeps_its_result_or_its_conversation(serve):
    server = serve(chat.reply("Red"))
    async with opened(server.lane()) as window:
        session = window.race.session
        (pane,) = await race(window)
        session.edit(session.progress[0], replace(session.lanes[0], label="Mine"))
        assert (pane.header.title.text(), pane.reply.toPlainText()) == ("Mine", "Red")
        session.edit(session.progress[0], replace(session.lanes[0], max_tokens=9))
        click(window.race.prompt_bar.follow_up_button)
        await until(lambda: states(window) == ["Finished"])
        assert "Model: Red" in pane.reply.toPlainText()
    assert len(posts(server)[1]["messages"]) == 3


@on_qt_loop
async def test_the_first_real_lane_takes_the_demos_place(serve):
    async with opened() as window:
        catalog = window.context.racer.catalog
        catalog.save(catalog.checked("mine", Endpoint("openai-chat", serve(response(404)).url)))
        window.context.spawn(window.race.lane_actions.add("mine"))
        dialog = await dialog_of(window)
        type_into(dialog.picker.field, "m")
        click(dialog.accept_button)
        await until(lambda: [lane.spec for lane in window.race.session.lanes] == ["mine/m"])


@on_qt_loop
async def test_a_saved_line_up_called_demo_leaves_the_built_in_one():
    async with opened("demo/thinker") as window:
        window.context.change(line_ups={"Demo": LineUp(window.race.session.lanes)})
        for name, count in (("Demo (built in)", 4), ("Demo", 1)):
            choose(window.race.line_ups.button, name)
            await until(lambda count=count: len(states(window)) == count)
            assert window.race.line_ups.button.text() == f"Line-up: {name}"


@on_qt_loop
async def test_the_history_and_the_hosts_dialog_tell_of_a_race_as_it_was(serve):
    words = [chat.event({"model": "qwen3-8b", "choices": []}), *chat.words(40, 0.005)]
    server = serve(head(), *words, chat.ending(80))
    async with opened(server.lane()) as window:
        (lane,) = window.race.session.lanes
        window.race.session.set_lanes([replace(lane, model="llama-3.3-70b")])
        await race(window)
        history = window.context.racer.history
        window.race.session.whole_race.close()
        (saved,), (listed,) = history.races(), history.leaderboard()
        winners = Winners(window.context, lambda: None)
        await until(lambda: winners.of(saved.id).name)
        assert "Another model" in _row(saved, winners.of(saved.id))[-1]
        speed = rate(listed.standard_tokens_per_s, listed.standard_is_estimate)
        assert [*_last_races(history).values()] == [f"{speed} std tokens/s, today"]
