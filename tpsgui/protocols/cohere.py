"""Cohere's Chat API, version 2."""

from types import MappingProxyType

from tpsgui.prompts.prompt import Message
from tpsgui.protocols.base import Call, HttpRequest, Protocol
from tpsgui.protocols.chat_messages import (
    function_tool,
    system_messages,
    turn_messages,
)
from tpsgui.protocols.conversation import (
    schema_object,
)
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import error_in_stream
from tpsgui.protocols.features import SAMPLING_SETTINGS, Feature
from tpsgui.protocols.fields import Json, at, count_at, object_at, string_at, without_unset
from tpsgui.protocols.model_list import ModelList
from tpsgui.system.addresses import add_path


class Cohere(Protocol):
    name = "cohere"
    title = "Cohere v2"
    request_path = "/v2(/chat)?|^/v1(/chat)?"
    sampling_fields = MappingProxyType(
        {name: name for name in SAMPLING_SETTINGS}
        | {"top_p": "p", "top_k": "k", "stop": "stop_sequences"}
    )
    lacks = frozenset(
        {
            Feature.NAMED_CALL,
            Feature.SINGLE_CALL,
            Feature.PARTLY_STRICT_TOOLS,
            Feature.JSON_WITH_TOOLS,
        }
    )
    effort = (
        EffortRule(
            off={"thinking": {"type": "disabled"}},
            level={"thinking": {"type": "enabled", "token_budget": "{budget}"}},
        ),
    )
    model_list = ModelList(
        "/v1/models?endpoint=chat&page_size=1000",
        entries="models",
        name="name",
        cursor="next_page_token",
        cursor_parameter="page_token",
    )

    def _request(self, call: Call, turns: list[Message]) -> HttpRequest:
        prompt = call.prompt
        messages = [_message(message) for turn in turns for message in turn_messages(turn)]
        body: Json = {
            "model": call.model,
            "messages": system_messages(prompt.system) + messages,
            "stream": True,
            "max_tokens": prompt.max_tokens,
            **self._sampling(prompt),
        }
        if schema := prompt.answer_schema:
            fields = (
                {"json_schema": schema_object(schema.schema_json)} if schema.schema_json else {}
            )
            body["response_format"] = {"type": "json_object", **fields}
        if prompt.tools:
            choice = "required" if prompt.required_tool else prompt.tool_choice
            body["tools"] = [function_tool(tool) for tool in prompt.tools]
            body["tool_choice"] = None if choice == "auto" else choice.upper()
            body["strict_tools"] = prompt.tools[0].strict or None
        return HttpRequest(add_path(call.base_url, "/v2/chat"), without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return CohereDecoder(model)


def _message(message: Json) -> Json:
    """Where Cohere's form of an assistant's turn differs from Chat's."""
    if "tool_calls" not in message:
        return message
    text = message.pop("content")
    if thinking := message.pop("thinking", ""):
        said = [{"type": "text", "text": text}] if text else []
        message["content"] = [{"type": "thinking", "thinking": thinking}, *said]
    elif text:  # what a model says before its calls is their plan
        message["content" if "tool_plan" in message else "tool_plan"] = text
    return message


class CohereDecoder(SseDecoder):
    def _handle(self, body: Json, event_name: str) -> None:
        kind = string_at(body, "type") or event_name
        self._understood |= kind.startswith(("message-", "content-", "tool-"))
        if kind in ("content-start", "content-delta"):
            content = object_at(body, "delta", "message", "content")
            self._text("reasoning", string_at(content, "thinking"))
            self._kept.add_text("thinking", string_at(content, "thinking"))
            self._text("answer", string_at(content, "text"))
        elif kind == "tool-plan-delta":
            plan = string_at(body, "delta", "message", "tool_plan")
            self._text("reasoning", plan)
            self._kept.add_text("tool_plan", plan)
        elif kind in ("tool-call-start", "tool-call-delta"):
            call = object_at(body, "delta", "message", "tool_calls")
            name, arguments = string_at(call, "function", "name"), at(call, "function", "arguments")
            self._call_piece(count_at(body, "index"), name, arguments, string_at(call, "id"))
        elif kind == "message-end":
            self._end(object_at(body, "delta"))
        elif body.get("error") or (not kind and string_at(body, "message")):
            raise error_in_stream(body)

    def _end(self, ending: Json) -> None:
        if usage := object_at(ending, "usage"):
            self._usage(
                usage,
                input_tokens=count_at(usage, "tokens", "input_tokens"),
                output_tokens=count_at(usage, "tokens", "output_tokens"),
                reasoning_tokens=count_at(usage, "tokens", "reasoning_tokens"),
                cached_tokens=count_at(usage, "cached_tokens"),
                billed_input_tokens=count_at(usage, "billed_units", "input_tokens"),
                billed_output_tokens=count_at(usage, "billed_units", "output_tokens"),
            )
        if ending.get("error"):
            raise error_in_stream({"error": ending["error"]})
        self._finish(string_at(ending, "finish_reason") or "COMPLETE")
        self.done = True
