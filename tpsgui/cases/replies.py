"""The reply and the token counts that a log recorded, in whichever form it kept them."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from tpsgui.cases.dialects import chat_message, is_message
from tpsgui.cases.rows import unpacked
from tpsgui.measure.events import Text, Usage
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.prompts.prompt import Message, Prompt, ToolUse
from tpsgui.protocols.fields import Json, at, list_at, object_at, string_at, well_formed
from tpsgui.protocols.registry import PROTOCOLS

_INPUT_COUNTS = (
    *("prompt_tokens", "input_tokens", "prompttokens", "inputtokens", "inputtokencount"),
    *("prompt_token_count", "prompttokencount", "prompt_eval_count", "inputusage"),
    *("prompt tokens", "input tokens"),
    *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
)
_OUTPUT_COUNTS = (
    *("completion_tokens", "output_tokens", "completiontokens", "outputtokens", "outputtokencount"),
    *("candidates_token_count", "candidatestokencount", "eval_count", "outputusage"),
    *("completion tokens", "output tokens"),
    *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
)
_COUNTED_APART = (
    *("cache_read_input_tokens", "cache_creation_input_tokens", "cachereadinputtokens"),
    *("cachewriteinputtokens", "cachereadinputtokencount", "cachewriteinputtokencount"),
)
"""Anthropic and Bedrock leave these out of their count of input."""
COUNT_FIELDS = frozenset((*_INPUT_COUNTS, *_OUTPUT_COUNTS))
_MOST_TOKENS = 10**8
_THOUSANDS = re.compile(r"\d{1,3}([,.\s']\d{3})+")

_USAGE_PLACES = ("usage", "usage_metadata", "usageMetadata")
_MESSAGE_PLACES: tuple[tuple[str | int, ...], ...] = (
    ("choices", 0, "message"),
    ("choices", 0, "text"),
    ("output", "message"),  # Converse
    ("candidates", 0, "content"),  # Gemini
    ("generations", 0, 0, "message"),  # LangChain
    ("generations", 0, "message"),
    ("generations", 0, 0, "text"),
    *((name,) for name in ("message", "messages", "body", "output", "completion", "generation")),
)
_STREAM_START = re.compile(r"\s*(data|event):")
_STREAM_SIGNS = {
    '"message_start"': "anthropic",
    '"response.created"': "openai-responses",
    '"candidates"': "gemini",
}


class TokenCounts(NamedTuple):
    input_tokens: int | None = None
    output_tokens: int | None = None

    def otherwise(self, others: "TokenCounts") -> "TokenCounts":
        return TokenCounts(
            self.input_tokens or others.input_tokens, self.output_tokens or others.output_tokens
        )


def _count(value: Any) -> int:
    """0 for anything else, since loggers write that where they have no count."""
    if type(value) is int:
        return value if 0 < value <= _MOST_TOKENS else 0
    if isinstance(value, str) and _THOUSANDS.fullmatch(value.strip()):
        value = re.sub(r"\D", "", value)
    with suppress(TypeError, ValueError, OverflowError):
        if 0 < (count := int(float(value))) <= _MOST_TOKENS:
            return count
    return 0


def counts_in(holder: Any) -> TokenCounts:
    if not (isinstance(holder, dict) and holder):
        return TokenCounts()
    named = {name.lower(): value for name, value in holder.items()}
    if COUNT_FIELDS.isdisjoint(named):  # Langfuse splits them, as in "input_cache_read"
        sums = (
            sum(_count(value) for name, value in named.items() if side in name)
            for side in ("input", "output")
        )
        return TokenCounts(*(total or None for total in sums))

    def first(names: tuple[str, ...]) -> int:
        return next(filter(None, (_count(named[name]) for name in names if name in named)), 0)

    input_tokens = first(_INPUT_COUNTS)
    if "prompt_tokens" not in named:
        input_tokens += sum(_count(named[name]) for name in _COUNTED_APART if name in named)
    return TokenCounts(input_tokens or None, first(_OUTPUT_COUNTS) or None)


def read_response(response: Any) -> tuple[Message | None, TokenCounts]:
    """The reply's text and calls, or None if it has neither."""
    if isinstance(response, str) and _STREAM_START.match(response):
        return _from_stream(response)
    value = unpacked(response)
    if isinstance(value, list) and at(value, 0, "type") == "message_start":  # Bedrock keeps events
        return _from_stream("".join(f"data: {json.dumps(each)}\n\n" for each in value))
    if (
        isinstance(value, dict)
        and len(value) == 2
        and "role" in value
        and (text := string_at(value, "content"))
    ):
        return Message(
            "assistant", well_formed(text)
        ), TokenCounts()  # most of a long log needs nothing below
    usage = next((found for name in _USAGE_PLACES if (found := object_at(value, name))), None)
    message = _message_in(value)
    if message is None and value and isinstance(value, dict | list) and not usage:
        message = {"content": response if isinstance(response, str) else _json_text(value)}
    return _reply(message) if message else None, counts_in(usage)


