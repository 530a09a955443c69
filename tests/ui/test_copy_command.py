"""The copied commands go through a real shell, and must send what the window sent."""

import io
import json
import os
import shutil
import subprocess
import sys

import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from tests.support import chat
from tests.support.agents import REQUEST, agent
from tests.support.racing import until
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, race
from tpsgui.cases.pasted import read_request
from tpsgui.cli.main import main
from tpsgui.measure.timeline import Message, Prompt
from tpsgui.providers.lanes import parse_lane
from tpsgui.run.agent import as_agent
from tpsgui.run.command_line import command_line
from tpsgui.run.race_plans import plan_of_race
from tpsgui.run.setup import Options

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")

AWKWARD = 'It\'s "$HOME" `id` $(id) \\n !! é\nPLAN\n*'
KEY = "hunter2-Correct-Horse-9"


@pytest.fixture
def run(monkeypatch, tmp_path, no_vocabulary):
    """The shell splits the command, and tpsgui then runs in this process, which is quicker."""
    monkeypatch.setattr(shutil, "which", lambda name: name)

    def run(command):
        shell = f"tpsgui() {{ printf '%s\\0' \"$@\"; cat; }}\n{command}"
        done = subprocess.run(["sh", "-c", shell], input=b"", capture_output=True, check=True)
        *words, piped = done.stdout.split(b"\0")
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        return main([word.decode() for word in words])

    return run


@pytest.mark.parametrize(
    ("text", "is_inline"), [(AWKWARD, True), (f"-{AWKWARD}", False), ("a\tb\x1b\u202e", False)]
)
def test_any_text_arrives_unchanged(run, serve, text, is_inline):
    server = serve(chat.reply("Hi"))
    lane = replace(parse_lane(server.lane()), extra={"user": AWKWARD})
    plan = plan_of_race([lane], [Prompt(text, f"-{AWKWARD}", 7, 0.0)], False, 300)
    command = command_line("race", plan, Options()).text
    assert ("--plan" not in command) == is_inline and run(command) == 0
    body = server.requests[0].json
    assert [message["content"] for message in body["messages"]] == [f"-{AWKWARD}", text]
    assert (body["user"], body["max_tokens"], body["temperature"]) == (AWKWARD, 7, 0)


def test_each_lane_keeps_its_own_turns_and_no_key_is_copied(run, serve, monkeypatch):
    server = serve(chat.reply("Hi"))
    lanes = [replace(parse_lane(server.lane(name)), label=name) for name in "ab"]
    turns = [(Message("user", "Star?"), Message("assistant", name)) for name in "ab"]
    plan = plan_of_race(lanes, [Prompt(f"Is {KEY} safe?", earlier=t) for t in turns], True, 300)
    address = lanes[0].base_url.removesuffix("/v1")
    command = command_line("race", plan, Options(url_key=KEY, url_key_origin=address))
    assert KEY not in command.text and command.removed_a_key
    monkeypatch.setenv("API_KEY", KEY)
    assert run(command.text) == 0
    sent = [[message["content"] for message in each.json["messages"]] for each in server.requests]
    assert sent == [["Star?", name, "Is [key removed] safe?"] for name in "ab"]
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_race_refuses_what_it_would_ignore(run, capsys):
    plan = "lanes = ['demo/sprinter']\nspending_cap_usd = 1\n[workload]\nprompt = 'Hi'"
    assert run(f"tpsgui race --plan - <<'X'\n{plan}\nX") == 2
    assert '"spending_cap_usd" is for a benchmark' in capsys.readouterr().err


def test_an_agent_is_repeated_with_one_click_and_both_are_copied(run, serve):
    server, commands = serve(agent), []

    async def copy(button):
        QApplication.clipboard().clear()
        choose(button, "Copy as a command")
        await until(QApplication.clipboard().text)
        commands.append(QApplication.clipboard().text())

    @on_qt_loop
    async def in_window():
        async with opened(server.lane()) as window:
            request = read_request(json.dumps(REQUEST)).prompt
            window.race.prompt_bar.set_prompt(as_agent(request, {"weather": "rain"}))
            await race(window)
            await copy(window.race.share_button)
            await until(window.race.board.standings.repeat_button.isVisible)
            click(window.race.board.standings.repeat_button)
            click((await dialog_of(window)).accept_button)
            await until(lambda: "Finished · 20 of 20" in window.bench.view.status.text())
            assert "whole task" in window.bench.view.details.toPlainText().lower()
            await copy(window.bench.more_button)

    in_window()
    assert len(server.requests) == 2 + 42
    assert run(commands[0]) == 0
    assert [each.json for each in server.requests[-2:]] == [e.json for e in server.requests[:2]]
    assert run(commands[1].replace("rounds = 20", "rounds = 1")) == 0
    assert len(server.requests) == 2 + 42 + 2 + 4
