"""Messages and tools in the form of OpenAI Chat, which Cohere and Ollama borrow."""

from tpsgui.prompts.prompt import Image, Message, Tool
from tpsgui.protocols.conversation import data_url, result_text, schema_object, state_of
from tpsgui.protocols.fields import Json, object_at, without_unset


def system_messages(system: str) -> list[Json]:
    return [{"role": "system", "content": system}] if system else []


def turn_messages(turn: Message) -> list[Json]:
    """Each tool result is a message of its own."""
    if turn.role == "assistant":
        return [_assistant_message(turn)]
    messages: list[Json] = [
        {"role": "tool", "tool_call_id": result.call_id, "content": result_text(result)}
        for result in turn.results
    ]
    if turn.images:
        text = [{"type": "text", "text": turn.text}] if turn.text else []
        messages.append({"role": "user", "content": [*text, *map(_image_part, turn.images)]})
    elif turn.text or not messages:
        messages.append({"role": "user", "content": turn.text})
    return messages


def _assistant_message(turn: Message) -> Json:
    state = state_of(turn)
    message = object_at(state, "message") | {"role": "assistant", "content": turn.text}
    if turn.calls:
        message["content"] = turn.text or None
        message["tool_calls"] = [
            {
                **object_at(state, "calls", index),
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments_json},
            }
            for index, call in enumerate(turn.calls)
        ]
    return message


def _image_part(image: Image) -> Json:
    address = without_unset({"url": data_url(image), "detail": image.detail})
    return {"type": "image_url", "image_url": address}


def tool_heading(tool: Tool) -> Json:
    return without_unset({"name": tool.name, "description": tool.description})


def function_tool(tool: Tool, strict: bool = False) -> Json:
    function = tool_heading(tool) | {"parameters": schema_object(tool.schema_json)}
    return {"type": "function", "function": function | ({"strict": True} if strict else {})}
