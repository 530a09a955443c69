"""The parts of a request that some protocol cannot carry, each with its name for the user."""

from enum import StrEnum

from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.conversation import images_in
from tpsgui.system.errors import UserError

SAMPLING_SETTINGS = ("top_p", "top_k", "stop", "seed", "frequency_penalty", "presence_penalty")
_NEUTRAL = {"top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}


class CannotCarry(UserError):
    """One lane's protocol has no way to send part of a request. Other lanes' protocols may."""


class Feature(StrEnum):
    NO_CALLS = 'the tool choice "none"'
    REQUIRED_CALL = 'the tool choice "required"'
    NAMED_CALL = "a tool choice that names one of several tools"
    SINGLE_CALL = "a ban on parallel tool calls"
    STRICT_TOOLS = "strict tools"
    PARTLY_STRICT_TOOLS = "strict tools beside tools that are not strict"
    CALLS_WITHOUT_TOOLS = "earlier tool calls without the tools' definitions"
    ANY_JSON = "a JSON answer without a schema"
    JSON_WITH_TOOLS = "a JSON answer together with tools"
    LOW_DETAIL = 'the image detail "low"'
    GIF = "GIF images"
    ASSISTANT_FIRST = "a conversation that the assistant opens"


def features_of(prompt: Prompt) -> set[Feature]:
    tools, images, schema = prompt.tools, images_in(prompt), prompt.answer_schema
    strictness = {tool.strict for tool in tools}
    used = {
        Feature.NO_CALLS: tools and prompt.tool_choice == "none" and not prompt.required_tool,
        Feature.REQUIRED_CALL: prompt.tool_choice == "required" or prompt.required_tool,
        Feature.NAMED_CALL: prompt.required_tool and len(tools) > 1,
        Feature.SINGLE_CALL: tools and not prompt.parallel_calls,
        Feature.STRICT_TOOLS: True in strictness,
        Feature.PARTLY_STRICT_TOOLS: len(strictness) > 1,
        Feature.CALLS_WITHOUT_TOOLS: not tools and any(turn.calls for turn in prompt.earlier),
        Feature.ANY_JSON: schema and not schema.schema_json,
        Feature.JSON_WITH_TOOLS: schema and tools,
        Feature.LOW_DETAIL: any(image.detail == "low" for image in images),
        Feature.GIF: any(image.media_type == "image/gif" for image in images),
        Feature.ASSISTANT_FIRST: prompt.earlier and prompt.earlier[0].role == "assistant",
    }
    return {feature for feature, is_used in used.items() if is_used}


def sampling_of(prompt: Prompt) -> dict[str, object]:
    """The sampling settings that the prompt sets to some effect, besides its temperature."""
    values = {name: getattr(prompt, name) for name in SAMPLING_SETTINGS}
    values["stop"] = list(prompt.stop) or None
    return {
        name: value for name, value in values.items() if value not in (None, _NEUTRAL.get(name))
    }
