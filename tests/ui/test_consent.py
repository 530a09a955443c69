"""The window asks before a key in the prompt is sent, and saves no secret."""

import json

import pytest
from PySide6.QtWidgets import QPushButton

from tests.support.chat import reply
from tests.support.racing import until
from tests.support.window import click, dialog_of, on_qt_loop, opened, race

KEY = "sk-madeup4Prompt9f8e7d6c5b4a3210"


@pytest.mark.parametrize(
    "choice, sent",
    [
        ("Remove it and send", ["Try [key removed]"]),
        ("Send anyway", [f"Try {KEY}"]),
        ("Cancel", []),
    ],
)
@on_qt_loop
async def test_a_key_in_the_prompt_is_asked_about(serve, home, choice, sent):
    server = serve(reply("Hello"))
    async with opened(server.lane()) as window:
        window.race.prompt_bar.editor.set_text(f"Try {KEY}")
        click(window.race.prompt_bar.start_button)
        buttons = (await dialog_of(window)).findChildren(QPushButton)
        click(next(each for each in buttons if each.text() == choice))
        await until(lambda: not window.race.busy)
        assert KEY not in window.race.session.progress[0].timeline.prompt.text
    assert [each.json["messages"][0]["content"] for each in server.requests] == sent
    assert KEY not in (home / "settings.json").read_text("utf-8")


@on_qt_loop
async def test_a_secret_in_old_settings_moves_to_the_keyring(serve, home, memory_keyring):
    server, extra = serve(reply("Hello")), {"mcp": [{"token": KEY}]}
    lane = {"provider": "openai-chat", "model": "m", "base_url": server.url, "extra": extra}
    home.mkdir()
    (home / "settings.json").write_text(json.dumps({"version": 1, "lanes": [lane]}))
    async with opened():
        await until(lambda: KEY not in (home / "settings.json").read_text("utf-8"))
    async with opened() as window:
        await race(window)
    assert server.requests[0].json["mcp"] == extra["mcp"]
