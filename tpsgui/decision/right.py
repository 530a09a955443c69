"""The second test: whether a vendor's answers are right."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from tpsgui.analysis.accuracy import Scores, case_scores, shown_worse
from tpsgui.decision.contest import Contest, Entrant
from tpsgui.decision.ruling import Ruling, Rulings, TestOutcome
from tpsgui.decision.serves import refused_kinds
from tpsgui.grading.grade import Mark

_LEAST_CORRECT = 0.5
_FEWEST_OF_A_KIND = 4


@dataclass(frozen=True)
class KindScore:
    """In the vendor check, the answers to one kind of case."""

    kind: str
    right: int
    graded: int
    refused: bool
    usual_mark: Mark | None
    """Of its wrong answers, if they are too many."""


@dataclass(frozen=True)
class Graded:
    """By rules. `verdict` says what the share of right answers comes to."""

    verdict: Literal[
        "enough", "under_minimum", "failed_kinds", "behind", "unsound", "few_of_kinds", "under_half"
    ]
    cases: int
    kinds: Sequence[Ruling[KindScore]]
    best: str = ""
    """The label of the vendor that it is behind."""
    best_share: float = 0.0


@dataclass(frozen=True)
class NotGraded:
    """No answer could be checked."""


RightReason = Graded | NotGraded


def _minimum(contest: Contest) -> float | None:
    return contest.plan.checks.min_correct if contest.plan.checks else None


def _scores(contest: Contest, entrant: Entrant) -> Scores:
    """The check's cases are fresh in each run. Otherwise every location has the same."""
    return case_scores(
        ((entry.run if contest.is_check else 0, sample.case), sample.correct)
        for entry in entrant.entries
        for sample in entry.samples
    )


def _kind_ruling(contest: Contest, entrant: Entrant, kind: str) -> Ruling[KindScore]:
    samples = entrant.samples
    sent = [sample for sample in samples if sample.grade and sample.grade.kind == kind]
    wrong = [sample for sample in sent if sample.correct is False]
    graded = sum(sample.correct is not None for sample in sent)
    share = 1 - len(wrong) / graded if graded else None
    refused, usual = kind in refused_kinds(samples), None
    outcome: TestOutcome = "pass"
    if refused or share is None:
        outcome = "fail" if refused else "undecided"
    elif share <= _LEAST_CORRECT and share < (_minimum(contest) or 1) - 1e-9:
        outcome = "fail" if graded >= _FEWEST_OF_A_KIND else "undecided"
        usual = Counter(s.grade.mark for s in wrong if s.grade).most_common(1)[0][0]
    score = KindScore(kind, graded - len(wrong), graded, refused, usual)
    return Ruling(outcome, score, contest.requests(sent), contest.requests(wrong), share)


def kind_rulings(contest: Contest, entrant: Entrant) -> list[Ruling[KindScore]]:
    """A broken tool parser spoils one kind of case, and would hide in the overall share."""
    graded = (s for run in contest.runs for s in run.results.samples if s.grade and s.grade.kind)
    kinds = dict.fromkeys(s.grade.kind for s in sorted(graded, key=lambda s: s.case) if s.grade)
    return [_kind_ruling(contest, entrant, kind) for kind in kinds]


def _ruling(
    contest: Contest, entrant: Entrant, scores: Mapping[str, Scores], best: str | None
) -> Ruling[RightReason]:
    own, least, nothing = scores[entrant.label], _minimum(contest), contest.requests()
    if not own:
        if contest.is_purchase:
            return Ruling("undecided", NotGraded(), nothing, nothing, waits_for="review")
        return Ruling("undecided" if least else "not_tested", NotGraded(), nothing, nothing)
    share, kinds = fmean(own.values()), kind_rulings(contest, entrant)
    is_mostly_wrong = least is None and share < _LEAST_CORRECT
    outcome: TestOutcome = "fail"
    if least and share < least - 1e-9:
        reason = Graded("under_minimum", len(own), kinds)
    elif any(kind.outcome == "fail" for kind in kinds):
        reason = Graded("failed_kinds", len(own), kinds)
    elif best:
        theirs = fmean(score for case, score in scores[best].items() if case in own)
        reason = Graded("behind", len(own), kinds, best, theirs)
    elif is_mostly_wrong and contest.is_check:
        reason = Graded("unsound", len(own), kinds)
    elif any(kind.outcome == "undecided" for kind in kinds):
        outcome, reason = "undecided", Graded("few_of_kinds", len(own), kinds)
    elif is_mostly_wrong:
        outcome, reason = "undecided", Graded("under_half", len(own), kinds)
    else:
        outcome, reason = "pass", Graded("enough", len(own), kinds)
    graded = [sample for sample in entrant.samples if sample.correct is not None]
    wrong = contest.requests(sample for sample in graded if not sample.correct)
    return Ruling(outcome, reason, contest.requests(graded), wrong, share)


def rule(contest: Contest, earlier: Mapping[str, Rulings]) -> dict[str, Ruling[RightReason]]:
    in_order = sorted(contest.entrants, key=lambda entrant: entrant.label)  # which settles ties
    scores = {entrant.label: _scores(contest, entrant) for entrant in in_order}
    # One that swapped in a better model must not set the standard for the honest ones.
    honest = {key: own for key, own in scores.items() if earlier[key]["serves"].outcome != "fail"}
    behind = shown_worse(scores) if len(honest) < len(scores) else {}
    behind = {key: best for key, best in behind.items() if key not in honest} | shown_worse(honest)
    return {
        entrant.label: _ruling(contest, entrant, scores, behind.get(entrant.label))
        for entrant in contest.entrants
    }
