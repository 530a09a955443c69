"""What rules make of a vendor's answers. Votes stand in where rules cannot tell."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from tpsgui.analysis.accuracy import Scores, case_scores, shown_worse
from tpsgui.analysis.pairs import has_expected, is_broken
from tpsgui.decision.contest import Contest, Entrant, LaneInRun, Requests
from tpsgui.decision.ruling import Ruling, TestOutcome
from tpsgui.decision.serves import refused_kinds
from tpsgui.grading.grade import Mark
from tpsgui.model.results import Sample

_LEAST_CORRECT = 0.5
_FEWEST_OF_A_KIND = 4

GradedVerdict = Literal[
    "enough",
    "under_minimum",
    "failed_kinds",
    "behind",
    "unsound",
    "few_of_kinds",
    "under_half",
    "unsettled",
]
_OUTCOMES: dict[GradedVerdict, TestOutcome] = {
    "enough": "pass",
    "few_of_kinds": "undecided",
    "under_half": "undecided",
    "unsettled": "undecided",
}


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
    """Of the cases with an expected answer. `verdict` says what the share comes to."""

    verdict: GradedVerdict
    share: float | None
    cases: int
    """Those that are settled, and that the share is of."""
    unsettled: int
    is_model_judged: bool
    kinds: Sequence[Ruling[KindScore]]
    evidence: Requests
    at_fault: Requests
    best: str = ""
    """The label of the vendor that it is behind."""
    best_share: float = 0.0

    @property
    def outcome(self) -> TestOutcome:
        return _OUTCOMES.get(self.verdict, "fail")


@dataclass(frozen=True)
class Malformed:
    """Too many calls or JSON answers are broken. Sound ones show nothing, so nobody passes so."""

    cases: int
    broken_share: float
    evidence: Requests
    at_fault: Requests
    outcome: TestOutcome = "fail"


def _minimum(contest: Contest) -> float | None:
    return contest.plan.checks.min_correct if contest.plan.checks else None


def _case(contest: Contest, entry: LaneInRun, sample: Sample) -> Hashable:
    """The check's cases are fresh in each run. Otherwise every location has the same."""
    return entry.run if contest.is_check else 0, sample.case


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


class _Marks:
    """One vendor's answers to the cases that have an expected one."""

    def __init__(self, contest: Contest, entrant: Entrant) -> None:
        self.is_model_judged = False
        self.marked: list[tuple[Sample, float | None]] = []
        self._by_case: dict[Hashable, list[float | None]] = defaultdict(list)
        for entry in entrant.entries:
            ballots = entry.findings.ballots
            for sample in filter(has_expected, entry.samples):
                mark = ballots.mark_of(sample)
                self.is_model_judged |= ballots.is_marked_by_judge(sample.lane, sample.case)
                self.marked.append((sample, mark))
                self._by_case[_case(contest, entry, sample)].append(mark)
        self.settled, self.worst, self.best = (self._scores(each) for each in (None, 0.0, 1.0))

    def _scores(self, unsettled: float | None) -> Scores:
        filled = (
            (case, unsettled if mark is None else mark)
            for case, marks in self._by_case.items()
            for mark in marks
        )
        return case_scores(filled)


def _behind(scores: Mapping[str, Scores], honest: Collection[str]) -> dict[str, str]:
    """One that swapped in a better model must not set the standard for the honest ones."""
    among_all = shown_worse(scores) if len(honest) < len(scores) else {}
    among_honest = shown_worse({key: own for key, own in scores.items() if key in honest})
    return {key: best for key, best in among_all.items() if key not in honest} | among_honest


def _verdict(
    contest: Contest, own: Scores, kinds: Sequence[Ruling[KindScore]], is_behind: bool
) -> GradedVerdict:
    share, least = fmean(own.values()), _minimum(contest)
    is_mostly_wrong = least is None and share < _LEAST_CORRECT
    faults: dict[GradedVerdict, object] = {
        "under_minimum": least and share < least - 1e-9,
        "failed_kinds": any(kind.outcome == "fail" for kind in kinds),
        "behind": is_behind,
        "unsound": is_mostly_wrong and contest.is_check,
        "few_of_kinds": any(kind.outcome == "undecided" for kind in kinds),
        "under_half": is_mostly_wrong,
    }
    return next((verdict for verdict, holds in faults.items() if holds), "enough")


def _by_label(contest: Contest) -> list[Entrant]:
    return sorted(contest.entrants, key=lambda entrant: entrant.label)  # which settles ties


def graded(contest: Contest, honest: Collection[str]) -> dict[str, Graded]:
    """A verdict stands only if it would be the same however the unsettled cases went."""
    marks = {entrant.label: _Marks(contest, entrant) for entrant in _by_label(contest)}
    is_settled = all(each.worst == each.best for each in marks.values())
    settled = _behind({key: each.best for key, each in marks.items()}, honest)

    def leader(label: str, own: Scores, theirs: Callable[[_Marks], Scores]) -> str | None:
        if is_settled:
            return settled.get(label)
        scores = {key: own if key == label else theirs(each) for key, each in marks.items()}
        return _behind(scores, honest).get(label)

    def result(entrant: Entrant) -> Graded:
        own, kinds = marks[entrant.label], kind_rulings(contest, entrant)
        best = leader(entrant.label, own.best, lambda each: each.worst)
        verdict = _verdict(contest, own.best, kinds, bool(best))
        may_be_behind = bool(leader(entrant.label, own.worst, lambda each: each.best))
        if verdict in _OUTCOMES and verdict != _verdict(contest, own.worst, kinds, may_be_behind):
            verdict = "unsettled"
        theirs = [s for case, s in marks[best].settled.items() if case in own.best] if best else []
        return Graded(
            verdict,
            fmean(own.settled.values()) if own.settled else None,
            len(own.settled),
            len(own.best) - len(own.settled),
            own.is_model_judged,
            kinds,
            contest.requests(sample for sample, _ in own.marked),
            contest.requests(s for s, mark in own.marked if mark is not None and mark < 1),
            best or "",
            fmean(theirs or [0.0]),
        )

    return {each.label: result(each) for each in contest.entrants if marks[each.label].best}


def _shows_form(sample: Sample) -> bool:
    return is_broken(sample) or bool(sample.grade and sample.grade.mark == "well_formed")


def malformed(contest: Contest, honest: Collection[str]) -> dict[str, Malformed]:
    scores = {
        entrant.label: case_scores(
            (_case(contest, entry, sample), not is_broken(sample))
            for entry in entrant.entries
            for sample in filter(_shows_form, entry.samples)
        )
        for entrant in _by_label(contest)
    }
    behind, found = _behind(scores, honest), {}
    for entrant in contest.entrants:
        own = scores[entrant.label]
        share = fmean(own.values() or [1.0])
        is_low = len(own) >= _FEWEST_OF_A_KIND and share < (_minimum(contest) or _LEAST_CORRECT)
        if is_low or entrant.label in behind:
            seen, broken = (filter(each, entrant.samples) for each in (_shows_form, is_broken))
            found[entrant.label] = Malformed(
                len(own), 1 - share, contest.requests(seen), contest.requests(broken)
            )
    return found
