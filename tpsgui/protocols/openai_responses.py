"""OpenAI Responses, which Azure, xAI, DeepSeek, OpenRouter and llama.cpp serve too."""

import re
from types import MappingProxyType

from tpsgui.prompts.prompt import Message, Prompt, Tool
from tpsgui.protocols.base import Adaptation, Call, HttpRequest, Protocol
from tpsgui.protocols.billing_terms import billing_terms
from tpsgui.protocols.cache_marks import BREAKPOINT, cache_key
from tpsgui.protocols.chat_messages import (
    tool_heading,
)
from tpsgui.protocols.conversation import (
    cache_points,
    data_url,
    result_text,
    schema_object,
    state_of,
    with_reasoning,
)
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import error_in_stream
from tpsgui.protocols.fields import Json, count_at, list_at, object_at, string_at, without_unset
from tpsgui.protocols.openai_chat import schema_format, upstream_in
from tpsgui.protocols.openai_usage import usage_counts
from tpsgui.protocols.server_timings import server_timings
from tpsgui.system.addresses import add_path

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class OpenAIResponses(Protocol):
    name = "openai-responses"
    title = "OpenAI Responses"
    request_path = "/responses"
    limit_paths = (("max_output_tokens",),)
    sampling_fields = MappingProxyType({"top_p": "top_p"})
    effort = (
        EffortRule(
            off={"reasoning": {"effort": "none"}},
            level={"reasoning": {"effort": "{level}", "summary": "auto"}},
        ),
    )

    def _request(self, call: Call, turns: list[Message]) -> HttpRequest:
        prompt = call.prompt
        body: Json = {
            "model": call.model,
            "instructions": prompt.system,
            "input": [item for turn in turns for item in _items(turn)],
            "stream": True,
            "store": False,  # or OpenAI keeps the conversation
            "max_output_tokens": prompt.max_tokens,
            **self._sampling(prompt),
        }
        if call.takes_cache_breakpoints:
            body |= {"instructions": None, "input": _marked_items(prompt, turns)}
            body["prompt_cache_key"] = cache_key(prompt)
        if (schema := prompt.answer_schema) and schema.schema_json:
            body["text"] = {"format": {"type": "json_schema", **schema_format(schema)}}
        elif schema:
            body["text"] = {"format": {"type": "json_object"}}
        if prompt.tools:
            named = {"type": "function", "name": prompt.required_tool}
            body |= {
                "tools": list(map(_tool, prompt.tools)),
                "tool_choice": named if prompt.required_tool else prompt.tool_choice,
                "parallel_tool_calls": None if prompt.parallel_calls else False,
                "include": ["reasoning.encrypted_content"],  # to send back, as nothing is stored
            }
        return HttpRequest(add_path(call.base_url, self.request_path), without_unset(body))

    def adaptations(self, body: Json, rejection: str) -> list[Adaptation]:
        """Models that do not reason refuse to include reasoning."""
        refused = re.search(r"\binclude\b|encrypted.content is not supported", rejection, re.I)
        return [Adaptation("include")] if refused and "include" in body else []

    def decoder(self, model: str) -> Decoder:
        return ResponsesDecoder(model)


def _tool(tool: Tool) -> Json:
    # Here, unlike in Chat, leaving out `strict` turns it on.
    fields = {"parameters": schema_object(tool.schema_json), "strict": tool.strict}
    return {"type": "function", **tool_heading(tool), **fields}


def _items(turn: Message) -> list[Json]:
    content: str | list[Json] = turn.text
    if turn.images:
        text = [{"type": "input_text", "text": turn.text}] if turn.text else []
        content = text + [
            {"type": "input_image", "image_url": data_url(image), "detail": image.detail or "auto"}
            for image in turn.images
        ]
    # OpenAI infers the type, but llama.cpp refuses an assistant's turn without it.
    message: Json = {"type": "message", "role": turn.role, "content": content}
    if phase := string_at(state_of(turn), "message", "phase"):
        message["phase"] = phase
    results: list[Json] = [
        {"type": "function_call_output", "call_id": result.call_id, "output": result_text(result)}
        for result in turn.results
    ]
    calls = [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments_json}
        for c in turn.calls
    ]
    said = [message] if content or not (results or calls) else []
    return results + with_reasoning(turn, said, calls)


def _marked_items(prompt: Prompt, turns: list[Message]) -> list[Json]:
    """Only the parts of input take a breakpoint: `instructions` and the model's turns do not."""
    system = {"type": "message", "role": "developer", "content": prompt.system}
    items: list[Json] = [system] if prompt.system else []
    _mark_last_input(items)
    for index, turn in enumerate(turns):
        items += _items(turn)
        if index in cache_points(prompt):
            _mark_last_input(items)
    return items


