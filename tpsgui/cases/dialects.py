"""Logged requests in other forms, put into a form that `BodyReader` takes.

The forms are those of Gemini, Bedrock's Converse, OpenTelemetry, LangChain and Vercel's AI SDK.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tpsgui.cases.bodies import is_request_body
from tpsgui.cases.rows import unpacked
from tpsgui.protocols.fields import Json, at, list_at, object_at, string_at

_ROLES = {
    **dict.fromkeys(("human", "humanmessage"), "user"),
    **dict.fromkeys(("ai", "aimessage", "aimessagechunk", "model"), "assistant"),
    **dict.fromkeys(("gpt", "chatgpt", "bard"), "assistant"),
    **dict.fromkeys(("toolmessage", "function"), "tool"),
    "systemmessage": "system",
}
_USUAL_ROLES = ("user", "assistant", "system")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "AIMessageChunk")
_LANGCHAIN_FIELDS = ("type", "response_metadata", "usage_metadata", "example", "artifact")
_SETTINGS = {
    **dict.fromkeys(("max_tokens", "maxtokens", "maxoutputtokens"), "max_tokens"),
    **dict.fromkeys(("max_output_tokens", "max_completion_tokens"), "max_tokens"),
    **dict.fromkeys(("stop", "stopsequences", "stop_sequences"), "stop"),
    "topp": "top_p",
    "topk": "top_k",
    **{name: name for name in ("temperature", "top_p", "top_k", "seed", "tools", "tool_choice")},
    **{name: name for name in ("frequency_penalty", "presence_penalty", "response_format")},
    "parallel_tool_calls": "parallel_tool_calls",
    **dict.fromkeys(("system", "system_instruction", "systeminstruction"), "system"),
}
_LOWEST_NUMBERS = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "max_output_tokens", "top_k"), 1),
    **dict.fromkeys(("temperature", "top_p"), 0),
    **dict.fromkeys(("frequency_penalty", "presence_penalty", "seed"), -math.inf),
}
_NESTED_SETTINGS = ("config", "generationConfig", "generation_config", "inferenceConfig")
_TOOL_MODES = {"AUTO": "auto", "ANY": "required", "NONE": "none"}


def _either(holder: Any, *names: str) -> Any:
    return next((found for name in names if (found := at(holder, name)) is not None), None)


def is_message(value: object) -> bool:
    return isinstance(value, dict) and (
        (isinstance(value.get("role"), str) and len(value) > 1)
        or value.get("type") in _LANGCHAIN_TYPES
        or "lc" in value
    )


def holds_request(value: object) -> bool:
    """Whether it is a request's body in some form, or its messages."""
    if isinstance(value, list):
        return is_message(at(value, 0)) or is_message(at(value, 0, 0))
    return is_request_body(value) or bool(list_at(value, "contents"))


def chat_body(request: Any, settings: Json, note: Callable[[str], None]) -> Json:
    """`request` is a body, its messages or one turn's text. `settings` were logged beside it."""
    if isinstance(request, str):
        request = {"messages": [{"role": "user", "content": request}]}
    elif isinstance(request, list) or is_message(request):
        request = {"messages": request if isinstance(request, list) else [request]}
    body = dict(request)
    if "contents" in body:
        body["messages"] = body.pop("contents")
    for name in _NESTED_SETTINGS:
        if isinstance(body.get(name), dict):
            settings = settings | _with_answer_format(body.pop(name))
    for name in ("systemInstruction", "system_instruction"):
        if name in body:
            body["system"] = body.pop(name)
    for name, value in settings.items():
        if (known := _SETTINGS.get(name.lower())) and body.get(known) is None:
            body[known] = unpacked(value)
    if "messages" in body:
        body["messages"], defined = _messages(unpacked(body["messages"]))
        if defined and not body.get("tools"):
            body["tools"] = defined
    if isinstance(system := body.get("system"), dict | list):
        body["system"] = _content(_either(system, "parts") or system)
    _settle_tools(body)
    _drop_unsendable(body, note)
    return body


