"""`tpsgui race` against real Ollama and llama.cpp servers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.integration.model_servers import Reply
from tests.integration.programs import run_race

pytestmark = pytest.mark.timeout(300)  # the first test also converts and loads the model


@pytest.fixture
def race_both(ollama, llama_cpp, race_env):
    """Returns our results, and each server's own account of the same request."""
    servers = [ollama, llama_cpp]

    def race(prompt, max_tokens):
        with ThreadPoolExecutor() as pool:
            own = list(pool.map(lambda server: server.own_reply(prompt, max_tokens), servers))
        flags = ["--temperature", "0", "--max-tokens", str(max_tokens)]
        return run_race(prompt, [server.lane() for server in servers], *flags, env=race_env), own

    return race


def as_reply(result):
    return Reply(
        result["answer"],
        result["input_tokens"],
        result["output_tokens"],
        "hit_token_limit" in result["warnings"],
    )


def test_a_reply_that_ends_by_itself_has_the_servers_own_text_and_counts(race_both):
    results, own = race_both("What is the capital of France? Answer in one sentence.", 100)

    assert not any(reply.hit_token_limit for reply in own)
    assert [as_reply(result) for result in results] == own
    for result in results:
        assert "Paris" in result["answer"]
        assert "estimated_tokens" not in result["warnings"]


def test_a_reply_cut_at_the_limit_has_the_servers_own_text_and_counts_and_a_speed(race_both):
    results, own = race_both("Write a long story about a lighthouse keeper.", max_tokens=32)

    assert [(reply.output_tokens, reply.hit_token_limit) for reply in own] == [(32, True)] * 2
    assert [as_reply(result) for result in results] == own
    for result in results:
        assert "estimated_tokens" not in result["warnings"]
        assert not result["simulated"]
        assert 0 < result["ttft_s"] < result["total_s"]
        assert result["tokens_per_s"] > 0
    assert results[1]["server_timings"]["tokens_per_s"] > 0
