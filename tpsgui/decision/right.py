"""The second test: whether a vendor's answers are right, by rules and by votes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from tpsgui.decision.compared import Compared, Standard, compared, standard_of
from tpsgui.decision.contest import Contest, Entrant, Requests
from tpsgui.decision.graded import Graded, Malformed, graded, malformed
from tpsgui.decision.ruling import Ruling, Rulings, gravest

_Part = Graded | Malformed | Compared


@dataclass(frozen=True)
class Checked:
    """Each part is None where it does not apply. A vendor must pass all that do."""

    cases: int
    """All that it was sent."""
    graded: Graded | None
    malformed: Malformed | None
    compared: Compared | None
    standard: Standard | None
    """Set wherever votes are needed, even for the standard's own lane."""

    @property
    def checked_cases(self) -> int:
        """Those whose content a rule, a person or a judge has looked at."""
        by_votes = len(self.compared.scores) if self.compared else 0
        return min(self.cases, by_votes + (self.graded.cases if self.graded else 0))

    @property
    def is_model_judged(self) -> bool:
        return any(part and part.is_model_judged for part in (self.graded, self.compared))

    @property
    def parts(self) -> list[_Part]:
        return [part for part in (self.graded, self.malformed, self.compared) if part]

    @property
    def deciding(self) -> _Part | None:
        """The first part that fails, or else the first that is undecided."""
        order = ("fail", "undecided", "pass")
        return min(self.parts, key=lambda part: order.index(part.outcome), default=None)


def needs_votes(contest: Contest) -> bool:
    """Other plans are about speed, and test answers only once somebody has begun to."""
    checks, runs = contest.plan.checks, contest.runs
    votes = (vote for run in runs for vote in run.results.votes if vote.against != "expected")
    has_begun = any(vote.fault != "withdrawn" for vote in votes)
    is_wanted = contest.is_purchase or has_begun or bool(checks and checks.judge)
    return is_wanted and any(run.pairing.open_cases for run in runs)


def _together(contest: Contest, some: Iterable[Requests]) -> Requests:
    return contest.requests(sample for requests in some for sample in contest.samples(requests))


def _ruling(contest: Contest, found: Checked, is_vouched_for: bool) -> Ruling[Checked]:
    """`is_vouched_for` says whether anyone has seen or used the standard's answers."""
    rules, votes, checks = found.graded, found.compared, contest.plan.checks
    outcome = gravest(part.outcome for part in found.parts)
    waits = bool(rules and rules.verdict == "unsettled")
    if votes and votes.verdict.outcome == "undecided":
        waits |= votes.people_can_decide and not (rules and rules.outcome == "undecided")
    elif found.standard and not (votes or rules):
        waits = not is_vouched_for
    elif not found.parts:
        is_needed = contest.is_purchase or (checks and checks.min_correct)
        outcome = "undecided" if is_needed else "not_tested"
    waits_for: Literal["review"] | None = "review" if waits and outcome != "fail" else None
    return Ruling(
        outcome,
        found,
        _together(contest, (part.evidence for part in found.parts)),
        _together(contest, (part.at_fault for part in found.parts)),
        rules.share if rules else None,
        waits_for,
    )


def rule(contest: Contest, earlier: Mapping[str, Rulings]) -> dict[str, Ruling[Checked]]:
    honest = {label for label, rulings in earlier.items() if rulings["serves"].outcome != "fail"}
    by_rules, by_form = graded(contest, honest), malformed(contest, honest)
    standard = standard_of(contest) if needs_votes(contest) else None

    def checked(entrant: Entrant) -> Checked:
        rules, votes = by_rules.get(entrant.label), None
        if standard and standard.entrant is not entrant:
            votes = compared(contest, entrant, standard, rules.cases if rules else 0)
            if rules and not votes.scores and (votes.verdict.margin >= 1 or not votes.pairs):
                votes = None  # even if it lost them all, it would be within the margin
        sent = {(entry.run, sample.case) for entry in entrant.entries for sample in entry.samples}
        return Checked(len(sent), rules, by_form.get(entrant.label), votes, standard)

    found = {entrant.label: checked(entrant) for entrant in contest.entrants}
    is_vouched_for = bool(standard and standard.kind == "incumbent") or any(
        each.compared and each.compared.scores for each in found.values()
    )
    return {label: _ruling(contest, each, is_vouched_for) for label, each in found.items()}