def unread_settings(body: Json) -> Json:
    """By path, the nested settings that `chat_body` passes over."""
    return {
        f"{holder}.{name}": value
        for holder in _NESTED_SETTINGS
        for name, value in object_at(body, holder).items()
        if name.lower() not in _SETTINGS
        and not name.lower().replace("_", "").endswith(("mimetype", "schema"))
    }


def _with_answer_format(config: Json) -> Json:
    if _either(config, "responseMimeType", "response_mime_type") != "application/json":
        return config
    names = ("responseJsonSchema", "response_json_schema", "responseSchema", "response_schema")
    schema = _json_schema(_either(config, *names))
    return config | {"response_format": {"type": "json_object", "schema": schema}}


def _drop_unsendable(body: Json, note: Callable[[str], None]) -> None:
    """Loggers write numbers as text, and stand-ins such as -1 for a setting that was not given."""
    for name in [name for name in body if name in _LOWEST_NUMBERS and body[name] is not None]:
        value = body[name]
        with suppress(ValueError):
            value = body[name] = float(value) if isinstance(value, str) else value
        is_sound = type(value) in (int, float) and _LOWEST_NUMBERS[name] <= value < math.inf
        if not is_sound and body.pop(name) != "":
            note(f"Not sent: {name} = {str(value)[:20]}, which no vendor takes")


def _settle_tools(body: Json) -> None:
    config = body.pop("toolConfig", None)
    tools = unpacked(body.get("tools") or at(config, "tools") or body.pop("functions", None))
    if isinstance(tools, list):
        body["tools"] = [tool for entry in tools for tool in _tools(unpacked(entry))]
    if choice := object_at(config, "toolChoice"):
        body["tool_choice"] = choice.get("tool") or next(iter(choice))
    elif mode := _TOOL_MODES.get(string_at(config, "functionCallingConfig", "mode")):
        body["tool_choice"] = mode


def _tools(entry: Any) -> list[Any]:
    if not isinstance(entry, dict) or "function" in entry:
        return [entry]
    if spec := object_at(entry, "toolSpec"):
        named = {name: spec[name] for name in ("name", "description") if name in spec}
        return [named | {"parameters": at(spec, "inputSchema", "json")}]
    if declared := _either(entry, "functionDeclarations", "function_declarations"):
        schemas = ("parametersJsonSchema", "parameters_json_schema", "parameters")
        return [
            {
                "name": at(each, "name"),
                "description": at(each, "description"),
                "parameters": _json_schema(_either(each, *schemas)),
            }
            for each in list_at(declared)
        ]
    if "name" in entry or "type" in entry:
        return [entry]
    return [{"type": name} for name in entry if name != "cachePoint"]  # such as googleSearch


def _json_schema(schema: Any) -> Any:
    """Gemini spells types in capitals."""
    if isinstance(schema, dict):
        return {
            name: inner.lower()
            if name == "type" and isinstance(inner, str)
            else _json_schema(inner)
            for name, inner in schema.items()
        }
    return list(map(_json_schema, schema)) if isinstance(schema, list) else schema


def _messages(given: Any) -> tuple[Any, list[Json]]:
    """The turns, and the tools that Langfuse lists among them."""
    if not isinstance(given, list):
        return given, []
    if len(given) == 1 and isinstance(given[0], list):  # LangChain's batch of one
        given = given[0]
    messages, tools = [], []
    for each in given:
        if not isinstance(each, dict) or (
            len(each) == 2 and type(each.get("content")) is str and each.get("role") in _USUAL_ROLES
        ):
            messages.append(each)  # most of a long log needs nothing below
        elif each.get("role") == "tool" and _defines_tool(each):
            tools.append(each["content"])
        else:
            messages.append(chat_message(each))
    return messages, tools


def _defines_tool(message: Json) -> bool:
    content = message.get("content")
    defines = string_at(content, "function", "name") or object_at(content, "input_schema")
    return bool(defines) and not message.get("tool_call_id")


