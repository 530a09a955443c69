import random

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support import chat
from tests.support.racing import until
from tests.support.timelines import ending, finished, timeline
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, press, race
from tests.ui.test_what_is_shown import calling, cut_short, shown
from tpsgui.drawing.fonts import font
from tpsgui.drawing.headline import headline
from tpsgui.drawing.inline_text import cells, shown_text
from tpsgui.drawing.markdown import MarkdownStream
from tpsgui.drawing.names import fitted_title
from tpsgui.drawing.runners import runners
from tpsgui.drawing.scene import Scene
from tpsgui.drawing.stage_lane import time_readout
from tpsgui.drawing.standings_rows import standings_rows
from tpsgui.drawing.theme import DARK
from tpsgui.measure.events import Text
from tpsgui.racing.replay import Replay
from tpsgui.racing.snapshot import snapshots
from tpsgui.ui.present.show import Act

QUICK = finished(0.01, 200, 400)
WHOLE = timeline(Text(0.1, "answer", " word" * 400), ending())


@pytest.mark.parametrize(
    ("lanes", "claim", "detail"),
    [
        ([finished(0.02, 100, 400), QUICK], "B was 2.0× as fast", "runner-up, A"),
        ([QUICK, finished(0.02, 100, 50)], "A was about 2.0× as fast", "≈ 4.01 s"),
        ([QUICK, finished(0.02, 100, 300)], "A was about 2.0× as fast", "4.01 s is projected"),
        ([finished(0.01, 200, 300)] * 2, "A and B tied", "Projected from shorter answers"),
        ([QUICK, finished(0.06, 200, 400)], "A won by 50 ms", "over B"),
        ([QUICK, QUICK], "A and B tied", "each for 400 tokens"),
        ([QUICK, cut_short()], "B came first, but was cut short", "ahead of A"),
        ([calling(0.9), calling(0.3)], "B was 3.0× as fast", "complete tool call"),
        ([finished(1, 133, 400), WHOLE], "A took 4.00 s for 400 tokens", "B could not be ranked"),
        ([WHOLE], "No lane could be ranked", "speed"),
    ],
)
def test_the_headline_says_what_the_figures_allow(lanes, claim, detail):
    found = headline(shown(*lanes), "AB", 400)
    assert f"{found.subject} {found.claim}".strip() == claim and detail in found.detail


@pytest.mark.parametrize("seed", range(8))
def test_a_place_on_the_track_is_the_place_in_the_final_standings(seed):
    pick = random.Random(seed)
    lanes = [
        finished(pick.uniform(0.1, 2), pick.uniform(60, 300), pick.choice([40, 380, 700]))
        for _ in range(4)
    ]
    final = shown(*lanes)
    ranks = {row.standing.lane_index: row.standing.rank for row in standings_rows(final, 400)}
    replay = Replay(lanes)
    for step in range(41):
        replay.seek(replay.duration_s * step / 40)
        for index, runner in enumerate(runners(snapshots(replay.progress), 400, replay.position_s)):
            assert runner.place in (None, ranks[index])
    (winner,) = [index for index, runner in enumerate(runners(final, 400)) if runner.winner]
    assert ranks[winner] == 1 and headline(final, "ABCD", 400).lane_index == winner


def test_a_lanes_time_left_on_stage_is_the_tracks():
    replay = Replay([finished(0.5, 100, 900)])
    for at_s, told in ((2.5, ("Time left", "≈ 2.0 s")), (6.0, ("So far", "6.00 s"))):
        replay.seek(at_s)
        lanes = snapshots(replay.progress)
        readout = time_readout(lanes[0], runners(lanes, 400, at_s)[0])
        assert (readout.title, readout.value) == told


