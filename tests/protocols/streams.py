"""Pieces of each protocol's stream besides Chat Completions, which is in `support.chat`."""

import json
import struct
import zlib

from tests.support.chat import event


def typed(kind, **fields):
    return f"event: {kind}\n".encode() + event({"type": kind, **fields})


def responded(status="completed", **fields):
    return typed(f"response.{status}", response=fields)


def block(**delta):
    return typed("content_block_delta", delta=delta)


def stopped(reason="end_turn", **usage):
    return typed("message_delta", delta={"stop_reason": reason}, usage=usage)


def parts(*parts, finish=None, **usage):
    candidate = {"content": {"parts": parts}, "finishReason": finish}
    return event({"candidates": [candidate], "usageMetadata": usage}).replace(b"\n", b"\r\n")


def content(**fields):
    return typed("content-delta", delta={"message": {"content": fields}})


def ended(reason="COMPLETE", **fields):
    return typed("message-end", delta={"finish_reason": reason, **fields})


def line(done=False, message=None, **fields):
    body = {"message": message, "done": done, **fields}
    return json.dumps(body, ensure_ascii=False).encode() + b"\n"


def raw_frame(headers, payload):
    prelude = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    data = prelude + zlib.crc32(prelude).to_bytes(4) + headers + payload
    return data + zlib.crc32(data).to_bytes(4)


def header(name, value):
    return bytes([len(name)]) + name.encode() + b"\7" + len(value).to_bytes(2) + value.encode()


def frame(kind, **body):
    other_types = b"\1a\0" + b"\1b\4abcd" + b"\1c\6\0\2xy" + b"\1d\x09" + bytes(16)
    return raw_frame(other_types + header(":event-type", kind), json.dumps(body).encode())


A = "é\u2028😀"
R, ANTHROPIC = "openai-responses", "anthropic"
SAYS = {
    R: lambda text: typed("response.output_text.delta", delta=text),
    ANTHROPIC: lambda text: block(text=text),
    "gemini": lambda text: parts({"text": text}),
    "cohere": lambda text: content(text=text),
    "ollama": lambda text: line(message={"content": text}),
    "bedrock": lambda text: frame("contentBlockDelta", delta={"text": text}),
}
THINKS = {
    R: typed("response.reasoning_text.delta", delta="r"),
    ANTHROPIC: block(thinking="r") + block(signature="s") + typed("ping"),
    "gemini": parts({"text": "r", "thought": True}),
    "cohere": content(thinking="r"),
    "ollama": line(message={"thinking": "r"}),
    "bedrock": frame("contentBlockDelta", delta={"reasoningContent": {"text": "r"}}),
}
# Each stops at the token limit, with 10 tokens in, 4 of them cached, and 7 out.
ENDS = {
    R: typed("response.output_text.done", text=A)
    + responded(
        "incomplete",
        incomplete_details={"reason": "max_output_tokens"},
        usage={
            "input_tokens": 10,
            "output_tokens": 7,
            "input_tokens_details": {"cached_tokens": 4},
        },
    ),
    ANTHROPIC: stopped(
        "max_tokens",
        input_tokens=5,
        output_tokens=7,
        cache_read_input_tokens=4,
        cache_creation_input_tokens=1,
    ),
    "gemini": parts(
        finish="MAX_TOKENS",
        promptTokenCount=10,
        candidatesTokenCount=5,
        thoughtsTokenCount=2,
        cachedContentTokenCount=4,
        totalTokenCount=17,
    ),
    "cohere": ended(
        "MAX_TOKENS",
        usage={"tokens": {"input_tokens": 10, "output_tokens": 7.0}, "cached_tokens": 4},
    ),
    "ollama": line(
        True, done_reason="length", prompt_eval_count=10, eval_count=7, prompt_eval_cached_count=4
    ).strip(),
    "bedrock": frame("messageStop", stopReason="max_tokens")
    + frame(
        "metadata",
        usage={"inputTokens": 6, "outputTokens": 7, "cacheReadInputTokens": 4, "totalTokens": 17},
    ),
}
