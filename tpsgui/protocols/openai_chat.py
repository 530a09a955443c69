"""OpenAI Chat Completions, and the dialects of the many servers that copy it."""

import re
from typing import Any, Literal
from urllib.parse import quote

import msgspec

from tpsgui.protocols.base import Adaptation, Call, HttpRequest, Protocol, chat_messages
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import StreamError, error_in_stream
from tpsgui.protocols.fields import (
    Json,
    at,
    count_at,
    first_count,
    list_at,
    number_at,
    object_at,
    string_at,
    without_unset,
)
from tpsgui.protocols.framing import ServerEvent
from tpsgui.protocols.server_timings import server_timings
from tpsgui.system.addresses import add_path

_LIMIT_FIELDS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
# Tells "no such field" from "the value is too large", which renaming would not cure.
_UNKNOWN_FIELD = re.compile(
    r"unsupported|not supported|does not support|unknown|unrecogni[sz]ed|unexpected|extra"
    r"|not permitted|not allowed|instead",
    re.IGNORECASE,
)
# Reasons that mean the server gave up, from OpenRouter, DeepSeek, vLLM and Z.ai.
_FAILED_FINISHES = ("error", "insufficient_system_resource", "abort", "network_error")
_XAI_TICKS_PER_USD = 1e10


class OpenAIChat(Protocol):
    name = "openai-chat"
    title = "OpenAI Chat Completions"
    request_path = "/chat/completions"
    limit_paths = tuple((name,) for name in _LIMIT_FIELDS)
    effort = (EffortRule(off={"reasoning_effort": "none"}, level={"reasoning_effort": "{level}"}),)

    def request(self, call: Call) -> HttpRequest:
        prompt = call.prompt
        body: Json = {
            "model": call.model,
            "messages": chat_messages(prompt),
            "stream": True,
            "stream_options": {"include_usage": True} if call.quirks.ask_for_usage else None,
            call.quirks.limit_field: prompt.max_tokens,
            "temperature": prompt.temperature,
        }
        if call.upstream and call.quirks.pin_upstream == "provider_field":
            body["provider"] = {"only": [call.upstream], "allow_fallbacks": False}
        elif call.upstream and call.quirks.pin_upstream == "model_suffix":
            body["model"] = f"{call.model.partition(':')[0]}:{call.upstream}"
        path = self.request_path
        if call.quirks.model_path not in call.base_url:  # a pasted URL may name its deployment
            path = call.quirks.model_path + quote(call.model, safe="") + path
        return HttpRequest(add_path(call.base_url, path), without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return ChatDecoder(model)

    def adaptations(self, body: Json, rejection: str) -> list[Adaptation]:
        changes = [
            Adaptation(name, other)
            for name, other in _LIMIT_FIELDS.items()
            if name in body and name in rejection and _UNKNOWN_FIELD.search(rejection)
        ]
        if "stream_options" in body and re.search("stream_options|include_usage", rejection):
            changes.append(Adaptation("stream_options"))
        return changes


class _PlainDelta(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    content: str


class _PlainChoice(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    delta: _PlainDelta
    index: Literal[0] = 0
    finish_reason: None = None
    logprobs: None = None


class _PlainChunk(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """Answer text and nothing else that matters, as nearly every event is."""

    choices: tuple[_PlainChoice]
    model: str = ""
    object: Literal["chat.completion.chunk"] = "chat.completion.chunk"
    usage: None = None
    id: str = ""
    created: int = 0
    system_fingerprint: str | None = None
    service_tier: str | None = None
    obfuscation: str = ""


_PLAIN_CHUNK = msgspec.json.Decoder(_PlainChunk)


class ChatDecoder(SseDecoder):
    _has_usage = False

    def _dispatch(self, event: ServerEvent, terminated: bool) -> None:
        """The short way keeps up with 256 streams. Anything unusual takes the long one."""
        try:
            chunk = None if event.name else _PLAIN_CHUNK.decode(event.data)
        except ValueError:
            chunk = None
        if chunk is None:
            super()._dispatch(event, terminated)
        else:
            self._understood = True
            self._served_by(chunk.model)
            self._text("answer", chunk.choices[0].delta.content)

    def _handle(self, body: Json, event_name: str) -> None:
        self._understood |= "choices" in body
        self._served_by(string_at(body, "model"), upstream_in(body))
        choice = object_at(body, "choices", 0)
        if not choice.get("index"):
            # A server that ignores `stream` sends a message; Perplexity sends one beside deltas.
            delta = object_at(choice, "delta" if "delta" in choice else "message")
            self._read_reasoning(delta)
            self._read_content(delta.get("content"))
            self._text("answer", string_at(delta, "refusal"))
        self._read_usage(body, choice)
        self._timings(server_timings(body))
        for holder in (body, choice, object_at(body, "x_groq")):
            if holder.get("error"):
                raise error_in_stream({"error": holder["error"]})
        if body.get("object") == "error":
            raise error_in_stream(body)
        if (reason := string_at(choice, "finish_reason")) in _FAILED_FINISHES:
            raise StreamError("stream", f'The provider ended the reply with "{reason}"')
        if reason:
            self._finish(reason)

    def _handle_done_marker(self) -> None:
        self.complete, self.done = self._understood, True

    def _read_reasoning(self, delta: Json) -> None:
        details = list_at(delta, "reasoning_details")
        if any(at(detail, "type") == "reasoning.encrypted" for detail in details):
            self._hidden_reasoning()
        summary = "".join(string_at(detail, "summary") for detail in details)
        # OpenRouter repeats the text in two fields, so only the first is taken.
        text = (
            string_at(delta, "reasoning_content")
            or string_at(delta, "reasoning")
            or "".join(string_at(detail, "text") for detail in details)
            or summary
        )
        formats = (string_at(detail, "format") for detail in details)
        summarised = summary or any(f.startswith(("anthropic", "google")) for f in formats)
        self._text("summary" if summarised else "reasoning", text)

    def _read_content(self, content: Any) -> None:
        if isinstance(content, str):
            self._text("answer", content)
        for part in list_at(content):
            kind = at(part, "type")
            if kind == "text":
                self._text("answer", string_at(part, "text"))
            elif kind == "thinking":  # Mistral
                self._text("reasoning", _joined_text(at(part, "thinking")))
            elif kind == "reasoning":  # Databricks, for raw reasoning as well
                self._text("reasoning", _joined_text(at(part, "summary")))

    def _read_usage(self, body: Json, choice: Json) -> None:
        usage = (
            object_at(body, "usage")
            or object_at(body, "x_groq", "usage")
            or object_at(choice, "usage")
        )
        if usage:
            self._has_usage = True
            self._usage(usage, **_counts(usage), cost_usd=reported_cost_usd(usage))
        elif not self._has_usage and (timings := object_at(body, "timings")):  # llama.cpp
            fresh, cached = count_at(timings, "prompt_n"), count_at(timings, "cache_n")
            self._usage(
                timings,
                input_tokens=None if fresh is None else count_at(fresh + (cached or 0)),
                output_tokens=count_at(timings, "predicted_n"),
                cached_tokens=cached,
            )


def reported_cost_usd(usage: Json) -> float | None:
    if (ticks := number_at(usage, "cost_in_usd_ticks")) is not None:
        return ticks / _XAI_TICKS_PER_USD
    places = (("cost",), ("cost", "total_cost"), ("estimated_cost",))
    return next((cost for path in places if (cost := number_at(usage, *path)) is not None), None)


def output_with_reasoning(
    prompt: int | None, output: int | None, reasoning: int | None, total: int | None
) -> int | None:
    """xAI leaves reasoning out of the output count, which only the total gives away."""
    if output is not None and reasoning and total == (prompt or 0) + output + reasoning:
        return output + reasoning
    return output


def _counts(usage: Json) -> dict[str, int | None]:
    prompt, output = count_at(usage, "prompt_tokens"), count_at(usage, "completion_tokens")
    reasoning = first_count(
        count_at(usage, "completion_tokens_details", "reasoning_tokens"),
        count_at(usage, "reasoning_tokens"),
    )
    total = count_at(usage, "total_tokens")
    return {
        "input_tokens": prompt,
        "output_tokens": output_with_reasoning(prompt, output, reasoning, total),
        "reasoning_tokens": reasoning,
        "cache_write_tokens": count_at(usage, "prompt_tokens_details", "cache_write_tokens"),
        "cached_tokens": first_count(
            count_at(usage, "prompt_tokens_details", "cached_tokens"),
            count_at(usage, "prompt_cache_hit_tokens"),
            count_at(usage, "cached_tokens"),
        ),
    }


def upstream_in(body: Json) -> str:
    """Who served a routed request, in either of the places where OpenRouter says so."""
    endpoints = list_at(body, "openrouter_metadata", "endpoints", "available")
    selected = (string_at(entry, "provider") for entry in endpoints if at(entry, "selected"))
    return next(selected, "") or string_at(body, "provider")


def _joined_text(parts: Any) -> str:
    if isinstance(parts, str):
        return parts
    return "".join(string_at(part, "text") for part in list_at(parts))
