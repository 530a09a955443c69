"""Anthropic Messages, which llama.cpp, Ollama and several vendors serve too."""

from types import MappingProxyType

from tpsgui.prompts.prompt import Message, Prompt, Tool
from tpsgui.protocols.base import Call, HttpRequest, Protocol
from tpsgui.protocols.billing_terms import billing_terms
from tpsgui.protocols.cache_marks import cache_control
from tpsgui.protocols.chat_messages import (
    tool_heading,
)
from tpsgui.protocols.claude import ALWAYS_THINKS, enforced_schema, refused_by_claude
from tpsgui.protocols.conversation import (
    arguments_object,
    cache_points,
    schema_object,
    with_reasoning,
)
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import error_in_stream
from tpsgui.protocols.features import Feature
from tpsgui.protocols.fields import (
    Json,
    at,
    count_at,
    list_at,
    object_at,
    string_at,
    total_count,
    without_unset,
)
from tpsgui.protocols.kept_state import append_text
from tpsgui.protocols.model_list import ModelList
from tpsgui.protocols.openai_chat import upstream_in
from tpsgui.protocols.openai_usage import reported_cost_usd
from tpsgui.protocols.server_timings import server_timings
from tpsgui.system.addresses import add_path

# 2026-10-21 streams alike, but refuses any temperature, even for models that take one.
API_VERSION = "2023-06-01"
# A limit is required. This is the lowest ceiling among Claude 4 and later (Opus 4 and 4.1).
DEFAULT_MAX_TOKENS = 32_000

_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_OFF = {"thinking": {"type": "disabled"}}
_ADAPTIVE = {
    "thinking": {"type": "adaptive", "display": "summarized"},
    "output_config": {"effort": "{level}"},
}
CLAUDE_EFFORT = (
    EffortRule(
        models=r"claude-(3|(opus|sonnet|haiku)-4(-[015](?!\d)|-20\d{6}|$))",  # up to 4.5
        off=_OFF,
        level={"thinking": {"type": "enabled", "budget_tokens": "{budget}"}},
    ),
    EffortRule(
        models=r"claude-sonnet-5-[5-9](?!\d)",  # these refuse "disabled"
        off={"thinking": {"type": "between_tools"}},
        level=_ADAPTIVE,
    ),
    EffortRule(models=ALWAYS_THINKS, level=_ADAPTIVE),
    EffortRule(off=_OFF, level=_ADAPTIVE),
)


class Anthropic(Protocol):
    name = "anthropic"
    title = "Anthropic Messages"
    request_path = "/messages"
    key_header = "x-api-key"
    effort = CLAUDE_EFFORT
    sampling_fields = MappingProxyType(
        {"top_p": "top_p", "top_k": "top_k", "stop": "stop_sequences"}
    )
    lacks = frozenset({Feature.ANY_JSON, Feature.LOW_DETAIL})
    model_list = ModelList("/models?limit=1000", cursor="last_id", cursor_parameter="after_id")

    def base_path(self, pasted: str) -> str:
        # Vendors quote their address for Anthropic's SDK, which adds the version itself.
        if not pasted or pasted.endswith("/anthropic"):
            return pasted + "/v1"
        return super().base_path(pasted)

    def cannot_carry(self, call: Call) -> list[str]:
        return super().cannot_carry(call) + refused_by_claude(call.model, call.prompt)

    def _request(self, call: Call, turns: list[Message]) -> HttpRequest:
        prompt, points = call.prompt, cache_points(call.prompt)
        system, tools = (
            _text_blocks(prompt.system),
            [_tool(tool, call.model) for tool in prompt.tools],
        )
        mark = cache_control(prompt)
        body: Json = {
            "model": call.model,
            "system": _cached(system, mark) if prompt.cache else prompt.system,
            "messages": [
                _message(turn, mark if n in points else {}) for n, turn in enumerate(turns)
            ],
            "stream": True,
            "max_tokens": prompt.max_tokens or DEFAULT_MAX_TOKENS,
            **self._sampling(prompt),
            "tools": _cached(tools, mark) if prompt.cache else tools,
            "tool_choice": _tool_choice(prompt) if tools else None,
        }
        if prompt.answer_schema:
            schema = enforced_schema(call.model, schema_object(prompt.answer_schema.schema_json))
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        url = add_path(call.base_url, self.request_path)
        return HttpRequest(url, without_unset(body), {"anthropic-version": API_VERSION})

    def models_request(self, base_url: str) -> HttpRequest:
        return HttpRequest(self.model_list.url(base_url), {}, {"anthropic-version": API_VERSION})

    def decoder(self, model: str) -> Decoder:
        return MessagesDecoder(model)


