import itertools
import json
import shutil
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

from tests.support.chat import reply
from tests.support.server import HANG, response
from tpsgui.cli.main import main
from tpsgui.store.calibration import Calibration

FIXTURES = Path(__file__).parents[1] / "fixtures"
HELLO = reply("Hello", " there")


@pytest.fixture(autouse=True)
def _quick_start_in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plan(tmp_path):
    def write(*servers, more=""):
        lanes = json.dumps([server.lane() for server in servers])
        (tmp_path / "plan.toml").write_text(f"lanes = {lanes}\nrounds = 3\nwarmup = 0\n{more}")
        return "plan.toml"

    return write


def test_json_keeps_its_keys_and_a_lane_that_never_succeeds_exits_1(serve, plan, json_of):
    output = json_of("bench", plan(serve(HELLO), serve(response(500))), status=1)
    assert {"id", "requests", "summary", "verdicts"} <= output.keys()
    assert {"lane", "ttft_s", "round", "concurrency", "prompt"} <= output["requests"][0].keys()
    assert [(row["requests"], row["errors"]) for row in output["summary"]] == [(3, 0), (3, 3)]
    (listed,) = json_of("history")
    assert (listed["id"], listed["kind"], listed["failed"]) == (output["id"], "benchmark", 3)


def test_an_unproven_slo_fails_only_on_request(serve, plan, json_of):
    path = plan(serve(HELLO), more="[slo]\ntotal_s = 60")
    assert json_of("bench", path)["slo_passed"] is False
    json_of("bench", path, "--require-slo", status=1)


def test_slips_and_dry_runs_send_nothing(serve, plan, json_of):
    path = plan(server := serve(HELLO))
    assert json_of("bench", path, "--dry-run")["requests"] == 3
    for flags in (["--report", "a.docx"], ["--report", "no/a.html"], ["--require-slo"]):
        assert main(["bench", path, *flags]) == 2
    assert server.requests == json_of("history") == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_or_killed_run_resumes(serve, plan, json_of, name):
    counter = itertools.count(1)
    server = serve(lambda request: HANG if next(counter) == 3 else HELLO)
    command = [sys.executable, "-m", "tpsgui", "bench", plan(server), "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while len(server.requests) < 3 and process.poll() is None:
            time.sleep(0.01)
        (running,) = json_of("history")
        refusals = [
            main([*c, running["id"]]) for c in (["bench", "--resume"], ["history", "delete"])
        ]
        process.send_signal(getattr(signal, name))
        assert (b"--resume" in process.communicate()[1]) == (name == "SIGINT")
    assert (running["state"], refusals) == ("running", [2, 2])
    assert json_of("history")[0]["state"] == "interrupted"
    output = json_of("bench", "--resume", running["id"][:8])
    assert ([each["round"] for each in output["requests"]], len(server.requests)) == ([0, 1, 2], 4)


def test_an_export_imports_once_and_only_if_sound(serve, plan, json_of, tmp_path):
    path = plan(serve(HELLO), more='[workload]\nprompt = "Zanzibar"')
    output = json_of("bench", path, "--report", "whole.json", "--location", "Oslo")
    assert main(["export", output["id"], "bare.json", "--withhold-prompts"]) == 0
    bare, whole = ((tmp_path / f"{name}.json").read_text() for name in ("bare", "whole"))
    assert ("Zanzibar" in bare, "Hello" in bare, whole.count("Zanzibar")) == (False, False, 2)
    assert main(["history", "delete", output["id"]]) == 0
    for old, new in (
        ('"version":1', '"version":2'),
        ('"slot":[0,0,1,null,1,0]', '"slot":[0,0,1,null,0,0]'),
        ('"slot":[0,', '"slot":[1,'),
        ('"body":0', '"body":1'),
        ('"rounds":3', '"rounds":4'),
        ('"status":"ok"', '"status":"cancelled"'),
        ('"private":false', '"private":true'),
        (output["id"], "../id"),
    ):
        (tmp_path / "bad.json").write_text(whole.replace(old, new))
        assert main(["import", "whole.json", "bad.json"]) == 2, new
    assert json_of("history") == []
    assert main(["import", "whole.json", "whole.json", "bare.json"]) == 0
    assert len(json_of("history")) == 1
    assert json_of("history", "show", output["id"]) == output


def test_a_report_compares_locations(serve, plan, json_of, tmp_path):
    path = plan(serve(HELLO))
    ids = [json_of("bench", path, "--location", place)["id"] for place in ("Oslo", "Lima")]
    assert main(["report", *ids, "--out", "both.html"]) == 0
    page = (tmp_path / "both.html").read_text(encoding="utf-8")
    assert "Oslo" in page
    assert "Lima" in page


@pytest.mark.parametrize("fixture", ["history-v2.sqlite3", "benchmark-v1.json"])
def test_a_benchmark_of_the_first_release_opens(fixture, home, json_of):
    if fixture.endswith(".json"):
        assert main(["import", str(FIXTURES / fixture)]) == 0
    else:
        home.mkdir()
        shutil.copy(FIXTURES / fixture, home / "history.sqlite3")
    shown = json_of("history", "show", "fc173c7b")
    quick = shown["summary"][0]
    assert (shown["location"], len(shown["requests"])) == ("Oslo", 4)
    assert (quick["ttft_s"]["p50"], quick["cost"]["per_thousand_usd"]) == pytest.approx(
        (0.02069995, 0.068)
    )
    assert main(["history", "locate", "fc173c7b", "Lima"]) == 0
    assert main(["export", "fc173c7b", "old.html"]) == 0
    assert "Lima" in Path("old.html").read_text(encoding="utf-8")


def test_a_report_made_by_the_run_quotes_the_machine_check(home, tmp_path):
    check = Calibration(datetime(2026, 3, 4, tzinfo=UTC), "0.1.0", 40, 0, 1e-4, 2e-4, 1e-4, 2e-4)
    home.mkdir()
    (home / "calibration.json").write_bytes(msgspec.json.encode({"version": 1, "latest": check}))
    plan, report = tmp_path / "plan.toml", tmp_path / "report.html"
    plan.write_text('lanes = ["demo/sprinter:ttft=1,tokens=5"]\nrounds = 1\nwarmup = 0')
    assert main(["bench", str(plan), "--report", str(report)]) == 0
    assert "Checked on 4 March 2026" in report.read_text(encoding="utf-8")


def test_spending_is_a_floor_while_a_lane_has_no_price(serve, tmp_path, capsys):
    lane = serve(HELLO).lane()
    priced = f'{{ lane = "{lane}", input_usd_per_million = 0, output_usd_per_million = 1e6 }}'
    for lanes, said in ((priced, "≈ $2.00 spent"), (f'{priced}, "{lane}"', "at least $2.00 spent")):
        (tmp_path / "plan.toml").write_text(f"lanes = [{lanes}]\nrounds = 1\nwarmup = 0")
        assert main(["bench", "plan.toml"]) == 0
        assert said in capsys.readouterr().err
