import json

import pytest

from tests.support.billing import priced
from tests.support.chat import reply
from tpsgui.cli.main import main
from tpsgui.grading.grade import Grade
from tpsgui.model.plan import Plan, Workload
from tpsgui.model.plan_file import write_plan

ROWS = [
    {"id": "1", "prompt": "Two and two?", "expected": 4},
    {"id": "2", "prompt": "Pick one.", "expected": 5},
    {"id": "3", "prompt": "Pick one.", "expected": 6},
]


@pytest.fixture
def regrade(serve, history, tmp_path, no_vocabulary):
    """Gives the exit status and the grades, for a lane that always answers 4."""

    def write(rows):
        (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return str(tmp_path / "cases.jsonl")

    plan = Plan([priced(serve(reply("4")))], rounds=3, workload=Workload(prompts=write(ROWS)))
    write_plan(plan, tmp_path / "plan.toml")
    assert main(["bench", str(tmp_path / "plan.toml")]) == 0
    run_id = history.benchmarks()[0].id

    def run(rows):
        status = main(["history", "regrade", run_id, write(rows)])
        return status, [sample.correct for sample in history.open(run_id).results().samples]

    return run


def test_only_a_file_with_the_same_prompts_and_answers_changes_a_grade(regrade):
    unchanged = [True, False, False]
    assert regrade([row | {"prompt": "Another?", "expected": 9} for row in ROWS]) == (2, unchanged)
    assert regrade([{"prompt": row["prompt"]} for row in ROWS]) == (2, unchanged)
    assert regrade([{"prompt": "Pick one.", "expected": n} for n in (4, 7)]) == (2, unchanged)
    mixed = [ROWS[0] | {"prompt": "Another?", "expected": 9}, ROWS[1], ROWS[2] | {"expected": 4}]
    assert regrade(mixed) == (0, [True, False, True])


def test_later_prices_stay_out_of_the_saved_costs(regrade, history):
    def costs():
        saved = history.open(history.benchmarks()[0].id).outcomes(with_prompts=False)
        return [outcome.timeline.cost for outcome in saved]

    before = costs()
    assert main(["price", "A", "900", "900", "--run", history.benchmarks()[0].id]) == 0
    assert regrade([row | {"expected": 4} for row in ROWS]) == (0, [True] * 3)
    assert costs() == before


@pytest.mark.parametrize(("flags", "mark"), [([], "unsettled"), (["--private"], "wrong_answer")])
def test_grades_by_earlier_rules_are_brought_up_to_date_where_the_text_was_kept(
    serve, history, tmp_path, monkeypatch, no_vocabulary, flags, mark
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.jsonl").write_text('{"prompt": "Where?", "expected": "the United States"}')
    lanes, workload = [priced(serve(reply("America")))], Workload(prompts="cases.jsonl")
    write_plan(Plan(lanes, rounds=1, warmup=0, workload=workload), tmp_path / "plan.toml")
    monkeypatch.setattr("tpsgui.run.executor.grade_of", lambda *_: Grade("wrong_answer"))
    assert main(["bench", "plan.toml", *flags]) == 0
    run_id = history.benchmarks()[0].id
    assert main(["export", run_id, "old.tpsgui"]) == 0
    for _ in ("as saved", "imported"):
        saved = history.open(run_id)
        assert saved.results().samples[0].grade.mark == saved.outcome(1).grade.mark == mark
        assert main(["history", "delete", run_id]) == main(["import", "old.tpsgui"]) == 0
