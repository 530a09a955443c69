"""A room's choice among a blind race's answers, kept as the votes that a review would cast."""

from collections.abc import Sequence
from itertools import combinations

from tpsgui.model.votes import VERSION, Score, Vote

AUDIENCE = "audience"


def audience_votes(answered: Sequence[int], favourite: int | None, now_s: float) -> list[Vote]:
    """None is a tie. Every pair gets a vote, so that a later choice replaces this one whole."""

    def vote(lane: int, against: int) -> Vote:
        score: Score = 0 if favourite is None else 1 if favourite == lane else -1
        cast = Vote(
            version=VERSION,
            voter=AUDIENCE,
            case=0,
            lane=lane,
            against=against,
            score=score,
            cast_s=now_s,
        )
        return cast if favourite in (None, lane, against) else cast.withdrawn(now_s)

    return [vote(*pair) for pair in combinations(sorted(answered), 2)]


def favourites(votes: Sequence[Vote]) -> list[int]:
    """The lane that the room chose, or all that it called a tie. Empty if it did not vote."""
    found: set[object] = set()
    for vote in votes:
        if vote.voter == AUDIENCE and vote.score is not None:
            found |= {vote.lane} if vote.score >= 0 else set()
            found |= {vote.against} if vote.score <= 0 else set()
    return sorted(lane for lane in found if isinstance(lane, int))
