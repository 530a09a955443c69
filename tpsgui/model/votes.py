"""Votes on pairs of answers, by people and by judge models. They are saved with their run."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from tpsgui.measure.timeline import Usd

VERSION = 1

Reference = int | Literal["log", "expected"]
"""What an answer is held against: a lane's answer, the log's own reply or the expected answer."""
Score = Literal[-1, 0, 1]
_Index = Annotated[int, Meta(ge=0, le=10**9)]
_Name = Annotated[str, Meta(max_length=4000)]


class Vote(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True, gc=False):
    """Whether one lane's answer to a case is clearly better or worse than the reference."""

    version: int
    voter: _Name
    """A reviewer's random id, or a judge's name."""
    case: _Index
    lane: _Index | None
    """None in a control, where a reply to another question stands in for the lane's."""
    against: Reference
    score: Score | None
    """+1 if the lane's answer is better. None is no vote, and `fault` says why."""
    cast_s: Annotated[float, Meta(ge=0, le=1e11)]
    """Unix time. Of two votes with one key, the later stands."""
    shown_first: bool = True
    """Whether the lane's answer came first, or on the left."""
    review: _Index = 0
    planned: _Index = 1
    """How many votes its review was fixed to have. They count once all are cast."""
    judge: _Name = ""
    """The judge's lane, as the command line spells it. Empty for a person."""
    fault: Literal["", "unreadable", "failed", "withdrawn"] = ""
    """A vote that is undone or stopped stays as withdrawn, so no older copy can bring it back."""
    reply: str = ""
    """The judge's. A private run does not keep it."""
    cost_usd: Usd = 0.0
    """Of every attempt at it."""

    @property
    def key(self) -> str:
        """A person votes once on a pair, and a judge once in each order."""
        order = self.shown_first if self.judge else ""
        return f"{self.case} {self.lane} {self.against} {order} {self.voter}"

    def withdrawn(self, now_s: float) -> "Vote":
        return replace(self, score=None, fault="withdrawn", cast_s=now_s)

    def without_text(self) -> "Vote":
        return replace(self, reply="")
