"""Mock vendors on real sockets, from a plan to a decision, a regrade and a comparison."""

import csv
import json
import re

import pytest

from tests.support.chat import DONE, chunk, usage
from tests.support.server import head, response
from tpsgui.bench.workloads.vendor_check import vendor_check_cases
from tpsgui.cli.main import main
from tpsgui.store.history import History

NOTES = "The harbour master wrote about the stone bridge. " * 150


@pytest.fixture(autouse=True)
def _quick_start_in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    # A busy test machine rightly gets no decision, which is tested with made-up samples.
    monkeypatch.setattr("tpsgui.analysis.cells._OFTEN", 1)
    monkeypatch.setattr("tpsgui.analysis.slo._OFTEN", 1)


def vendor(wrong=0, cheats=False, failing=0):
    def answer(request):
        text = request.json["messages"][-1]["content"]
        number = int(re.search(r"double (\d+)", text)[1])
        if number % 3 < failing:
            return response(500)
        said = f"Twice {number} is {2 * number + (number % 3 < wrong):,}."
        counts = usage(10, len(text) // (12 if cheats else 4))
        top = head(headers={"x-request-id": f"req-{number}"})
        return [top, chunk(said), chunk(finish="length" if cheats else "stop"), counts, DONE]

    return answer


def write(tmp_path, lanes, count, more="", error=0):
    rows = (
        {"prompt": f"{NOTES}Now double {n}.", "expected": 2 * n + error}
        for n in range(600, 600 + count)
    )
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    tables = (
        f'{{lane = "{server.lane()}", label = "{name}", input_usd_per_million = {usd}, '
        f"output_usd_per_million = {usd}}}"
        for name, (server, usd) in lanes.items()
    )
    (tmp_path / "plan.toml").write_text(
        f"lanes = [{', '.join(tables)}]\nrounds = {count}\nwarmup = 0\nprefer = 'cost'\n"
        f"monthly_requests = 1000000\n{more}\n[workload]\nprompts = 'log.jsonl'\nmax_tokens = 300"
    )
    return "plan.toml"


def test_five_vendors(serve, json_of, tmp_path, capsys):
    lanes = {
        "Wrong": (serve(vendor(wrong=1)), 0.2),
        "Cheat": (serve(vendor(cheats=True)), 0.1),
        "Dear": (serve(vendor()), 9),
        "Weak": (serve(vendor(failing=2)), 0.3),
        "Sound": (serve(vendor()), 1),
    }
    output = json_of("bench", write(tmp_path, lanes, 45, "[slo]\ntotal_s = 60\nattainment = 0.9"))
    found = output["recommendation"]
    assert (found["lane"], found["cheapest"]) == ("Sound", "Sound")
    reasons = {each["lane"]: each["reason"] for each in found["set_aside"]}
    assert reasons.keys() == {"Wrong", "Cheat", "Weak"}
    assert "66.7% of 45 cases right" in reasons["Wrong"]
    assert "part of the prompt" in reasons["Cheat"] and "cut its answer" in reasons["Cheat"]
    assert "SLO on 33.3%" in reasons["Weak"]
    assert [row["correct_share"] for row in output["summary"]] == pytest.approx([2 / 3, 1, 1, 1, 1])
    assert len(output["disagreements"]) == 15
    assert main(["history", "show", output["id"]]) == 0
    assert "Choose Sound: the cheapest vendor that passes every test." in capsys.readouterr().out


def test_corrected_expectations_regrade_a_run_and_a_private_run_keeps_its_grades(
    serve, json_of, tmp_path
):
    lanes = {"Sound": (serve(vendor()), 1)}
    run = json_of("bench", write(tmp_path, lanes, 3, error=1))
    assert [each["correct"] for each in run["requests"]] == [False] * 3
    private = json_of("bench", write(tmp_path, lanes, 3), "--private")
    assert main(["history", "regrade", run["id"], "log.jsonl"]) == 0
    assert main(["history", "regrade", private["id"], "log.jsonl"]) == 2
    for each in (run, private):
        assert json_of("history", "show", each["id"])["summary"][0]["correct_share"] == 1
    assert all(each.grade.correct for each in History(print).open(run["id"]).outcomes())


def test_a_regression_fails_a_nightly_job_on_request(serve, json_of, tmp_path, capsys):
    old, new = (
        json_of("bench", write(tmp_path, {"A": (serve(vendor(wrong)), 1)}, 9))["id"]
        for wrong in (0, 3)
    )
    changes = json_of("compare", old, new, "--fail-on-regression", status=1)["changes"]
    (right,) = (each for each in changes if each["metric"] == "correct_share")
    assert (right["lane"], right["old"], right["new"], right["verdict"]) == ("A", 1, 0, "worse")
    assert main(["compare", old, new]) == 0
    assert "A got worse" in capsys.readouterr().out


def test_the_vendor_check_sends_every_case_and_names_a_missing_feature(
    serve, json_of, tmp_path, capsys
):
    def without_tools(request):
        if "tools" in request.json:
            return response(400, {"error": {"message": "No tools here"}})
        return [head(), chunk("Hello"), chunk(finish="stop"), usage(1, 2500), DONE]

    lanes = json.dumps([serve(without_tools).lane() for _ in range(2)])
    (tmp_path / "p.toml").write_text(f"lanes = {lanes}\n[workload]\nsuite = 'vendor-check'")
    output = json_of("bench", "p.toml")
    assert {each["case"] for each in output["requests"]} == set(range(100))
    assert "these kinds: tool call" in output["recommendation"]["set_aside"][0]["reason"]
    saved = list(History(print).open(output["id"]).cases())
    assert len(saved) == 100 and saved != vendor_check_cases()
    main(["history", "show", output["id"]])
    shown = capsys.readouterr().out
    assert "Not supported" in shown and "About the same" in shown


@pytest.mark.parametrize("private", [False, True])
def test_request_rows_carry_what_a_vendor_can_check(serve, json_of, tmp_path, private):
    plan = write(tmp_path, {"Sound": (serve(vendor()), 1)}, 1)
    json_of("bench", plan, "--report", "r.csv", *["--private"] * private)
    (row,) = csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines())
    wanted = ("req-600", "complete") if private else ("req-600", "stop")
    assert (row["request_id"], row["finish_reason"]) == wanted
