"""Cohere's Chat API, version 2."""

from tpsgui.protocols.base import Call, HttpRequest, Protocol, chat_messages
from tpsgui.protocols.decoder import Decoder, SseDecoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import error_in_stream
from tpsgui.protocols.fields import Json, at, count_at, object_at, string_at, without_unset
from tpsgui.protocols.model_list import ModelList
from tpsgui.system.addresses import add_path


class Cohere(Protocol):
    name = "cohere"
    title = "Cohere v2"
    request_path = "/v2(/chat)?|^/v1(/chat)?"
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

    def request(self, call: Call) -> HttpRequest:
        body = {
            "model": call.model,
            "messages": chat_messages(call.prompt),
            "stream": True,
            "max_tokens": call.prompt.max_tokens,
            "temperature": call.prompt.temperature,
        }
        return HttpRequest(add_path(call.base_url, "/v2/chat"), without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return CohereDecoder(model)


class CohereDecoder(SseDecoder):
    def _handle(self, body: Json, event_name: str) -> None:
        kind = string_at(body, "type") or event_name
        self._understood |= kind.startswith(("message-", "content-", "tool-"))
        if kind in ("content-start", "content-delta"):
            content = object_at(body, "delta", "message", "content")
            self._text("reasoning", string_at(content, "thinking"))
            self._text("answer", string_at(content, "text"))
        elif kind == "tool-plan-delta":
            self._text("reasoning", string_at(body, "delta", "message", "tool_plan"))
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
