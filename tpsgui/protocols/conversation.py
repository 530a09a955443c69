"""Conversations in any protocol: checking one, giving its calls portable ids, and continuing it."""

import json
import re
from collections.abc import Container, Iterator, Sequence
from itertools import count, groupby

from msgspec.structs import replace

from tpsgui.measure.events import Continuation
from tpsgui.measure.timeline import Timeline
from tpsgui.prompts.prompt import Image, Message, Prompt, ToolResult, ToolUse, VendorState
from tpsgui.protocols.fields import Json, list_at, object_at, parse
from tpsgui.system.errors import UserError
from tpsgui.system.limits import IMAGE_TYPES, MAX_IMAGE_BYTES, MAX_IMAGES, MAX_TOTAL_IMAGE_BYTES, MB

# Mistral accepts no other form, and every other vendor accepts this one.
_PORTABLE_ID = re.compile(r"[A-Za-z0-9]{9}")


def image_bytes(image: Image) -> int:
    return len(image.base64) * 3 // 4 - image.base64[-2:].count("=")


def images_in(prompt: Prompt) -> list[Image]:
    return [image for message in prompt.messages for image in message.images]


def check_images(images: Sequence[Image]) -> None:
    if len(images) > MAX_IMAGES:
        raise UserError(f"A request can hold {MAX_IMAGES} images, and this has {len(images)}.")
    for image in images:
        if image.media_type not in IMAGE_TYPES:
            raise UserError(f"An image must be PNG, JPEG, GIF or WebP, not {image.media_type}.")
        if image_bytes(image) > MAX_IMAGE_BYTES:
            raise UserError(f"An image is over the {MAX_IMAGE_BYTES // MB} MB limit.")
    if sum(map(image_bytes, images)) > MAX_TOTAL_IMAGE_BYTES:
        raise UserError(f"The images are over the {MAX_TOTAL_IMAGE_BYTES // MB} MB limit in all.")


def check_conversation(prompt: Prompt) -> None:
    """Raises UserError for a request that makes no sense in any protocol."""
    names = [tool.name for tool in prompt.tools]
    if len(set(names)) < len(names):
        raise UserError(f'Two tools are named "{max(names, key=names.count)}".')
    if prompt.required_tool and prompt.required_tool not in names:
        raise UserError(f'The request must call "{prompt.required_tool}", but has no such tool.')
    if prompt.tool_choice == "required" and not names:
        raise UserError("The request must call a tool, but has no tools.")
    waiting: list[str] = []
    for message in prompt.messages:
        for result in message.results:
            if result.call_id not in waiting:
                raise UserError(f'The tool result for "{result.call_id}" follows no such call.')
            waiting.remove(result.call_id)
        if waiting:
            raise UserError(f'The tool call "{waiting[0]}" has no result in the next turn.')
        waiting = [call.id for call in message.calls]
    check_images(images_in(prompt))


def _new_ids(taken: Container[str]) -> Iterator[str]:
    return (name for number in count(1) if (name := f"call{number:05d}") not in taken)


def turns_for(prompt: Prompt, protocol: str, model: str) -> list[Message]:
    """The turns as one model should get them, with results in the order of their calls.

    Turns that the model itself made keep their state and call ids. All others lose the state, and
    get ids that depend only on earlier turns, so that a cached prefix stays the same.
    """
    turns: list[Message] = []
    taken: set[str] = set()
    new_ids = _new_ids(taken)
    renamed: list[tuple[str, str]] = []
    for turn in prompt.messages:
        if turn.results:
            left = list(turn.results)
            results = []
            for old, new in renamed:
                result = left.pop([each.call_id for each in left].index(old))
                results.append(replace(result, call_id=new))
            turn = replace(turn, results=tuple(results))
        if turn.state and (turn.state.protocol, turn.state.model) != (protocol, model):
            turn = replace(turn, state=None)
        calls, renamed = [], []
        for call in turn.calls:
            if turn.state or (_PORTABLE_ID.fullmatch(call.id) and call.id not in taken):
                new = call.id
            elif "kimi-k2" in model.lower():  # it calls badly after seeing any other form
                new = f"functions.{call.name}:{len(taken)}"
            else:
                new = next(new_ids)
            taken.add(new)
            renamed.append((call.id, new))
            calls.append(replace(call, id=new))
        turns.append(replace(turn, calls=tuple(calls)) if calls else turn)
    return turns


