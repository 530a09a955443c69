import re
from pathlib import Path

import pytest

from tpsgui.model.plan import Plan, PlanLane, Workload
from tpsgui.model.plan_file import checked, read_plan, write_plan
from tpsgui.model.presets import SLOS, WORKLOADS
from tpsgui.system.errors import UserError

LANES = 'lanes = ["demo/sprinter"]\n'


def read(tmp_path, text):
    (tmp_path / "plan.toml").write_text(text, encoding="utf-8-sig")
    return read_plan(tmp_path / "plan.toml")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "needs a list of lanes"),
        ("lanes = [", "not valid TOML"),
        (LANES + "round = 3", 'Did you mean "rounds"'),
        (LANES + "[workload]\nrounds = 3", "belongs at the top"),
        ('lanes = [{lane = "a/b", lable = "x"}]', 'Did you mean "label"'),
        (LANES + "rounds = 0", '"rounds" is wrong'),
        (LANES + "concurrency = [1, 99999]", "a whole number of at most"),
        (LANES + "timeout_s = nan", '"timeout_s" is wrong'),
        (LANES + "version = 2\nnovelty = 1", "newer tpsgui"),
        (LANES + '[workload]\nprompt = "a"\ninput_tokens = 5', "input_tokens and prompt"),
        (LANES + "[slo]\nattainment = 0.9", "needs one of"),
        (LANES + '[checks]\npattern = "("', "not a regular expression"),
        (LANES + "[schedule]\nevery_minutes = 1e-320", "limit of 1,000,000"),
        ('lanes = [{lane = "a/b", input_usd_per_million = 1}]', "both"),
        ('lanes = [{lane = "a/b", extra = {x = 2020-01-01}}]', "JSON cannot"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(tmp_path, text, complaint):
    with pytest.raises(UserError, match=complaint):
        read(tmp_path, text)


def test_a_plan_and_its_prompts_move_together(tmp_path):
    lanes = ["demo/sprinter", PlanLane("a/b", label='é "x"', extra={"top": {"p": 0.5}})]
    plan = Plan(lanes, workload=Workload(prompts=str(tmp_path / "own" / "p.csv")))
    write_plan(plan, tmp_path / "plan.toml")
    assert 'prompts = "own/p.csv"' in (tmp_path / "plan.toml").read_text(encoding="utf-8")
    assert read_plan(tmp_path / "plan.toml") == plan


def test_plans_from_the_window_meet_the_same_rules():
    for workload in WORKLOADS.values():
        for slo in SLOS.values():
            assert checked(Plan(["a/b"], workload=workload, slo=slo)).round_count == 100
    with pytest.raises(UserError, match="warmup"):
        checked(Plan(["a/b"], warmup=-1))


def test_the_manuals_plan_is_sound(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "benchmarks.md").read_text(encoding="utf-8")
    assert read(tmp_path, re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]).slo
