"""Masks give no hold on their secrets, and what was stored with unsalted ones still works."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from tests.cli.test_secrets import shown
from tests.store.test_migration_3 import FIXTURES, printed
from tests.store.test_migration_4 import everything_on_disk, install
from tests.support.chat import reply
from tpsgui.cli.main import main
from tpsgui.decision.decision import decide
from tpsgui.model.plan_file import read_plan
from tpsgui.model.redaction import run_without_text
from tpsgui.model.run import Run
from tpsgui.model.votes import Vote
from tpsgui.store.history import History
from tpsgui.system.masks import mask_for

UNSALTED = re.compile(r"••••secret-[0-9a-f]{6}\b")
LANE = "openai-chat/m@http://127.0.0.1:9/v1?key=hunter22"
EXTRA = '{"password": "sunshine1"}'
CHECK_BY_1B4CA7B = "d7b74f"
"""Of the prompts of the stored benchmark, had it been private."""


@pytest.fixture
def server(serve, home, memory_keyring, monkeypatch, tmp_path):
    """That of the endpoint "mine", in a home and a keyring as release 1b4ca7b left them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    server = serve(reply("Hello", " there"))
    text = (FIXTURES / "masks-1b4ca7b.json").read_text(encoding="utf-8")
    stored = json.loads(text.replace("ORIGIN", server.origin))
    install(home, "masks-1b4ca7b.sqlite3")
    memory_keyring.secrets |= stored.pop("keyring")
    for name, content in stored.items():
        (tmp_path if name == "race.json" else home).joinpath(name).write_text(json.dumps(content))
    return server


def test_each_computer_masks_a_secret_its_own_way(home, monkeypatch, tmp_path):
    here = mask_for("hunter22")
    assert here != mask_for("hunter23")
    for name, has_the_salt in (("other", False), ("moved", True)):
        if has_the_salt:
            shutil.copytree(home, tmp_path / name)
        monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / name))
        assert (mask_for("hunter22") == here) == has_the_salt


def test_no_unsalted_mask_is_left_or_shown(server, home, capsys, tmp_path):
    assert UNSALTED.search(everything_on_disk(home))
    main(["providers"]), main(["price"])
    text = shown(capsys, tmp_path / "out")
    assert mask_for("hunter22") in text and not UNSALTED.search(text)
    assert json.loads((home / "salt.json").read_text())["salt"] not in text
    for name in ("providers.json", "prices.json"):  # they are salted as they are read
        (home / name).unlink()
    assert not UNSALTED.search(everything_on_disk(home))


def test_a_benchmark_resumes_with_its_secrets(server, capsys):
    (run_id,) = (each["id"] for each in printed(capsys, "history") if each["name"] == "Capped")
    assert printed(capsys, "bench", "--resume", run_id)["state"] == "complete"
    assert [(e.headers["x-auth"], e.json["password"]) for e in server.requests] == [
        ("letmein22", "sunshine1")
    ]


def test_a_saved_plan_still_finds_its_secret(server):
    lane = '{ lane = "mine/m", extra = { password = "••••secret-e77b14" } }'
    Path("plan.toml").write_text(f"rounds = 1\nwarmup = 0\nlanes = [{lane}]", encoding="utf-8")
    assert main(["bench", "plan.toml"]) == 0
    assert server.requests[0].json["password"] == "sunshine1"
    assert read_plan(Path("plan.toml")).plan_lanes[0].extra == {"password": mask_for("sunshine1")}


def test_a_lane_keeps_its_price_its_leaderboard_row_and_its_keyring_entries(
    server, capsys, memory_keyring
):
    entries = dict(memory_keyring.secrets)
    assert main(["race", "Hi", "--lane", LANE, "--extra", EXTRA]) == 1  # nothing listens there
    assert main(["price", LANE]) == 0
    assert "no price" not in "".join(capsys.readouterr())
    assert [row["failures"] for row in printed(capsys, "leaderboard")] == [2]
    assert memory_keyring.secrets == entries


def test_an_import_is_salted(server, home, capsys, tmp_path):
    (home / "history.sqlite3").unlink()
    assert main(["import", "race.json"]) == 0
    text = shown(capsys, tmp_path / "out")
    assert mask_for("sunshine1") in text and not UNSALTED.search(text)


