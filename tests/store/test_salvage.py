"""A history with a bad page loses what that page held, and no more."""

import json
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.chat import ending, words
from tests.support.records import record
from tests.support.server import head
from tests.support.timelines import finished
from tpsgui.cli.main import main
from tpsgui.store import database
from tpsgui.store.history import History

PAGE_BYTES = 4096
FIXTURES = Path(__file__).parents[1] / "fixtures"


def spoil(path, page):
    with path.open("rb+") as file:
        file.seek((page - 1) * PAGE_BYTES)
        file.write(b"\xff" * PAGE_BYTES)


def leaves(path, name):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (root,) = db.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", (name,)
        ).fetchone()
    page = path.read_bytes()[(root - 1) * PAGE_BYTES :][:PAGE_BYTES]
    if page[0] != 5:  # the type of a table's interior page
        return [root]
    cells = (int.from_bytes(page[12 + 2 * n :][:2]) for n in range(int.from_bytes(page[3:5])))
    return [int.from_bytes(page[at : at + 4]) for at in (*cells, 8)]


def read_every_table(history):
    def work(db):
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            db.execute(f"SELECT * FROM {name}").fetchall()
        return db.execute("PRAGMA integrity_check").fetchall()

    return history.database.read(work)


@pytest.fixture(scope="module")
def sound_history(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TPSGUI_HOME", str(tmp_path_factory.mktemp("sound")))
        history = History(print)
    made = [record(finished(1, 50, 40), finished(2, 50, 40), prompt=f"Q{n}.") for n in range(40)]
    history.add(made)
    return history.database.path, {race.id: race for race in made}


@pytest.fixture
def races(sound_history, home):
    path, races = sound_history
    home.mkdir()
    shutil.copy(path, home)
    return races


@pytest.mark.parametrize("table", ["runs", "requests", "outcomes"])
@pytest.mark.parametrize("places", [[0], [-1], [0, 2]])
def test_bad_pages_cost_only_their_own_races(history, races, notices, home, table, places):
    path = history.database.path
    pages, lost_rows = [leaves(path, table)[place] for place in places], 0
    for page in pages:
        lost_rows += int.from_bytes(path.read_bytes()[(page - 1) * PAGE_BYTES + 3 :][:2])
        spoil(path, page)
    damaged = path.read_bytes()
    assert read_every_table(history) == [("ok",)]
    saved = {race.id: history.load(race.id) for race in history.races()}
    lost = len(races) - len(saved)
    assert saved.items() <= races.items()
    most = lost_rows if table == "runs" else lost_rows // 2 + len(pages)  # two rows to a race
    assert 0 < lost <= most
    (kept,), (notice,) = home.glob("*.damaged-*"), notices
    assert kept.read_bytes()[100:] == damaged[100:]  # the header counts changes
    assert f"salvaged {len(saved)} races. {lost} run" in notice and str(kept) in notice


@pytest.mark.parametrize("name", ["competitors", "lane_figures", "run_search", "runs_by_time"])
def test_a_lost_cache_or_index_costs_nothing(history, races, notices, name):
    board = history.leaderboard()
    spoil(history.database.path, leaves(history.database.path, name)[0])
    assert read_every_table(history) == [("ok",)]
    assert (history.leaderboard(), len(history.races("q3."))) == (board, 1)
    assert "salvaged 40 races. It found nothing missing." in notices[0]


def test_lost_prompts_leave_the_figures(history, races, notices):
    spoil(history.database.path, leaves(history.database.path, "cases")[0])
    for race_id, race in races.items():
        assert history.load(race_id).lanes[0].events == race.lanes[0].events
    assert "The prompts of 40 runs were lost." in notices[0]


def test_a_file_cut_short_keeps_its_start(history, races):
    path = history.database.path
    path.write_bytes(path.read_bytes()[: -3 * PAGE_BYTES])
    assert 20 < len(history.races()) < 40
    assert all(history.load(race.id) == races[race.id] for race in history.races())


def test_a_released_history_with_any_bad_page_still_migrates(tmp_path, monkeypatch):
    source, counts = FIXTURES / "history-0763891.sqlite3", []
    for page in range(2, source.stat().st_size // PAGE_BYTES + 1):
        if b"CREATE TABLE" in source.read_bytes()[(page - 1) * PAGE_BYTES :][:PAGE_BYTES]:
            continue  # without the schema, nothing says where the tables are
        monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / str(page)))
        history = History(lambda _: None)
        history.database.path.parent.mkdir()
        spoil(shutil.copy(source, history.database.path), page)
        assert read_every_table(history) == [("ok",)], page
        for run in (runs := history.runs()):
            assert len(list(history.open(run.id).outcomes())) == run.done, page
            assert run.state != "complete" or run.done == run.planned, page
        counts.append(len(runs))
    assert min(counts) > 0 and counts.count(max(counts)) > len(counts) / 2


