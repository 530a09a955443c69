import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.records import record
from tpsgui.store import database, rows
from tpsgui.store.history import History
from tpsgui.system.errors import UserError

PRELUDE = """
import os, sqlite3, sys
from tests.support.records import record
from tests.support.timelines import finished
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
history = History(sys.exit)
def attempt(race):
    try:
        history.add([race])
    except UserError as error:
        print(error)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")


def start(script):
    command = [sys.executable, "-u", "-c", PRELUDE + script]
    root = Path(__file__).parents[2]
    return subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True)


def output_of(script):
    with start(script) as child:
        output = child.stdout.read()
    assert child.returncode == 0
    return output


def test_writers_killed_at_any_moment_lose_nothing_they_saved(history, notices):
    script = """
while True:
    race = record(finished(1, 50, 40), finished(2, 50, 40))
    history.add([race])
    print(race.id)
"""
    saved = []
    for pause_s in (0, 0.013, 0.05):
        with ExitStack() as stack:
            children = [stack.enter_context(start(script)) for _ in range(2)]
            for child in children:
                stack.callback(child.kill)
            saved += [child.stdout.readline().strip() for child in children]
            time.sleep(pause_s)
            for child in children:
                child.kill()
                saved += [line.strip() for line in child.stdout if line.endswith("\n")]
    listed = {race.id for race in history.races()}
    assert listed >= set(saved)
    assert all(len(history.load(race_id).lanes) == 2 for race_id in listed)
    assert history.database.read(lambda db: db.execute("PRAGMA integrity_check").fetchone()) == (
        "ok",
    )
    assert not notices


def test_processes_create_and_write_one_database_at_once(history):
    children = [start("for _ in range(15): attempt(record())") for _ in range(3)]
    for _ in range(15):
        history.add([record()])
    assert [child.communicate()[0] for child in children] == [""] * 3
    assert len(history.races()) == 60


@posix
def test_a_file_that_cannot_grow_loses_nothing(history):
    """The kernel refuses the write, as on a full disk, though with another error number."""
    history.add([record()])
    message = output_of("""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
attempt(record(prompt=os.urandom(300_000).hex()))
""")
    assert "the disk is full" in message
    assert len(history.races()) == history.add([record()]) == 1


@posix
def test_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_written(monkeypatch):
    with tempfile.TemporaryDirectory() as name:  # unlike tmp_path, others can reach it
        monkeypatch.setenv("TPSGUI_HOME", name)
        History(print).add([record()])
        Path(name).chmod(0o555)
        count, message = output_of("""
race = record()
if os.getuid() == 0:  # permissions do not bind root
    os.chown(history.database.path, 65534, -1)
    os.setuid(65534)
print(len(history.races()))
attempt(race)
""").splitlines()
    assert count == "1"
    assert "folder is read-only" in message


def test_a_lock_that_is_never_released_is_named(history, monkeypatch):
    history.add([record()])
    monkeypatch.setattr(database, "BUSY_TIMEOUT_S", 0.05)
    with closing(sqlite3.connect(history.database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert len(history.races()) == 1
        with pytest.raises(UserError, match="locked"):
            history.add([record()])


@pytest.mark.parametrize("damage", ["header", "schema", "truncated"])
def test_a_database_that_does_not_open_is_kept_aside_with_its_log(history, home, notices, damage):
    history.add([record()])
    path, log = history.database.path, b"left by a crash" * 9
    sound = path.read_bytes()
    damaged = {
        "header": b"x" * 100 + sound[100:],
        "schema": sound[:100].ljust(len(sound), b"\xff"),
        "truncated": sound[:5000],
    }[damage]
    path.write_bytes(damaged)
    Path(f"{path}-wal").write_bytes(log)
    assert history.add([record()]) == len(history.races()) == 1
    (kept,) = home.glob("*.damaged-*[0-9]")
    assert (kept.read_bytes(), Path(f"{kept}-wal").read_bytes()) == (damaged, log)
    assert len(notices) == 1 and str(kept) in notices[0]


@pytest.mark.parametrize("crashed", [False, True])
def test_a_newer_database_is_refused_untouched(history, home, crashed):
    history.add([record()])
    output_of(f"""
db = sqlite3.connect(history.database.path)
db.execute("PRAGMA user_version = 99")
os._exit(0) if {crashed} else db.close()
""")

    def contents():  # -shm is only an index of the log, rebuilt by any reader
        return {path: path.read_bytes() for path in home.iterdir() if "-shm" not in path.name}

    before = contents()
    for use in (history.races, history.leaderboard, lambda: history.add([record()])):
        with pytest.raises(UserError, match="newer"):
            use()
    assert contents() == before


def test_an_import_that_fails_halfway_changes_nothing(history, monkeypatch):
    insert = rows.insert_run

    def insert_then_fill_the_disk(db, *race, **columns):
        insert(db, *race, **columns)
        db.execute("PRAGMA max_page_count = 1")

    monkeypatch.setattr(rows, "insert_run", insert_then_fill_the_disk)
    with pytest.raises(UserError, match=r"the disk is full\."):
        history.add([record(), record(prompt="long " * 9000)])
    assert history.races() == history.providers() == []


def test_a_deleted_folder_is_made_again(history, home):
    history.add([record()])
    shutil.rmtree(home)
    assert history.add([record()]) == len(history.races()) == 1
