"""Masks give no hold on their secrets, and what was stored with unsalted ones still works."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.cli.test_secrets import shown
from tests.store.test_migration_3 import FIXTURES, printed
from tests.store.test_migration_4 import everything_on_disk, install
from tests.support.chat import reply
from tpsgui.cli.main import main
from tpsgui.system.masks import mask_for

UNSALTED = re.compile(r"••••secret-[0-9a-f]{6}\b")
LANE = "openai-chat/m@http://127.0.0.1:9/v1?key=hunter22"
EXTRA = '{"password": "sunshine1"}'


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
