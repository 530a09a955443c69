"""Phrases that the window, the terminal and the reports share."""

import re
from collections.abc import Iterable

SAVED_WITHOUT_TEXT = "Saved in private mode, without text."

_MOST_LISTED = 4
_TERMINAL_CODES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movements
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)"  # titles and links
    r"|\x1b[()][0-B]|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_DIRECTION = r"\u202a-\u202e\u2066-\u2069"
_DIRECTION_CONTROLS = re.compile(
    rf"([\u202a\u202b][^{_DIRECTION}\n]*\u202c|[\u2066-\u2068][^{_DIRECTION}\n]*\u2069)"
    rf"|[{_DIRECTION}]"
)


def listed(names: Iterable[str]) -> str:
    items = list(names)
    if len(items) > _MOST_LISTED:
        items[_MOST_LISTED - 1 :] = [f"{len(items) - _MOST_LISTED + 1} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def without_overrides(text: str) -> str:
    """Drops direction controls that could reverse the words after them.

    Right-to-left text keeps its letters, its marks, and embeddings and isolates that it closes.
    """
    return text if text.isascii() else _DIRECTION_CONTROLS.sub(r"\1", text)


def printable(text: str) -> str:
    """A server's text must not be able to steer the terminal."""
    return without_overrides(_TERMINAL_CODES.sub("", text))


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def marked(name: str, simulated: bool) -> str:
    name = without_overrides(name)
    return f"{name} (simulated)" if simulated else name


def simulated_mark(simulated: Iterable[bool]) -> str:
    """For several lanes together. Empty if all are real."""
    flags = list(simulated)
    if not any(flags):
        return ""
    return "Simulated" if all(flags) else "Partly simulated"
