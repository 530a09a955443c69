import json
import threading

import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from tests.support import chat
from tests.support.racing import until
from tests.support.server import head
from tests.support.timelines import ending, finished, progress_at, stream, timeline, usage
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, race, rows
from tpsgui.cli.race_output import print_result
from tpsgui.demo.pace import script
from tpsgui.drawing import readouts
from tpsgui.drawing.inline_text import shown_text
from tpsgui.drawing.markdown import MarkdownStream
from tpsgui.drawing.reply_blocks import reply_blocks
from tpsgui.drawing.runners import runners
from tpsgui.drawing.standings_rows import column_titles, standings_rows
from tpsgui.measure.events import Text
from tpsgui.racing.snapshot import LaneProgress, snapshots
from tpsgui.store.settings import settings_file
from tpsgui.wording.call_text import indented_json


def shown(*timelines, unit="standard_tokens"):
    return snapshots([LaneProgress(each) for each in timelines], unit)


def last_lines(lane):
    return [shown_text(block) for block in reply_blocks(lane).answer]


def calling(done_s):
    name = Text(0.1, "tool_name", "look_up")
    return timeline(name, Text(done_s, "tool_arguments", '{"city":"Oslo"}'), ending())


def cut_short():
    whole = timeline(stream(0.1, 500, 100), usage(100), ending("token_limit"), label="short")
    return replace(whole, prompt=replace(whole.prompt, max_tokens=1000))


def call_chunk(index=0, **function):
    return chat.chunk(tool_calls=[{"index": index, "id": f"call{index}", "function": function}])


@pytest.mark.parametrize(
    ("unit", "speed", "title"),
    [
        ("standard_tokens", 100, "400 tokens take"),
        ("tokens", 125, "400 tokens take"),
        ("words", 100, "400 words take"),
        ("characters", 500, "400 chars take"),
    ],
)
def test_a_thinkers_row_adds_up_in_every_unit(unit, speed, title):
    parts = stream(0.5, 40, 60, "reasoning"), stream(2, 100, 400), usage(575, 75), ending()
    lanes = shown(timeline(*parts), unit=unit)
    wait, rate, time = (cell.text for cell in standings_rows(lanes, 400)[0].cells)
    assert column_titles(lanes, 400) == ("First answer", "Answer speed", title)
    assert (wait, rate) == ("2.00 s", str(speed))
    assert float(time.removesuffix(" s")) == pytest.approx(2 + 400 / speed, abs=0.015)


def test_a_large_first_arrival_is_stated_since_it_shortens_the_time():
    (row,) = standings_rows(shown(timeline(stream(1, 100, 400, chunk=40), ending())), 400)
    assert (row.cells[2].text, row.cells[2].note) == ("4.60 s", "first 40 came at once")


def test_the_gauge_does_not_jump_to_the_providers_count_which_stands_beside_it():
    whole = timeline(stream(0.2, 240, 480), usage(376), ending())
    (during,), (after,) = snapshots([progress_at(whole, 2.0)]), shown(whole)
    assert readouts.speed(during).value == readouts.speed(after).value == "240"
    small_print = [each.value for each in readouts.small_print(after)]
    assert small_print[:2] == ["480 tokens", "(provider's: 376 at 188/s)"]


@pytest.mark.parametrize(
    ("saved", "unit"),
    [
        ({"unit": "tokens"}, "standard_tokens"),
        ({"unit": "words"}, "words"),
        ({"unit": "tokens", "unit_chosen": True}, "tokens"),
    ],
)
def test_the_old_default_unit_is_not_taken_for_a_choice(saved, unit):
    file = settings_file(pytest.fail)
    file.path.parent.mkdir(parents=True, exist_ok=True)
    file.path.write_text(json.dumps({"version": 1, **saved}))
    assert file.load().unit == unit


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_code_keeps_its_marks_on_stage(size):
    code = ["# a `b` **c**", "    x = (700 / nm) ** 4", "```"]
    text = "\n".join(["# A **bold** `**kw` and 2**4", "````py", *code, "````", "**End** `a ** b"])
    lines = MarkdownStream()
    for start in range(0, len(text), size):
        lines.add(text[start : start + size])
    assert [shown_text(block) for block in lines.blocks()] == [
        "A bold **kw and 2**4",
        *code,
        "End a ** b",
    ]


def test_code_keeps_its_marks_long_after_its_fence_has_scrolled_away():
    (lane,) = shown(timeline(Text(1, "answer", "```\n" + "x = 1\n" * 2000 + "**kw")))
    assert last_lines(lane)[-1] == "**kw"