def test_a_write_during_a_salvage_waits_and_is_kept(history, races, notices, monkeypatch):
    late, salvage, gave_way = record(), database.salvage, threading.Event()
    other = History(notices.append)
    writer = threading.Thread(target=other.add, args=([late],))
    lock = other.database._salvage_lock

    def noting_waits(timeout_s):
        if timeout_s:
            gave_way.set()
        return lock(timeout_s)

    def salvage_beside_a_writer(*connections):
        writer.start()
        assert gave_way.wait(60)
        return salvage(*connections)

    monkeypatch.setattr(other.database, "_salvage_lock", noting_waits)
    monkeypatch.setattr(database, "salvage", salvage_beside_a_writer)
    spoil(history.database.path, leaves(history.database.path, "outcomes")[0])
    read_every_table(history)
    writer.join()
    assert history.load(late.id).id == late.id and len(notices) == 1


def plan_for(server, tmp_path, rounds):
    plan = tmp_path / "plan.toml"
    plan.write_text(f"lanes = ['{server.lane()}']\nrounds = {rounds}\nwarmup = 0")
    return str(plan)


def test_a_benchmark_in_another_process_goes_on_whole(history, races, notices, serve, tmp_path):
    salvaging, sent = threading.Event(), threading.Semaphore(0)

    def gate(_):
        sent.release()
        return salvaging if len(server.requests) == 5 else b""

    server = serve([gate, head(), *words(5), ending(5)])
    spoil(history.database.path, leaves(history.database.path, "outcomes")[1])
    command = [sys.executable, "-m", "tpsgui", "bench", plan_for(server, tmp_path, 60), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        try:
            assert all(sent.acquire(timeout=120) for _ in range(5))
        finally:
            salvaging.set()
        read_every_table(history)
        printed = json.loads(child.stdout.read())
    saved = history.open(printed["id"])
    assert (child.returncode, saved.state, len(list(saved.outcomes()))) == (0, "complete", 60)
    assert len(server.requests) == 60 and "1 benchmark" in notices[0]


def test_a_benchmark_that_lost_requests_resumes(history, notices, serve, tmp_path):
    server = serve([head(), *words(5), ending(5)])
    assert main(["bench", plan_for(server, tmp_path, 30)]) == 0
    spoil(history.database.path, leaves(history.database.path, "outcomes")[1])
    read_every_table(history)
    (run,) = history.benchmarks()
    assert run.state == "interrupted" and f"lost {30 - run.done} requests" in notices[0]
    assert main(["bench", "--resume", run.id]) == 0
    assert (history.open(run.id).request_count, len(server.requests)) == (30, 60 - run.done)


@pytest.mark.parametrize("table", ["cases", "outcomes"])
def test_what_was_salvaged_can_be_exported_and_imported(history, home, tmp_path, table):
    home.mkdir()
    shutil.copy(FIXTURES / "history-0763891.sqlite3", history.database.path)
    history.runs()
    spoil(history.database.path, leaves(history.database.path, table)[-1])
    read_every_table(history)
    for run in history.runs():
        for path in (tmp_path / "run.tpsgui", tmp_path / "run.json"):
            assert main(["export", run.id, str(path)]) == 0
            assert main(["history", "delete", run.id]) == main(["import", str(path)]) == 0
        assert history.open(run.id).request_count >= run.done


def test_damage_met_during_an_export_writes_no_partial_run(history, home, tmp_path, capsys):
    home.mkdir()
    shutil.copy(FIXTURES / "history-38f60a0.sqlite3", history.database.path)
    run = history.benchmarks()[-1]
    spoil(history.database.path, leaves(history.database.path, "outcomes")[0])
    export = ["export", run.id, str(path := tmp_path / "run.tpsgui")]
    assert main(export) == 2 and "repaired while" in capsys.readouterr().err and not path.exists()
    assert main(export) == main(["history", "delete", run.id]) == main(["import", str(path)]) == 0
    assert history.open(run.id).state == "interrupted"
