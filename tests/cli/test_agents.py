import csv
import gzip
import json
import subprocess
import sys
import time

import pytest

from tests.support.agents import ANSWER, REQUEST, SIGNATURE, agent
from tests.support.server import HANG, Server
from tpsgui.cli.main import main
from tpsgui.drawing.headline import headline
from tpsgui.measure.events import Headers
from tpsgui.measure.phases import server_timing_s
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Lane, Price, Prompt, Timeline
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.prices import OwnPrices
from tpsgui.racing.replay import Replay
from tpsgui.racing.snapshot import LaneProgress, snapshots
from tpsgui.store.history import History

RESULT = "drizzle-and-nine-degrees"


@pytest.fixture
def server():
    with Server(agent, keep_alive=True) as started:
        yield started


@pytest.fixture
def race(tmp_path, json_of):
    def run(*more, request=REQUEST, results=None, status=0):
        (tmp_path / "request").write_text(json.dumps(request))
        (tmp_path / "results").write_text(
            json.dumps({"weather": RESULT} if results is None else results)
        )
        files = (
            "--request",
            str(tmp_path / "request"),
            "--tool-results",
            str(tmp_path / "results"),
        )
        return json_of("race", *files, "--lane", *more, status=status)

    return run


def test_each_protocol_goes_on_to_its_answer_on_one_connection(race, server):
    protocols = ("openai-chat", "openai-responses", "anthropic")
    lanes = race(*(f"{protocol}/m@{server.url}" for protocol in protocols))["lanes"]
    for lane in lanes:
        first, last = lane["steps"]
        assert first["tool_calls"][0]["arguments"] == {"city": "Oslo"}
        assert (lane["answer"], lane["task_status"]) == (ANSWER, "finished")
        assert lane["task_s"] == first["total_s"] + last["total_s"]
    seconds = [each for each in server.requests if RESULT in each.body.decode()]
    assert len(seconds) == 3 and server.connections == 3
    assert [e.path for e in seconds if SIGNATURE in e.body.decode()] == ["/v1/messages"]


def test_a_lane_that_never_answers_is_not_ranked(race, server, tmp_path):
    found = race(server.lane("looper"), "demo/sprinter:tps=900", "--max-steps", "3", status=1)
    looper = found["lanes"][0]
    assert (len(looper["steps"]), looper["task_status"]) == (3, "step_limit")
    assert main(["export", found["id"], str(tmp_path / "race.csv")]) == 0
    with (tmp_path / "race.csv").open(encoding="utf-8-sig") as file:
        assert [row["rank"] for row in csv.DictReader(file)] == ["", "1"]
    assert History(print).leaderboard() == []


def test_a_call_without_a_result_ends_the_task(race, server):
    assert race(server.lane(), results={}, status=1)["lanes"][0]["task_status"] == "no_result"


def test_the_headline_tells_of_a_winner_that_called_no_tool(race, server):
    record = History(print).load(race(server.lane("guesser"), "demo/sprinter:tps=900")["id"])
    lanes = snapshots([LaneProgress(lane) for lane in record.lanes])
    assert headline(lanes, ["G", "S"], 400)[:2] == ("G", "came first, but called no tool")


def test_the_cost_covers_every_step(race, server):
    OwnPrices(print).set(parse_lane(server.lane()), Price(1000, 10_000))
    (lane,) = race(server.lane())["lanes"]
    assert (lane["cost_usd"], lane["task_cost_usd"]) == pytest.approx((0.2, 0.4))


@pytest.mark.parametrize("name", ["race.json", "race.tpsgui"])
def test_steps_survive_export_import_and_replay(race, server, json_of, tmp_path, capsys, name):
    found, path = race(f"anthropic/m@{server.url}"), str(tmp_path / name)
    before = History(print).load(found["id"])
    assert main(["export", found["id"], path]) == 0
    History(print).delete(found["id"])
    assert main(["import", path]) == 0
    assert History(print).load(found["id"]).lanes == before.lanes
    assert json_of("history", "show", found["id"])["lanes"] == found["lanes"]
    assert main(["inspect", found["id"], "--curl"]) == 0
    printed = capsys.readouterr().out
    assert all(sent.body.decode() in printed for sent in server.requests)
    replay = Replay(before.lanes)
    assert not replay.progress[0].earlier_steps
    replay.seek(replay.duration_s)
    assert snapshots(replay.progress)[0].task.time_s == found["lanes"][0]["task_s"]


def test_private_mode_keeps_the_times_of_steps_and_no_text(race, server, json_of, tmp_path):
    found = race(f"anthropic/m@{server.url}", "--private")
    path = tmp_path / "race.tpsgui"
    assert main(["export", found["id"], str(path)]) == 0
    kept = gzip.decompress(path.read_bytes()).decode()
    assert not [text for text in (RESULT, SIGNATURE, "Oslo", "weather") if text in kept]
    (lane,) = json_of("history", "show", found["id"])["lanes"]
    assert (lane["task_s"], lane["task_status"]) == (found["lanes"][0]["task_s"], "finished")


def test_every_lane_that_cannot_carry_the_request_is_named(server, tmp_path, capsys):
    (path := tmp_path / "request").write_text(json.dumps(REQUEST | {"seed": 1}))
    lanes = [f"{name}/m@{server.url}" for name in ("openai-chat", "openai-responses", "anthropic")]
    assert main(["race", "--request", str(path), "--lane", *lanes]) == 2
    said = capsys.readouterr().err
    assert [f"{lane}: " in said for lane in lanes] == [False, True, True]
    assert "seed" in said and not server.requests


def test_the_example_runs_on_the_demo_lanes(json_of):
    quick = ("demo/sprinter:tps=2000", "demo/thinker:ttft=1,tps=2000")
    lanes = json_of("race", "--example-agent", "--lane", *quick)["lanes"]
    assert [[len(s["tool_calls"]) for s in e["steps"]] for e in lanes] == [[1, 1, 1, 0], [3, 0]]
    assert all("held at the depot" in lane["answer"] for lane in lanes)


def test_server_timing_is_read_by_its_grammar():
    header = 'queue;dur=12.5, miss, db;desc="a, b;dur=9";dur=40, bad;dur=nan'
    events = [Headers(0.1, 200, {"server-timing": header})]
    tally = Tally.of(Timeline(Lane("p", "m"), "l", Prompt(""), events=events))
    assert server_timing_s(tally) == {"queue": 0.0125, "a, b;dur=9": 0.04}


def test_a_kill_keeps_the_steps_that_had_finished(serve, tmp_path, no_vocabulary):
    server = serve(lambda request: agent(request) if len(server.requests) < 3 else HANG)
    (tmp_path / "request").write_text(json.dumps(REQUEST))
    (tmp_path / "results").write_text(json.dumps({"weather": RESULT}))
    command = [sys.executable, "-m", "tpsgui", "race", "--lane", server.lane("looper")]
    command += ["--request", tmp_path / "request", "--tool-results", tmp_path / "results"]
    history, steps = History(print), []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        deadline_s = time.monotonic() + 60
        while len(steps) < 3 and time.monotonic() < deadline_s:
            time.sleep(0.02)
            saved = [each for race in history.races() for each in history.open(race.id).outcomes()]
            steps = saved[0].ended_timeline.steps if saved else []
        child.kill()
    assert [step.events[-1].status for step in steps] == ["ok", "ok", "cancelled"]
    assert main(["export", history.races()[0].id, str(tmp_path / "race.tpsgui")]) == 0
    assert main(["import", str(tmp_path / "race.tpsgui")]) == 0