def answered_calls(turns: Sequence[Message], index: int) -> Iterator[tuple[ToolUse, ToolResult]]:
    """Each result of one of `turns_for`'s turns, with its call."""
    return zip(turns[index - 1].calls, turns[index].results, strict=False)


def alternating(turns: Sequence[tuple[str, list[Json]]]) -> list[tuple[str, list[Json]]]:
    """Roles and their blocks, with neighbouring turns of one role joined."""
    runs = groupby(turns, key=lambda turn: turn[0])
    return [(role, [block for _, blocks in run for block in blocks]) for role, run in runs]


def state_of(turn: Message) -> Json:
    return object_at(parse(turn.state.json.encode())) if turn.state else {}


def with_reasoning(turn: Message, text: list[Json], calls: list[Json]) -> list[Json]:
    """An assistant's blocks, with its signed reasoning back in place among the calls."""
    kept = [object_at(each) for each in list_at(state_of(turn), "reasoning")]
    blocks: list[Json] = []
    for position in range(len(calls) + 1):
        blocks += (object_at(each, "block") for each in kept if each.get("after_calls") == position)
        blocks += (text if position == 0 else []) + calls[position : position + 1]
    return blocks


def arguments_object(call: ToolUse) -> Json:
    if not isinstance(arguments := parse(call.arguments_json.encode()), dict):
        raise UserError(
            f'The arguments of the earlier call to "{call.name}" are not a JSON object, '
            "which this protocol needs."
        )
    return arguments


def schema_object(schema_json: str) -> Json:
    try:
        schema = json.loads(schema_json)
    except (ValueError, RecursionError) as error:
        raise UserError(f"A schema is not valid JSON: {error}.") from None
    if not isinstance(schema, dict):
        raise UserError("A schema must be a JSON object.")
    return schema


def result_text(result: ToolResult) -> str:
    """For protocols that have no flag for a tool's failure."""
    return f"Error: {result.text}" if result.is_error else result.text


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def cache_points(prompt: Prompt) -> set[int]:
    """The turns after which to ask for caching. With tools and system prompt that makes four."""
    last = len(prompt.earlier)
    # A vendor looks back from a point for what earlier turns wrote, so those need none.
    shared = (last if prompt.shared_turns is None else prompt.shared_turns) - 1
    points = {shared} if prompt.last_turn_is_unique else {shared, last}
    return points - {-1} if prompt.cache else set()


def next_prompt(timeline: Timeline, results: Sequence[str]) -> Prompt:
    """An agent's next step. `results` has one text for each of `timeline.tool_calls()`."""
    prompt, made = timeline.prompt, timeline.tool_calls()
    if not made or len(results) != len(made):
        raise ValueError(f"{len(results)} results were given for {len(made)} tool calls")
    kept = next((e for e in reversed(timeline.events) if isinstance(e, Continuation)), None)
    own_ids = kept.call_ids if kept and len(kept.call_ids) == len(made) else [""] * len(made)
    new_ids = _new_ids({call.id for turn in prompt.earlier for call in turn.calls} | {*own_ids})
    calls = tuple(
        ToolUse(own_id or next(new_ids), call.name, call.arguments_json.strip() or "{}")
        for own_id, call in zip(own_ids, made, strict=True)
    )
    state = VendorState(timeline.protocol, timeline.lane.model, kept.state_json) if kept else None
    prose = timeline.texts()[1]
    reply = Message("assistant", prose if prose.strip() else "", calls=calls, state=state)
    answers = tuple(ToolResult(call.id, text) for call, text in zip(calls, results, strict=True))
    return replace(
        prompt.with_messages((*prompt.messages, reply, Message("user", "", results=answers))),
        # A model that had to call a tool at every step could never answer.
        tool_choice="" if prompt.tool_choice == "required" else prompt.tool_choice,
        required_tool="",
        last_turn_is_unique=False,
    )
