"""Cache modes against real llama.cpp, which says how much of each prompt it had cached."""

import json

import pytest

from tests.integration.programs import run_python

pytestmark = pytest.mark.timeout(300)  # the first test also converts and loads the model

SYSTEM = "You answer briefly for a bicycle shop in a small town by the sea. " * 8


def test_cached_tokens_are_those_that_llama_cpp_reused(llama_cpp, race_env, tmp_path):
    def summary_and_counts(mode):
        plan = tmp_path / "plan.toml"
        plan.write_text(
            f'lanes = ["{llama_cpp.lane()}"]\nrounds = 2\n[workload]\nprompt = "Hello?"\n'
            f'system = "{SYSTEM}"\nmax_tokens = 1\ncache = "{mode}"'
        )
        output = json.loads(run_python("-m", "tpsgui", "bench", str(plan), "--json", env=race_env))
        return output["summary"][0], output["requests"][-1]

    none, prefix, (exact, last) = map(summary_and_counts, ("none", "prefix", "exact"))

    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": "Hello?"}]
    assert last["cached_tokens"] == llama_cpp.own_timings(messages)["cache_n"]
    assert [each["cache_hits"] for each in (none[0], prefix[0], exact)] == [0, 2, 2]
    assert 0.7 < prefix[0]["cache_hit_rate"] < exact["cache_hit_rate"]
