"""The rules for an endpoint's extra headers."""

import re

from tpsgui.system.errors import UserError
from tpsgui.system.masks import MASKED

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_RESERVED_HEADERS = ("content-length", "transfer-encoding", "connection")
_SECRET_HEADER = re.compile(r"authorization|key|token|secret|cookie|password", re.IGNORECASE)


def check_header(name: str, value: str) -> None:
    if not _HEADER_NAME.fullmatch(name) or name.lower() in _RESERVED_HEADERS:
        raise UserError("A header's name is not allowed. Use letters, digits and dashes.")
    if not (MASKED.sub("", value).isascii() and value.isprintable()):
        raise UserError(f"The value of the header {name} must be one line of ASCII text.")


def looks_secret(header_name: str) -> bool:
    return bool(_SECRET_HEADER.search(header_name))
