"""OpenAI Chat Completions, and the dialects of the many servers that copy it."""

import re
from types import MappingProxyType
from typing import Any, Literal
from urllib.parse import quote

import msgspec

from tpsgui.measure.events import Event, Phase
from tpsgui.prompts.prompt import AnswerSchema, Message, Prompt
from tpsgui.protocols.base import Adaptation, Call, HttpRequest, Protocol
from tpsgui.protocols.billing_terms import billing_terms
from tpsgui.protocols.cache_marks import BREAKPOINT, cache_control, cache_key
from tpsgui.protocols.chat_messages import (
    function_tool,
    system_messages,
    turn_messages,
)
from tpsgui.protocols.conversation import (
    cache_points,
    schema_object,
)
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import error_in_stream
from tpsgui.protocols.features import SAMPLING_SETTINGS
from tpsgui.protocols.fields import (
    Json,
    at,
    count_at,
    list_at,
    object_at,
    string_at,
    without_unset,
)
from tpsgui.protocols.framing import ServerEvent
from tpsgui.protocols.gemini import UNCHECKED_SIGNATURE
from tpsgui.protocols.kept_state import append_text
from tpsgui.protocols.openai_usage import usage_counts
from tpsgui.protocols.server_timings import server_timings
from tpsgui.protocols.think_tags import without_outer_tags
from tpsgui.system.addresses import add_path

_LIMIT_FIELDS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
# Tells "no such field" from "the value is too large", which renaming would not cure.
_UNKNOWN_FIELD = re.compile(
    r"unsupported|not supported|does not support|unknown|unrecogni[sz]ed|unexpected|extra"
    r"|not permitted|not allowed|instead",
    re.IGNORECASE,
)
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text", "thinking", "thought")