def _mark_last_input(items: list[Json]) -> None:
    for item in reversed(items):
        field = "output" if item.get("type") == "function_call_output" else "content"
        if (field == "output" or item.get("role") in ("user", "developer")) and item[field]:
            text = item[field]
            parts = [{"type": "input_text", "text": text}] if isinstance(text, str) else text
            item[field] = [*parts[:-1], parts[-1] | BREAKPOINT]
            return


class ResponsesDecoder(SseDecoder):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._has_prose = self._has_calls = False
        self._call_ids: dict[str, str] = {}
        """By the item's id and by its place in the output, either of which a delta may quote."""
        self._with_arguments: set[str] = set()

    def _handle(self, body: Json, event_name: str) -> None:
        kind = string_at(body, "type") or event_name
        response, item = object_at(body, "response"), object_at(body, "item")
        self._understood |= kind.startswith("response.")
        self._served_by(string_at(response, "model"), upstream_in(response) or upstream_in(body))
        delta = string_at(body, "delta")
        match kind:
            case "response.output_text.delta":
                self._has_prose = True
                self._text("answer", delta)
            case "response.refusal.delta":
                self._has_prose = True
                self._refusal(delta)
            case "response.reasoning_text.delta" | "response.reasoning.delta":
                self._text("reasoning", delta)
            case "response.reasoning_summary_text.delta":
                self._text("summary", delta)
            case "response.function_call_arguments.delta" | "response.custom_tool_call_input.delta":
                self._read_arguments(self._call_key(string_at(body, "item_id"), body), delta)
            case "response.function_call_arguments.done":
                if (
                    key := self._call_key(string_at(body, "item_id"), body)
                ) not in self._with_arguments:
                    self._read_arguments(key, string_at(body, "arguments"))
            case "response.output_item.added" | "response.output_item.done":
                self._read_item(item, body, is_whole=kind.endswith("done"))
        self._timings(server_timings(body) | server_timings(response))
        if kind in _ENDINGS:
            self._check_for_error(body)
            self._end(string_at(response, "status") or kind.removeprefix("response."), response)

    def _call_key(self, item_id: str, body: Json) -> str:
        return self._call_ids.get(item_id) or self._call_ids.get(
            f"#{count_at(body, 'output_index')}", ""
        )

    def _read_arguments(self, key: str, arguments: str) -> None:
        if arguments:
            self._with_arguments.add(key)
            self._call_piece(key, arguments=arguments)

    def _read_item(self, item: Json, body: Json, is_whole: bool) -> None:
        """A finished item repeats its deltas, so it counts only where there were none."""
        kind = string_at(item, "type")
        if kind == "message" and item.get("phase") in ("commentary", "final_answer"):
            self._kept.message["phase"] = item["phase"]
        if kind == "reasoning":
            self._hidden_reasoning()
            # With only its id, an item would refer to a response that was not stored.
            if is_whole and (item.get("encrypted_content") or item.get("content")):
                block = self._reasoning_block(
                    string_at(item, "id") or count_at(body, "output_index")
                )
                block |= {name: value for name, value in item.items() if value is not None}
        elif kind in ("function_call", "custom_tool_call"):
            item_id, self._has_calls = string_at(item, "id"), True
            key = string_at(item, "call_id") or item_id or f"#{count_at(body, 'output_index')}"
            self._call_ids |= {
                name: key for name in (item_id, f"#{count_at(body, 'output_index')}") if name
            }
            if not self._calls.has(key):
                self._call_piece(key, string_at(item, "name"), None, string_at(item, "call_id"))
            if is_whole and key not in self._with_arguments:
                self._read_arguments(key, string_at(item, "arguments") or string_at(item, "input"))
        elif kind == "message" and is_whole and not self._has_prose:
            for part in list_at(item, "content"):
                self._text("answer", string_at(part, "text"))
                self._refusal(string_at(part, "refusal"))
            self._has_prose = bool(list_at(item, "content"))

    def _end(self, status: str, response: Json) -> None:
        if not (self._has_prose or self._has_calls):
            for index, item in enumerate(list_at(response, "output")):
                self._read_item(object_at(item), {"output_index": index}, is_whole=True)
        if usage := object_at(response, "usage"):
            self._usage(usage, **usage_counts(usage), **billing_terms(response))
        if status in ("failed", "cancelled") or response.get("error"):
            raise error_in_stream({"error": response.get("error") or f"The response {status}"})
        self._finish(string_at(response, "incomplete_details", "reason") or status)
        self.done = True