def test_streamed_markdown_is_styled_at_once_and_never_changes_an_earlier_line():
    text = (
        'Use **bold** text\n\n1. One\n\n|a|b|\n|-|-|\n|1|2|\n```python\n"""if\nif"""\nif x\n```\n'
    )
    whole, stream = MarkdownStream(), MarkdownStream()
    whole.add(text)
    for character in text:
        stream.add(character)
        settled = [block for block in stream.blocks() if not block.growing]
        assert settled == whole.blocks()[: len(settled)]
        assert not any("*" in shown_text(block) for block in stream.blocks())
    styles = [cells(block)[0] for block in whole.blocks()[-2:]]
    assert ('if"""', {"string"}) in styles[0] and ("if", {"keyword"}) in styles[1]


def test_names_that_start_alike_stay_apart_when_cut(qapp):
    titles = [f"acme-cloud-llama-{size}b-instruct" for size in (8, 70, 405)]
    assert len({fitted_title(title, titles, font(14), 70) for title in titles}) == 3


@on_qt_loop
async def test_a_lane_keeps_its_colour_when_another_goes_and_after_a_restart():
    async with opened() as window:
        choose(window.race.board.panes[1].header.menu_button, "Remove")
        assert window.race.board.colours == [0, 2, 3]
    async with opened() as window:
        assert window.race.board.colours == [0, 2, 3]


@on_qt_loop
async def test_a_benchmark_of_the_line_up_has_its_colours():
    async with opened() as window:
        choose(window.race.board.panes[1].header.menu_button, "Remove")
        window.show_screen(window.bench)
        lanes, theme = window.bench.form.lanes, window.context.theme
        badge = lanes.list.item(1, 0).icon().pixmap(16).toImage()
        assert badge.pixelColor(2, 8).name() == theme.lane(2)
        assert window.context.theme_for(lanes.lanes[:2]) == theme


@on_qt_loop
async def test_dragging_selects_and_the_card_is_copied(serve):
    async with opened(serve(chat.reply("One 🙂 **two**\nthree")).lane()) as window:
        (pane,) = await race(window)
        QTest.mousePress(pane.reply.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(1, 5))
        QTest.mouseMove(pane.reply.viewport(), QPoint(400, 5))
        QTest.mouseRelease(pane.reply.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(400, 5))
        assert pane.reply.selectedText() == "One 🙂 two"
        choose(window.race.share_button, "Picture or video…")
        dialog = await dialog_of(window)
        click(dialog.shapes.buttons[1])
        click(dialog.copy_button)
        assert QApplication.clipboard().image().size().toTuple() == (1080, 1080)
        QApplication.clipboard().clear()


@on_qt_loop
async def test_a_show_is_saved_stepped_through_and_takes_the_audiences_prompt(serve):
    server = serve(chat.reply("Hi"))
    async with opened(server.lane()) as window:
        window.context.change(countdown=False)
        choose(window.present_button, "Save as a show…")
        dialog = await dialog_of(window)
        dialog.name.setText("Talk")
        dialog.prompts.setPlainText("First\n---\nSecond")
        click(dialog.accept_button)
        await until(lambda: window.context.settings.line_ups)
    async with opened() as window:
        await race(window)
        choose(window.present_button, "Open the show Talk")
        stage = window.stage
        await until(stage.isVisible)
        assert stage.scene.title == "First" and not stage.scene.lanes[0].tally.text
        await press(window, Qt.Key.Key_Right)
        assert stage.scene.title == "Second"
        await press(window, Qt.Key.Key_T)
        QTest.keyClicks(stage.prompt_field, "Best of luck")
        await press(window, Qt.Key.Key_Return)
        await press(window, Qt.Key.Key_Space)
        await until(lambda: stage.show_runner.act is Act.LINGER)
        assert server.requests[-1].json["messages"][-1]["content"] == "Best of luck"
        assert window.isFullScreen() and not window.context.settings.blind


def test_lanes_of_one_name_are_told_apart_in_a_headline():
    assert Scene("", shown(QUICK, QUICK), DARK, 400).titles == ["test · lane", "test · lane #2"]
