"""Simple checks of an answer, since speed is not quality."""

from typing import Any

import msgspec
import regex

from tpsgui.model.plan import Checks
from tpsgui.system.errors import UserError

CHECK_KEYS = ("contains", "pattern", "valid_json", "min_characters")
"""Those that one answer can fail."""
_LONGEST_SEARCH_S = 0.25


def compiled(pattern: str) -> Any:
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise UserError(f'"checks.pattern" is not a regular expression: {error}.') from None


def failed_checks(checks: Checks, answer: str) -> tuple[str, ...]:
    passed = {
        "contains": checks.contains.casefold() in answer.casefold(),
        "pattern": not checks.pattern or _matches(checks.pattern, answer),
        "valid_json": not checks.valid_json or _is_json(answer),
        "min_characters": len(answer.strip()) >= checks.min_characters,
    }
    return tuple(key for key, holds in passed.items() if not holds)


def _matches(pattern: str, answer: str) -> bool:
    try:
        return bool(compiled(pattern).search(answer, timeout=_LONGEST_SEARCH_S, concurrent=True))
    except TimeoutError:
        return False


def _is_json(answer: str) -> bool:
    try:
        msgspec.json.decode(answer, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True
