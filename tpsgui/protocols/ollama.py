"""Ollama's own API: one JSON object on each line."""

from collections.abc import Iterator
from types import MappingProxyType
from urllib.parse import urlsplit

from tpsgui.prompts.prompt import Message
from tpsgui.protocols.base import Call, HttpRequest, Protocol
from tpsgui.protocols.chat_messages import (
    function_tool,
    system_messages,
)
from tpsgui.protocols.conversation import (
    answered_calls,
    arguments_object,
    result_text,
    schema_object,
    state_of,
)
from tpsgui.protocols.decoder import Decoder
from tpsgui.protocols.effort import EffortRule
from tpsgui.protocols.errors import StreamError, describe_body
from tpsgui.protocols.features import SAMPLING_SETTINGS, Feature
from tpsgui.protocols.fields import (
    Json,
    at,
    count_at,
    list_at,
    object_at,
    parse,
    string_at,
    without_unset,
)
from tpsgui.protocols.framing import Lines
from tpsgui.protocols.model_list import ModelList
from tpsgui.protocols.server_timings import ollama_timings
from tpsgui.system.addresses import add_path

# Ollama discards every other keyword of a tool's parameter before the model sees it.
_KEPT_KEYWORDS = {"type", "description", "enum", "items", "properties", "required", "anyOf"}
# These tell a model nothing that the parameters' names do not.
_NEEDLESS_KEYWORDS = {"title", "additionalProperties"}


class Ollama(Protocol):
    name = "ollama"
    title = "Ollama"
    # Deeper in a path, "/api" and "/v1" may be a gateway's own prefix.
    request_path = "/api/(chat|generate|tags)|^/api|^/v1(/chat/completions)?"
    limit_paths = (("options", "num_predict"),)
    sampling_fields = MappingProxyType({name: name for name in SAMPLING_SETTINGS})
    lacks = frozenset(
        {
            Feature.NO_CALLS,
            Feature.REQUIRED_CALL,
            Feature.SINGLE_CALL,
            Feature.STRICT_TOOLS,
            Feature.LOW_DETAIL,
        }
    )
    effort = (EffortRule(off={"think": False}, on={"think": True}, level={"think": "{level}"}),)
    model_list = ModelList("/api/tags", entries="models", name="model")

    def cannot_carry(self, call: Call) -> list[str]:
        parts = super().cannot_carry(call)
        for tool in call.prompt.tools:
            if dropped := sorted(set(_dropped_keywords(schema_object(tool.schema_json)))):
                parts.append(f'{", ".join(dropped)} in the schema of the tool "{tool.name}"')
        if call.prompt.answer_schema and urlsplit(call.base_url).hostname == "ollama.com":
            parts.append("a JSON answer in its cloud")
        return parts

    def _request(self, call: Call, turns: list[Message]) -> HttpRequest:
        prompt = call.prompt
        messages = [message for index in range(len(turns)) for message in _messages(turns, index)]
        body: Json = {
            "model": call.model,
            "messages": system_messages(prompt.system) + messages,
            "stream": True,
            "options": without_unset({"num_predict": prompt.max_tokens, **self._sampling(prompt)}),
            "tools": [function_tool(tool) for tool in prompt.tools],
        }
        if schema := prompt.answer_schema:
            body["format"] = (schema.schema_json and schema_object(schema.schema_json)) or "json"
        return HttpRequest(add_path(call.base_url, "/api/chat"), without_unset(body))

    def decoder(self, model: str) -> Decoder:
        return OllamaDecoder(model)


def _dropped_keywords(schema: Json) -> Iterator[str]:
    for inner in (*object_at(schema, "properties").values(), *list_at(schema, "anyOf")):
        yield from object_at(inner).keys() - _KEPT_KEYWORDS - _NEEDLESS_KEYWORDS
        yield from _dropped_keywords(object_at(inner))


def _messages(turns: list[Message], index: int) -> list[Json]:
    turn = turns[index]
    messages: list[Json] = [
        {
            "role": "tool",
            "tool_name": call.name,
            "tool_call_id": call.id,
            "content": result_text(result),
        }
        for call, result in answered_calls(turns, index)
    ]
    calls = [
        {"id": call.id, "function": {"name": call.name, "arguments": arguments_object(call)}}
        for call in turn.calls
    ]
    if turn.text or turn.images or not messages:
        more = without_unset({"images": [i.base64 for i in turn.images], "tool_calls": calls})
        kept = object_at(state_of(turn), "message")
        messages.append({**kept, "role": turn.role, "content": turn.text, **more})
    return messages


class OllamaDecoder(Decoder):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._lines = Lines()

    def _read(self, data: bytes) -> None:
        for line in self._lines.feed(data):
            self._read_line(line.strip(), terminated=True)
            if self.done:
                return

    def _read_rest(self) -> None:
        self._read_line(self._lines.rest().strip(), terminated=False)

    def _read_line(self, line: bytes, terminated: bool) -> None:
        if isinstance(body := parse(line), dict):
            self._handle(body)
        elif line.startswith(b"{") and terminated:  # skipping it could lose text
            cause = f"The stream held a line that is not valid JSON: {describe_body(line)}"
            raise StreamError("bad_response", cause)
        elif line.startswith(b"<") and not self._understood:
            raise StreamError("bad_response", f"The server sent {describe_body(line)}")
        elif line and not line.startswith(b"{"):
            self._stray(describe_body(line))

    def _handle(self, body: Json) -> None:
        self._understood |= "done" in body
        self._served_by(string_at(body, "model"))
        self._text("reasoning", string_at(body, "message", "thinking"))
        self._text("answer", string_at(body, "message", "content"))
        for call in list_at(body, "message", "tool_calls"):
            name, arguments = string_at(call, "function", "name"), at(call, "function", "arguments")
            self._whole_call(name, arguments, string_at(call, "id"))
        self._kept.add_text("thinking", string_at(body, "message", "thinking"))
        self._check_for_error(body)
        if body.get("done") is True:
            self._usage(
                {key: value for key, value in body.items() if key.endswith(("count", "duration"))},
                input_tokens=count_at(body, "prompt_eval_count"),
                output_tokens=count_at(body, "eval_count"),
                cached_tokens=count_at(body, "prompt_eval_cached_count"),
            )
            self._timings(ollama_timings(body))
            self._finish(string_at(body, "done_reason") or "stop")
            self.done = True
