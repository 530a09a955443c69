"""Streams of our own making, for each protocol besides Chat Completions."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.protocols.streams import (
    ANTHROPIC,
    ENDS,
    SAYS,
    THINKS,
    A,
    R,
    block,
    ended,
    frame,
    header,
    line,
    parts,
    raw_frame,
    responded,
    stopped,
    typed,
)
from tests.support.chat import DONE, chunk, event
from tests.support.timelines import timeline
from tpsgui.measure.tally import Tally
from tpsgui.protocols.registry import PROTOCOLS


def decode(protocol, *reads, model="model"):
    decoder = PROTOCOLS[protocol].decoder(model)
    events = [e for at_s, data in enumerate(reads, 1) for e in decoder.feed(data, at_s)]
    return timeline(events, decoder.close()), decoder.error and decoder.error.kind


def tally(protocol, *reads, **options):
    return Tally.of(decode(protocol, *reads, **options)[0])


THROTTLED = header(":message-type", "exception") + header(":exception-type", "throttlingException")
FAILURES = [
    (R, typed("error", message="no"), "stream"),
    (R, responded("failed", error={"code": "rate_limit_exceeded", "message": "no"}), "rate_limit"),
    (ANTHROPIC, stopped() + typed("error", error={"message": "Overloaded"}), "stream"),
    (ANTHROPIC, b"data: {oops\n\n", "bad_response"),
    ("gemini", b'{\n "error": {\n  "code": 429,\n  "message": "no"\n }\n}\n', "rate_limit"),
    ("gemini", parts(finish="OTHER"), "stream"),
    ("cohere", ended("ERROR", error="no"), "stream"),
    ("cohere", ended("TIMEOUT"), "stream"),
    ("ollama", b'{"error":"no"}\n', "stream"),
    ("ollama", b"{oops\n", "bad_response"),
    ("bedrock", raw_frame(THROTTLED, b'{"message":"no"}'), "rate_limit"),
    (
        "bedrock",
        raw_frame(header(":message-type", "error") + header(":error-message", "no"), b""),
        "stream",
    ),
    ("bedrock", SAYS["bedrock"]("good").replace(b"good", b"evil"), "bad_response"),
    ("bedrock", raw_frame(b"\5ab", b"{}"), "bad_response"),
    *((protocol, says("lost")[:-9], "cut") for protocol, says in SAYS.items()),
]


def splits(data):
    return [*((data[:n], data[n:]) for n in range(len(data))), [bytes([byte]) for byte in data]]


@pytest.mark.parametrize("protocol", SAYS)
def test_a_whole_reply_split_at_every_byte(protocol):
    for reads in splits(THINKS[protocol] + SAYS[protocol]("") + SAYS[protocol](A) + ENDS[protocol]):
        whole, error = decode(protocol, *reads)
        usage, finish = Tally.of(whole).usage, Tally.of(whole).finish
        assert (*whole.texts(), error, finish.kind) == ("r", A, None, "token_limit")
        assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (10, 4, 7)


@pytest.mark.parametrize(("protocol", "data", "kind"), FAILURES, ids=range(len(FAILURES)))
def test_a_failure_keeps_the_text_before_it(protocol, data, kind):
    for reads in splits(SAYS[protocol](A) + data):
        whole, error = decode(protocol, *reads)
        assert (whole.texts()[1], error) == (A, kind)


@pytest.mark.parametrize("protocol", SAYS)
@pytest.mark.parametrize("data", [b"<html><title>Log in</title></html>\n", chunk("a") + DONE, b""])
def test_a_page_or_another_protocol_is_no_reply(protocol, data):
    assert decode(protocol, data)[1] == "bad_response"


@pytest.mark.parametrize("protocol", SAYS)
def test_empty_text_starts_no_clock_and_think_tags_are_reasoning(protocol):
    result = tally(protocol, *map(SAYS[protocol], ["", "<think>", "r</th", "ink>", "a"]))
    assert ([*result.reasoning.times_s], [*result.answer.times_s]) == ([3], [5])


@pytest.mark.parametrize(
    ("protocol", "data", "model", "summarised"),
    [
        (R, typed("response.reasoning_summary_text.delta", delta="r"), "m", True),
        (R, THINKS[R], "m", False),
        (ANTHROPIC, THINKS[ANTHROPIC], "claude-x", True),
        (ANTHROPIC, THINKS[ANTHROPIC], "qwen", False),
        ("gemini", THINKS["gemini"], "m", True),
        ("bedrock", THINKS["bedrock"], "us.anthropic.claude-x", True),
        ("bedrock", THINKS["bedrock"], "arn:aws:bedrock:r:1:application-inference-profile/x", True),
        ("bedrock", THINKS["bedrock"], "openai.gpt-oss", False),
    ],
)
def test_summaries_are_told_from_full_reasoning(protocol, data, model, summarised):
    assert tally(protocol, data, model=model).summarised is summarised


OPENED = typed("response.output_item.added", item={"type": "reasoning"})


@pytest.mark.parametrize(
    ("protocol", "data", "hidden"),
    [
        (R, OPENED, True),
        (R, OPENED + THINKS[R], False),
        (R, OPENED + responded(usage={"output_tokens_details": {"reasoning_tokens": 0}}), False),
        (
            ANTHROPIC,
            typed("content_block_start", content_block={"type": "redacted_thinking"}),
            True,
        ),
        (ANTHROPIC, typed("content_block_start", content_block={"type": "text"}), False),
        (
            "bedrock",
            frame("contentBlockDelta", delta={"reasoningContent": {"signature": "s"}}),
            True,
        ),
        ("openai-chat", chunk(reasoning_details=[{"type": "reasoning.encrypted"}]), True),
    ],
)
def test_signs_of_hidden_reasoning(protocol, data, hidden):
    assert tally(protocol, data).detail.hidden_reasoning is hidden


def test_anthropics_first_output_count_is_no_count():
    start = typed("message_start", message={"usage": {"input_tokens": 9, "output_tokens": 3}})
    for ending, output in [
        (b"", None),
        (stopped(input_tokens=None), None),
        (stopped(output_tokens=40), 40),
    ]:
        usage = tally(ANTHROPIC, start + block(text="a") + ending).usage
        assert (usage.input_tokens, usage.output_tokens) == (9, output)


@pytest.mark.parametrize(
    ("finish", "total", "output"), [(None, 19, None), ("STOP", 19, 14), ("STOP", 15, 10)]
)
def test_gemini_counts_at_the_end_and_adds_thoughts_once(finish, total, output):
    counts = {"promptTokenCount": 5, "candidatesTokenCount": 10, "thoughtsTokenCount": 4}
    assert (
        tally("gemini", parts(finish=finish, totalTokenCount=total, **counts)).usage.output_tokens
        == output
    )


def test_a_blocked_prompt_is_filtered():
    assert (
        tally("gemini", event({"promptFeedback": {"blockReason": "OTHER"}})).finish.kind
        == "filtered"
    )


def test_costs_and_billed_counts():
    assert tally(R, responded(usage={"cost_in_usd_ticks": 5e9})).usage.cost_usd == 0.5
    usage = tally(
        "cohere", ended(usage={"billed_units": {"input_tokens": 8, "output_tokens": 3}})
    ).usage
    assert (usage.billed_input_tokens, usage.billed_output_tokens, usage.output_tokens) == (
        8,
        3,
        None,
    )


def test_servers_own_timings():
    ollama = tally("ollama", line(True, eval_count=50, eval_duration=2e9, load_duration=5e8))
    assert ollama.detail.timings == pytest.approx(
        {"load_s": 0.5, "generation_s": 2, "tokens_per_s": 25}
    )
    assert tally("bedrock", frame("metadata", metrics={"latencyMs": 250})).detail.timings == {
        "total_s": 0.25
    }


def test_openrouters_metadata_names_who_served():
    available = [{"provider": "A", "selected": False}, {"provider": "B", "selected": True}]
    data = event({"choices": [], "openrouter_metadata": {"endpoints": {"available": available}}})
    assert tally("openai-chat", data).detail.upstream == "B"


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["text", "usage", "message", "tokens", "input_tokens"]), inner
        )
    ),
    max_leaves=5,
)


@given(JSON)
def test_fields_of_any_type_never_lose_earlier_text(value):
    odd = {
        R: typed("response.completed", response=value),
        ANTHROPIC: typed("message_start", message=value)
        + typed("message_delta", usage=value, delta=value),
        "gemini": parts(value, promptTokenCount=value) + event({"candidates": value}),
        "cohere": typed("message-end", delta=value),
        "ollama": json.dumps({"message": value, "done": True, "eval_duration": value}).encode(),
        "bedrock": frame("contentBlockDelta", delta=value) + frame("metadata", usage=value),
    }
    for protocol, data in odd.items():
        assert decode(protocol, SAYS[protocol]("kept"), data)[0].texts()[1].startswith("kept")
