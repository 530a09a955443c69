"""What Claude refuses, by either of the protocols that reach it directly."""

import json
import re
from typing import Any

from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.features import Feature, features_of, sampling_of
from tpsgui.protocols.fields import Json

ALWAYS_THINKS = r"claude-(fable|mythos|opus-(5-[5-9](?!\d)|[6-9]))"
_TAKES_NO_FORCED_CALL = re.compile(r"claude-(fable-5-[1-9](?!\d)|opus-5-[5-9](?!\d)|\w+-[6-9]\b)")
_TAKES_NO_SAMPLING = re.compile(r"claude-(opus-4-[7-9](?!\d)|[a-z]+-[5-9]\b)")
_TAKES_ONE_SAMPLING = re.compile(r"claude-[a-z]+-4\b")

_FORMATS = {
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "uri",
    "ipv4",
    "ipv6",
    "uuid",
}
_BOUNDS = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength"),
    *("maxLength", "maxItems", "uniqueItems", "minProperties", "maxProperties"),
}
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_INNER_SCHEMAS = ("items", "anyOf", "allOf", "oneOf")


def refused_by_claude(model: str, prompt: Prompt) -> list[str]:
    """The parts of the prompt that this model answers with HTTP 400, named for the user."""
    parts, settings = [], sampling_of(prompt)
    if _TAKES_NO_SAMPLING.search(model):
        names = [] if prompt.temperature in (None, 1) else ["temperature"]
        names += [name for name in ("top_p", "top_k") if name in settings]
        parts += [f'the setting "{name}" to this model' for name in names]
    elif (
        _TAKES_ONE_SAMPLING.search(model) and prompt.temperature is not None and "top_p" in settings
    ):
        parts.append('"temperature" together with "top_p" to this model')
    if _TAKES_NO_FORCED_CALL.search(model) and Feature.REQUIRED_CALL in features_of(prompt):
        parts.append("a forced tool call to this model")
    return parts


def enforced_schema(model: str, schema: Json) -> Json:
    """Claude enforces only closed objects, and no bounds. Those are told in the description."""
    return _enforceable(schema) if "claude" in model else schema


def _is_unsupported(keyword: str, value: object) -> bool:
    if keyword == "format":
        return str(value) not in _FORMATS
    return keyword in _BOUNDS or (keyword == "minItems" and value not in (0, 1))


def _enforceable(schema: Json) -> Json:
    moved = {name: value for name, value in schema.items() if _is_unsupported(name, value)}
    result = {name: value for name, value in schema.items() if name not in moved}
    for name in _NAMED_SCHEMAS:
        if isinstance(named := result.get(name), dict):
            result[name] = {key: _inner(each) for key, each in named.items()}
    result |= {name: _inner(result[name]) for name in _INNER_SCHEMAS if name in result}
    if "oneOf" in result and "anyOf" not in result:
        result["anyOf"] = result.pop("oneOf")
    if "object" in str(result.get("type")) or "properties" in result:
        result["additionalProperties"] = False
    if moved:
        result["description"] = f"{result.get('description', '')}\n\n{json.dumps(moved)}".strip()
    return result


def _inner(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_inner, value))
    return _enforceable(value) if isinstance(value, dict) else value
