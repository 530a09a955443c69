from PySide6.QtCore import Qt

from tests.support import chat
from tests.support.racing import until
from tests.support.server import refused_url, response
from tests.support.window import click, dialog_of, on_qt_loop, opened, race, type_into

KEY = "sk-made-up-0123456789abcdef"


def model_server(request):
    if request.headers.get("authorization") != f"Bearer {KEY}":
        return response(401, {"error": {"message": f"Bad {request.headers.get('authorization')}"}})
    if request.method == "GET":
        return response(200, {"data": [{"id": "big-model"}, {"id": "small-model"}]})
    return chat.reply("Hello")


def new_endpoint(window, url, key):
    window.show_screen(window.providers)
    click(window.providers.add_button)
    editor = window.providers.editor
    editor.show()
    type_into(editor.name, "mine")
    type_into(editor.base_url, url)
    editor.key.setText(key)
    click(editor.save_button)
    return editor


async def outcome(editor):
    await until(lambda: editor.outcome.text() and editor.save_button.isEnabled())
    return editor.outcome.text()


@on_qt_loop
async def test_add_an_endpoint_pick_a_model_and_race(serve, memory_keyring, home):
    server = serve(model_server)
    async with opened("demo/sprinter:tokens=1") as window:
        editor = new_endpoint(window, f"{server.url}/chat/completions/", f" {KEY}\n")
        assert "lists 2 models" in await outcome(editor)
        assert "system keyring" in editor.key_source.text() and editor.key.text() == ""
        click(editor.lane_button)
        dialog = await dialog_of(window)
        await until(lambda: "2 models" in dialog.picker.status.text())
        type_into(dialog.picker.field, "SMALL")
        assert dialog.picker.list.model().stringList() == ["small-model"]
        type_into(dialog.picker.field, "small")
        dialog.picker.list.setCurrentIndex(dialog.picker.list.model().index(0))
        click(dialog.accept_button)
        await until(lambda: len(window.race.board.panes) == 2)
        assert (await race(window))[1].reply.toPlainText() == "Hello"
    assert server.requests[-1].json["model"] == "small-model"
    assert list(memory_keyring.secrets.values()) == [KEY]
    assert not any(KEY.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


@on_qt_loop
async def test_without_a_keyring_the_key_is_in_memory_and_an_echo_is_masked(serve):
    async with opened() as window:
        editor = new_endpoint(window, serve(model_server).url, "sk-wrong-0123456789")
        text = await outcome(editor)
        assert (
            "memory only" in window.banner.text.text()
            and "HTTP 401" in text
            and "sk-wrong" not in text
        )
        assert "memory" in editor.key_source.text()
        assert editor.outcome.textFormat() is Qt.TextFormat.PlainText


@on_qt_loop
async def test_a_key_bound_for_plain_http_asks_first(memory_keyring):
    async with opened() as window:
        editor = new_endpoint(window, "http://model.test/v1", KEY)
        dialog = await dialog_of(window)
        assert "unencrypted" in dialog.windowTitle()
        dialog.reject()
        await until(editor.save_button.isEnabled)
        assert memory_keyring.secrets == {} and "mine" not in window.context.racer.catalog.all()


@on_qt_loop
async def test_the_screen_names_the_variable_in_use(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    async with opened() as window:
        window.providers.select("openai")
        assert "OPENAI_API_KEY" in window.providers.editor.key_source.text()
        assert window.providers.editor.key_source.text().startswith("In use")


@on_qt_loop
async def test_a_new_address_asks_for_the_key_again(serve, memory_keyring):
    server = serve(model_server)
    async with opened() as window:
        editor = new_endpoint(window, refused_url(), KEY)
        assert "the connection was refused" in await outcome(editor)
        type_into(editor.base_url, server.url)
        click(editor.save_button)
        await until(lambda: "Paste it for the new address" in editor.outcome.text())
        assert server.requests == []
        click(editor.save_button)
        await until(lambda: "No key was sent. HTTP 401" in editor.outcome.text())


@on_qt_loop
async def test_part_of_a_listed_name_is_queried_once(serve, memory_keyring):
    async with opened("demo/sprinter") as window:
        editor = new_endpoint(window, serve(model_server).url, KEY)
        await outcome(editor)
        click(editor.lane_button)
        dialog = await dialog_of(window)
        await until(lambda: "2 models" in dialog.picker.status.text())
        type_into(dialog.picker.field, "small")
        click(dialog.accept_button)
        assert "not listed" in dialog.problem.text()
        click(dialog.accept_button)
        await until(lambda: window.race.session.lanes[-1].model == "small")
