"""Whether a vendor's answers are as good as the reference's, by the votes of people and a judge."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from statistics import fmean
from typing import Literal

from tpsgui.analysis import preference
from tpsgui.analysis.pairs import Pair
from tpsgui.analysis.preference import Preference, ScoredPair
from tpsgui.analysis.statistics import trials_to_show
from tpsgui.decision.contest import Contest, Entrant, LaneInRun, Requests
from tpsgui.decision.costs import cost_of
from tpsgui.decision.ruling import TestOutcome
from tpsgui.model.plan import Checks
from tpsgui.model.votes import Reference

Basis = Literal["people", "judge", "corrected"]
_MOST_VOTES_FORESEEN = 2000


@dataclass(frozen=True)
class Standard:
    """Whose answers the others are held against."""

    kind: Literal["incumbent", "log", "rival"]
    entrant: Entrant | None = None

    def reference_in(self, run: int) -> Reference | None:
        if self.entrant is None:
            return "log"
        return next((entry.lane for entry in self.entrant.entries if entry.run == run), None)


def standard_of(contest: Contest) -> Standard:
    """The incumbent, else the log, else the dearest: the first with an answer to most cases.

    Terms can change after the votes, which must not then go to waste, so one with votes is kept.
    """
    cases = sum(len(run.pairing.open_cases) for run in contest.runs)

    def covers(standard: Standard) -> bool:
        given = ((run, standard.reference_in(n)) for n, run in enumerate(contest.runs))
        return 2 * sum(len(r.pairing.can_stand_for(a)) for r, a in given if a is not None) >= cases

    def has_votes(standard: Standard) -> bool:
        runs = enumerate(contest.runs)
        return any(standard.reference_in(n) in run.ballots.references for n, run in runs)

    def usd(entrant: Entrant) -> float:
        cost = cost_of(contest, entrant)
        return (cost.per_thousand_usd if cost else None) or 0.0

    in_order = [Standard("incumbent", each) for each in contest.entrants if each.is_incumbent]
    in_order.append(Standard("log"))
    in_order += (Standard("rival", e) for e in sorted(contest.entrants, key=usd, reverse=True))
    return max(in_order, key=lambda each: (has_votes(each), covers(each)))


@dataclass(frozen=True)
class VoteVerdict:
    basis: Basis
    preference: Preference
    margin: float
    _foreseen: Callable[[int], Preference] = field(compare=False)
    """The range after that many more votes, if they went the same way."""

    @property
    def outcome(self) -> TestOutcome:
        return _outcome(self.preference, self.margin)

    @cached_property
    def more_votes(self) -> int | None:
        """About how many more would decide it. None if no number would."""
        more = 0
        while _outcome(self._foreseen(more), self.margin) == "undecided":
            if (more := 10 * math.ceil(more * 0.13 or 1)) > _MOST_VOTES_FORESEEN:
                return None
        return more


def _outcome(found: Preference, margin: float) -> TestOutcome:
    return "pass" if found.is_within(margin) else "fail" if found.is_worse(margin) else "undecided"


def verdict_on(pairs: Sequence[ScoredPair], margin: float, acuity: float = 1) -> VoteVerdict:
    """The judge decides, unless people differ from it or their votes narrow its range."""
    estimators: dict[Basis, Callable[[float], Preference]] = {
        "people": partial(preference.by_people, pairs),
        "judge": partial(preference.by_judge, pairs, acuity=acuity),
        "corrected": partial(preference.corrected, pairs),
    }
    basis: Basis = "people"
    if any(pair.judge is not None for pair in pairs):
        is_narrower = estimators["corrected"](1).width < estimators["judge"](1).width
        basis = "corrected" if is_narrower or preference.people_differ(pairs) else "judge"
    cast = sum((pair.judge if basis == "judge" else pair.people) is not None for pair in pairs)
    estimate = estimators[basis]
    return VoteVerdict(basis, estimate(1), margin, lambda more: estimate(1 + more / max(1, cast)))


@dataclass(frozen=True)
class Compared:
    verdict: VoteVerdict
    pairs: int
    """All that could be voted on."""
    by_people: int
    by_judge: int
    scores: Sequence[ScoredPair]
    """Of the pairs that have a vote."""
    wins: float
    losses: float
    """Both are shares of the pairs that the verdict rests on."""
    evidence: Requests
    at_fault: Requests
    """The pairs that it lost."""
    judge_dodged: bool

    @property
    def outcome(self) -> TestOutcome:
        return self.verdict.outcome

    @property
    def is_model_judged(self) -> bool:
        return self.verdict.basis != "people"

    @property
    def deciding_pairs(self) -> int:
        return self.by_judge if self.verdict.basis == "judge" else self.by_people

    @property
    def people_can_decide(self) -> bool:
        return self.verdict.basis != "judge" and self.by_people < self.pairs


def scored(entry: LaneInRun, pair: Pair, heeds_judge: bool = True) -> ScoredPair:
    ballots, key = entry.findings.ballots, (pair.lane, pair.against, pair.case)
    found = ballots.by_people.get(key), ballots.by_judge.get(key) if heeds_judge else None
    if pair.ruled is not None:
        return ScoredPair(pair.conversation, *(None if s is None else pair.ruled for s in found))
    return ScoredPair(pair.conversation, *found)


def _margin(contest: Contest, pairs: int, graded_cases: int) -> float:
    """A few open cases among many graded ones could never pass, so they get the whole's margin."""
    margin = (contest.plan.checks or Checks()).margin
    if 0 < pairs < trials_to_show(1 - margin):
        return margin * (pairs + graded_cases) / pairs
    return margin


def compared(contest: Contest, entrant: Entrant, standard: Standard, graded_cases: int) -> Compared:
    found: list[tuple[LaneInRun, Pair, ScoredPair]] = []
    dodged = False
    for entry in entrant.entries:
        if (against := standard.reference_in(entry.run)) is not None:
            dodged |= (dodges := entry.findings.ballots.judge_dodged(entry.lane))
            pairs = entry.findings.pairing.pairs(entry.lane, against)
            found += [(entry, pair, scored(entry, pair, not dodges)) for pair in pairs]
    voted = [each for each in found if each[2].score is not None]
    scores, margin = [score for *_, score in voted], _margin(contest, len(found), graded_cases)
    judges = filter(None, (entry.findings.ballots.judge for entry in entrant.entries))
    verdict = verdict_on(scores, margin, min((judge.acuity for judge in judges), default=1))
    deciding = (each.judge if verdict.basis == "judge" else each.people for each in scores)
    counted = [score for score in deciding if score is not None] or [0.0]

    def requests(some: Sequence[tuple[LaneInRun, Pair, ScoredPair]]) -> Requests:
        return contest.requests(e.findings.results.samples[p.request - 1] for e, p, _ in some)

    return Compared(
        verdict,
        len(found),
        sum(each.people is not None for each in scores),
        sum(each.judge is not None for each in scores),
        scores,
        fmean(max(0.0, score) for score in counted),
        fmean(max(0.0, -score) for score in counted),
        requests(voted),
        requests([each for each in voted if (each[2].score or 0) < 0]),
        dodged,
    )
