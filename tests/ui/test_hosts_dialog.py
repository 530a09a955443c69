from unittest.mock import AsyncMock

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from tests.support import chat
from tests.support.hosts import SPELLINGS, five_hosts, host, key_of
from tests.support.racing import until
from tests.support.window import (
    click,
    dialog_of,
    on_qt_loop,
    opened,
    pick_file,
    race,
    states,
    type_into,
)
from tpsgui.measure.timeline import Lane
from tpsgui.providers.model_cache import cache_models
from tpsgui.providers.saved import Endpoint
from tpsgui.ui.providers import key_import


@on_qt_loop
async def test_an_env_file_and_a_models_name_make_a_race_of_hosts(serve, memory_keyring, tmp_path):
    _, env_file = five_hosts(serve, tmp_path)
    async with opened() as window:
        click(window.race.add_button)
        dialog = await dialog_of(window)
        click(dialog.import_button)
        await pick_file(dialog, env_file)
        click((await dialog_of(dialog)).accept_button)
        type_into(dialog.search, "Llama 3.3")
        await until(
            lambda: dialog.accept_button.text() == "Add 5 lanes" and not dialog.hosts.waiting
        )
        assert "Imported 5 keys: Groq, Fireworks, Together, Acme Cloud, Lab." in dialog.note.text()
        QTest.keyClick(dialog.search, Qt.Key.Key_Return)
        await until(lambda: window.race.session.lanes[0].provider != "demo")
        assert {lane.model for lane in window.race.session.lanes} == set(SPELLINGS.values())
        panes = await race(window)
        assert [pane.reply.toPlainText() for pane in panes] == ["Hello"] * 5
        titles = {pane.header.title.text() for pane in panes}
        assert titles == {"Groq", "Fireworks", "Together", "Acme Cloud", "Lab"}

        click(window.race.add_button)
        dialog = await dialog_of(window)
        type_into(dialog.search, "llama-3.3-70b")
        await until(lambda: dialog.table.boxes)
        assert dialog.accept_button.text() == "Add lanes"  # each is in the race already
        dialog.reject()


@on_qt_loop
async def test_a_key_pasted_in_a_row_makes_its_host_ready(serve, memory_keyring):
    async with opened() as window:
        catalog, url = window.context.racer.catalog, serve(host("acme", "acme-7b")).url
        catalog.save(catalog.checked("acme", Endpoint("openai-chat", url, key_env="ACME_API_KEY")))
        cache_models(catalog.get("acme"), ["acme-7b"])
        click(window.race.add_button)
        dialog = await dialog_of(window)
        type_into(dialog.search, "acme")
        await until(lambda: dialog.table.key_fields)
        for key in ("wrong-0123456789", key_of("acme")):
            type_into(dialog.table.key_fields["acme"], f"ACME_API_KEY={key}")
            QTest.keyClick(dialog.table.key_fields["acme"], Qt.Key.Key_Return)
            await until(lambda key=key: key in memory_keyring.secrets.values())
            if "wrong" in key:
                await until(lambda: dialog.hosts.problems)
                assert "Refused" in dialog.table.key_fields["acme"].placeholderText()
        await until(lambda: dialog.accept_button.text() == "Add 1 lane")
        click(dialog.accept_button)
        await until(lambda: window.race.session.lanes[0].spec == "acme/acme-7b")


@on_qt_loop
async def test_a_shared_race_shows_each_address_before_a_key_goes_there(
    serve, memory_keyring, monkeypatch
):
    acme, other = serve(host("acme")), serve(chat.reply("Hi"))
    monkeypatch.setenv("GROQ_API_KEY", "gsk-mine-0123456789")
    async with opened() as window:
        catalog = window.context.racer.catalog
        catalog.save(catalog.checked("acme", Endpoint("openai-chat", acme.url, title="Acme")))
        catalog.save(catalog.checked("groq", Endpoint(base_url=other.url)))
        window.race.session.set_lanes([Lane("acme", "m"), Lane("groq", "m")])
        await race(window)
        record = window.race.session.record()
        catalog.remove("acme"), catalog.remove("groq")

        window.race.race_again(record)
        dialog = await dialog_of(window)
        assert acme.url in [each.text() for each in dialog.findChildren(QLabel)]
        assert "api.groq.com" in dialog.choices[1].currentText() and len(acme.requests) == 1
        dialog.choices[1].setCurrentIndex(1)
        assert other.url in dialog.choices[1].currentText()
        type_into(dialog.key_fields[0], key_of("acme"))
        click(dialog.accept_button)
        await until(lambda: states(window) == ["Finished", "Finished"])
        assert len(other.requests) == 2 and "authorization" not in other.requests[-1].headers
        assert catalog.get("groq").base_url == "https://api.groq.com/openai/v1"


@on_qt_loop
async def test_a_shared_races_keys_can_come_from_an_env_file(
    serve, memory_keyring, monkeypatch, tmp_path
):
    acme, env_file = serve(host("acme")), tmp_path / ".env"
    env_file.write_text(f"ACME_API_KEY={key_of('acme')}\nACME_BASE_URL={acme.url}\n")
    monkeypatch.setattr(key_import, "_choose_env_file", AsyncMock(return_value=env_file))
    async with opened() as window:
        catalog = window.context.racer.catalog
        catalog.save(catalog.checked("acme", Endpoint("openai-chat", acme.url, title="Acme")))
        window.race.session.set_lanes([Lane("acme", "m")])
        await race(window)
        record = window.race.session.record()
        catalog.remove("acme")

        window.race.race_again(record)
        click((await dialog_of(window)).import_button)
        click((await dialog_of(window)).accept_button)
        await until(lambda: states(window) == ["Finished"])


@on_qt_loop
async def test_a_narrow_pane_keeps_its_model_and_a_refused_key_readable(serve):
    server = serve(host("acme"))
    async with opened(*(server.lane(f"accounts/models/{name}") for name in "abcde")) as window:
        window.resize(1264, 684)
        await race(window)
        pane = window.race.board.panes[0]
        await until(pane.key_button.isVisible)
        pane.layout().activate()
        assert "accounts/" not in pane.header.subtitle.text()
        gauge = pane.dashboard
        assert gauge.isHidden() or gauge.geometry().bottom() < pane.failure.y()
