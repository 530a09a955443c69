"""A lane's extra JSON, as typed."""

from typing import Any

import msgspec

from tpsgui.system.errors import UserError

# Newer Pythons decode far deeper, and an older one could not open what they then saved.
_DEEPEST = 500


def _is_too_deep(extra: dict[str, Any]) -> bool:
    level: list[Any] = [extra]
    for _ in range(_DEEPEST):
        holders = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for holder in holders for item in holder if isinstance(item, dict | list)]
    return bool(level)


def parse_extra(text: str) -> dict[str, Any]:
    try:
        extra = msgspec.json.decode(text.strip() or "{}", type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise UserError(
            f'Extra JSON must be an object such as {{"top_p": 0.9}}. {error}.'
        ) from None
    if _is_too_deep(extra):
        raise UserError(f"Extra JSON is nested over {_DEEPEST} levels deep.")
    return extra
