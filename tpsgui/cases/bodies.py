"""Reading the JSON body of a Chat, Responses or Messages request into a Prompt.

One reader takes all three, since logs mix their forms and no two give a name different meanings.
"""

import binascii
import math
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from tpsgui.prompts.prompt import (
    NO_PARAMETERS,
    AnswerSchema,
    Image,
    Message,
    Prompt,
    Tool,
    ToolResult,
    ToolUse,
    VendorState,
)
from tpsgui.protocols.conversation import check_conversation
from tpsgui.protocols.fields import Json, at, list_at, object_at, string_at, without_unset
from tpsgui.system.errors import UserError

_LIMITS = ("max_completion_tokens", "max_output_tokens", "max_tokens")
_NUMBERS: dict[str, tuple[object, str]] = {
    **dict.fromkeys(
        ("temperature", "top_p", "frequency_penalty", "presence_penalty"), (int | float, "a number")
    ),
    **dict.fromkeys(("top_k", "seed"), (int, "a whole number")),
}
_FORMAT_FIELDS = {"response_format", "text", "output_config", "output_format"}
_BODY_FIELDS = {
    *("messages", "input", "system", "instructions", "tools", "tool_choice", "stop"),
    *("stop_sequences", "parallel_tool_calls", "cache_control"),
    *(*_FORMAT_FIELDS, *_LIMITS, *_NUMBERS),
    *("model", "stream", "stream_options", "anthropic_version"),  # each lane sends its own
}
_NEUTRAL = (
    ("n", 1),
    ("logprobs", False),
    ("repetition_penalty", 1),
    ("echo", False),
    ("raw", False),
)
_CHAT_REASONING = ("reasoning_content", "reasoning", "reasoning_details")
_MESSAGE_FIELDS = {
    *(
        "role",
        "content",
        "tool_calls",
        "tool_call_id",
        "type",
        "id",
        "status",
        "phase",
        *_CHAT_REASONING,
    )
}
_TOOL_FIELDS = {"type", "name", "description", "parameters", "input_schema", "strict"}
_TEXT_PARTS = ("text", "input_text", "output_text")
_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_DATA_URL = re.compile(r"data:([\w/+.-]+);base64,")


