import json

import pytest

from tests.support.billing import priced
from tests.support.chat import reply
from tpsgui.cli.main import main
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
