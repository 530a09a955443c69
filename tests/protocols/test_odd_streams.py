"""Kinds of awkward streams that real servers send, and honest ones that look like them."""

import pytest

from tests.fuzz.invariants import check_stream
from tests.protocols.streams import ENDS, SAYS, ended, frame, line, parts, responded, stopped, typed
from tests.support.chat import DONE, chunk, ending, event

CHAT = "openai-chat"
SENTENCE = ["The", " sky", " is", " blue", " because", " air", " scatters", " light", "."]
WHOLE = "".join(SENTENCE)


def chat(*reads):
    return check_stream(CHAT, [chunk(read) if isinstance(read, str) else read for read in reads])


def so_far(pieces):
    return ["".join(pieces[: n + 1]) for n in range(len(pieces))]


@pytest.mark.parametrize(
    ("reads", "answer"),
    [
        (so_far(SENTENCE), WHOLE),
        ([*so_far(SENTENCE), WHOLE], WHOLE),
        (so_far(SENTENCE[:2]), "The sky"),
        (so_far([" day"] * 40), " day" * 40),
        ([*so_far([" day"] * 5), ending(5)], " day" * 5),
        ([*SENTENCE, WHOLE], WHOLE),
        (["Hi", event({"choices": [{"message": {"content": "Hi"}}]})], "Hi"),
        ([" day"] * 40, " day" * 40),
        ([" day" * n for n in (1, 2, 4, 8, 8, 8)], " day" * 31),
        ([" day", " day day", " day day day", ending(6)], " day" * 6),
        ([*[" day"] * 10, " day" * 10], " day" * 20),
        ([*SENTENCE, WHOLE, " Again."], WHOLE * 2 + " Again."),
        (["#", "## Title"], "### Title"),
        (["1", "10"], "110"),
        (["*", "**", "***", " bold"], "****** bold"),
    ],
)
def test_text_is_kept_once_and_a_models_own_repeats_stay(reads, answer):
    assert chat(*reads, DONE)["answer"] == answer


@pytest.mark.parametrize("protocol", SAYS)
def test_cumulative_text_in_any_protocol(protocol):
    result = check_stream(protocol, [*map(SAYS[protocol], so_far(SENTENCE)), ENDS[protocol]])
    assert (result["answer"], result["total_s"]) == (WHOLE, 9 * 0.125)


def both(text):
    return chunk(text, reasoning_content=text)


def field(text, name="reasoning_content"):
    return chunk(**{name: text})


@pytest.mark.parametrize(
    "reads",
    [
        ["<think>", both("a "), both("b"), "</think>", "yes"],
        [both("a "), both("b"), "yes"],
        [chunk("<think>a ", reasoning="a "), chunk("b</think>", reasoning="b"), "yes"],
        ["<think>", field("a "), "a ", field("b"), "b", "</think>", "yes"],
        [field("a b"), "<think>a b</think>", "yes"],
        [field("a b"), "</think>", "yes"],
        [field("a b"), "<think></", "think>yes"],
        [field("<think>"), field("a b"), field("</think>"), "yes"],
        ["<think>", "<think>", "a b</think>", "</think>", "yes"],
        ["<reasoning>a </reasoning>", "<reasoning>b</reasoning>", "yes"],
        ["<thin", "king>a b</thinki", "ng>yes"],
        ["[THINK]a b[/", "THINK]yes"],
        ["◁think▷a b◁/think▷yes"],
        [
            "<|channel|>analysis<|message|>a b<|end|>",
            "<|start|>assistant<|channel|>final<|message|>yes",
        ],
        *([field("a b", name), "yes"] for name in ("reasoning_text", "thinking", "thought")),
        [field({"content": "a b"}, "thinking"), "yes"],
        [field([{"thinking": "a b"}], "thinking_blocks"), "yes"],
    ],
)
def test_reasoning_under_any_field_or_tag(reads):
    result = chat(*reads, DONE)
    assert (result["reasoning"], result["answer"]) == ("a b", "yes")


