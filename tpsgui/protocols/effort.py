"""A lane's reasoning effort, spelled as each vendor and family of models wants it."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from tpsgui.protocols.fields import Json, count_at
from tpsgui.system.errors import UserError

# For models that take a number of thinking tokens. Claude's least is 1024.
_BUDGET_TOKENS = {"low": 1024, "medium": 4096, "high": 16384}


class EffortRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Fields to lay over a request's body. Those left empty are choices that the vendor lacks."""

    models: str = ""
    """A pattern. The first rule that matches the model's name is used."""
    off: Json = {}
    on: Json = {}
    level: Json = {}
    """The values "{level}" and "{LEVEL}" stand for the level, and "{budget}" for its tokens."""
    levels: tuple[str, ...] = ("low", "medium", "high")
    """Those worth offering. Any other is sent as typed, since each model takes its own."""

    @property
    def choices(self) -> tuple[str, ...]:
        switches = [name for name, fields in (("off", self.off), ("on", self.on)) if fields]
        return (*switches, *(self.levels if self.level else ()))


def effort_choices(rules: Sequence[EffortRule]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(choice for rule in reversed(rules) for choice in rule.choices))


def effort_fields(rules: Sequence[EffortRule], model: str, effort: str) -> Json:
    """An effort that cannot be sent is refused: the result would be labelled with it."""
    if not effort:
        return {}
    rule = next((r for r in rules if re.search(r.models, model, re.IGNORECASE)), EffortRule())
    values = {"{level}": effort, "{LEVEL}": effort.upper(), "{budget}": _BUDGET_TOKENS.get(effort)}
    fields: Json = _filled({"off": rule.off, "on": rule.on}.get(effort, rule.level), values)
    if not fields or ("{budget}" in str(rule.level) and effort not in rule.choices):
        remedy = f"Choose from {', '.join(rule.choices)}" if rule.choices else "Leave it unset"
        raise UserError(f'{model} has no reasoning effort "{effort}" at this provider. {remedy}.')
    return fields


def claude_thinking_budget(model: str, body: Json) -> int:
    """The thinking tokens that a request's body allows Claude, or 0 if it names no number."""
    fields = body.get("additionalModelRequestFields", body)  # where Bedrock has them
    return (count_at(fields, "thinking", "budget_tokens") or 0) if "claude" in model.lower() else 0


def _filled(template: Any, values: Json) -> Any:
    if isinstance(template, dict):
        return {name: _filled(value, values) for name, value in template.items()}
    return values.get(template, template) if isinstance(template, str) else template
