"""Which of a benchmark's text reaches the history, the terminal and each kind of file."""

import csv
import gzip
import json
from pathlib import Path

import pytest

from tests.cli.test_secrets import contents
from tests.reports.test_bench_reports import text_of
from tests.support import chat
from tests.support.server import head, response
from tpsgui.cli.main import main
from tpsgui.store.history import History

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,SmFja2Rhd3M="}}
TOOL = {"type": "function", "function": {"name": "find_order", "description": "Quetzal lookup"}}
ROWS = [
    {"messages": [{"role": "user", "content": "Xylem?"}], "tools": [TOOL], "expected": "Wombat42"},
    {"messages": [{"role": "user", "content": "Refuse Xylem"}]},
    {"messages": [{"role": "user", "content": [IMAGE]}]},
]
IN_FILE = ("Xylem", "Quetzal", "find_order", "Wombat", "SmFja2Rhd3M", "Okapi")
IN_PLAN = ("Zanzibar", "Narwhal", "Ibex", "customers")


@pytest.fixture
def plan(serve, monkeypatch, tmp_path, no_vocabulary):
    def answer(request):
        if b"Refuse" in request.body:
            return response(500, "Cannot read Xylem")
        opening = head(200, {"x-request-id": "req-7", "x-echo": "Xylem"})
        return [opening, chat.chunk("Okapi"), chat.ending(1, finish="stop at Okapi")]

    monkeypatch.chdir(tmp_path)
    Path("customers.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    Path("plan.toml").write_text(
        f"lanes = [{{ lane = '{serve(answer).lane()}', extra = {{ user = 'Ibex' }} }}]\n"
        "rounds = 3\nwarmup = 0\n[workload]\nprompts = 'customers.jsonl'\nsystem = 'Zanzibar'\n"
        "[checks]\ncontains = 'Narwhal'"
    )
    return "plan.toml"


def exported(run_id, suffix, *flags):
    path = Path(f"r{suffix}")
    assert main(["export", run_id, str(path), *flags]) == 0
    return gzip.decompress(path.read_bytes()).decode() if suffix == ".tpsgui" else text_of(path)


def found(words, text):
    return [word for word in words if word in text]


@pytest.mark.parametrize("flag", ["--private", "--withhold-prompts"])
def test_both_flags_withhold_the_same(plan, json_of, home, flag):
    output = json_of("bench", plan, flag)
    flags = [] if flag == "--private" else [flag]
    suffixes = (".html", ".xlsx", ".json", ".tpsgui", ".csv")
    written = json.dumps(output) + "".join(exported(output["id"], s, *flags) for s in suffixes)
    assert found(IN_FILE + IN_PLAN, written + ("" if flags else contents(home))) == []
    row, failed, _ = csv.DictReader(text_of(Path("r.csv")).splitlines())
    assert (row["request_id"], row["finish_reason"]) == ("req-7", "complete")
    assert (row["answer"], row["correct"]) == ("[withheld]", "FALSE")
    assert failed["error"].startswith("The message is withheld")
    assert main(["history", "delete", output["id"]]) == main(["import", "r.tpsgui"]) == 0


def test_reports_leave_out_a_prompt_file_unless_asked(plan, json_of):
    run_id = json_of("bench", plan)["id"]
    for suffix in (".html", ".xlsx", ".pdf"):
        report = exported(run_id, suffix)
        assert (found(IN_FILE, report), found(IN_PLAN, report)) == ([], [*IN_PLAN])
        assert "Okapi" in exported(run_id, suffix, "--include-prompts")
    assert all("Okapi" in exported(run_id, suffix) for suffix in (".csv", ".tpsgui"))


def test_a_private_run_resumes_only_with_the_prompts_that_it_began_with(plan, json_of, capsys):
    text = Path(plan).read_text()
    prices = "input_usd_per_million = 1, output_usd_per_million = 1, extra"
    Path(plan).write_text(text.replace("extra", prices))
    run_id = json_of("bench", plan, "--private", "--cap", "1e-9", status=1)["id"]
    resume = ["--resume", run_id, "--cap", "5"]
    assert main(["bench", *resume]) == 2 and "Give the plan too" in capsys.readouterr().err
    for file, word in [("customers.jsonl", "Xylem"), *((plan, word) for word in IN_PLAN[:3])]:
        before = Path(file).read_text()
        Path(file).write_text(before.replace(word, "Phloem"))
        assert main(["bench", plan, *resume]) == 2
        assert "different prompts" in capsys.readouterr().err
        Path(file).write_text(before)
    assert json_of("bench", plan, *resume)["state"] == "complete"
    assert History(print).open(run_id).prompts_check == ""


def test_a_private_task_resumes_only_with_its_tools_results(tmp_path, json_of, capsys):
    (results := tmp_path / "results.json").write_text('{"look": "red"}')
    prices = "input_usd_per_million = 1, output_usd_per_million = 1"
    (plan := tmp_path / "task.toml").write_text(
        f'lanes = [{{ lane = "demo/sprinter", {prices} }}]\n'
        'workload.tool_results = "results.json"\n'
        'workload.request = { text = "Look.", tools = [{ name = "look" }] }\n'
    )
    run_id = json_of("bench", str(plan), "--private", "--cap", "1e-9", status=1)["id"]
    resume = ["bench", str(plan), "--resume", run_id]
    assert main(resume) == 1  # at the cap again
    results.write_text('{"look": "blue"}')
    assert main(resume) == 2 and "different prompts" in capsys.readouterr().err