ERRORS = [
    b'error: {"code":400,"message":"GPU on fire"}\n\n',
    b"event: error\ndata: GPU on fire\n\n",
    b"data: Error: GPU on fire\n\n",
    b'data: "Internal error: GPU on fire"\n\n',
    b"<html><title>GPU on fire</title></html>\n\n",
    event({"error": "GPU on fire"}),
    event({"detail": "GPU on fire"}),
    event({"code": 500, "message": "GPU on fire"}),
    event({"object": "error", "message": "GPU on fire"}),
    event({"errors": [{"message": "GPU on fire"}]}),
    event([{"error": {"message": "GPU on fire"}}]),
    event({"choices": [], "base_resp": {"status_code": 1013, "status_msg": "GPU on fire"}}),
]


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("protocol", [CHAT, "openai-responses", "anthropic", "gemini", "cohere"])
def test_an_error_of_any_shape_fails_the_reply_in_the_servers_words(protocol, error):
    text, end = (
        (chunk("Hi"), ending(1)) if protocol == CHAT else (SAYS[protocol]("Hi"), ENDS[protocol])
    )
    for reads in ([error, DONE], [text, error, end], [text, error.strip()]):
        result = check_stream(protocol, reads)
        assert result["status"] == "error" and "GPU on fire" in result["error"]


@pytest.mark.parametrize(
    "reads",
    [
        [b"data: GPU on fire\n\n", DONE],
        [event({"message": "GPU on fire"}), DONE],
        [chunk(" there")[:-1], b'{\n"error": "GPU on fire"\n}\n\n', DONE],
        [b'data: {"error": "GPU on fire\n\n', DONE],
    ],
)
def test_unmarked_words_explain_a_reply_that_never_finished(reads):
    result = chat("Hi", *reads)
    assert result["status"] == "error" and "GPU on fire" in result["error"]


@pytest.mark.parametrize(
    "noise",
    [b"data: ping\n\n", event({"message": "keep-alive"}), event({"type": "ping", "error": None})],
)
def test_noise_is_no_error(noise):
    assert chat("Hi", noise, DONE)["status"] == "ok"


@pytest.mark.parametrize("reason", ["error", "server_error", "abort", "timeout"])
def test_a_finish_reason_can_be_an_error(reason):
    assert reason in chat("Hi", chunk(finish=reason), DONE)["error"]


@pytest.mark.parametrize(
    ("protocol", "reads"),
    [
        (CHAT, [chunk(refusal="No."), ending(2)]),
        (CHAT, [chunk(refusal="No."), DONE]),
        ("openai-responses", [typed("response.refusal.delta", delta="No."), responded()]),
    ],
)
def test_a_refusal_is_marked(protocol, reads):
    result = check_stream(protocol, reads)
    assert result["answer"] == "No." and "filtered" in result["warnings"]


def counts(prompt=None, output=None, total=None, **more):
    named = {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": total}
    return event({"choices": [], "usage": named | more})


@pytest.mark.parametrize(
    ("reads", "expected"),
    [
        ([counts(20, 9), counts(0, 0, 0)], (20, 9, None)),
        ([counts(prompt=20), counts(output=9)], (20, 9, None)),
        ([counts(20, 0, 29)], (20, 9, None)),
        ([counts(0, 9, 29)], (20, 9, None)),
        ([counts(20, 9, 429)], (20, 409, 400)),
        ([counts(20, 9, 33)], (20, 9, None)),
        ([counts(20, 9, 1029, cache_read_input_tokens=1000)], (1020, 9, None)),
        ([counts(input_tokens=20, output_tokens=9)], (20, 9, None)),
    ],
)
def test_counts_that_are_zeroed_split_or_only_in_the_total(reads, expected):
    result = chat(*SENTENCE, chunk(finish="stop"), *reads, DONE)
    assert (result["input_tokens"], result["output_tokens"], result["reasoning_tokens"]) == expected


def test_anthropics_input_count_survives_a_zero_and_includes_compaction():
    start = typed("message_start", message={"usage": {"input_tokens": 21, "output_tokens": 1}})
    steps = [
        {"type": "compaction", "input_tokens": 5000, "output_tokens": 100},
        {"type": "message", "input_tokens": 21},
    ]
    for more, tokens_in, usd in (({}, 21, 25e-6), ({"iterations": steps}, 5021, 5225e-6)):
        end = stopped(input_tokens=0, output_tokens=2, **more)
        result = check_stream("anthropic", [start, SAYS["anthropic"]("Hi"), end])
        assert (result["input_tokens"], result["output_tokens"]) == (tokens_in, 2)
        assert result["cost_usd"] == pytest.approx(usd)


def test_the_upstreams_charge_to_the_users_own_key_is_part_of_the_cost():
    from tpsgui.protocols.openai_usage import reported_cost_usd

    report = {"cost": 0.01, "cost_details": {"upstream_inference_cost": 0.2}}
    assert reported_cost_usd(report | {"is_byok": True}) == pytest.approx(0.21)
    assert reported_cost_usd(report | {"is_byok": False}) == 0.01


def piece(arguments=None, name=None, **labels):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **labels}])


