"""What release 38f60a0 saved, and the secrets that the first release saved.

The JSON beside the history holds what that release printed for each run.
"""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing, suppress

import pytest

from tests.cli.test_secrets import IN_BODY, IN_PROMPT, IN_URL, shown
from tests.store.test_migration_3 import FIXTURES, includes, printed
from tpsgui.cli.main import main
from tpsgui.model.upgrades import upgraded_run
from tpsgui.store import migrations
from tpsgui.system.masks import mask_for


def regraded(result):
    """That release called a valid call right, though nothing was expected of it."""
    is_unchecked = result.get("grade") == "right" and result["tool_calls"]
    return result | {"grade": "well_formed", "correct": None} if is_unchecked else result


RELEASED = json.loads(
    gzip.decompress((FIXTURES / "history-38f60a0.json.gz").read_bytes()), object_hook=regraded
)
IDS = {run["name"]: run["id"] for run in RELEASED["history"]}
KILLED_BEFORE_THE_REWRITE = """
import os
from tpsgui.store import database, history
database.Database._rewrite_once = lambda *_: os._exit(9)
history.History(print).runs()
"""


def install(home, name):
    home.mkdir()
    return shutil.copy(FIXTURES / name, home / "history.sqlite3")


def everything_on_disk(folder):
    """Also whatever still unpacks, in a row or not."""
    data = b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())
    pieces, start = [data], 0
    while (start := data.find(b"x^", start) + 1) > 0:  # how zlib starts at our level
        with suppress(zlib.error):
            pieces.append(zlib.decompressobj().decompress(data[start - 1 : start + 1500]))
    return b"".join(pieces).decode(errors="replace").lower()


def requests_of(capsys, run_id):
    run = printed(capsys, "history", "show", run_id)
    return run.get("requests") or run["lanes"]


def test_every_run_opens_as_it_did(home, history, capsys):
    install(home, "history-38f60a0.sqlite3")
    listed = printed(capsys, "history")
    facts = ("id", "name", "state", "done", "planned", "private")
    assert includes(listed, [{key: run[key] for key in facts} for run in RELEASED["history"]])
    for run_id, requests in RELEASED["requests"].items():
        assert includes(requests_of(capsys, run_id), requests)
    assert history.open(IDS["Cached"]).run.plan.workload.cache == "exact"
    assert "customers" not in repr(history.open(IDS["Private"]).run)
    resumed = printed(capsys, "bench", "--resume", IDS["Capped"], "--cap", "1")
    assert (resumed["state"], len(resumed["requests"])) == ("complete", 20)


def test_its_archive_imports(capsys):
    assert main(["import", str(FIXTURES / "archive-38f60a0.tpsgui")]) == 0
    capsys.readouterr()
    assert includes(requests_of(capsys, IDS["Cached"]), RELEASED["requests"][IDS["Cached"]])


def test_a_run_without_rounds_keeps_the_default_of_its_day():
    header = json.loads(gzip.open(FIXTURES / "archive-38f60a0.tpsgui").readline())  # noqa: SIM115
    header["run"]["plan"] |= {"rounds": None, "slo": {"total_s": 1}, "workload": {"cached": True}}
    plan = upgraded_run(json.dumps(header["run"]).encode()).plan
    assert (plan.round_count, plan.workload.cache) == (60, "exact")


def test_a_history_in_a_read_only_folder_opens_unchanged(home, history, monkeypatch):
    before = install(home, "history-38f60a0.sqlite3").read_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)
    assert len(history.runs()) == 5 and history.database.path.read_bytes() == before


@pytest.mark.parametrize("version", [2, 3])
def test_no_copy_of_an_old_secret_is_left(home, capsys, tmp_path, version):
    with closing(sqlite3.connect(install(home, "secrets-in-history.sqlite3"))) as db:
        db.isolation_level = None
        migrations.migrate(db, up_to=version)
        db.executescript(
            f"PRAGMA secure_delete = OFF; CREATE TABLE freed AS SELECT '{IN_URL * 999}';"
            "DROP TABLE freed"
        )
    assert all(each.lower() in everything_on_disk(home) for each in (IN_BODY, IN_URL, IN_PROMPT))
    if version == 3:
        assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_REWRITE]).returncode == 9
    assert len(printed(capsys, "history")) > 1
    assert "madeup" not in everything_on_disk(home)
    text = shown(capsys, tmp_path / "out")
    assert "madeup" not in text and "You sent" in text and mask_for(IN_URL) in text
    assert printed(capsys, "leaderboard")
