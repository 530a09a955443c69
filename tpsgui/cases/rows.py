"""A row of a prompt file, its fields by name, and the ways in which a row can fail to be a case."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from tpsgui.protocols.fields import Json, parse
from tpsgui.system.errors import UserError

_CELL_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|UNCALCULATED!)")
UNCALCULATED = "#UNCALCULATED!"
"""In place of a formula that was saved without its result."""

Omission = Literal[
    "without a request",
    "cut short by the logger",
    "redacted by the logger",
    "without the earlier turns",
    "not valid JSON",
    "that failed",
    "logged twice",
    "that cannot be sent",
]
"""Why a row was left out. Each can follow a number of rows in a sentence."""
PAID_OMISSIONS = ("cut short by the logger", "redacted by the logger", "without the earlier turns")
"""These were calls like any other, so they count towards a log's volume."""


class Row(NamedTuple):
    unit: str
    """Such as "line"."""
    number: int
    """Rises through a file."""
    value: Any
    delimiter: str | None = None
    """Set in a table. A workbook's is empty."""

    @property
    def in_table(self) -> bool:
        return self.delimiter is not None


class BrokenLine(NamedTuple):
    """The value of a row that is not valid JSON."""

    text: str


class Unusable(UserError):
    """A fault in one row, which is no reason to refuse all the others."""

    def __init__(self, message: str, omission: Omission = "that cannot be sent") -> None:
        super().__init__(message)
        self.omission: Omission = omission


class UnknownLayout(UserError):
    """The user can pick the prompt's fields from among `fields`."""

    def __init__(self, fault: str, fields: Sequence[str]) -> None:
        listed = ", ".join(f'"{name[:60]}"' for name in fields[:40])
        advice = f" Name the field that holds the prompts, or several: {listed}." if fields else ""
        super().__init__(fault + advice)
        self.fault, self.fields = fault, list(fields)


@lru_cache(1024)
def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def plain_name(name: str) -> str:
    """Headings match in any letter case and spacing."""
    return _folded(name) if len(name) < 200 else name


def is_blank(value: object) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def unpacked(value: Any) -> Any:
    """Logs and tables often hold an object or a list as JSON text. Other text stays."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        inner = parse(value.encode(errors="replace"))
        return value if inner is None else inner
    return value


def plain_number(name: str, value: Any) -> float:
    try:
        if type(value) is not bool and 0 <= (number := float(value)) < math.inf:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise UserError(f'"{name}" must be a plain number from 0, not {str(value)[:40]!r}.')


class Fields:
    """A row's fields, which keeps track of those that were used."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.unused: Json = dict(row.value)
        self.names = {plain_name(name): name for name in row.value}
        """As the row spells them, by their plain names."""

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def peek(self, name: str) -> Any:
        return self.row.value[self.names[name]] if name in self.names else None

    def take(self, name: str) -> Any:
        if name not in self.names:
            return None
        row = self.row
        if len(self.names) < len(row.value) and [*map(plain_name, row.value)].count(name) > 1:
            raise UserError(f'It has "{name}" twice. Rename one.')
        self.unused.pop(self.names[name], None)
        value = self.peek(name)
        if row.in_table and isinstance(value, str) and _CELL_ERROR.fullmatch(value.strip()):
            if value == UNCALCULATED:
                raise UserError(
                    f'"{name}" is a formula that was never calculated. '
                    "Open the workbook in a spreadsheet program and save it."
                )
            raise UserError(f'"{name}" holds the spreadsheet error {value.strip()}.')
        return value

    def first(self, names: Sequence[str]) -> str:
        """The first of these that the row fills, or an empty name."""
        return next((n for n in names if n in self.names and not is_blank(self.peek(n))), "")

    def text(self, name: str) -> str:
        value = self.take(name)
        if not (value is None or isinstance(value, str) or self.row.in_table):
            raise UserError(f'"{name}" is not text.')
        return "" if value is None else str(value).strip()
