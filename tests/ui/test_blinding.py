import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt

from tests.support import chat
from tests.support.racing import until
from tests.support.window import on_qt_loop, opened, press
from tpsgui.drawing.text_painter import TextPainter
from tpsgui.providers.blinding import without_lane_names

LANES = [("Groq", "meta-llama/Llama-3.3-70B"), ("", "claude-sonnet-4-5"), ("", "command-r")]


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("I'm Claude 3.5 Sonnet, made by Anthropic.", "I'm •••, made by •••."),
        ("As Meta AI's llama3.3 on Groq", "As •••'s ••• on •••"),
        ("The command 2 feeds a llama on Metal.", "The command 2 feeds a llama on Metal."),
        ("Cohere and Google are firms.", "Cohere and Google are firms."),
    ],
)
def test_the_lanes_names_are_hidden_and_nothing_else(answer, shown):
    assert without_lane_names(answer, LANES, "What is Cohere?") == shown


@on_qt_loop
async def test_the_blind_stage_hides_a_name_in_a_reply_until_the_reveal(serve, monkeypatch):
    drawn, show = [], TextPainter.show

    def noted(painter, blocks, *rest):
        drawn.extend(block.source for block in blocks)
        show(painter, blocks, *rest)

    async with opened(serve(*chat.reply("I am Cla", "ude.")).lane()) as window:
        (lane,) = window.race.session.lanes
        window.race.session.set_lanes([replace(lane, model="claude-haiku-4-5")])
        window.context.change(blind=True, countdown=False)
        await press(window, Qt.Key.Key_F11)
        monkeypatch.setattr(TextPainter, "show", noted)
        await press(window, Qt.Key.Key_Space)
        await until(lambda: "I am •••." in drawn)
        assert "I am Claude." not in drawn
        await press(window, Qt.Key.Key_R)
        await until(lambda: "I am Claude." in drawn)
