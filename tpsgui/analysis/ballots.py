"""Which of a run's votes count, and how far each judge can be trusted."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from tpsgui.analysis.statistics import highest_share, lowest_share
from tpsgui.model.results import Sample
from tpsgui.model.votes import Reference, Vote
from tpsgui.providers.provider import DEMO

FEWEST_CONTROL_VOTES = 10
LEAST_CONTROL_SHARE = 0.8

_PairKey = tuple[int, Reference, int]
"""Lane, reference and case."""


@dataclass(frozen=True)
class JudgeRecord:
    name: str
    lane: str
    """As the command line spells it."""
    controls_right: int
    controls_wrong: int
    control_votes: int
    """Those that could be read."""
    has_sat_controls: bool
    votes: int
    no_votes: int
    """Replies that failed or could not be read."""
    cost_usd: float

    @property
    def simulated(self) -> bool:
        return self.lane.startswith(f"{DEMO}/")

    @property
    def acuity(self) -> float:
        return (self.controls_right - self.controls_wrong) / max(1, self.control_votes)

    @property
    def was_tested(self) -> bool:
        return self.has_sat_controls and self.control_votes >= FEWEST_CONTROL_VOTES

    @property
    def is_trusted(self) -> bool:
        needed = LEAST_CONTROL_SHARE * self.control_votes - 1e-9
        return self.was_tested and self.controls_right >= needed


def reviews_of(votes: Iterable[Vote]) -> list[list[Vote]]:
    """One voter's votes on one lane, in the sittings whose length was fixed beforehand."""
    found = defaultdict(list)
    for vote in votes:
        if vote.fault != "withdrawn":
            found[vote.voter, vote.lane, vote.against, vote.review].append(vote)
    return list(found.values())


def is_finished(review: Sequence[Vote]) -> bool:
    return len(review) >= review[-1].planned


def judge_record(votes: Sequence[Vote]) -> JudgeRecord:
    """From all of one judge's votes."""
    sittings = reviews_of(vote for vote in votes if vote.lane is None)
    finished = list(filter(is_finished, sittings))
    controls = [v.score for each in finished or sittings for v in each if v.score is not None]
    return JudgeRecord(
        votes[-1].voter,
        votes[-1].judge,
        controls.count(-1),
        controls.count(1),
        len(controls),
        bool(finished),
        sum(vote.score is not None for vote in votes),
        sum(vote.fault in ("unreadable", "failed") for vote in votes),
        sum(vote.cost_usd for vote in votes),
    )


def _scores(votes: Iterable[Vote], fewest: int) -> dict[_PairKey, float]:
    found = defaultdict(list)
    for vote in votes:
        if vote.score is not None and vote.lane is not None:
            found[vote.lane, vote.against, vote.case].append(vote.score)
    return {key: fmean(scores) for key, scores in found.items() if len(scores) >= fewest}


def _counted(votes: Iterable[Vote]) -> list[Vote]:
    """A vote on an expected answer settles its own case, so it waits for no others."""
    whole = (r for r in reviews_of(votes) if is_finished(r) or r[0].against == "expected")
    return [vote for review in whole for vote in review]


class Ballots:
    """Stopping once the votes look right would bias them, so only finished reviews count."""

    def __init__(self, votes: Sequence[Vote]) -> None:
        by_judge = defaultdict(list)
        for vote in sorted(votes, key=lambda vote: vote.cast_s):
            by_judge[vote.voter if vote.judge else None].append(vote)
        people = by_judge.pop(None, [])
        latest_first = sorted(by_judge.values(), key=lambda own: -own[-1].cast_s)
        self.judges = [judge_record(own) for own in latest_first]
        trusted = [each for each in self.judges if each.is_trusted]
        self.judge = max(trusted, key=lambda e: len(_counted(by_judge[e.name])), default=None)
        """The one whose votes are used: of those trusted, the latest that got furthest."""
        self._judged = _counted(by_judge[self.judge.name]) if self.judge else []
        used = reviews_of(by_judge[self.judge.name]) if self.judge else []
        self.judge_is_unfinished = not all(map(is_finished, used))
        self.by_people = _scores(_counted(people), 1)
        self.by_judge = _scores(self._judged, 2)  # one order alone may show only a habit
        self.unfinished = [review for review in reviews_of(people) if not is_finished(review)]
        heeded = [*people, *(by_judge[self.judge.name] if self.judge else [])]
        self.references = {vote.against for vote in heeded if vote.score is not None}
        self.reviewers = len({vote.voter for vote in _counted(people)})

    @property
    def agreement(self) -> tuple[int, int]:
        """Of the pairs that both voted on, how many the judge and people agree on, and how many."""
        both = self.by_people.keys() & self.by_judge.keys()
        agreed = sum(round(self.by_people[key]) == int(self.by_judge[key]) for key in both)
        return agreed, len(both)

    def mark_of(self, sample: Sample) -> float | None:
        """From 0 to 1. An unsettled answer is right, unless votes prefer the expected one."""
        if sample.correct is not None:
            return float(sample.correct)
        key: _PairKey = (sample.lane, "expected", sample.case)
        score = self.by_people.get(key, self.by_judge.get(key))
        return None if score is None else 1 + min(0.0, score)

    def is_marked_by_judge(self, lane: int, case: int) -> bool:
        key: _PairKey = (lane, "expected", case)
        return key in self.by_judge and key not in self.by_people

    def judge_dodged(self, lane: int) -> bool:
        """It gave clearly fewer votes on this lane, whose worst answers may be what it left out."""
        own = [vote.score is None for vote in self._judged if vote.lane == lane]
        rest = [vote.score is None for vote in self._judged if vote.lane != lane]
        return bool(own) and lowest_share(sum(own), len(own)) > highest_share(sum(rest), len(rest))