def chat_message(given: Json) -> Json:
    message = dict(given)
    if "lc" in given:
        kind = list_at(given, "id")[-1:] or [""]
        message = object_at(given, "kwargs") | {"role": kind[0]}
    elif "role" not in given and given.get("type") in _LANGCHAIN_TYPES:
        message = (object_at(given, "data") or given) | {"role": given["type"]}
    elif "role" not in given and "parts" in given:
        message["role"] = "user"
    if isinstance(role := message.get("role"), str):
        message["role"] = _ROLES.get(role.strip().lower(), role.strip().lower())
    if "additional_kwargs" in message:
        message = {name: each for name, each in message.items() if name not in _LANGCHAIN_FIELDS}
    extra = message.pop("additional_kwargs", None)
    calls = message.get("tool_calls") or at(extra, "tool_calls")
    if called := message.pop("function_call", None):
        calls = [{"function": called}]
    if isinstance(calls, list):
        message["tool_calls"] = list(map(_call, calls))
    if "parts" in message:
        message["content"] = message.pop("parts")
    if isinstance(message.get("content"), list | dict):
        content = _content(message["content"])
        has_results = any(at(part, "type") == "tool_result" for part in content)
        if has_results or message.get("role") != "tool":  # a bare result is data, not parts
            message["content"] = content
        if has_results:
            message["role"] = "user"
        if message.get("tool_calls"):  # LangChain keeps Claude's calls in both places
            message["content"] = [part for part in content if at(part, "type") != "tool_use"]
    return message


def _call(call: Any) -> Any:
    if not isinstance(call, dict) or "function" in call:
        return call
    function = {"name": call.get("name"), "arguments": _either(call, "args", "arguments")}
    return {"id": call.get("id"), "function": function}


def _call_id(holder: Any) -> str:
    found = _either(holder, "id", "toolUseId", "toolCallId")
    return str(found[-1] if isinstance(found, list) and found else found or "")


def _content(parts: Any) -> list[Any]:
    listed = parts if isinstance(parts, list) else [parts]
    converted = (_part(each) if isinstance(each, dict) else each for each in listed)
    return [part for part in converted if part is not None]


def _part(part: Json) -> Json | None:
    """In the form of Anthropic's blocks. None for reasoning that no vendor would take back."""
    kind = part.get("type")
    if (
        part.get("thought")
        or kind == "reasoning"
        or part.keys() & {"reasoningContent", "cachePoint"}
    ):
        return None
    if kind == "text" or (kind is None and part.get("text") is not None):
        return part | {"type": "text", "text": _either(part, "text", "content")}
    call = part if kind in ("tool_call", "tool-call") else None
    if call := call or _either(part, "functionCall", "function_call", "toolUse"):
        arguments = _either(call, "arguments", "args", "input")
        name = _either(call, "name", "toolName")
        return {"type": "tool_use", "id": _call_id(call), "name": name, "input": arguments}
    result = part if kind in ("tool_call_response", "tool-result") else None
    if result := result or _either(part, "functionResponse", "function_response"):
        content = _either(result, "response", "result", "output")
        return {"type": "tool_result", "tool_use_id": _call_id(result), "content": content}
    if result := object_at(part, "toolResult"):
        blocks = list_at(result, "content")
        return {
            "type": "tool_result",
            "tool_use_id": _call_id(result),
            "content": at(blocks, 0, "json") or _content(blocks),
            "is_error": result.get("status") == "error",
        }
    return _image(part) or part


def _image(part: Json) -> Json | None:
    blob = part if part.get("type") == "blob" else _either(part, "inlineData", "inline_data")
    media_type, data = _either(blob, "mimeType", "mime_type"), _either(blob, "data", "content")
    if converse := string_at(part, "image", "source", "bytes"):
        media_type, data = f"image/{string_at(part, 'image', 'format')}", converse
    if data:
        return {"type": "image", "source": {"media_type": media_type, "data": data}}
    url = string_at(part, "image", "image", "url")  # OpenInference
    return {"type": "image_url", "image_url": url} if url else None
