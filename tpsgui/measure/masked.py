"""Lanes, prompts and events with masks in place of their secrets."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from tpsgui.measure.events import Continuation, End, Event, Headers, Text
from tpsgui.measure.timeline import Lane
from tpsgui.prompts.case import Case, ExpectedCall
from tpsgui.prompts.prompt import Message, Prompt
from tpsgui.system.masking import Masker

if TYPE_CHECKING:  # the measuring process has no use for it
    from tpsgui.system.secrets import SecretFinder


def masked_lane(lane: Lane, finder: "SecretFinder") -> Lane:
    base_url, extra = finder.url(lane.base_url), finder.json(lane.extra)
    label, note = finder.url(lane.label), finder.url(lane.note)
    return replace(lane, base_url=base_url, extra=extra, label=label, note=note)


def masked_prompt(prompt: Prompt, finder: "SecretFinder") -> Prompt:
    return edited_prompt(prompt, finder.text)


def edited_case(case: Case, mask: Callable[[str], str]) -> Case:
    expected = case.expected
    if isinstance(expected, str):
        expected = mask(expected)
    elif isinstance(expected, ExpectedCall):
        expected = replace(expected, arguments=_edited_value(expected.arguments, mask))
    reply = case.reply and _masked_message(case.reply, mask)
    return replace(case, prompt=edited_prompt(case.prompt, mask), expected=expected, reply=reply)


def _edited_value(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _edited_value(inner, mask) for name, inner in value.items()}
    if isinstance(value, list):
        return [_edited_value(inner, mask) for inner in value]
    return mask(value) if isinstance(value, str) else value


def edited_prompt(prompt: Prompt, mask: Callable[[str], str]) -> Prompt:
    schema = prompt.answer_schema
    tools = tuple(
        replace(
            tool,
            description=mask(tool.description),
            schema_json=mask(tool.schema_json),
            result=tool.result and mask(tool.result),
        )
        for tool in prompt.tools
    )
    return replace(
        prompt.with_messages(tuple(_masked_message(each, mask) for each in prompt.messages)),
        system=mask(prompt.system),
        tools=tools,
        answer_schema=schema and replace(schema, schema_json=mask(schema.schema_json)),
        stop=tuple(map(mask, prompt.stop)),
    )


def _masked_message(message: Message, mask: Callable[[str], str]) -> Message:
    state = message.state
    return replace(
        message,
        text=mask(message.text),
        calls=tuple(replace(c, arguments_json=mask(c.arguments_json)) for c in message.calls),
        results=tuple(replace(result, text=mask(result.text)) for result in message.results),
        state=state and replace(state, json=mask(state.json)),
    )


def mask_event(event: Event, masker: Masker) -> None:
    """Changes the event, in which a server may have echoed a secret."""
    if isinstance(event, Text):
        event.text = masker.piece(event.text)
    elif isinstance(event, Headers):
        event.headers = {masker.whole(k): masker.whole(v) for k, v in event.headers.items()}
    else:
        if isinstance(event, Continuation):
            event.call_ids = [masker.whole(call_id) for call_id in event.call_ids]
        for name in ("cause",) if isinstance(event, End) else _SERVERS_WORDS:
            if isinstance(words := getattr(event, name, None), str):
                setattr(event, name, masker.whole(words))


_SERVERS_WORDS = ("raw_json", "model", "upstream", "reason", "state_json")
