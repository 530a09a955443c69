"""Reading JSON from servers, where any field may be missing or of the wrong type."""

import json
from typing import Any

from tpsgui.measure.events import MAX_COUNT

Json = dict[str, Any]


def parse(data: bytes) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None


def at(value: Any, *path: str | int) -> Any:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def well_formed(text: str) -> str:
    """JSON can spell half a surrogate pair, which nothing can store or print."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def string_at(value: Any, *path: str | int) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


def list_at(value: Any, *path: str | int) -> list[Any]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def object_at(value: Any, *path: str | int) -> Json:
    found = at(value, *path)
    return found if isinstance(found, dict) else {}


def number_at(value: Any, *path: str | int) -> float | None:
    found = at(value, *path)
    return float(found) if type(found) in (int, float) and 0 <= found <= 1e18 else None


def count_at(value: Any, *path: str | int) -> int | None:
    found = number_at(value, *path)
    return int(found) if found is not None and found <= MAX_COUNT else None


def first_count(*counts: int | None) -> int | None:
    return next((count for count in counts if count is not None), None)


def total_count(*counts: int | None) -> int | None:
    """None if none of them was reported."""
    reported = [count for count in counts if count is not None]
    return count_at(sum(reported)) if reported else None


def without_unset(fields: Json) -> Json:
    """A request carries only what the user set."""
    return {name: value for name, value in fields.items() if value not in (None, "", {}, [])}


def merged(body: Json, extra: Json) -> Json:
    """`extra` laid over `body`, object by object. A null removes the field."""
    result = dict(body)
    for name, value in extra.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict) and isinstance(result.get(name), dict):
            result[name] = merged(result[name], value)
        else:
            result[name] = value
    return result
