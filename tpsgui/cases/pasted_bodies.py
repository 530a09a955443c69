"""Pasted bodies of other protocols, rewritten in the form that `bodies` reads.

A field with no counterpart is kept under its own path, so that the reader names it as left out.
"""

import base64
import binascii
from collections.abc import Callable

from tpsgui.cases.dialects import chat_body, unread_settings
from tpsgui.protocols.features import SAMPLING_SETTINGS
from tpsgui.protocols.fields import Json, list_at, object_at, string_at

_OPTIONS = {name: name for name in ("temperature", *SAMPLING_SETTINGS)} | {
    "num_predict": "max_tokens"
}
_IMAGE_STARTS = {b"\xff\xd8": "jpeg", b"GIF": "gif", b"RIFF": "webp"}


def as_chat_body(body: Json, protocol: str, note: Callable[[str], None]) -> Json:
    if protocol in ("gemini", "bedrock"):
        return chat_body(body, {}, note) | unread_settings(body)
    return _ollama(dict(body)) if protocol == "ollama" else _completion(body)


def _completion(body: Json) -> Json:
    if "messages" in body or "input" in body or not string_at(body, "prompt"):
        return body
    rest = {name: value for name, value in body.items() if name != "prompt"}
    return rest | {"messages": [{"role": "user", "content": body["prompt"]}]}


def _image(data: str) -> Json:
    try:
        start = base64.b64decode(data[:8])
    except (binascii.Error, ValueError):
        start = b""  # the reader says that it is not base64
    kind = next((kind for sign, kind in _IMAGE_STARTS.items() if start.startswith(sign)), "png")
    return {"type": "image_url", "image_url": f"data:image/{kind};base64,{data}"}


def _schema_format(schema: object) -> Json:
    if isinstance(schema, dict):
        return {"type": "json_schema", "json_schema": {"schema": schema}}
    return {"type": "json_object"}


def _ollama(body: Json) -> Json:
    if "prompt" in body and "messages" not in body:
        turn = {"role": "user", "content": body.pop("prompt"), "images": body.pop("images", None)}
        body["messages"] = [turn]
    if messages := list_at(body, "messages"):
        body["messages"] = [_ollama_message(object_at(each)) for each in messages]
    if form := body.pop("format", None):
        body["response_format"] = _schema_format(form)
    options = dict(object_at(body.pop("options", None)))
    if options.get("num_predict") in (-1, -2):  # no limit
        del options["num_predict"]
    return body | {_OPTIONS.get(name, f"options.{name}"): each for name, each in options.items()}


def _ollama_message(message: Json) -> Json:
    images = [_image(string_at(each)) for each in list_at(message, "images")]
    rest = {name: value for name, value in message.items() if name != "images"}
    return rest | {"content": [message.get("content"), *images]} if images else rest
