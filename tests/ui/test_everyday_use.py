import json

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtTest import QTest

from tests.support import chat
from tests.support.racing import until
from tests.support.records import record
from tests.support.timelines import ending, finished, stream, timeline, usage
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, race, type_into
from tpsgui.decision.changes import compare
from tpsgui.drawing.headline import headline
from tpsgui.measure.events import End
from tpsgui.measure.timeline import Prompt
from tpsgui.model.round import Round
from tpsgui.ui.history.comparison import final_lanes
from tpsgui.ui.history.winners import winner_of
from tpsgui.wording.race_changes import change_rows, change_summary, changed_settings

QUICK_START, FAST = finished(0.1, 50, 401, label="quick"), finished(2, 200, 401, label="fast")


def lanes(*timelines):
    return final_lanes(record(*timelines), "standard_tokens")


async def listed_races(window, *records):
    window.context.racer.history.add(records)
    window.show_screen(window.history)
    races = window.history.races
    await until(lambda: (rows := races.table.texts()) and all(row[2] for row in rows))
    return races


@pytest.mark.parametrize(("length", "name"), [(20, "quick"), (400, "fast")])
def test_the_winner_is_that_of_the_standings_at_their_length(length, name):
    both = lanes(QUICK_START, FAST)
    assert winner_of(both, length).name == name == headline(both, ["quick", "fast"], length).subject


def test_a_tie_a_failure_and_a_cut_answer_are_not_plain_wins():
    failed = timeline(stream(0.1, 900, 50), End(0.0, "error"), label="failed")
    cut = timeline(stream(0.1, 900, 50), usage(50), ending("token_limit"), label="cut")
    cut = replace(cut, prompt=Prompt("Say words.", max_tokens=4000))
    assert winner_of(lanes(FAST, finished(2, 200, 401, label="b")), 400).name == "Tie: fast, b"
    assert winner_of(lanes(failed, FAST), 400).name == "fast (unopposed)"
    assert winner_of(lanes(failed), 400).name == "No lane was ranked"
    name = winner_of(lanes(FAST, cut), 400).name
    assert name.startswith("⚠") and name.endswith(": cut")


def test_a_change_is_a_signed_difference():
    def summary(*two):
        found = compare(*(Round.alone(each).results(400) for each in two))
        return change_summary(change_rows(found, two[0].label))

    before, after = finished(0.5, 50, 101), finished(0.3, 75, 101)
    assert summary(before, after) == "Vs last time: first token −200 ms, speed +50%"
    assert "token −38 ms" in summary(finished(0.2964, 50, 101), finished(0.2576, 50, 101))
    assert summary(before, before) == "Vs last time: first token 0.0 ms, speed 0%"


def test_two_races_name_the_setting_that_changed():
    harder = replace(FAST, lane=replace(FAST.lane, effort="high"))
    found = compare(record(FAST).results(), record(harder).results())
    (told,) = changed_settings(found, "fast")
    assert told.startswith("You changed the reasoning effort") and told.endswith("to high")


@on_qt_loop
async def test_history_lists_winners_and_compares_any_two_races():
    later = record(finished(1, 400, 401, label="fast"), day=3, prompt="Another")
    async with opened() as window:
        races = await listed_races(window, record(QUICK_START, FAST), record(day=2), later)
        assert races.table.texts()[2][2:6] == ("fast", "2.00 s", "200", "4.00 s")
        flags = QItemSelectionModel.SelectionFlag
        races.table.selectionModel().select(
            races.table.model().index(2, 0), flags.Select | flags.Rows
        )
        click(races.compare_button)
        dialog = await dialog_of(window)
        rows = dialog.table.texts()
        by_figure = {row[1]: row[2:5] for row in rows}
        assert by_figure["Time to first token"] == ("2.00 s", "1.00 s", "−1.00 s")
        assert by_figure["Time for 400 answer tokens"] == ("4.00 s", "2.00 s", "−2.00 s")
        assert by_figure["Standard tokens/s"] == ("200", "400", "+100%")
        assert [(row[0], row[-1]) for row in rows if row[0]] == [
            ("fast", ""),
            ("quick", "Not in the later race"),
        ]
        assert dialog.conditions.text() == "The prompts differ."


@on_qt_loop
async def test_only_a_repeat_of_the_same_prompt_shows_changes_and_a_ghost(serve):
    async with opened(serve(chat.reply("Hello")).lane()) as window:
        board, shown = window.race.board, []
        for text in ("One", "One", "Two"):
            window.race.prompt_bar.editor.setPlainText(text)
            (pane,) = await race(window)
            board.refresh()
            shown.append(
                (
                    pane.change.isVisible(),
                    sum(s.style == "ghost" for s in board.charts.plot.chart.series),
                )
            )
        assert shown == [(False, 0), (True, 1), (False, 0)]
        first = window.context.racer.history
        await until(lambda: [each.done for each in first.races()] == [1, 1, 1])
        window.race.race_again(first.load(first.races()[-1].id))
        await until(lambda: not window.race.busy and board.panes[0].change.isVisible())
        assert board.panes[0].change.text().startswith("Vs last time: first token")


@on_qt_loop
async def test_answers_open_at_their_start_and_scroll_together():
    async with opened() as window:
        races = await listed_races(window, record(finished(1, 900, 1500), finished(1, 900, 3000)))
        click(races.read_button)
        dialog = await dialog_of(window)
        short, long = (reply.verticalScrollBar() for reply in dialog.replies)
        await until(lambda: short.maximum() and short.value() == long.value() == 0)
        QTest.keyClick(dialog.replies[0], Qt.Key.Key_End)
        assert long.value() == long.maximum() > short.maximum()
        dialog.together.setChecked(False)
        QTest.keyClick(dialog.replies[0], Qt.Key.Key_Home)
        assert (short.value(), long.value()) == (0, long.maximum())


@on_qt_loop
async def test_a_prompt_is_saved_with_its_settings_and_without_its_keys(home):
    key = "sk-ant-api03-" + "aB3dE5gH7j" * 5
    async with opened() as window:
        bar = window.race.prompt_bar
        bar.set_prompt(Prompt(f"Check {key}", "Be brief", 50))
        choose(bar.presets_button, "Save this prompt…")
        dialog = await dialog_of(window)
        type_into(dialog.focusWidget(), "Mine")
        click(dialog.accept_button)
        await until(lambda: window.context.settings.saved_prompts)
        bar.set_prompt(Prompt("Other"))
    saved = (home / "settings.json").read_text()
    assert key not in saved and list(json.loads(saved)["saved_prompts"]) == ["Mine"]
    async with opened() as window:
        bar = window.race.prompt_bar
        choose(bar.presets_button, "Mine")
        prompt = bar.prompt()
        assert (prompt.text[:6], prompt.system, prompt.max_tokens) == ("Check ", "Be brief", 50)
        bar.editor.undo()
        assert bar.editor.text() == "Other"
