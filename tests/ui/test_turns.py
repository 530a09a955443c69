from tests.support import chat
from tests.support.racing import until
from tests.support.server import head, response
from tests.support.window import click, dialog_of, on_qt_loop, opened, race
from tpsgui.measure.turns import turns_of


def caching(request):
    """Each turn is 100 tokens longer, and all but the last 100 are cached."""
    messages = request.json["messages"]
    if messages[-1]["content"] == "Fail.":
        return response(400, {"error": {"message": "No."}})
    tokens = 100 * (1 + len(messages) // 2)
    details = {"cached_tokens": tokens - 100}
    usage = chat.usage(40, tokens, cost=tokens / 1e4, prompt_tokens_details=details)
    return [head(), chat.chunk(" word" * 40, finish="stop"), usage, chat.DONE]


async def follow_up(window, text):
    window.race.prompt_bar.editor.setPlainText(text)
    started = await window.race.start(follow_up=True)
    await started.finished.wait()
    await until(window.race.prompt_bar.follow_up_button.isVisible)
    return started


@on_qt_loop
async def test_a_conversation_shows_each_turn_and_what_a_follow_up_sends(serve):
    async with opened(serve(caching).lane()) as window:
        bar, button = window.race.prompt_bar, window.race.board.charts.turns_button
        bar.editor.setPlainText("Hello")
        await race(window)
        await until(bar.follow_up_button.isVisible)
        assert not button.isVisible()
        assert bar.size_note.text().startswith("≈ 1 token in, follow-up ")
        assert int(bar.size_note.text().split()[5]) >= 42
        for text in ("More.", "Fail.", "Again."):
            last = await follow_up(window, text)
        click(button)
        dialog = await dialog_of(window)
        assert [[row[1], *row[3:]] for row in dialog.table.texts()] == [
            ["1", "100", "0", "40", "$0.010", "$0.010"],
            ["2", "200", "100 (50%)", "40", "$0.020", "$0.030"],
            ["3", "300", "200 (67%)", "40", "$0.030", "$0.060"],
        ]
        dialog.accept()
        last.close()
        saved = window.context.racer.history.open(last.id).race().lanes[0]
        assert turns_of(saved) == turns_of(last.lanes[0].timeline)
        await race(window)
        assert not button.isVisible()


@on_qt_loop
async def test_a_zoom_does_not_outlive_its_race(serve):
    async with opened(serve(caching).lane()) as window:
        await race(window)
        view_box = window.race.board.charts.plot.view_box
        view_box.scaleBy((0.1, 0.1))
        await race(window)
        assert view_box.viewRange() == [[0, 1], [0, 1]]
