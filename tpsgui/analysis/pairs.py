"""The answers that rules leave open, each paired with what it is held against."""

import hashlib
from dataclasses import dataclass

from tpsgui.analysis.metrics import answered, succeeded, was_cut_by_us
from tpsgui.model.results import Results, Sample
from tpsgui.model.votes import Reference

MOST_PAIRS = 500
"""Of one lane. More would cost more to judge, and narrow a range that is already about ±3%."""
CONTROL_PAIRS = 20


@dataclass(frozen=True)
class Pair:
    case: int
    lane: int
    against: Reference
    conversation: int
    request: int
    """The number, from 1, of the request that gave the lane's answer."""
    reference_request: int | None = None
    """None unless the reference is a lane's answer."""
    ruled: int | None = None
    """The score that rules give it whatever the votes say, if its call or JSON is broken."""


def drawn_place(*names: object) -> bytes:
    """Sorting by it shuffles, in the same way on every computer."""
    return hashlib.sha256(repr(names).encode()).digest()


def is_broken(sample: Sample) -> bool:
    return bool(sample.grade and sample.grade.form_only and sample.correct is False)


def is_unsettled(sample: Sample) -> bool:
    return bool(sample.grade and sample.grade.mark == "unsettled")


def has_expected(sample: Sample) -> bool:
    """It gave an answer to a case with an expected one."""
    return is_unsettled(sample) or (sample.correct is not None and not is_broken(sample))


class Pairing:
    """A case that was sent several times is stood for by each lane's first answer to it."""

    def __init__(self, results: Results) -> None:
        self._id, self._samples = results.id, results.samples
        expected = {s.case for s in self._samples if s.grade and not s.grade.form_only}
        self.open_cases = {sample.case for sample in self._samples} - expected
        """Those without an expected answer."""
        self.logged_cases = {s.case for s in self._samples if s.logged and s.logged.has_reply}
        self._answers: list[dict[int, int]] = [{} for _ in results.lanes]
        self._unsettled: list[dict[int, int]] = [{} for _ in results.lanes]
        for number, sample in enumerate(self._samples, 1):
            if is_unsettled(sample):
                self._unsettled[sample.lane].setdefault(sample.case, number)
            elif sample.case in self.open_cases and succeeded(sample) and not was_cut_by_us(sample):
                self._answers[sample.lane].setdefault(sample.case, number)

    def can_stand_for(self, against: Reference) -> set[int]:
        """The open cases for which that reference has an answer."""
        if not isinstance(against, int):
            return self.open_cases & self.logged_cases
        given = self._answers[against].items()
        return {case for case, number in given if answered(self._samples[number - 1])}

    def pairs(self, lane: int, against: Reference) -> list[Pair]:
        """In a random order that every lane shares."""
        if against == "expected":
            found = self._unsettled[lane]
        else:
            usable = set() if against == lane else self.can_stand_for(against)
            found = {case: n for case, n in self._answers[lane].items() if case in usable}
        cases = sorted(found, key=lambda case: drawn_place(self._id, case))
        kept = cases if against == "expected" else cases[:MOST_PAIRS]
        return [self._pair(found[case], against) for case in kept]

    def _pair(self, number: int, against: Reference) -> Pair:
        sample = self._samples[number - 1]
        other = self._answers[against][sample.case] if isinstance(against, int) else None
        ruled = None
        if is_broken(sample):
            ruled = 0 if other and is_broken(self._samples[other - 1]) else -1
        conversation = sample.logged.conversation if sample.logged else sample.case
        return Pair(sample.case, sample.lane, against, conversation, number, other, ruled)
