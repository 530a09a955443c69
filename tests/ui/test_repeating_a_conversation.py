import re

import msgspec
import pytest

from tests.support import chat
from tests.support.racing import until
from tests.support.window import click, dialog_of, on_qt_loop, opened, race
from tpsgui.measure.timeline import Message
from tpsgui.model.plan import Plan, PlanLane
from tpsgui.model.plan_file import checked, read_plan, write_plan
from tpsgui.model.redaction import plan_without_text
from tpsgui.system.errors import UserError

EARLIER = (Message("user", "Name a star."), Message("assistant", "Vega"))


@on_qt_loop
async def test_repeating_a_follow_up_sends_each_lane_its_own_conversation(serve):
    servers = {"Vega": serve(chat.reply("Vega")), "Rigel": serve(chat.reply("Rigel"))}
    async with opened(*(server.lane() for server in servers.values())) as window:
        screen = window.race
        screen.prompt_bar.editor.setPlainText("Name a star.")
        await race(window)
        screen.prompt_bar.editor.setPlainText("Another?")
        await (await screen.start(follow_up=True)).finished.wait()
        screen.prompt_bar.editor.setPlainText("Typed, and never raced")
        await until(screen.board.standings.repeat_button.isVisible)
        click(screen.board.standings.repeat_button)
        click((await dialog_of(window)).accept_button)
        assert "conversation of 1 turn" in window.bench.form.lanes.list.item(0, 1).text()
        await until(lambda: "Finished · 40 of 40" in window.bench.view.status.text())
    for star, server in servers.items():
        sent = [[m["content"] for m in each.json["messages"]] for each in server.requests[2:]]
        assert len({first for first, *_ in sent}) == 21
        for first, *rest in sent:
            assert re.fullmatch(r"\d{12} .*\n\nName a star\.", first)
            assert rest == [star, "Another?"]


def test_earlier_turns_are_kept_by_a_plan_file_and_withheld_from_a_private_plan(tmp_path):
    plan = Plan([PlanLane("demo/sprinter", earlier=EARLIER)])
    write_plan(plan, tmp_path / "plan.toml")
    assert read_plan(tmp_path / "plan.toml") == plan
    assert not re.search(b"star|Vega", msgspec.json.encode(plan_without_text(plan)))


def test_earlier_turns_must_alternate():
    with pytest.raises(UserError, match="user, then assistant"):
        checked(Plan([PlanLane("demo/sprinter", earlier=EARLIER[:1])]))
