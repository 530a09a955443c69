import pytest

from tpsgui.bench.plans.plan import Plan, Workload
from tpsgui.bench.workloads.prompts import Openings, synthetic_bodies


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("length", [25, 50, 51, 500, 1000, 100_000])
def test_synthetic_prompts_have_their_length(count_tokens, length, cached):
    plan = Plan(["a/b"], workload=Workload(length, output_tokens=1000, cached=cached))
    for body in synthetic_bodies(plan, count_tokens):
        assert abs(count_tokens(Openings(cached).of(7) + body) - length) <= 1
        assert "at least 800 words" in body
