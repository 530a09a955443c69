import pytest

from tpsgui.bench.workloads.prompts import cases_for, sample_marker
from tpsgui.model.plan import Plan, Workload


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("length", [25, 50, 51, 500, 1000, 100_000])
def test_synthetic_prompts_have_their_length(count_tokens, length, cached):
    plan = Plan(["a/b"], workload=Workload(length, output_tokens=1000, cached=cached))
    for body in (case.prompt.text for case in cases_for(plan, count_tokens)):
        assert abs(count_tokens(sample_marker(plan) + body) - length) <= 1
        assert "at least 800 words" in body
