"""Whether a reply is right: by its case's expected answer, and by the schemas of its request."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import msgspec
import regex

from tpsgui.grading.rules import NOT_JSON, decoded, is_right, same_json
from tpsgui.measure.events import End, Finish
from tpsgui.measure.figures import hit_ceiling
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline, ToolCall
from tpsgui.prompts.case import Case, Expected, ExpectedCall
from tpsgui.prompts.prompt import Prompt

Mark = Literal[
    "right",
    "unsettled",
    "well_formed",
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
    "unsettled": "Not settled by rules",
    "well_formed": "Well formed, content not checked",
    "wrong_answer": "Wrong answer",
    "no_call": "Did not call the tool",
    "wrong_call": "Wrong tool or arguments",
    "unwanted_call": "Called a tool when it should have answered",
    "invalid_json": "Not valid JSON",
    "breaks_schema": "Does not fit the schema",
    "failed": "The request failed",
}

RULES_VERSION = 1
"""Raise it when a rule changes, so that saved replies are graded again."""

_LONGEST_SEARCH_S = 0.25


class Grade(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """It holds no text of the reply, so a private run keeps it."""

    mark: Mark
    kind: str = ""
    """The kind of its case, in a generated suite."""
    form_only: bool = False
    """Nothing was expected, so the reply can be broken or well formed, but never right."""
    rules_version: int = 0

    @property
    def correct(self) -> bool | None:
        """None if that is not known. A failed request is a failure, and not a wrong answer too."""
        return None if self.mark in ("failed", "unsettled", "well_formed") else self.mark == "right"

    @property
    def is_outdated(self) -> bool:
        return self.rules_version < RULES_VERSION


def grade_of(
    timeline: Timeline, case: Case | None = None, labels: frozenset[str] = frozenset()
) -> Grade | None:
    """None if nothing says what is right, if the text was not kept, or if we cut the reply."""
    if case and isinstance(case.expected, ExpectedCall):
        timeline = timeline.first_step  # an agent goes on to answer in prose
    prompt, end = timeline.prompt, timeline.events[-1] if timeline.events else None
    expected, kind = (case.expected, case.kind) if case else (None, "")
    expected = None if isinstance(expected, str) and not expected.strip() else expected
    if not prompt.has_content or (expected is None and not (prompt.tools or prompt.answer_schema)):
        return None
    if not (isinstance(end, End) and end.status == "ok"):
        return Grade("failed", kind, expected is None, RULES_VERSION)
    was_cut = any(isinstance(e, Finish) and e.kind == "token_limit" for e in timeline.events)
    if was_cut and hit_ceiling(Tally.of(timeline)):
        return None
    if calls := timeline.tool_calls():
        mark = _mark_of_calls(calls, prompt, expected)
    else:
        mark = _mark_of_answer(timeline.texts()[1], prompt, expected, labels)
    if kind and mark == "unsettled":  # a generated case has one way to give its answer
        mark = "wrong_answer"
    return Grade(mark, kind, expected is None, RULES_VERSION) if mark else None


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
        agree = (same_json({k: v for k, v in each.items() if k in wanted}, wanted) for each in made)
        return "right" if made and all(agree) else "wrong_call"
    if expected is not None or (prompt.tool_choice == "none" and not prompt.required_tool):
        return "unwanted_call"
    return None if None in fits else "well_formed"


def _mark_of_answer(
    answer: str, prompt: Prompt, expected: Expected | None, labels: frozenset[str]
) -> Mark | None:
    must_call = prompt.required_tool or prompt.tool_choice == "required"
    if must_call or isinstance(expected, ExpectedCall):
        return "no_call"
    if schema := prompt.answer_schema:
        if (value := decoded(answer)) is NOT_JSON:
            return "invalid_json"
        fits = _fits(value, schema.schema_json or '{"type":"object"}')
        if fits is False:
            return "breaks_schema"
        if expected is None:
            return "well_formed" if fits else None
    if expected is None:
        return None
    if (found := is_right(answer, expected, prompt, labels)) is None:
        return "unsettled"
    return "right" if found else "wrong_answer"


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
