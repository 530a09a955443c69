"""An agent's task, repeated as a benchmark."""

import json
from pathlib import Path

import pytest

from tests.support.agents import REQUEST, agent
from tpsgui.cli.main import main
from tpsgui.store.history import History

STEP_USD = 100 * 10e-6 + 10 * 100e-6


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys, no_vocabulary):
    monkeypatch.chdir(tmp_path)
    Path("request.json").write_text(json.dumps(REQUEST))
    Path("results.json").write_text(json.dumps({"weather": "rain"}))

    def run(lanes, top="rounds = 6", workload="", flags=()):
        prices = "input_usd_per_million = 10, output_usd_per_million = 100"
        listed = ", ".join(f"{{ lane = '{lane}', {prices} }}" for lane in lanes)
        Path("plan.toml").write_text(
            f"lanes = [{listed}]\nwarmup = 0\n{top}\n[workload]\nprompts = 'request.json'\n"
            f"tool_results = 'results.json'\n{workload}"
        )
        status = main(["bench", "plan.toml", "--json", *flags])
        out, err = capsys.readouterr()
        return status, json.loads(out or "null"), err

    return run


def slow_to_call(request):
    """Its answer is the quicker, and its task the slower."""
    if len(request.json["messages"]) == 1:
        yield 0.2
    yield from agent(request)


@pytest.mark.parametrize("flags", [[], ["--private"]])
def test_the_verdict_and_the_cost_cover_every_step(bench, serve, flags):
    slow, quick = serve(slow_to_call), serve(0.03, agent)
    status, run, _ = bench([slow.lane("slow"), quick.lane("quick")], flags=flags)
    assert status == 0 and len(slow.requests) == len(quick.requests) == 12
    assert slow.requests[1].json["messages"][-1]["content"] == "rain"
    assert {(len(each["steps"]), each["task_status"]) for each in run["requests"]} == {
        (2, "finished")
    }
    saved = History(print).open(run["id"])
    assert saved.spent_usd == pytest.approx(24 * STEP_USD)
    for sample, shown in zip(saved.results().samples, run["requests"], strict=True):
        assert sample.figures.total_s == pytest.approx(shown["task_s"])
        assert sample.figures.total_s >= (0.06 if sample.lane else 0.2)
        assert (sample.figures.input_tokens, sample.cost.usd) == (200, pytest.approx(2 * STEP_USD))


def test_a_lane_that_never_answers_loses_and_one_that_skips_its_tools_is_named(
    bench, serve, capsys
):
    server = serve(0.03, agent)
    lanes = [server.lane("looper"), server.lane("fair"), serve(agent).lane("guesser")]
    _, run, _ = bench(lanes, workload="max_steps = 3")
    ends = {(each["task_status"], len(each["steps"])) for each in run["requests"]}
    assert ends == {("step_limit", 3), ("finished", 2), ("finished", 1)}
    main(["history", "show", run["id"]])
    shown = " ".join(capsys.readouterr().out.split())
    assert "Time for the whole task" in shown and "called no tool in 6 of 6 tasks" in shown


def test_the_cap_holds_at_every_step_and_the_run_resumes(bench, serve, capsys):
    server = serve(agent)
    top = "rounds = 2\nspending_cap_usd = 0.035"
    _, run, _ = bench([server.lane("looper")], top, "max_tokens = 20")
    assert run["state"] == "capped" and 1 < len(server.requests) < 10
    assert History(print).open(run["id"]).spent_usd == pytest.approx(
        len(server.requests) * STEP_USD
    )
    assert run["requests"] == []
    main(["bench", "--resume", run["id"], "--cap", "1", "--json"])
    assert [len(each["steps"]) for each in json.loads(capsys.readouterr().out)["requests"]] == [
        10
    ] * 2


def test_every_step_survives_an_export_and_an_import(bench, serve):
    run_id = bench([serve(agent).lane()], "rounds = 1")[1]["id"]
    before = History(print).open(run_id).outcome(1)
    assert main(["export", run_id, "run.json"]) == main(["history", "delete", run_id]) == 0
    assert main(["import", "run.json"]) == 0
    assert History(print).open(run_id).outcome(1) == before


def test_a_task_cannot_be_sent_at_a_rate(bench):
    status, _, error = bench(["demo/sprinter"], "rate = 1")
    assert status == 2 and "repeated in rounds" in error


def test_a_race_is_repeated_from_the_command_line(bench, serve, capsys):
    flags = ["--request", "request.json", "--tool-results", "results.json", "--repeat", "2"]
    assert main(["race", *flags, "--lane", serve(agent).lane(), "--json"]) == 0
    requests = json.loads(capsys.readouterr().out)["requests"]
    assert [each["task_status"] for each in requests] == ["finished"] * 2
