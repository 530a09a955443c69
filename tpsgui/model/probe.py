"""The kinds of request in a diagnosis."""

from enum import IntEnum


class Probe(IntEnum):
    """Its number is that of its case, and so is part of the saved format."""

    OWN = 0
    SHORT = 1
    MEDIUM = 2
    LONG = 3
    REPEAT = 4
    """A long prompt that is sent again exactly. Every other probe opens with a fresh marker."""
    CROWD = 5
    """A short prompt, sent to one lane alone or several at once."""
    TOGETHER = 6
    """The same, sent to every lane at the same moment."""
