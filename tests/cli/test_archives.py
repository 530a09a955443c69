"""Moving runs between machines, and opening one request of a benchmark."""

import gzip
import json
import shlex

import pytest

from tests.support.chat import ending, words
from tests.support.server import head
from tpsgui.cli.main import main
from tpsgui.store import importing
from tpsgui.store.history import History


@pytest.fixture
def server(serve):
    return serve([head(), *words(200, 0.0001), ending(200)])


@pytest.fixture
def benchmark(server, tmp_path, capsys):
    plan = tmp_path / "plan.toml"
    lanes = [server.lane("a"), server.lane("b")]
    plan.write_text(f"lanes = {lanes}\nrounds = 3\nwarmup = 0\n[workload]\nprompt = 'Zanzibar'")
    main(["bench", str(plan), "--json"])
    return json.loads(capsys.readouterr().out)


def shown(capsys, run_id):
    capsys.readouterr()
    assert main(["history", "show", run_id, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def move(monkeypatch, tmp_path):
    return lambda: monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / "elsewhere"))


@pytest.mark.parametrize("batch", [2, 500])
def test_an_archive_moves_a_benchmark_whole(benchmark, tmp_path, move, capsys, monkeypatch, batch):
    monkeypatch.setattr(importing, "_ROWS_IN_A_COMMIT", batch)
    assert main(["export", benchmark["id"], str(archive := tmp_path / "run.tpsgui")]) == 0
    assert archive.stat().st_size < 5000 * len(benchmark["requests"])
    move()
    for said in ("Imported 1 new", "Imported 0 new"):
        assert main(["import", str(archive)]) == 0 and said in capsys.readouterr().out
    assert shown(capsys, benchmark["id"]) == benchmark


def test_an_archive_moves_a_race(server, tmp_path, move, capsys):
    main(["race", "Hi", "--lane", server.lane(), server.lane(), "--json"])
    race = json.loads(capsys.readouterr().out)
    assert main(["export", race["id"], str(archive := tmp_path / "race.tpsgui")]) == 0
    move()
    assert main(["import", str(archive)]) == 0
    assert shown(capsys, race["id"]) == race | {"audience_choice": []}


def test_an_archive_can_withhold_text(benchmark, tmp_path):
    main(["export", benchmark["id"], str(archive := tmp_path / "run.tpsgui"), "--withhold-prompts"])
    lines = gzip.decompress(archive.read_bytes())
    assert b"Zanzibar" not in lines and b" word" not in lines and lines.count(b"\n") == 7


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) * 9 // 10], "not a sound"),
        (
            lambda data: gzip.compress(gzip.decompress(data).rstrip().rpartition(b"\n")[0]),
            "lacks requests",
        ),
        (
            lambda data: gzip.compress(
                gzip.decompress(data).replace(b'"version":1', b'"version":2', 1)
            ),
            "newer tpsgui",
        ),
        (lambda data: gzip.compress(b"a,b"), "not a sound tpsgui archive"),
    ],
)
def test_a_damaged_archive_adds_nothing(
    benchmark, tmp_path, move, capsys, monkeypatch, damage, message
):
    monkeypatch.setattr(importing, "_ROWS_IN_A_COMMIT", 2)
    main(["export", benchmark["id"], str(archive := tmp_path / "run.tpsgui")])
    archive.write_bytes(damage(archive.read_bytes()))
    move()
    assert main(["import", str(archive)]) == 2 and message in capsys.readouterr().err
    count = History(print).database.read(
        lambda db: db.execute("SELECT count(*) FROM runs").fetchone()
    )
    assert count == (0,)


def test_any_request_is_inspected_as_it_was_sent(benchmark, server, capsys):
    fifth = benchmark["requests"][4]
    assert main(["inspect", benchmark["id"], "--request", str(fifth["request"]), "--curl"]) == 0
    body = json.loads(shlex.split(capsys.readouterr().out.replace("\\\n", " "))[-1])
    assert body in [request.json for request in server.requests]
    assert body["messages"][0]["content"] == fifth["prompt"]
    assert main(["inspect", benchmark["id"], "--request", "5"]) == 0
    assert "200 out" in capsys.readouterr().out
    for flags in ([], ["--request", "7"], ["--request", "0"]):
        assert main(["inspect", benchmark["id"], *flags]) == 2
        assert "from 1 to 6" in capsys.readouterr().err


def test_any_round_is_a_race(benchmark):
    race = History(print).open(benchmark["id"]).race(3)
    assert race.name == "Benchmark, round 2"
    assert {lane.prompt.text for lane in race.lanes} == {
        r["prompt"] for r in benchmark["requests"][2:4]
    }
