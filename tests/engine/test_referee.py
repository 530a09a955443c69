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
    "clump30": (60, None, {"buffered"}),
    "hide120_summary10": (180, 120, {"hidden_reasoning"}),
    "tool30": (90, None, set()),
    "tool30_whole": (90, None, set()),
}


async def test_schedules(racer, referee):
    lanes = [f"openai-chat/ttft100_tps60_n60_{name}@{referee}" for name in SCHEDULES]
    for name, result in zip(SCHEDULES, await run(racer, *lanes), strict=True):
        warnings = set(result["warnings"]) - {"client_lag"}
        counts = result["output_tokens"], result["reasoning_tokens"] or None
        assert (*counts, warnings) == SCHEDULES[name], name
        assert result["status"] == "ok" and result["ttft_s"] >= 0.099
        assert (result["tokens_per_s"] is None) == ("buffered" in warnings)
        assert len(result["reasoning"].split()) == {"think40": 40, "hide120_summary10": 10}.get(
            name, 0
        )
        assert [call["name"] for call in result["tool_calls"]] == ["note"] * ("tool" in name)
