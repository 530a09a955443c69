"""Whether a reply is right: by its case's expected answer, and by the schemas of its request."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import msgspec
import regex

from tpsgui.grading.answer_text import as_number, final_number, gives_text, same_number
from tpsgui.measure.events import End, Finish
from tpsgui.measure.figures import hit_ceiling
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline, ToolCall
from tpsgui.prompts.case import Case, Expected, ExpectedCall
from tpsgui.prompts.prompt import Prompt

Mark = Literal[
    "right",
    "wrong_answer",
    "no_call",
    "wrong_call",
    "unwanted_call",
    "invalid_json",
    "breaks_schema",
    "failed",
]
MARK_TITLES: dict[Mark, str] = {
    "right": "Right",
    "wrong_answer": "Wrong answer",
    "no_call": "Did not call the tool",
    "wrong_call": "Wrong tool or arguments",
    "unwanted_call": "Called a tool when it should have answered",
    "invalid_json": "Not valid JSON",
    "breaks_schema": "Does not fit the schema",
    "failed": "The request failed",
}

_LONGEST_SEARCH_S = 0.25
_ANSWER_KEYS = ("final_answer", "answer", "result", "total")
_NOT_JSON = object()


class Grade(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """It holds no text of the reply, so a private run keeps it."""

    mark: Mark
    kind: str = ""
    """The kind of its case, in a generated suite."""

    @property
    def correct(self) -> bool | None:
        """None for a failed request, which counts as a failure and not as a wrong answer too."""
        return None if self.mark == "failed" else self.mark == "right"


def grade_of(timeline: Timeline, case: Case | None = None) -> Grade | None:
    """None if nothing says what is right, if the text was not kept, or if we cut the reply."""
    prompt, end = timeline.prompt, timeline.events[-1] if timeline.events else None
    expected, kind = (case.expected, case.kind) if case else (None, "")
    expected = None if isinstance(expected, str) and not expected.strip() else expected
    if not prompt.has_content or (expected is None and not (prompt.tools or prompt.answer_schema)):
        return None
    if not (isinstance(end, End) and end.status == "ok"):
        return Grade("failed", kind)
    was_cut = any(isinstance(e, Finish) and e.kind == "token_limit" for e in timeline.events)
    if was_cut and hit_ceiling(Tally.of(timeline)):
        return None
    if calls := timeline.tool_calls():
        mark = _mark_of_calls(calls, prompt, expected)
    else:
        mark = _mark_of_answer(timeline.texts()[1], prompt, expected)
    return Grade(mark, kind) if mark else None


def _mark_of_calls(calls: list[ToolCall], prompt: Prompt, expected: Expected | None) -> Mark | None:
    schemas = {tool.name: tool.schema_json for tool in prompt.tools}
    if any(c.name not in schemas or prompt.required_tool not in ("", c.name) for c in calls):
        return "wrong_call"
    if any(call.arguments is None for call in calls):
        return "invalid_json"
    fits = [_fits(call.arguments, schemas[call.name]) for call in calls]
    if False in fits:
        return "breaks_schema"
    if isinstance(expected, ExpectedCall):
        wanted = expected.arguments or {}
        made = [call.arguments or {} for call in calls if call.name == expected.tool]
        agree = (_same({k: v for k, v in each.items() if k in wanted}, wanted) for each in made)
        return "right" if made and all(agree) else "wrong_call"
    if expected is not None or (prompt.tool_choice == "none" and not prompt.required_tool):
        return "unwanted_call"
    return None if None in fits else "right"


def _mark_of_answer(answer: str, prompt: Prompt, expected: Expected | None) -> Mark | None:
    must_call = prompt.required_tool or prompt.tool_choice == "required"
    if must_call or isinstance(expected, ExpectedCall):
        return "no_call"
    value = _decoded(answer)
    if schema := prompt.answer_schema:
        if value is _NOT_JSON:
            return "invalid_json"
        fits = _fits(value, schema.schema_json or '{"type":"object"}')
        if fits is False:
            return "breaks_schema"
        if expected is None:
            return "right" if fits else None
    if expected is None:
        return None
    if isinstance(value, dict | list):
        return "right" if _json_gives(value, expected) else "wrong_answer"
    return "right" if _gives(answer, expected, prompt.text) else "wrong_answer"


def _gives(answer: str, expected: str | float, question: str = "") -> bool:
    number = as_number(expected) if isinstance(expected, str) else expected
    if number is None:
        return gives_text(answer, str(expected))
    return abs(number) < 1e300 and same_number(final_number(answer, question), number)


def _json_gives(value: Any, expected: str | float) -> bool:
    """Expected JSON must be equal. Other answers are looked for where JSON would hold them."""
    if isinstance(expected, str) and isinstance(whole := _decoded(expected), dict | list):
        return _same(value, whole)
    level = [value]
    while level and all(isinstance(each, dict | list) for each in level):
        level = [inner for each in level for inner in _parts(each)]
    fields = [str(each) for each in level if not isinstance(each, dict | list)]
    if len(fields) == 1:
        return _gives(fields[0], expected)
    return any(
        as_number(field) is not None or len(field.split()) <= len(str(expected).split())
        for field in fields
        if _gives(field, expected)
    )


def _parts(value: dict[str, Any] | list[Any]) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value[key] for key in _ANSWER_KEYS if key in value][:1] or list(value.values())


def _decoded(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return _NOT_JSON


def _same(found: Any, wanted: Any) -> bool:
    """As JSON values, apart from letter case and the space around text."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(_same(found[k], wanted[k]) for k in wanted)
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(_same, found, wanted))
    if isinstance(found, str) and isinstance(wanted, str):
        return found.strip().casefold() == wanted.strip().casefold()
    return isinstance(found, bool) == isinstance(wanted, bool) and bool(found == wanted)


@lru_cache(maxsize=256)
def _validator(schema_json: str) -> Any:
    # jsonschema is slow to load, and most runs have no schema.
    from jsonschema import Draft202012Validator, ValidationError, validators
    from referencing import Registry

    def pattern(_: Any, wanted: str, text: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(text, str) and not regex.search(wanted, text, timeout=_LONGEST_SEARCH_S):
            yield ValidationError("does not match")

    schema = msgspec.json.decode(schema_json)
    draft = validators.validator_for(schema, Draft202012Validator)
    # With a registry of its own, it never fetches a $ref.
    return validators.extend(draft, {"pattern": pattern})(schema, registry=Registry())  # type: ignore[no-untyped-call]


def _fits(value: Any, schema_json: str) -> bool | None:
    """None if the schema cannot be applied, which is no fault of the vendor's."""
    try:
        return bool(_validator(schema_json).is_valid(value))
    except ImportError:
        raise
    except Exception:  # a faulty schema or a remote $ref fails in many ways
        return None