class OpenAIChat(Protocol):
    name = "openai-chat"
    title = "OpenAI Chat Completions"
    request_path = "/chat/completions"
    limit_paths = tuple((name,) for name in _LIMIT_FIELDS)
    sampling_fields = MappingProxyType({name: name for name in SAMPLING_SETTINGS})
    effort = (EffortRule(off={"reasoning_effort": "none"}, level={"reasoning_effort": "{level}"}),)

    def _request(self, call: Call, turns: list[Message]) -> HttpRequest:
        prompt = call.prompt
        body: Json = {
            "model": call.model,
            "messages": _messages(call, turns),
            "stream": True,
            "stream_options": {"include_usage": True} if call.quirks.ask_for_usage else None,
            call.quirks.limit_field: prompt.max_tokens,
            **self._sampling(prompt),
            "response_format": _response_format(prompt),
            "prompt_cache_key": cache_key(prompt) if call.takes_cache_breakpoints else None,
        }
        body[call.quirks.seed_field] = body.pop("seed", None)
        if prompt.tools:
            named = {"type": "function", "function": {"name": prompt.required_tool}}
            body |= call.quirks.with_tools | {
                "tools": [function_tool(tool, tool.strict) for tool in prompt.tools],
                "tool_choice": named if prompt.required_tool else prompt.tool_choice,
                "parallel_tool_calls": None if prompt.parallel_calls else False,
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


def _messages(call: Call, turns: list[Message]) -> list[Json]:
    prompt, pattern = call.prompt, call.quirks.cache_control_models
    mark = BREAKPOINT if call.takes_cache_breakpoints else {}
    if prompt.cache and pattern and re.search(pattern, call.model):
        mark = cache_control(prompt)
    messages = system_messages(prompt.system)
    if mark and messages:
        _mark_for_caching(messages[-1], mark)
    for index, turn in enumerate(turns):
        messages += turn_messages(turn)
        if turn.calls:
            messages[-1] = call.quirks.with_calls | messages[-1]
            if "gemini" in call.model.lower() and "reasoning_details" not in messages[-1]:
                signature = {"google": {"thought_signature": UNCHECKED_SIGNATURE}}
                messages[-1]["tool_calls"][0].setdefault("extra_content", signature)
        if mark and index in cache_points(prompt):
            _mark_for_caching(messages[-1], mark)
    return messages


def _mark_for_caching(message: Json, mark: Json) -> None:
    if content := message["content"]:
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message["content"] = [*parts[:-1], parts[-1] | mark]


def schema_format(schema: AnswerSchema) -> Json:
    """As Chat and Responses both spell it."""
    fields = {"name": schema.name, "schema": schema_object(schema.schema_json)}
    return fields | {"strict": schema.strict}


def _response_format(prompt: Prompt) -> Json | None:
    if (schema := prompt.answer_schema) and schema.schema_json:
        return {"type": "json_schema", "json_schema": schema_format(schema)}
    return {"type": "json_object"} if schema else None


class _PlainDelta(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    content: str = ""
    role: str = ""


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
    _has_usage = _has_deltas = False
    _service_tier = ""

    def feed(self, data: bytes, at_s: float) -> list[Event]:
        """Nearly every read is one whole event of answer text, which needs no framing."""
        if self.done or not self._framing.is_one_event(data):
            return super().feed(data, at_s)
        try:
            chunk = _PLAIN_CHUNK.decode(data[5:])
        except ValueError:
            return super().feed(data, at_s)
        self._at_s = at_s
        self._read_plain(chunk)
        events, self._events = self._events, []
        return events

    def _read_plain(self, chunk: _PlainChunk) -> None:
        self._understood = self._has_deltas = True
        self._service_tier = chunk.service_tier or self._service_tier
        if chunk.model != self._names[0]:
            self._served_by(chunk.model)
        self._text("answer", chunk.choices[0].delta.content)

    def _dispatch(self, event: ServerEvent, terminated: bool) -> None:
        """The short way keeps up with 256 streams. Anything unusual takes the long one."""
        try:
            chunk = None if event.name else _PLAIN_CHUNK.decode(event.data)
        except ValueError:
            chunk = None
        if chunk is None:
            super()._dispatch(event, terminated)
        else:
            self._read_plain(chunk)

    def _handle(self, body: Json, event_name: str) -> None:
        self._understood |= "choices" in body
        self._served_by(string_at(body, "model"), upstream_in(body))
        self._service_tier = string_at(body, "service_tier") or self._service_tier
        choice = object_at(body, "choices", 0)
        if not choice.get("index"):
            # A server that ignores `stream` sends a message. Beside or after deltas it is a copy.
            self._has_deltas |= "delta" in choice
            self._read_delta(object_at(choice, "delta" if self._has_deltas else "message"))
        self._read_usage(body, choice)
        self._timings(server_timings(body))
        for holder in (body, choice, object_at(choice, "delta"), object_at(body, "x_groq")):
            if holder.get("error"):
                raise error_in_stream({"error": holder["error"]})
        if reason := string_at(choice, "finish_reason"):
            self._check_for_error(body)
            self._finish(reason, string_at(choice, "native_finish_reason"))

    def _read_delta(self, delta: Json) -> None:
        if not delta:
            return
        content = delta.get("content")
        phase, reasoning = self._reasoning_in(delta)
        if isinstance(content, str) and reasoning and without_outer_tags(content) == reasoning:
            # One text in both fields. Tags, or an answer under way, say which of them it is.
            if content != reasoning or self._tags.is_thinking or self._tags.is_answering:
                reasoning = ""
            else:
                content = None
        self._text(phase, reasoning)
        self._read_content(content)
        self._refusal(string_at(delta, "refusal"))
        for call in list_at(delta, "tool_calls"):
            name, arguments = string_at(call, "function", "name"), at(call, "function", "arguments")
            self._call_piece(at(call, "index"), name, arguments, string_at(call, "id"))
            if extra := object_at(call, "extra_content"):  # Gemini's signature
                self._calls.keep(at(call, "index"), {"extra_content": extra})
        self._keep_reasoning(delta)
        if legacy := object_at(delta, "function_call"):
            self._call_piece(0, string_at(legacy, "name"), legacy.get("arguments"))

    def _keep_reasoning(self, delta: Json) -> None:
        """Reasoning goes back in the field that it came in."""
        kept = self._kept.message
        self._kept.add_text("reasoning_content", string_at(delta, "reasoning_content"))
        for detail in filter(object_at, list_at(delta, "reasoning_details")):
            _add_detail(kept.setdefault("reasoning_details", []), detail)
        if "reasoning_details" in kept:  # OpenRouter's other field is a copy
            kept.pop("reasoning", None)
        else:
            self._kept.add_text("reasoning", string_at(delta, "reasoning"))

    def _handle_done_marker(self) -> None:
        self.complete, self.done = self._understood, True

    def _reasoning_in(self, delta: Json) -> tuple[Phase, str]:
        details = list_at(delta, "reasoning_details")
        if any(at(detail, "type") == "reasoning.encrypted" for detail in details):
            self._hidden_reasoning()
        summary = "".join(string_at(detail, "summary") for detail in details)
        # OpenRouter repeats the text in two fields, so only the first is taken.
        texts = (
            *(_joined_text(delta.get(name)) for name in _REASONING_FIELDS),
            *(_joined_text(delta.get(name)) for name in ("reasoning_details", "thinking_blocks")),
            summary,
        )
        formats = (string_at(detail, "format") for detail in details)
        summarised = summary or any(f.startswith(("anthropic", "google")) for f in formats)
        return "summary" if summarised else "reasoning", next(filter(None, texts), "")

    def _read_content(self, content: Any) -> None:
        if isinstance(content, str):
            self._text("answer", content)
        for part in list_at(content):
            kind = at(part, "type")
            if kind == "text":
                self._text("answer", string_at(part, "text"))
            elif kind == "refusal":
                self._refusal(string_at(part, "refusal"))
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
            terms = billing_terms(usage, {"service_tier": self._service_tier})
            self._usage(usage, **usage_counts(usage), **terms)
        elif not self._has_usage and (timings := object_at(body, "timings")):  # llama.cpp
            fresh, cached = count_at(timings, "prompt_n"), count_at(timings, "cache_n")
            self._usage(
                timings,
                input_tokens=None if fresh is None else count_at(fresh + (cached or 0)),
                output_tokens=count_at(timings, "predicted_n"),
                cached_tokens=cached,
            )


def _add_detail(details: list[Json], piece: Json) -> None:
    """OpenRouter streams a block in pieces, and checks its signature against the joined text."""
    last = details[-1] if details else {}
    same_block = all(last.get(name) == piece.get(name) for name in ("type", "index"))
    if not (last and same_block) or "data" in piece or last.get("signature"):
        details.append(last := {})
    for name, value in piece.items():
        if name in ("text", "summary") and isinstance(value, str):
            append_text(last, name, value)
        elif value or name not in last:
            last[name] = value


def upstream_in(body: Json) -> str:
    """Who served a routed request, in either of the places where OpenRouter says so."""
    endpoints = list_at(body, "openrouter_metadata", "endpoints", "available")
    selected = (string_at(entry, "provider") for entry in endpoints if at(entry, "selected"))
    return next(selected, "") or string_at(body, "provider")


def _joined_text(parts: Any) -> str:
    """From a string, an object that holds one, or a list of such objects."""
    if isinstance(parts, str):
        return parts
    return "".join(
        string_at(part, "text") or string_at(part, "thinking") or string_at(part, "content")
        for part in list_at(parts) or [parts]
    )