def item(kind, index, name, arguments=""):
    call = {"type": "function_call", "id": f"i{index}", "call_id": f"c{index}", "name": name}
    return typed(
        f"response.output_item.{kind}", output_index=index, item=call | {"arguments": arguments}
    )


def cohere_piece(kind, index, **function):
    return typed(
        f"tool-call-{kind}", index=index, delta={"message": {"tool_calls": {"function": function}}}
    )


def block_start(index, kind, name):
    return typed(
        "content_block_start", index=index, content_block={"type": kind, "name": name, "input": {}}
    )


def block_piece(index, text):
    return typed("content_block_delta", index=index, delta={"partial_json": text})


A1, A2, B = '{"city": ', '"Oslo"}', '{"n": 2}'
CALLS = {
    "fragments": (
        CHAT,
        [
            piece("", "f", index=0),
            piece(A1, index=0),
            piece(A2, index=0),
            piece(B, "g", index=1),
            DONE,
        ],
    ),
    "interleaved": (
        CHAT,
        [piece(A1, "f", index=0), piece(B, "g", index=1), piece(A2, index=0), DONE],
    ),
    "one index": (
        CHAT,
        [piece(A1 + A2, "f", index=0, id="a"), piece(B, "g", index=0, id="b"), DONE],
    ),
    "no index": (CHAT, [piece(A1, "f"), piece(A2), piece({"n": 2}, "g"), DONE]),
    "name again": (
        CHAT,
        [piece(A1, "f", id="a"), piece(A2, "f", id="a"), piece(B, "g", id="b"), DONE],
    ),
    "all again": (
        CHAT,
        [
            piece(A1, "f", id="a"),
            piece(A2),
            piece(A1 + A2, "f", id="a"),
            piece(B, "g", id="b"),
            DONE,
        ],
    ),
    "cumulative": (
        CHAT,
        [piece("{", "f"), piece(A1), piece(A1 + A2), piece(B, "g", index=1), DONE],
    ),
    "responses": (
        "openai-responses",
        [
            item("added", 0, "f"),
            *(
                typed("response.function_call_arguments.delta", item_id="i0", delta=d)
                for d in (A1, A2)
            ),
            item("done", 0, "f", A1 + A2),
            item("done", 1, "g", B),
            responded(),
        ],
    ),
    "anthropic": (
        "anthropic",
        [
            *(block_start(0, "server_tool_use", "web_search"), block_piece(0, B)),
            *(block_start(1, "tool_use", "f"), block_piece(1, A1), block_piece(1, A2)),
            *(block_start(2, "tool_use", "g"), block_piece(2, B), stopped("tool_use")),
        ],
    ),
    "gemini": (
        "gemini",
        [
            parts({"functionCall": {"name": "f", "args": {"city": "Oslo"}}}),
            parts({"functionCall": {"name": "g", "args": {"n": 2}}}, finish="STOP"),
        ],
    ),
    "cohere": (
        "cohere",
        [
            cohere_piece("start", 0, name="f", arguments=""),
            *(cohere_piece("delta", 0, arguments=text) for text in (A1, A2)),
            *(cohere_piece("start", 1, name="g", arguments=B), ended("TOOL_CALL")),
        ],
    ),
    "ollama": (
        "ollama",
        [
            line(
                message={"tool_calls": [{"function": {"name": "f", "arguments": {"city": "Oslo"}}}]}
            ),
            line(True, {"tool_calls": [{"function": {"name": "g", "arguments": {"n": 2}}}]}),
        ],
    ),
    "bedrock": (
        "bedrock",
        [
            frame("contentBlockStart", contentBlockIndex=0, start={"toolUse": {"name": "f"}}),
            *(
                frame("contentBlockDelta", contentBlockIndex=0, delta={"toolUse": {"input": text}})
                for text in (A1, A2)
            ),
            frame("contentBlockStart", contentBlockIndex=1, start={"toolUse": {"name": "g"}}),
            frame("contentBlockDelta", contentBlockIndex=1, delta={"toolUse": {"input": B}}),
            frame("messageStop", stopReason="tool_use"),
        ],
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_tool_calls_however_they_are_split(name):
    protocol, reads = CALLS[name]
    for split in (reads, [bytes([byte]) for byte in b"".join(reads)]):
        result = check_stream(protocol, split)
        calls = [(call["name"], call["arguments"]) for call in result["tool_calls"]]
        assert calls == [("f", {"city": "Oslo"}), ("g", {"n": 2})]
        assert (result["status"], result["answer"]) == ("ok", "")
        assert max(call["done_s"] for call in result["tool_calls"]) == result["total_s"]