def reply_text(reply: Message) -> str:
    """With its calls."""
    return reply.text + "".join([call.name + call.arguments_json for call in reply.calls])


def _json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _message_in(value: Any, depth: int = 3) -> Json | None:
    if isinstance(value, str):
        return {"content": value}
    has_blocks = at(value, "content", 0, "type") in ("text", "tool_use", "thinking")
    if is_message(value) or has_blocks or list_at(value, "tool_calls"):
        return chat_message(value)
    if isinstance(value, list):
        items = [each for each in value if at(each, "type") in ("message", "function_call")]
        if items:  # of a Responses reply
            parts = [part for each in items for part in list_at(each, "content")]
            calls = [{"function": each} for each in items if "arguments" in each]
            return {"content": parts, "tool_calls": calls}
        messages = [chat_message(each) for each in value if is_message(each)]
        return next((each for each in messages if each.get("role") == "assistant"), None)
    for place in (*_MESSAGE_PLACES, ("content",)) if depth and isinstance(value, dict) else ():
        if place[0] in value and (found := _message_in(at(value, *place), depth - 1)):
            return found
    return None


def _reply(message: Json) -> Message | None:
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    text = "".join(string_at(part) or string_at(part, "text") for part in parts)
    made = [(at(call, "id"), at(call, "function")) for call in list_at(message, "tool_calls")]
    made += [(at(part, "id"), part) for part in parts if at(part, "type") == "tool_use"]
    calls = []
    for call_id, call in made:
        arguments = at(call, "arguments") or at(call, "input") or {}
        spelled = arguments if isinstance(arguments, str) else _json_text(arguments)
        if name := string_at(call, "name"):
            calls.append(ToolUse(*map(well_formed, (string_at(call_id), name, spelled))))
    return Message("assistant", well_formed(text), calls=tuple(calls)) if text or calls else None


def _from_stream(stream: str) -> tuple[Message | None, TokenCounts]:
    start = stream[:2000]
    protocol = next((name for sign, name in _STREAM_SIGNS.items() if sign in start), "openai-chat")
    decoder = PROTOCOLS[protocol].decoder("")
    events = [*decoder.feed(stream.encode(errors="replace"), 0.0), *decoder.close()]
    timeline = Timeline(Lane("", ""), "", Prompt(""), events=events)
    calls = tuple(ToolUse("", each.name, each.arguments_json) for each in timeline.tool_calls())
    usage = next((each for each in reversed(events) if isinstance(each, Usage)), Usage(0.0, ""))
    has_reply = any(isinstance(each, Text) for each in events) and not decoder.error
    reply = Message("assistant", timeline.texts()[1], calls=calls) if has_reply else None
    return reply, TokenCounts(usage.input_tokens, usage.output_tokens)
