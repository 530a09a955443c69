"""A server that plays an agent over Chat, Responses or Messages: one call, then an answer."""

import json

from tests.support.server import chunked

SIGNATURE = "signed-by-the-vendor"
ANSWER = "It rains in Oslo."
REQUEST = {
    "model": "theirs",
    "messages": [{"role": "user", "content": "Weather in Oslo?"}],
    "tools": [
        {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}
    ],
}
_ARGUMENTS = '{"city": "Oslo"}'


def _chat(calls):
    call = {"index": 0, "id": "call_1", "function": {"name": "weather", "arguments": _ARGUMENTS}}
    yield {"choices": [{"delta": {"tool_calls": [call]} if calls else {"content": ANSWER}}]}
    yield {
        "choices": [{"delta": {}, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    }


def _responses(calls):
    item = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "weather"}
    if calls:
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        delta = {"output_index": 0, "item_id": "fc_1", "delta": _ARGUMENTS}
        yield {"type": "response.function_call_arguments.delta", **delta}
    else:
        yield {"type": "response.output_text.delta", "delta": ANSWER}
    yield {"type": "response.completed", "response": {"status": "completed"}}


def _messages(calls):
    thought = [
        {"type": "thinking_delta", "thinking": "I should look."},
        {"type": "signature_delta", "signature": SIGNATURE},
    ]
    call = {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}}
    blocks = [({"type": "text", "text": ""}, [{"type": "text_delta", "text": ANSWER}])]
    if calls:
        arguments = [{"type": "input_json_delta", "partial_json": _ARGUMENTS}]
        blocks = [({"type": "thinking", "thinking": ""}, thought), (call, arguments)]
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}}
    yield {"type": "message_stop"}


def agent(request):
    """A step for `Server`. The model "looper" never stops calling, and "guesser" never calls."""
    body = request.json
    last = json.dumps((body.get("messages") or body["input"])[-1])
    has_result = "call_id" in last or "tool_use_id" in last
    calls = body["model"] == "looper" or not (has_result or body["model"] == "guesser")
    events = {"completions": _chat, "responses": _responses, "messages": _messages}
    found = events[request.path.rpartition("/")[2]](calls)
    return chunked(*(f"data: {json.dumps(event)}\n\n".encode() for event in found))
