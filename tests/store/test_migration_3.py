"""A history of release 0763891, with private runs, a follow-up and an unfinished benchmark.

The JSON beside it holds what that release printed and exported for each run.
"""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tpsgui.cli.main import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASED = json.loads(gzip.decompress((FIXTURES / "history-0763891.json.gz").read_bytes()))
KILLED = """
import os
from tpsgui.store import migration_3
from tpsgui.store.history import History
move = migration_3._move_benchmark
migration_3._move_benchmark = lambda *arguments: (move(*arguments), os._exit(9))
History(print).runs()
"""


@pytest.fixture(autouse=True)
def old_history(home):
    home.mkdir()
    return shutil.copy(FIXTURES / "history-0763891.sqlite3", home / "history.sqlite3")


def printed(capsys, *command):
    assert main([*command, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def includes(new, old):
    """JSON may gain keys, and nothing else may change."""
    if isinstance(old, dict):
        return all(key in new and includes(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(includes, new, old))
    return new == old


def check_everything_is_there(capsys, tmp_path):
    assert includes(printed(capsys, "history"), RELEASED["history"])
    for run_id, export in RELEASED["exports"].items():
        assert main(["export", run_id, str(file := tmp_path / "export.json")]) == 0
        assert includes(json.loads(file.read_bytes()), export), run_id
    capsys.readouterr()
    board = printed(capsys, "leaderboard", "--simulated")
    assert {lane["key"]: lane["n"] for lane in board} == RELEASED["leaderboard"]
    assert len(printed(capsys, "history", "--search", "PARIS oslo")) == 1


def test_everything_migrates(capsys, tmp_path):
    check_everything_is_there(capsys, tmp_path)


def test_a_kill_in_the_middle_leaves_the_old_history_whole(old_history, capsys, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == 9
    with closing(sqlite3.connect(old_history)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
    check_everything_is_there(capsys, tmp_path)


def test_the_unfinished_benchmark_resumes(capsys):
    (unfinished,) = (run for run in RELEASED["history"] if run.get("state") == "interrupted")
    before = printed(capsys, "history", "show", unfinished["id"])["requests"]
    after = printed(capsys, "bench", "--resume", unfinished["id"])
    assert 0 < len(before) == unfinished["done"] < unfinished["planned"] == len(after["requests"])
    assert (after["state"], after["requests"][: len(before)]) == ("complete", before)
    assert (
        len({(r["lane"], r["concurrency"], r["round"], r["worker"]) for r in after["requests"]})
        == unfinished["planned"]
    )