def is_request_body(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    is_responses = isinstance(value.get("input"), list) or {"input", "model"} <= value.keys()
    return "messages" in value or is_responses


def protocol_of(body: Json) -> str:
    """A plain conversation reads the same in Chat and Messages, and counts as Chat."""
    if "messages" not in body:
        return "openai-responses"
    parts = (part for message in list_at(body, "messages") for part in list_at(message, "content"))
    is_messages = (
        body.keys() & {"system", "stop_sequences", "anthropic_version", "output_config"}
        or at(body, "tools", 0, "input_schema")
        or any(at(part, "type") in ("tool_use", "image", "thinking") for part in parts)
    )
    return "anthropic" if is_messages else "openai-chat"


def _json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _typed(holder: Json, name: str, kind: Any, description: str) -> Any:
    value = holder.get(name)
    if value is None or type(value) is kind:
        return value
    if kind is int and isinstance(value, float) and value.is_integer():  # as pandas writes them
        return int(value)
    if isinstance(value, kind) and (kind is bool or type(value) is not bool):
        return value
    raise UserError(f'"{name}" must be {description}.')


def _text(holder: Json, name: str) -> str:
    return _typed(holder, name, str, "text") or ""


def _objects(holder: Json, name: str) -> list[Json]:
    values = _typed(holder, name, list, "a list") or []
    if not all(isinstance(value, dict) for value in values):
        raise UserError(f'Every entry of "{name}" must be an object.')
    return values


class _Turn:
    """A message as it is being read."""

    __slots__ = ("calls", "images", "results", "role", "state", "texts")

    def __init__(self, role: str) -> None:
        self.role = role
        self.texts: list[str] = []
        self.images: list[Image] = []
        self.calls: list[ToolUse] = []
        self.results: list[ToolResult] = []
        self.state: Json = {}

    def keep_reasoning(self, block: Json) -> None:
        kept = {"after_calls": len(self.calls), "block": block}
        self.state.setdefault("reasoning", []).append(kept)


class BodyReader:
    """Equal texts and tools are shared among all the prompts that one reader returns."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._tool_lists: dict[bytes, tuple[tuple[Tool, ...], list[str]]] = {}
        self._left_out: list[str] = []
        self._turns: list[_Turn] = []
        self._asks_for_cache = False
        self._cache_ttl = ""

    def shared(self, text: str) -> str:
        return self._texts.setdefault(text, text)

    def read(self, body: Json, protocol: str = "") -> tuple[Prompt, list[str]]:
        """The prompt, and a name for each part of the body that it does not hold."""
        self._left_out, self._turns = [], []
        self._asks_for_cache, self._cache_ttl = False, ""
        self._read_cache_mark(body)
        try:
            prompt = self._settings(body)
            system, messages = self._conversation(body, protocol)
            prompt = replace(
                prompt, system=system, cache=self._asks_for_cache, cache_ttl=self._cache_ttl
            )
            prompt = prompt.with_messages(messages)
        except RecursionError:
            raise UserError("The request is nested too deeply.") from None
        except UnicodeEncodeError:
            raise UserError("The request is not valid UTF-8 text.") from None
        check_conversation(prompt)
        return prompt, list(dict.fromkeys(self._left_out))

    def _read_cache_mark(self, holder: Json) -> None:
        if mark := holder.get("cache_control") or holder.get("prompt_cache_breakpoint"):
            self._asks_for_cache = True
            self._cache_ttl = "1h" if at(mark, "ttl") == "1h" else self._cache_ttl

    def _note_others(self, holder: Json, known: Iterable[str], where: str = "") -> None:
        for name in sorted(holder.keys() - known):
            if name == "cache_control":
                self._read_cache_mark(holder)
            elif holder[name] not in (None, "", [], {}) and (name, holder[name]) not in _NEUTRAL:
                self._left_out.append(where + name)

    def _settings(self, body: Json) -> Prompt:
        self._note_others(body, _BODY_FIELDS if body.get("store") else {*_BODY_FIELDS, "store"})
        numbers = {name: _typed(body, name, *_NUMBERS[name]) for name in _NUMBERS if name in body}
        for name, value in numbers.items():
            if isinstance(value, float) and not math.isfinite(value):
                raise UserError(f'"{name}" must be a number.')
        limit = next((name for name in _LIMITS if body.get(name) is not None), "max_tokens")
        max_tokens = _typed(body, limit, int, "a whole number")
        if max_tokens is not None and not 1 <= max_tokens <= 10**9:
            raise UserError(f'"{limit}" must be between 1 and a billion.')
        stop = body.get("stop") or body.get("stop_sequences") or []
        stop = stop if isinstance(stop, list) else [stop]
        if not all(isinstance(each, str) for each in stop):
            raise UserError('"stop" must be text, or a list of texts.')
        one_call = at(body, "tool_choice", "disable_parallel_tool_use")
        parallel = _typed(body, "parallel_tool_calls", bool, "true or false") is not False
        return Prompt(
            "",
            max_tokens=max_tokens,
            stop=tuple(stop),
            tools=self._tools(body),
            parallel_calls=parallel and not one_call,
            answer_schema=self._answer_schema(body),
            **self._tool_choice(body.get("tool_choice")),
            **numbers,
        )

    def _tools(self, body: Json) -> tuple[Tool, ...]:
        if not body.get("tools"):
            return ()
        key = msgspec.json.encode(body["tools"])
        if key not in self._tool_lists:
            before = len(self._left_out)
            tools = tuple(filter(None, map(self._tool, _objects(body, "tools"))))
            self._tool_lists[key] = (tools, self._left_out[before:])
        tools, left_out = self._tool_lists[key]
        self._left_out += left_out
        return tools

    def _tool(self, entry: Json) -> Tool | None:
        kind, fields = _text(entry, "type"), object_at(entry, "function") or entry
        if kind not in ("", "function") and "input_schema" not in entry:
            self._left_out.append(f"the vendor's own tool {kind}")
            return None
        self._note_others(fields, _TOOL_FIELDS, "tools.")
        if not (name := _text(fields, "name")):
            raise UserError("A tool has no name.")
        schema_field = "input_schema" if "input_schema" in fields else "parameters"
        schema = _typed(fields, schema_field, dict, "an object")
        schema_json = self.shared(_json_text(schema)) if schema else NO_PARAMETERS
        description = self.shared(_text(fields, "description"))
        return Tool(name, description, schema_json, fields.get("strict") is True)

    def _tool_choice(self, choice: object) -> Json:
        if not choice:
            return {}
        if name := string_at(choice, "name") or string_at(choice, "function", "name"):
            return {"required_tool": name}
        kind = string_at(choice) or string_at(choice, "type")
        if kind in ("auto", "none", "required", "any"):
            return {"tool_choice": "required" if kind == "any" else kind}
        self._left_out.append("tool_choice")
        return {}

    def _answer_schema(self, body: Json) -> AnswerSchema | None:
        if _FORMAT_FIELDS.isdisjoint(body):
            return None
        form = _typed(body, "response_format", dict, "an object") or {}
        is_strict = False
        for name in ("text", "output_config"):
            if isinstance(holder := body.get(name), dict):
                self._note_others(holder, {"format"}, f"{name}.")
                form = form or object_at(holder, "format")
            elif holder:
                self._left_out.append(name)
        if object_at(body, "output_format") or object_at(body, "output_config", "format"):
            form, is_strict = form or object_at(body, "output_format"), True
        fields = object_at(form, "json_schema") or form
        if schema := object_at(fields, "schema"):
            self._note_others(fields, {"type", "name", "schema", "strict"}, "json_schema.")
            name, is_strict = _text(fields, "name"), is_strict or fields.get("strict") is True
            return AnswerSchema(self.shared(_json_text(schema)), name or "answer", is_strict)
        if form.get("type") not in (None, "text"):
            self._note_others(form, {"type"}, "response_format.")
            return AnswerSchema()
        return None

    def _conversation(self, body: Json, protocol: str) -> tuple[str, tuple[Message, ...]]:
        for name in ("system", "instructions"):
            if body.get(name):
                self._read_content(body[name], self._new_turn("system"))
        if "messages" not in body and isinstance(body.get("input"), str):
            self._new_turn("user").texts.append(body["input"])
        else:
            for item in _objects(body, "messages" if "messages" in body else "input"):
                self._read_item(item)
        spoken = [turn for turn in self._turns if turn.role != "system"]
        system = [turn for turn in self._turns if turn.role == "system"]
        if self._turns[: len(system)] != system:
            self._left_out.append("the position of a later system message, now part of the first")
        if [turn for turn in self._turns if turn.images and turn.role != "user"]:
            self._left_out.append("an image outside the user's turns")
        while spoken and spoken[-1].role == "assistant":
            spoken.pop()
            self._left_out.append("the assistant's turn at the end")
        messages = tuple([self._message(turn, body, protocol) for turn in spoken])
        if not (
            messages and (messages[-1].text.strip() or messages[-1].images or messages[-1].results)
        ):
            raise UserError("The conversation has no last turn by the user, or it is empty.")
        return self.shared("\n\n".join(text for turn in system for text in turn.texts)), messages

    def _message(self, turn: _Turn, body: Json, protocol: str) -> Message:
        text = self.shared("\n\n".join(turn.texts))
        if turn.role == "user":
            return Message("user", text, tuple(turn.images), results=tuple(turn.results))
        state = None
        if turn.state:
            model = string_at(body, "model")
            state = VendorState(protocol or protocol_of(body), model, _json_text(turn.state))
            only_phase = turn.state == {"message": {"phase": at(turn.state, "message", "phase")}}
            kept = "an earlier turn's phase" if only_phase else "earlier reasoning"
            self._left_out.append(f"{kept}, except to the model that wrote it")
        return Message("assistant", text, calls=tuple(turn.calls), state=state)

    def _new_turn(self, role: str) -> _Turn:
        self._turns.append(turn := _Turn(role))
        return turn

    def _turn_for(self, role: str) -> _Turn:
        """Results, and the items of one Responses reply, come singly but make one turn."""
        if self._turns and (last := self._turns[-1]).role == role:
            only_results = last.results and not (last.texts or last.images)
            if role == "assistant" or only_results:
                return last
        return self._new_turn(role)

    def _read_item(self, item: Json) -> None:
        role, text = item.get("role", ""), item.get("content")
        if (
            len(item) == 2
            and role in ("user", "assistant", "system")
            and text
            and isinstance(text, str)
        ):
            self._turn_for(role).texts.append(text)  # most of a long log needs nothing below
            return
        kind, role = _text(item, "type"), _text(item, "role")
        if kind == "function_call":
            self._add_call(self._turn_for("assistant"), _text(item, "call_id"), item, "arguments")
        elif kind == "function_call_output":
            self._add_result(self._turn_for("user"), _text(item, "call_id"), item, "output")
        elif kind == "reasoning":
            self._turn_for("assistant").keep_reasoning(item)
        elif role == "tool":
            self._add_result(self._turn_for("user"), _text(item, "tool_call_id"), item, "content")
        elif role in _ROLES:
            self._read_message(item, _ROLES[role])
        elif kind and not role:
            self._left_out.append(f"an item of type {kind}")
        else:
            raise UserError(f'A message has the unknown role "{role[:40]}".')

    def _read_message(self, item: Json, role: str) -> None:
        turn = self._turn_for(role)
        self._note_others(item, _MESSAGE_FIELDS, "messages.")
        self._read_content(item.get("content"), turn)
        calls = _objects(item, "tool_calls")
        for call in calls:
            self._add_call(turn, _text(call, "id"), object_at(call, "function"), "arguments")
        if any("extra_content" in call for call in calls):
            turn.state["calls"] = [
                without_unset({"extra_content": call.get("extra_content")}) for call in calls
            ]
        if reasoning := {name: item[name] for name in _CHAT_REASONING if item.get(name)}:
            turn.state["message"] = reasoning
        if phase := _text(item, "phase"):
            turn.state.setdefault("message", {})["phase"] = phase

    def _read_content(self, content: object, turn: _Turn) -> None:
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict):
                self._read_part(part, turn)
            elif part is not None and not isinstance(part, str):
                raise UserError("A message's content must be text, or a list of parts.")
            elif part:
                turn.texts.append(part)

    def _read_part(self, part: Json, turn: _Turn) -> None:
        kind = _text(part, "type")
        self._read_cache_mark(part)
        if kind in _TEXT_PARTS:
            if turn.images:
                self._left_out.append("the order of text and images in a turn, as text goes first")
            self._read_content(_text(part, "text"), turn)
        elif kind in ("image_url", "input_image", "image"):
            self._add_image(turn, part)
        elif kind == "tool_use":
            self._add_call(turn, _text(part, "id"), part, "input")
        elif kind == "tool_result":
            self._add_result(turn, _text(part, "tool_use_id"), part, "content")
        elif kind in ("thinking", "redacted_thinking"):
            turn.keep_reasoning(part)
        else:
            self._left_out.append(f"content of type {kind or 'unknown'}")

    def _add_image(self, turn: _Turn, part: Json) -> None:
        url = string_at(part, "image_url") or string_at(part, "image_url", "url")
        media_type, data = (
            string_at(part, "source", "media_type"),
            string_at(part, "source", "data"),
        )
        if heading := _DATA_URL.match(url):
            media_type, data = heading[1], url[heading.end() :]
        if not data:
            self._left_out.append("an image given by its address or id, which is never fetched")
            return
        data = "".join(data.split())
        try:
            binascii.a2b_base64(data, strict_mode=True)
        except ValueError:
            raise UserError("An image is not valid base64. It may have been cut short.") from None
        detail = string_at(part, "detail") or string_at(part, "image_url", "detail")
        media_type = media_type.lower().replace("/jpg", "/jpeg")
        turn.images.append(Image(media_type, self.shared(data), "" if detail == "auto" else detail))

    def _add_call(self, turn: _Turn, call_id: str, fields: Json, arguments_field: str) -> None:
        if not (name := _text(fields, "name")) or turn.role != "assistant":
            raise UserError("A tool call needs a name, and must be in a turn of the assistant.")
        arguments = fields.get(arguments_field) or "{}"
        text = arguments if isinstance(arguments, str) else _json_text(arguments)
        turn.calls.append(ToolUse(call_id, name, text))

    def _add_result(self, turn: _Turn, call_id: str, holder: Json, content_field: str) -> None:
        if turn.role != "user":
            raise UserError("A tool result must be in a turn of the user.")
        content, inner = holder.get(content_field), _Turn("user")
        parts = content if isinstance(content, list) else [content]
        is_content = all(isinstance(p, str | None) or string_at(p, "type") for p in parts)
        is_data = isinstance(content, dict) or not is_content  # as logs may hold a parsed result
        self._read_content(_json_text(content) if is_data else content, inner)
        if inner.images:
            self._left_out.append("the place of an image in a tool result, as it now follows it")
        turn.images += inner.images
        text = self.shared("\n\n".join(inner.texts))
        turn.results.append(ToolResult(call_id, text, holder.get("is_error") is True))
