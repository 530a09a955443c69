"""A case: one prompt of a workload, with what is known about it."""

from typing import Any

import msgspec

from tpsgui.prompts.prompt import Message, Prompt
from tpsgui.prompts.traffic import Logged


class ExpectedCall(msgspec.Struct, frozen=True, omit_defaults=True):
    tool: str
    arguments: dict[str, Any] | None = None
    """None accepts any arguments."""

    def __hash__(self) -> int:
        return hash(self.tool)


Expected = str | int | float | ExpectedCall
"""Text or a number that the answer must give, or the call that it must make."""


class Lengths(msgspec.Struct, frozen=True, omit_defaults=True):
    """A request from a trace that recorded its sizes and not its text."""

    input_tokens: int
    output_tokens: int
    block_ids: tuple[int, ...] = ()
    """Requests whose leading ids are equal share that many blocks of `BLOCK_TOKENS`."""


BLOCK_TOKENS = 512


class Case(msgspec.Struct, frozen=True, omit_defaults=True):
    """What to ask, and the right answer if that is known."""

    prompt: Prompt
    id: str = ""
    expected: Expected | None = None
    at_s: float | None = None
    """When the request was made, counted from the first of its trace."""
    lengths: Lengths | None = None
    """Set when the prompt is empty and must be generated."""
    kind: str = ""
    """What it tests, in a generated suite."""
    logged: Logged | None = None
    """Set for every case from a file."""
    reply: Message | None = None
    """The text and calls that the log recorded as the answer. It is never sent."""
