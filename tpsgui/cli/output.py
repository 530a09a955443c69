"""Results go to standard output and everything else to standard error, always as plain text."""

import json
import re
import sys

from rich import box
from rich.console import Console
from rich.table import Table

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PIPE_WIDTH = 400


def printable(text: str) -> str:
    """A server's text must not be able to steer the terminal."""
    return _CONTROL_CHARACTERS.sub("", text)


def console(stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def table(*columns: str) -> Table:
    """A title that starts with ">" makes a right-aligned column."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in columns:
        numeric = title.startswith(">")
        justify = "right" if numeric else "left"
        result.add_column(title.lstrip(">"), justify=justify, overflow="fold")  # type: ignore[arg-type]
    return result


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)
