"""Reading the prompt back out of a request's body, which a lane's extra JSON may have changed."""

import math
from typing import Any

from msgspec.structs import replace

from tpsgui.measure.timeline import Message, Prompt
from tpsgui.protocols.base import Protocol
from tpsgui.protocols.fields import Json, at, merged, string_at

NO_TEXT = "(The extra JSON sent no text from the user.)"

_CONVERSATION_FIELDS = ("messages", "input", "contents")
_SYSTEM_FIELDS = ("system", "instructions", "systemInstruction", "system_instruction")
_SYSTEM_ROLES = ("system", "developer")


def sent_prompt(prompt: Prompt, body: Json, extra: Json, protocol: Protocol) -> Prompt:
    """`body` is the request for `prompt`, before `extra` is laid over it."""
    sent = merged(body, extra)
    if extra.keys() & {*_CONVERSATION_FIELDS, *_SYSTEM_FIELDS}:
        prompt = _with_conversation(prompt, sent, body)
    changed = [path for path in protocol.limit_paths if at(sent, *path) != at(body, *path)]
    if changed:
        limits = (at(sent, *path) for path in (*changed, *protocol.limit_paths))
        limit = next((each for each in limits if type(each) in (int, float)), 0)
        prompt = replace(prompt, max_tokens=int(limit) if 1 <= limit <= 10**9 else None)
    path = (*protocol.limit_paths[0][:-1], "temperature")  # every protocol keeps them together
    if (temperature := at(sent, *path)) != at(body, *path):
        is_valid = type(temperature) in (int, float) and 0 <= temperature < math.inf
        prompt = replace(prompt, temperature=temperature if is_valid else None)
    return prompt


def _with_conversation(prompt: Prompt, sent: Json, body: Json) -> Prompt:
    turns = sent.get(next(name for name in _CONVERSATION_FIELDS if name in body))
    system, messages = [_text(sent.get(name)) for name in _SYSTEM_FIELDS], []
    for turn in turns if isinstance(turns, list) else [turns]:
        role, text = string_at(turn, "role"), _text(turn)
        if role in _SYSTEM_ROLES:
            system.append(text)
        elif text:
            messages.append(
                Message("assistant" if role in ("assistant", "model") else "user", text)
            )
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    text = messages.pop(asked[-1]).text if asked else NO_TEXT
    system_text = "\n\n".join(filter(None, system))
    return replace(prompt, text=text, system=system_text, earlier=tuple(messages))


def _text(content: Any) -> str:
    """Of a string, a message or a list of parts. Pictures and the like have none."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        return _text(next(filter(None, map(content.get, ("text", "content", "parts"))), None))
    return content if isinstance(content, str) else ""