def test_arguments_are_indented_and_only_ever_grow():
    value = {"a": [1, {"b": 'x, "y": {\\'}], "empty": {}, "none": None}
    text = json.dumps(value)
    whole = indented_json(text)
    assert whole == json.dumps(value, indent=2)
    assert all(whole.startswith(indented_json(text[:end])) for end in range(len(text)))
    assert indented_json("not JSON, at all") == "not JSON, at all"


def test_calls_are_placed_apart_and_a_short_reply_is_marked(capsys):
    timelines = finished(0.5, 100, 400), calling(0.9), cut_short(), calling(0.3)
    lanes = shown(*timelines)
    assert [runner.text for runner in runners(lanes, 400)] == [
        *("2nd  4.49 s", "2nd  call 900 ms", "1st ⚠  ≈ 898 ms", "1st  call 300 ms")
    ]
    assert not any(runner.winner for runner in runners(lanes, 400))
    assert last_lines(lanes[1]) == ["→ look_up", "{", '  "city": "Oslo"', "}"]
    table = standings_rows(lanes, 400)
    assert [(row.standing.lane_index, bool(row.heading)) for row in table] == [
        *((2, False), (0, False), (3, True), (1, False))
    ]
    assert not any(cell.best for cell in table[0].cells)
    print_result([LaneProgress(each) for each in timelines])
    prose, calls = capsys.readouterr().out.split("Tool calls, ranked apart")
    assert "1 ⚠" in prose and "short (cut short)" in prose and '"city": "Oslo"' in prose
    assert "Call complete" in calls and "300 ms" in calls


@on_qt_loop
async def test_the_pane_and_the_inspector_follow_interleaved_calls_to_the_end(serve):
    go_on = threading.Event()
    opening = [call_chunk(name="<b>find", arguments='{"q":"**a'), call_chunk(1, name="wait")]
    rest = [call_chunk(arguments='**"}'), chat.ending(12, "tool_calls")]
    server = serve(head(), chat.chunk("Looking."), opening, go_on, rest)
    async with opened(server.lane()) as window:
        click(window.race.prompt_bar.start_button)
        pane = window.race.board.panes[0]
        so_far = 'Looking.\n\n→ <b>find\n{\n  "q": "**a\n\n→ wait'
        await until(lambda: pane.reply.toPlainText() == so_far)
        click(pane.header.inspect_button)
        inspector = await dialog_of(window)
        assert "Finished" not in inspector.about.text()
        go_on.set()
        await until(lambda: "Finished" in inspector.about.text())
        assert inspector.events.texts()[-1][3] == "end"
        assert "Call 1: <b>find (complete at" in inspector.calls.toPlainText()
        calls = '→ <b>find\n{\n  "q": "**a**"\n}\n\n→ wait'
        await until(lambda: calls in pane.reply.toPlainText())
        choose(pane.header.menu_button, "Copy the answer")
        assert QApplication.clipboard().text() == f"Looking.\n\n{calls}"


@on_qt_loop
async def test_the_demo_calls_a_tool_and_an_edited_lane_is_at_no_new_turn():
    quick = ":ttft=0,tps=2000"
    async with opened(f"demo/tool-caller{quick}", f"demo/sprinter{quick}") as window:
        panes = await race(window)
        session, table = window.race.session, window.race.board.standings.table
        (call,) = session.progress[0].timeline.tool_calls()
        assert (call.name, call.arguments) == (
            script().tool_name,
            json.loads(script().tool_arguments),
        )
        await until(lambda: table.rowCount() == 3 and rows(table)[1][0].startswith("Tool calls"))
        session.edit(session.progress[1], replace(session.lanes[1], temperature=0.5))
        assert session.progress[1].timeline.prompt.earlier
        assert "turn" not in panes[1].header.subtitle.toolTip()


def test_the_count_speed_and_time_add_up_beside_a_reasoning_summary():
    summary, answer = stream(0.2, 7, 40, "reasoning"), stream(6.2, 100, 200)
    (lane,) = shown(timeline(summary, answer, usage(800, 600), ending()))
    answering_s = lane.figures.total_s - lane.figures.first_answer_s
    assert lane.amount == pytest.approx(lane.speed * answering_s, abs=1.01)
    assert [each.value for each in readouts.small_print(lane)][:2] == ["200 tokens", "+ 40 summary"]
    (lane,) = shown(timeline(summary, answer, usage(240, 40), ending()))
    assert (lane.amount, lane.summary_amount) == (240, 0)
