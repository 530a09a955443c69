"""Real providers' streams, for every protocol in the registry."""

import json
import os
from pathlib import Path

import pytest

from tests.support.timelines import timeline
from tpsgui.measure.counting import estimate_tokens
from tpsgui.measure.events import End
from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.protocols.registry import PROTOCOLS

FOLDERS = [Path(each) for each in os.environ.get("TPSGUI_RECORDINGS", "").split(os.pathsep)]
EXPECTED = {
    name: entry | {"path": folder / name}
    for folder in FOLDERS
    if (folder / "expected.json").is_file()
    for name, entry in json.loads((folder / "expected.json").read_bytes()).items()
}
NAMES = list(EXPECTED)
# Their counts leave 28 and 25 tokens for answers of 7 and 8, so a warning is no misfire.
OVERCOUNTED = ("openai-responses/openai-hidden-reasoning.sse", "gemini/tool-prompt-tokens.sse")

pytestmark = pytest.mark.skipif(not EXPECTED, reason="TPSGUI_RECORDINGS is not set")


def replay(name, read_bytes, count_tokens=estimate_tokens):
    data, decoder, events = (
        EXPECTED[name]["path"].read_bytes(),
        PROTOCOLS[name.split("/")[0]].decoder(""),
        [],
    )
    for start in range(0, len(data), read_bytes):
        events += decoder.feed(data[start : start + read_bytes], 1 + start / 1000)
    events += decoder.close()
    end = End(0, "error" if decoder.error else "ok")
    return timeline(events, end, count_tokens=count_tokens), decoder.error


@pytest.mark.parametrize("name", NAMES)
def test_text_counts_and_errors(name):
    expected = EXPECTED[name]
    for read_bytes in (1, 7, 1000, 1 << 24):
        whole, error = replay(name, read_bytes)
        reasoning, answer = whole.texts()
        assert answer == expected["answer_text"]
        assert reasoning == expected.get("reasoning_text", reasoning)
        assert len(reasoning) == expected.get("reasoning_chars", len(reasoning))
        calls = [{"name": call.name, "arguments": call.arguments} for call in whole.tool_calls()]
        assert calls == expected.get("tool_calls", [])
        warnings = figures_of(Tally.of(whole)).warnings
        assert ("filtered" in warnings) == (expected.get("warning") == "filtered")
        assert expected["error"] in error.cause if expected["error"] else error is None
        usage = Tally.of(whole).usage
        for count in expected.keys() & {"input_tokens", "output_tokens", "reasoning_tokens"}:
            assert getattr(usage, count, None) == expected[count]


@pytest.mark.parametrize("name", NAMES)
def test_no_threshold_misfires(name, count_tokens):
    for counter in (count_tokens, estimate_tokens):
        tally = Tally.of(replay(name, 64, counter)[0])
        warnings = figures_of(tally).warnings
        assert not {"prompt_truncated", "cut_short", "limit_ignored"} & set(warnings)
        assert "count_mismatch" not in warnings or name in OVERCOUNTED
        # Made-up times say nothing of real buffering, but many spaced chunks must never look it.
        assert "buffered" not in warnings or min(len(tally.text), len(tally.answer)) < 8
        assert "too_short" not in warnings or count_tokens(EXPECTED[name]["answer_text"]) < 25


def test_the_token_estimate_on_real_text(count_tokens):
    texts = [entry["answer_text"] for entry in EXPECTED.values()]
    texts += [replay(name, 1 << 24)[0].texts()[0] for name in NAMES]
    errors = sorted(abs(estimate_tokens(t) / n - 1) for t in texts if (n := count_tokens(t)) >= 40)
    assert errors[len(errors) // 2] < 0.05
    assert errors[-1] < 0.2


@pytest.mark.parametrize("name", [name for name in OVERCOUNTED[:1] if name in NAMES])
def test_a_count_of_unseen_text_is_doubted(name, count_tokens):
    assert "count_mismatch" in figures_of(Tally.of(replay(name, 64, count_tokens)[0])).warnings
