"""What a log or prompt file holds, in numbers alone, so that a private run can keep them."""

from typing import Annotated

import msgspec

_Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]
_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]


class Logged(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One request's place and sizes in its log. Sizes are the logged usage, or else estimates."""

    conversation: _Count
    """Its conversation's place in the seeded order, from 0."""
    turn: _Count
    """From 0."""
    input_tokens: _Count
    repeated_tokens: _Count
    """How many of those had just been sent, so that a cache could hold them."""
    output_tokens: _Count | None
    has_reply: bool = False
    """Whether its case has the log's own reply."""


class AverageRequest(msgspec.Struct, frozen=True):
    """The means of what `Logged` holds, over the whole log."""

    input_tokens: _Amount
    repeated_tokens: _Amount
    output_tokens: _Amount | None


class Traffic(msgspec.Struct, frozen=True):
    """All of a log. What it does not say is None."""

    requests: _Count
    """Those that can be sent."""
    conversations: _Count
    left_out: _Count
    """Rows that cannot."""
    input_tokens: _Count
    output_tokens: _Count | None
    """Both are totals of the requests that can be sent."""
    average: AverageRequest
    """Calls that the logger cut or redacted were paid for too, so they count here and below."""
    first_at: str | None = None
    last_at: str | None = None
    """ISO 8601."""
    span_s: _Amount | None = None
    peak_rate: _Amount | None = None
    """Requests a second in the busiest minute."""
    monthly_requests: _Count | None = None

    @property
    def repeated_share(self) -> float:
        average = self.average
        return average.repeated_tokens / average.input_tokens if average.input_tokens else 0.0
