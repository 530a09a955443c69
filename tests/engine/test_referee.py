"""Counts and warnings against the reference server. Its timing is checked in benchmarks."""

import pytest

from tests.support.racing import run

pytestmark = pytest.mark.asyncio(loop_scope="module")

SCHEDULES = {  # output tokens, reasoning tokens, warnings
    "chunk5": (60, None, set()),
    "think40": (100, 40, set()),
    "hide40": (100, 40, {"hidden_reasoning"}),
    "tail300": (60, None, set()),
    "ping20": (60, None, set()),
    "nousage": (60, None, {"estimated_tokens"}),
    "burst": (60, None, {"buffered"}),
}


async def test_schedules(racer, referee):
    lanes = [f"openai-chat/ttft100_tps60_n60_{name}@{referee}" for name in SCHEDULES]
    for name, result in zip(SCHEDULES, await run(racer, *lanes), strict=True):
        warnings = set(result["warnings"]) - {"client_lag"}
        counts = result["output_tokens"], result["reasoning_tokens"] or None
        assert (*counts, warnings) == SCHEDULES[name], name
        assert result["status"] == "ok" and result["ttft_s"] >= 0.099
        assert (result["tokens_per_s"] is None) == (name == "burst")
        assert len(result["reasoning"].split()) == (40 if name == "think40" else 0)
