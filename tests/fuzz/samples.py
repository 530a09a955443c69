"""A sound reply in each protocol, as JSON bodies to spoil, using every field that is read."""

import json

from tests.protocols.streams import header, raw_frame

_ROUTED = {"endpoints": {"available": [{"provider": "p", "selected": True}]}}
TEXT = " word" * 15


def _chat(**delta):
    return {"model": "m", "provider": "p", "choices": [{"index": 0, "delta": delta}]}


def _gemini(part, **more):
    return {"modelVersion": "m", "candidates": [{"content": {"parts": [part]}, **more}]}


def _cohere(**content):
    return {"type": "content-delta", "delta": {"message": {"content": content}}}


def _counts(*names):
    return dict.fromkeys(names, 30)


BODIES = {
    "openai-chat": [
        _chat(reasoning="r", reasoning_details=[{"type": "t", "format": "f", "summary": "s"}]),
        _chat(content=TEXT) | {"openrouter_metadata": _ROUTED},
        _chat(content=[{"type": "thinking", "thinking": [{"text": "r"}]}], refusal=TEXT),
        {
            "choices": [{"finish_reason": "stop"}],
            "timings": _counts("prompt_n", "cache_n", "predicted_n", "predicted_ms"),
        },
        {
            "choices": [],
            "usage": _counts("prompt_tokens", "completion_tokens", "total_tokens", "cost")
            | {
                "completion_tokens_details": {"reasoning_tokens": 2},
                "prompt_tokens_details": {"cached_tokens": 1, "cache_write_tokens": 1},
            },
        },
    ],
    "openai-responses": [
        {"type": "response.output_item.added", "item": {"type": "reasoning"}},
        {"type": "response.reasoning_text.delta", "delta": "r"},
        *[{"type": "response.output_text.delta", "delta": TEXT}] * 2,
        {
            "type": "response.completed",
            "response": {
                "model": "m",
                "status": "completed",
                "usage": _counts("input_tokens", "output_tokens", "cost_in_usd_ticks")
                | {"output_tokens_details": {"reasoning_tokens": 2}},
            },
        },
    ],
    "anthropic": [
        {"type": "message_start", "message": {"model": "m", "usage": {"input_tokens": 3}}},
        {"type": "content_block_start", "content_block": {"type": "thinking", "thinking": "r"}},
        *[{"type": "content_block_delta", "delta": {"text": TEXT}}] * 2,
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": _counts("output_tokens", "cache_read_input_tokens"),
        },
        {"type": "message_stop"},
    ],
    "gemini": [
        _gemini({"text": "r", "thought": True}),
        _gemini({"text": TEXT}),
        _gemini({"text": TEXT}, finishReason="STOP")
        | {
            "usageMetadata": _counts(
                "promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount", "totalTokenCount"
            )
        },
    ],
    "cohere": [
        _cohere(thinking="r"),
        *[_cohere(text=TEXT)] * 2,
        {
            "type": "message-end",
            "delta": {
                "finish_reason": "COMPLETE",
                "usage": dict.fromkeys(
                    ("tokens", "billed_units"), _counts("input_tokens", "output_tokens")
                ),
            },
        },
    ],
    "ollama": [
        {"model": "m", "message": {"thinking": "r"}, "done": False},
        *[{"message": {"content": TEXT}, "done": False}] * 2,
        {"done": True, "done_reason": "stop"}
        | _counts("prompt_eval_count", "eval_count", "eval_duration"),
    ],
    "bedrock": [
        {"delta": {"reasoningContent": {"text": "r"}}},
        *[{"delta": {"text": TEXT}}] * 2,
        {"stopReason": "end_turn"},
        {
            "usage": _counts("inputTokens", "outputTokens", "totalTokens", "cacheReadInputTokens"),
            "metrics": {"latencyMs": 5},
        },
    ],
}

ABSURD = [
    *(None, True, [], {}, [[]], {"text": 1}, "", "7", "\0", "\ud83d", "\udc00", "</think>", "<"),
    *(0, -1, 0.5, 1e-300, 10**12, 10**18, 10**400, float("inf"), float("nan")),
]


def framed(protocol, payload):
    """One event on the wire, whatever its payload."""
    if protocol == "ollama":
        return payload + b"\n"
    if protocol != "bedrock":
        return b"data: %s\n\n" % payload
    kinds = {b"stopReason": "messageStop", b"usage": "metadata", b"": "contentBlockDelta"}
    kind = next(kind for sign, kind in kinds.items() if sign in payload)
    return raw_frame(header(":event-type", kind), payload)


def wire(protocol, bodies):
    return [framed(protocol, json.dumps(body).encode()) for body in bodies]


def with_one_replaced(tree, value):
    """Every copy of a JSON tree in which one node has become `value`."""
    yield value
    if isinstance(tree, dict):
        for name, child in tree.items():
            yield from (tree | {name: changed} for changed in with_one_replaced(child, value))
    elif isinstance(tree, list):
        for index, child in enumerate(tree):
            for changed in with_one_replaced(child, value):
                yield [*tree[:index], changed, *tree[index + 1 :]]


def with_all_replaced(tree, kind, value):
    if isinstance(tree, dict):
        return {name: with_all_replaced(child, kind, value) for name, child in tree.items()}
    if isinstance(tree, list):
        return [with_all_replaced(child, kind, value) for child in tree]
    return value if type(tree) is kind else tree
