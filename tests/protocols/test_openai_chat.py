import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.chat import DONE, chunk, ending, event, usage
from tests.support.timelines import timeline
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Prompt
from tpsgui.protocols.base import Call, Quirks
from tpsgui.protocols.openai_chat import OpenAIChat

CHAT = OpenAIChat()


def decode(*reads, model="model"):
    decoder = CHAT.decoder(model)
    events = [e for at_s, data in enumerate(reads, 1) for e in decoder.feed(data, at_s)]
    return timeline(events, decoder.close()), decoder.error and decoder.error.kind


RAW = '\ufeff: hi\r\ndata:{"choices":[{"delta":\r\ndata: {"content":"é\u2028😀\x85"}}]}\r\n\r\n'
WHOLE = b'{"choices":[{"message":{"content":"a"},\n"finish_reason":"stop"}]}'
PARTS = [{"type": "thinking", "thinking": [{"text": "r"}]}, {"type": "text", "text": "a"}]
STREAMS = {
    "plain": (chunk("", role="assistant") + chunk("a") + chunk("b") + ending(2), "", "ab", None),
    "framing": (RAW.encode() + b"data: [DONE]\r\r", "", "é\u2028😀\x85", None),
    "split emoji": (chunk("\ud83d") + chunk("\ude00") + DONE, "", "😀", None),
    "twice": (chunk(reasoning="r", reasoning_details=[{"text": "r"}]) + DONE, "r", "", None),
    "content list": (chunk(PARTS) + DONE, "r", "a", None),
    "no done": (chunk("a", finish="stop").strip(), "", "a", None),
    "not streamed": (WHOLE, "", "a", None),
    "cut": (chunk("a") + chunk("b")[:30], "", "a", "cut"),
    "late error": (chunk("a", finish="stop") + event({"error": "no"}), "", "a", "stream"),
    "throttled": (event({"error": {"code": 429}}), "", "", "rate_limit"),
    "gave up": (chunk("a", finish="error") + DONE, "", "a", "stream"),
    "broken event": (chunk("a") + b"data: {oops\n\n" + DONE, "", "a", "bad_response"),
    "page": (b"<html><title>Log in</title></html>", "", "", "bad_response"),
    "other protocol": (event({"type": "ping"}) + DONE, "", "", "bad_response"),
}


@pytest.mark.parametrize(("data", "reasoning", "answer", "error"), STREAMS.values(), ids=STREAMS)
def test_a_stream_split_at_every_byte(data, reasoning, answer, error):
    splits = [(data[:n], data[n:]) for n in range(len(data))]
    for reads in (*splits, [bytes([byte]) for byte in data]):
        whole, kind = decode(*reads)
        assert (*whole.texts(), kind) == (reasoning, answer, error)


@pytest.mark.parametrize(
    ("content", "reasoning", "answer"),
    [
        ("<think>a < b</think>yes", "a < b", "yes"),
        ("\n<think>never closed</thi", "never closed</thi", "\n"),
        ("no opening</think>yes", "no opening", "yes"),
        ("Use <think> and </think> tags", "", "Use <think> and </think> tags"),
        ("End with `</think>`", "", "End with `</think>`"),
        ("<think>a</think>b</think>", "a", "b</think>"),
        ("<thin", "", "<thin"),
    ],
)
def test_think_tags_split_anywhere(content, reasoning, answer):
    for pieces in (content, *((content[:n], content[n:]) for n in range(len(content)))):
        assert decode(*map(chunk, pieces), DONE)[0].texts() == (reasoning, answer)


def test_text_that_might_have_been_a_tag_keeps_its_arrival_time():
    assert [*Tally.of(decode(chunk("<"), chunk("b>"), DONE)[0]).answer.times_s] == [1, 2]


@pytest.mark.parametrize(("model", "summarised"), [("anthropic/claude-x", True), ("qwen", False)])
def test_summaries_are_told_from_full_reasoning(model, summarised):
    assert Tally.of(decode(chunk(reasoning="r"), model=model)[0]).summarised is summarised


@pytest.mark.parametrize(("total", "output"), [(15, 10), (19, 14)])
def test_reasoning_left_out_of_the_output_count_is_added(total, output):
    whole, _ = decode(usage(10, 5, reasoning_tokens=4, total_tokens=total))
    assert Tally.of(whole).usage.output_tokens == output


NAMES = ["choices", "delta", "content", "usage", "timings", "error", "reasoning_details", "model"]
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner),
    max_leaves=6,
)


@given(JSON)
def test_fields_of_any_type_never_lose_earlier_text(value):
    odd = [{"choices": [{"delta": value}], "usage": value}, {"choices": value}, value]
    assert decode(chunk("kept"), *map(event, odd))[0].texts()[1].startswith("kept")


def test_a_request_carries_only_what_was_set():
    bare = CHAT.request(Call("http://h/v1?v=1", "m", Prompt("hi"), Quirks(ask_for_usage=False)))
    assert bare.url == "http://h/v1/chat/completions?v=1"
    assert bare.body == {
        "model": "m",
        "messages": [{"role": "user", "content": "hi"}],
        "stream": True,
    }
    body = CHAT.request(Call("http://h", "m", Prompt("hi", "be brief", 9, 0.0))).body
    assert (body["max_tokens"], body["temperature"], body["messages"][0]["role"]) == (
        9,
        0,
        "system",
    )
    assert CHAT.adaptations(body, "max_tokens is too large") == []
