"""A case: one prompt of a workload, with what is known about it."""

from typing import Annotated, Any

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


USUAL_BLOCK_TOKENS = 512
CACHE_LIFE_S = 300
"""How long most vendors keep a prefix that is not used again."""


class Lengths(msgspec.Struct, frozen=True, omit_defaults=True):
    """A request from a trace that recorded its sizes and not its text."""

    input_tokens: int
    output_tokens: int
    block_ids: tuple[int, ...] = ()
    """Requests whose leading ids are equal share that many blocks."""
    block_tokens: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = USUAL_BLOCK_TOKENS


class Warmth(msgspec.Struct, frozen=True, array_like=True):
    """How much of a logged request other conversations had just sent. Its marker goes there."""

    part: Annotated[int, msgspec.Meta(ge=0)]
    offset: Annotated[int, msgspec.Meta(ge=0)]
    """As `Prompt.with_marker_at` counts. For `Lengths`, the offset is in blocks."""
    prefix: int
    """Cases with the same number have the same text up to there. 0 if there is none."""
    visit: int
    """Rises after each pause in its conversation that is longer than a cache's life."""
    follows: int | None
    """The earlier turn of its conversation that should leave more of it in the cache."""
    may_be_followed: bool
    """Whether its log has follow-ups, so that caching its last turn can pay."""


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
    warmth: Warmth | None = None
    """Set for every case from a file."""
