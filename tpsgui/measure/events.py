"""What can happen to a request. `at_s` counts from the moment the request was first written."""

from typing import Annotated, Literal

import msgspec

Phase = Literal["reasoning", "summary", "answer", "tool_name", "tool_arguments"]
REASONING_PHASES = ("reasoning", "summary")
TOOL_PHASES = ("tool_name", "tool_arguments")
Status = Literal["ok", "error", "cancelled"]

MAX_COUNT = 10**12
Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e8)]


class Timed(msgspec.Struct, tag=str.lower, omit_defaults=True):
    at_s: Seconds


class Sent(Timed):
    """The request left, and the clock started."""

    started_at: str
    connect_s: Seconds
    offset_s: Seconds = 0.0
    """How long after the race's first request this one left."""
    late_s: Seconds | None = None
    """How long after it was due it left. Only requests sent at a rate are due."""


class Headers(Timed):
    status: int
    headers: dict[str, str]


class Text(Timed, gc=False):
    """A piece of the reply. Its counts let every figure be worked out without the text."""

    phase: Phase
    text: str = ""
    characters: Count = 0
    words: Count = 0
    standard_tokens: Annotated[int, msgspec.Meta(ge=-MAX_COUNT, le=MAX_COUNT)] = 0
    """How much the joined text's count grew. Completing a word can shrink it."""
    blank: bool = False
    call: Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT)] = 0
    """Which of the reply's tool calls a name or arguments belong to."""


class WasReasoning(Timed):
    """A `</think>` came without its opening tag, so the answer until now was reasoning."""


class Usage(Timed):
    """The provider's totals so far. Output includes reasoning, and input includes cached tokens."""

    raw_json: str
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    billed_input_tokens: Count | None = None
    billed_output_tokens: Count | None = None
    cost_usd: float | None = None
    cache_write_1h_tokens: Count | None = None
    """Of those written, the tokens that are kept for an hour, which costs more."""
    service_tier: str = ""
    """Such as "priority" or "flex". This and the next two are empty where they are the usual."""
    speed: str = ""
    region: str = ""


class Detail(Timed):
    """What the server says about itself. Empty fields leave earlier ones standing."""

    model: str = ""
    upstream: str = ""
    timings: dict[str, float] = {}
    hidden_reasoning: bool = False


class Finish(Timed):
    reason: str
    """In the provider's words."""
    kind: Literal["complete", "token_limit", "filtered"] = "complete"


class Continuation(Timed):
    """What must go back to the vendor with the results of this reply's tool calls.

    It can hold the model's reasoning, so private mode drops it.
    """

    call_ids: list[str] = []
    """In the order of the calls. An id is empty where the vendor gave none."""
    state_json: str = "{}"
    """Signatures and reasoning, in a form that only the reply's protocol reads."""


class Notice(Timed):
    """A warning that only the measuring process can know of."""

    code: str
    detail: str = ""


class End(Timed):
    status: Status
    error_kind: str | None = None
    cause: str | None = None


Event = Sent | Headers | Text | WasReasoning | Usage | Detail | Finish | Continuation | Notice | End