def test_runs_of_two_computers_compare_as_one_lane(serve, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    lane = (
        f'lane = "{serve(reply("Hi")).lane()}?key=hunter22", extra = {{ password = "sunshine1" }}'
    )
    Path("plan.toml").write_text(f"rounds = 1\nwarmup = 0\nlanes = [{{ {lane} }}]")
    ids = []
    for computer in ("theirs", "ours"):
        monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / computer))
        ids.append(printed(capsys, "bench", "plan.toml")["id"])
        assert main(["export", ids[-1], f"{computer}.tpsgui"]) == 0
        capsys.readouterr()
    assert main(["import", "theirs.tpsgui"]) == 0
    capsys.readouterr()
    compared = printed(capsys, "compare", *ids)
    assert compared["changes"] and not compared["settings"]
    both = decide(*(History(print).open(each).results() for each in ids))
    assert [len(entrant.entries) for entrant in both.contest.entrants] == [2]


def test_lanes_that_differ_only_in_their_keys_are_never_mixed_up(serve, capsys, tmp_path):
    lane, plan, ids = serve(reply("Hi")).lane(), tmp_path / "plan.toml", []
    one, other = (
        f'{{ lane = "{lane}?key={key}", max_tokens = {tokens} }}'
        for key, tokens in (("hunter22", 100), ("hunter23", 900))
    )
    for lanes in (f"{one}, {other}", f"{other}, {one}"):
        plan.write_text(f"rounds = 1\nwarmup = 0\nlanes = [{lanes}]\nworkload.prompt = 'Hi'")
        result = printed(capsys, "bench", str(plan))
        assert {e["lane"] for e in result["requests"]} == {e["lane"] for e in result["summary"]}
        ids.append(result["id"])
    assert not printed(capsys, "compare", *ids)["settings"]
    chosen = printed(capsys, "terms", ids[0], "--incumbent", f"{lane}?key=hunter23")
    assert chosen["recommendation"]["incumbent"] == f"{lane}?key={mask_for('hunter23')}"


def test_a_judges_votes_count_once_after_a_visit_to_another_computer(
    server, capsys, monkeypatch, tmp_path, home
):
    (run_id,) = (each["id"] for each in printed(capsys, "history") if each["name"] == "Capped")
    judge = "openai-chat/j@http://127.0.0.1:9/v1?key=••••secret-9982d8"
    vote = Vote(version=1, voter=judge, judge=judge, case=0, lane=0, against=0, score=0, cast_s=1)
    History(print).cast(run_id, [vote])
    assert main(["export", run_id, "old.tpsgui"]) == 0  # unsalted, as an earlier release wrote it
    for name in ("theirs", "ours"):
        monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / name))
        assert main(["import", "old.tpsgui"]) == 0
        assert main(["export", run_id, f"{name}.tpsgui"]) == 0
    before = History(print).open(run_id).votes()
    assert main(["import", "theirs.tpsgui"]) == 0
    assert len(before) == 1 and History(print).open(run_id).votes() == before


def test_a_private_run_of_the_last_release_resumes_only_with_its_own_prompt(server, home, capsys):
    with closing(sqlite3.connect(home / "history.sqlite3")) as db, db:
        query = "SELECT id, heading FROM runs WHERE state = 'interrupted'"
        run_id, heading = db.execute(query).fetchone()
        private = msgspec.json.encode(run_without_text(msgspec.json.decode(heading, type=Run)))
        db.execute(
            "UPDATE runs SET heading = ?, prompts_check = ? WHERE id = ?",
            (private, CHECK_BY_1B4CA7B, run_id),
        )
    plan = 'rounds = 2\nwarmup = 0\nlanes = [{ lane = "mine/m", extra.password = "sunshine1" }]'
    for prompt, status in (("Another", 2), ("Hi", 0)):
        Path("plan.toml").write_text(f"{plan}\nworkload.prompt = '{prompt}'")
        assert main(["bench", "plan.toml", "--resume", run_id]) == status
    assert "different prompts" in capsys.readouterr().err and len(server.requests) == 1