def _text_blocks(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text else []


def _cached(blocks: list[Json], mark: Json) -> list[Json]:
    return blocks[:-1] + [last | mark for last in blocks[-1:]]


def _tool(tool: Tool, model: str) -> Json:
    schema = schema_object(tool.schema_json)
    if tool.strict:
        return tool_heading(tool) | {"input_schema": enforced_schema(model, schema), "strict": True}
    return tool_heading(tool) | {"input_schema": schema}


def _tool_choice(prompt: Prompt) -> Json | None:
    choice: Json = {"type": "any" if prompt.tool_choice == "required" else prompt.tool_choice}
    if prompt.required_tool:
        choice = {"type": "tool", "name": prompt.required_tool}
    if not prompt.parallel_calls and choice["type"] != "none":
        choice |= {"type": choice["type"] or "auto", "disable_parallel_tool_use": True}
    return choice if choice["type"] else None


def _message(turn: Message, cache_mark: Json) -> Json:
    blocks: list[Json] = [
        {"type": "tool_result", "tool_use_id": result.call_id, "content": result.text}
        | ({"is_error": True} if result.is_error else {})
        for result in turn.results
    ]
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call)}
        for call in turn.calls
    ]
    blocks += with_reasoning(turn, _text_blocks(turn.text), calls)
    for image in turn.images:
        source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
        blocks.append({"type": "image", "source": source})
    if cache_mark and blocks and "thinking" not in string_at(blocks[-1], "type"):
        blocks = _cached(blocks, cache_mark)
    return {
        "role": turn.role,
        "content": turn.text if blocks == _text_blocks(turn.text) else blocks,
    }


class MessagesDecoder(SseDecoder):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._carried: Json = {}

    def _handle(self, body: Json, event_name: str) -> None:
        kind = string_at(body, "type") or event_name
        self._understood |= kind.startswith(("message_", "content_block_"))
        message = object_at(body, "message")
        self._served_by(string_at(message, "model"), upstream_in(message) or upstream_in(body))
        self._timings(server_timings(body))
        if kind == "error" or body.get("error"):
            raise error_in_stream(body)
        index = count_at(body, "index")
        match kind:
            case "message_start":
                self._read_usage(object_at(message, "usage"), output_is_counted=False)
            case "content_block_start":
                self._start_block(index, object_at(body, "content_block"))
            case "content_block_delta":
                self._read_text(object_at(body, "delta"))
                self._keep_thinking(index, object_at(body, "delta"))
                if self._calls.has(index):  # tools that the vendor runs itself are no answer
                    self._call_piece(index, arguments=string_at(body, "delta", "partial_json"))
            case "message_delta":
                self._read_usage(object_at(body, "usage"), output_is_counted=True)
                if reason := string_at(body, "delta", "stop_reason"):
                    self._finish(reason)
            case "message_stop":
                self.complete = self.done = True

    def _start_block(self, index: int | None, block: Json) -> None:
        kind = string_at(block, "type")
        if kind in ("thinking", "redacted_thinking"):
            self._hidden_reasoning()
            self._keep_thinking(index, block)
        elif kind == "tool_use":  # its input is an empty placeholder, unless the call comes whole
            name, call_id = string_at(block, "name"), string_at(block, "id")
            self._call_piece(index, name, block.get("input") or None, call_id)
        self._read_text(block)

    def _keep_thinking(self, index: int | None, piece: Json) -> None:
        for name in ("thinking", "signature", "data"):
            if isinstance(text := piece.get(name), str):
                block = self._reasoning_block(index)
                block["type"] = "redacted_thinking" if name == "data" else "thinking"
                append_text(block, name, text)

    def _read_text(self, holder: Json) -> None:
        self._text("reasoning", string_at(holder, "thinking"))
        self._text("answer", string_at(holder, "text"))

    def _read_usage(self, usage: Json, output_is_counted: bool) -> None:
        """Later counts are laid over the first, whose output count is only a placeholder."""
        if not usage:
            return
        given = {name: value for name, value in usage.items() if value is not None}
        if not any(count_at(given, name) for name in _INPUT_COUNTS):  # some gateways zero them
            given |= {name: self._carried[name] for name in _INPUT_COUNTS if name in self._carried}
        totals = self._carried | given
        inputs = [count_at(totals, name) for name in _INPUT_COUNTS]
        # Only the counts are carried further, or one large report would be copied without end.
        known = zip(_INPUT_COUNTS, inputs, strict=True)
        self._carried = given | {name: count for name, count in known if count is not None}
        counted = usage if output_is_counted else {}
        output = count_at(counted, "output_tokens")
        # Compacting a long conversation is billed, and left out of the top-level counts.
        steps = [step for step in list_at(totals, "iterations") if at(step, "type") == "compaction"]
        fresh, cached, written, billed_output = (
            total_count(own, *(count_at(step, name) for step in steps))
            for own, name in zip((*inputs, output), (*_INPUT_COUNTS, "output_tokens"), strict=True)
        )
        self._usage(
            totals,
            input_tokens=total_count(fresh, cached, written),
            output_tokens=output,
            billed_output_tokens=billed_output if steps else None,
            reasoning_tokens=count_at(counted, "output_tokens_details", "thinking_tokens"),
            cached_tokens=cached,
            cache_write_tokens=written,
            cost_usd=reported_cost_usd(counted),
            cache_write_1h_tokens=count_at(totals, "cache_creation", "ephemeral_1h_input_tokens")
            or None,
            **billing_terms(totals),
        )
