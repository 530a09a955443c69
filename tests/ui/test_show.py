"""A show that goes on without its hosts, and a room that votes blind."""

import pytest
from PySide6.QtCore import Qt

from tests.support import chat
from tests.support.racing import until
from tests.support.server import Server
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, press
from tpsgui.model.audience import audience_votes, favourites
from tpsgui.prompts.prompt import Prompt
from tpsgui.providers.lanes import parse_lane
from tpsgui.store.settings import LineUp, Show, settings_file
from tpsgui.system.masks import mask_for
from tpsgui.ui.present import show
from tpsgui.ui.present.show import Act

SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(show, "COUNTDOWN_S", 0.0)
    monkeypatch.setattr(show, "LINGER_S", 0.0)


@on_qt_loop
async def test_one_key_plays_the_rehearsal_after_a_restart_with_the_host_gone():
    with Server(chat.reply("Rehearsed words")) as server:
        async with opened(server.lane()) as window:
            choose(window.present_button, "Rehearse…")
            dialog = await dialog_of(window)
            assert dialog.focusWidget() is dialog.accept_button  # so that Enter does not cancel
            click(dialog.accept_button)
            await until(lambda: window.context.settings.rehearsals)
    async with opened() as window:
        stage, runner = window.stage, window.stage.show_runner
        await press(window, Qt.Key.Key_F11)
        await press(window, Qt.Key.Key_Space)
        await until(lambda: runner.has_failed and "P  play the rehearsal" in stage.scene.footnote)
        assert not stage.scene.alert
        await press(window, Qt.Key.Key_P)
        await until(lambda: runner.act is Act.CARD)
        assert stage.scene.alert.startswith("Recording of ")
        assert stage.scene.lanes[0].timeline.texts()[1] == "Rehearsed words"
        stage.take_prompt("A prompt that was never rehearsed")
        await press(window, Qt.Key.Key_P)
        assert runner.act is Act.READY and not stage.scene.alert


@on_qt_loop
async def test_rehearsals_and_prompts_with_unsalted_masks_are_kept(serve, memory_keyring):
    lane = serve(chat.reply("Rehearsed words")).lane() + "?key=hunter22"
    async with opened() as window:
        window.race.session.set_lanes([window.context.racer.secrets.masked(parse_lane(lane))])
        choose(window.present_button, "Rehearse…")
        click((await dialog_of(window)).accept_button)
        await until(lambda: window.context.settings.rehearsals)
    old = Prompt("Why does ••••secret-9982d8 fail?")
    with settings_file(print).editing() as saved:
        saved.rehearsals = {"from unsalted masks": saved.rehearsals.popitem()[1]}
        saved.saved_prompts, saved.line_ups = {"A": old}, {"B": LineUp([], show=Show([old]))}
    async with opened() as window:
        await press(window, Qt.Key.Key_F11)
        await until(lambda: window.stage.show_runner.rehearsal)
        settings, new = window.context.settings, Prompt(f"Why does {mask_for('hunter22')} fail?")
        assert [settings.saved_prompts["A"], *settings.line_ups["B"].show.prompts] == [new, new]


@on_qt_loop
async def test_the_rooms_vote_goes_to_the_lane_behind_the_letter_and_ends_at_the_reveal(serve):
    lanes = [serve(chat.reply(name)).lane(name) for name in ("one", "two", "three")]
    async with opened(*lanes) as window:
        stage, history = window.stage, window.context.racer.history
        window.context.change(blind=True)
        await press(window, Qt.Key.Key_F11)
        await press(window, Qt.Key.Key_Space)
        await until(lambda: stage.show_runner.act is Act.READING)
        live = window.race.session.whole_race

        def saved_choice():
            live.close()  # waits until the race is saved
            race = history.load(live.id)
            return [race.lanes[index].lane.model for index in favourites(race.votes)]

        for place, key in ((0, Qt.Key.Key_A), (2, Qt.Key.Key_C)):
            await press(window, key, SHIFT)
            wanted = [stage.scene.lanes[place].timeline.lane.model]
            await until(lambda wanted=wanted: saved_choice() == wanted)
        assert stage.scene.vote_note.endswith("preferred Lane C")
        await press(window, Qt.Key.Key_R)
        assert stage.scene.vote_note.endswith(f"preferred {wanted[0]}")
        await press(window, Qt.Key.Key_R)
        await press(window, Qt.Key.Key_B, SHIFT)
        assert stage.scene.favourites == [2]


def test_a_tie_names_every_lane_that_answered():
    assert favourites(audience_votes([3, 0, 2], None, 1.0)) == [0, 2, 3]
    assert favourites(audience_votes([3, 0, 2], 2, 1.0)) == [2]
