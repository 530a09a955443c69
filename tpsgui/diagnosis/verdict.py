"""What every check of a diagnosis says, and the line between a detail and a cause."""

from dataclasses import dataclass
from typing import ClassVar, Literal

Cause = Literal[
    "network", "cold_start", "prefill", "reasoning", "buffering", "queueing", "decoding"
]
Certainty = Literal["measured", "suspected", "ruled_out", "unknown"]
"""A cause is measured if the requests show it, and suspected if something else could look alike."""


@dataclass(frozen=True)
class CauseCheck:
    cause: ClassVar[Cause]
    standing: Certainty = "unknown"
    time_s: float = 0.0
    """What it takes of the user's request. For queueing, the first queued request's extra wait."""

    @property
    def is_cause(self) -> bool:
        return self.standing in ("measured", "suspected")


def standing_of(holds: bool, is_measured: bool = True) -> Certainty:
    if not holds:
        return "ruled_out"
    return "measured" if is_measured else "suspected"
