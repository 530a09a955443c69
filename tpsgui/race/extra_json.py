"""A lane's extra JSON, as typed."""

import re
from typing import Any

import msgspec

from tpsgui.system.errors import UserError

_SECRET_FIELD = re.compile(r"api[-_]?key|authorization|secret|password|access[-_]?token", re.I)


def parse_extra(text: str) -> dict[str, Any]:
    try:
        extra = msgspec.json.decode(text.strip() or "{}", type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise UserError(
            f'Extra JSON must be an object such as {{"top_p": 0.9}}. {error}.'
        ) from None
    if secret := next(filter(_SECRET_FIELD.fullmatch, extra), None):
        raise UserError(f'Extra JSON is saved with every result, so it cannot hold "{secret}".')
    return extra
