"""Phrases that the window, the terminal and the reports share."""

import re
from collections.abc import Iterable

SAVED_WITHOUT_TEXT = "Saved in private mode, without text."

_MOST_LISTED = 4
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def listed(names: Iterable[str]) -> str:
    items = list(names)
    if len(items) > _MOST_LISTED:
        items[_MOST_LISTED - 1 :] = [f"{len(items) - _MOST_LISTED + 1} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """A server's text must not be able to steer the terminal."""
    return _CONTROL_CHARACTERS.sub("", text)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def marked(name: str, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name


def simulated_mark(simulated: Iterable[bool]) -> str:
    """For several lanes together. Empty if all are real."""
    flags = list(simulated)
    if not any(flags):
        return ""
    return "Simulated" if all(flags) else "Partly simulated"
