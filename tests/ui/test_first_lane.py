import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support import chat
from tests.support.racing import until
from tests.support.server import response
from tests.support.window import click, dialog_of, on_qt_loop, opened, race, type_into
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.saved import Endpoint, providers_file
from tpsgui.system.errors import UserError

KEY = "sk-made-up-0123456789abcdef"


def vendor(request):
    if request.headers.get("authorization") != f"Bearer {KEY}":
        return response(401, {"error": {"message": "Bad key"}})
    if request.method == "GET":
        return response(200, {"data": [{"id": "big"}, {"id": "small"}]})
    return chat.reply("Hello")


def move_preset(window, name, url):
    catalog = window.context.racer.catalog
    catalog.save(catalog.checked(name, Endpoint(base_url=url, key_env="MOVED_API_KEY")))


async def lane_dialog(window):
    click(window.race.add_button)
    hosts = await dialog_of(window)
    click(hosts.provider_button)
    return await dialog_of(hosts)


@on_qt_loop
async def test_an_endpoint_its_key_and_its_model_are_one_dialog(serve, memory_keyring, home):
    server = serve(vendor)
    async with opened() as window:
        dialog = await lane_dialog(window)
        click(dialog.providers.add_button)
        editor = dialog.editor
        type_into(editor.name, "Acme Cloud")
        type_into(editor.base_url, server.url)
        type_into(editor.key, "sk-wrong-0123456789")
        QTest.keyClick(editor.key, Qt.Key.Key_Return)
        await until(lambda: "401" in editor.outcome.text() and editor.save_button.isEnabled())
        type_into(editor.key, KEY)
        QTest.keyClick(editor.key, Qt.Key.Key_Return)
        await until(lambda: dialog.editor is None)
        assert dialog.picker.list.model().stringList() == ["big", "small"]
        type_into(dialog.picker.field, "small")
        click(dialog.accept_button)
        await until(lambda: len(window.race.board.panes) == 1)
        (pane,) = await race(window)
        assert (pane.header.title.text(), pane.reply.toPlainText()) == (
            "Acme Cloud · small",
            "Hello",
        )
        assert window.race.session.lanes[0].spec == "acme-cloud/small"
    saved = json.loads((home / "providers.json").read_text())
    assert (saved["version"], saved["endpoints"]["acme-cloud"]["title"]) == (1, "Acme Cloud")


@on_qt_loop
async def test_add_saves_a_key_that_was_typed_but_not_connected(serve, memory_keyring):
    async with opened() as window:
        move_preset(window, "groq", serve(vendor).url)
        dialog = await lane_dialog(window)
        dialog.providers.choose("groq")
        click(dialog.change_button)
        type_into(dialog.editor.key, KEY)
        type_into(dialog.picker.field, "unlisted")
        click(dialog.accept_button)
        await until(lambda: window.race.session.lanes[0].spec == "groq/unlisted")
    assert list(memory_keyring.secrets.values()) == [KEY]


@on_qt_loop
async def test_a_provider_with_a_key_in_the_environment_comes_first(serve, monkeypatch):
    monkeypatch.setenv("MOVED_API_KEY", KEY)
    async with opened() as window:
        move_preset(window, "mistral", serve(vendor).url)
        dialog = await lane_dialog(window)
        assert dialog.providers.names()[:3] == ["mistral", "demo", "openai"]
        dialog.providers.choose("mistral")
        assert "MOVED_API_KEY" in dialog.key_note.text() and dialog.editor is None
        await until(lambda: "2 models" in dialog.picker.status.text())
        dialog.reject()


@pytest.mark.parametrize(
    ("title", "name"),
    [("Café (EU)", "cafe-eu"), ("云", "endpoint"), ("Demo", "demo-2"), ("Groq!", "groq-2")],
)
def test_any_title_gives_a_name_that_lanes_can_spell(title, name):
    catalog = Catalog(providers_file(print))
    assert catalog.name_for(title) == name
    with pytest.raises(UserError, match="already"):
        catalog.name_for("OpenAI")
