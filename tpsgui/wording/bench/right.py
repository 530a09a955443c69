"""The test of right answers, in words."""

from collections.abc import Sequence
from dataclasses import replace

from tpsgui.decision.compared import Compared, standard_of
from tpsgui.decision.graded import Graded, KindScore, Malformed
from tpsgui.decision.right import Checked, needs_votes
from tpsgui.decision.ruling import Ruling
from tpsgui.grading.grade import MARK_TITLES
from tpsgui.text.formatting import DASH, percent
from tpsgui.text.phrases import counted, listed
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.bench.ruling_words import RulingWords
from tpsgui.wording.bench.votes import MODEL_JUDGED, points, range_text, standard_text
from tpsgui.wording.table import Heading

_MOST_KINDS_NAMED = 3
_UNCHECKED = "Not checked yet"


def kind_words(ruling: Ruling[KindScore]) -> RulingWords:
    score = ruling.reason
    if score.refused:
        return RulingWords("Refused", "refused every request of this kind")
    if not score.graded:
        return RulingWords(DASH, "answered no request of this kind")
    mark = MARK_TITLES[score.usual_mark] if score.usual_mark else ""
    reason = f"got {score.right:,} of {counted(score.graded, 'answer')} of this kind right"
    return RulingWords(f"{score.right:,}/{score.graded:,}", reason, mark[:1].lower() + mark[1:])


def _quoted(kinds: Sequence[Ruling[KindScore]], outcome: str) -> str:
    found = [f"“{kind.reason.kind}”" for kind in kinds if kind.outcome == outcome]
    if len(found) > _MOST_KINDS_NAMED:
        return f"{len(found)} of the {len(kinds)} kinds"
    return listed(found)


def _needed(naming: Naming) -> str:
    checks = naming.contest.plan.checks
    return percent(checks.min_correct if checks else None)


def _graded(naming: Naming, found: Graded) -> RulingWords:
    figure, status = percent(found.share), "Wrong too often"
    got = f"got {figure} of {counted(found.cases, 'case')} right"
    if not found.cases:
        figure, got = "Not checked", "gave no answer that rules could settle"
    elif found.unsettled:
        got += f", with {found.unsettled:,} more unsettled"
    got += f" (partly {MODEL_JUDGED})" if found.is_model_judged else ""
    match found.verdict:
        case "enough":
            return RulingWords(figure, got)
        case "under_minimum":
            return RulingWords(figure, f"{got}, and the plan needs {_needed(naming)}", status)
        case "failed_kinds":
            return RulingWords(figure, f"{got}, and failed {_quoted(found.kinds, 'fail')}", status)
        case "behind":
            best = f"{percent(found.best_share)} of {naming.by_label[found.best]}"
            return RulingWords(figure, f"{got}, clearly fewer than the {best}", status)
        case "unsound":
            return RulingWords(figure, f"{got}, and a sound host gets most of them right", status)
        case "few_of_kinds":
            reason = f"{got}, with too few answers to judge {_quoted(found.kinds, 'undecided')}"
            return RulingWords(figure, reason, "Too few answers")
        case "under_half":
            return RulingWords(
                figure,
                f"{got}, which is under half, and the plan does not say how many are enough",
                "Mostly wrong",
                remedy="most answers were graded wrong. Check the expected answers, or set the "
                "share of right answers that you need",
            )
        case "unsettled":
            reason = f"{got}, and the unsettled cases could change the result"
            return RulingWords(figure, reason, _UNCHECKED)


def _malformed(found: Malformed) -> RulingWords:
    share, cases = percent(found.broken_share), counted(found.cases, "case")
    reason = f"gave a broken tool call or JSON answer in {share} of {cases}"
    return RulingWords(f"{share} broken", reason, "Broken calls or JSON")


def _undecided(found: Compared, split: str, figures: str) -> RulingWords:
    more, status = found.verdict.more_votes, "Needs more votes"
    if not found.people_can_decide or (more or 0) > found.pairs - found.by_people:
        status, size = "Needs more cases", f"about {more:,} more cases" if more else "more cases"
        next_step = f"a run with {size} should decide it"
    elif more:
        next_step = f"about {more:,} more votes should decide it"
    else:
        next_step = "it is so near that limit that more votes may not decide it"
    margin = points(found.verdict.margin)
    reason = f"{figures}, so it may lose more than the {margin} accepted; {next_step}"
    remedy = "" if found.people_can_decide else f"the votes leave it open: {next_step}"
    return RulingWords(split, reason, status, remedy=remedy)


def _compared(found: Compared, standard: str) -> RulingWords:
    if not found.pairs:
        reason = f"has no answer that can be set beside {standard}"
        return RulingWords(DASH, reason, "Cannot be checked")
    if not found.scores:
        reason = "has answers that nobody has checked"
        if found.judge_dodged:
            reason = "has so many answers on which the judge gave no vote that people must check it"
        return RulingWords("Not checked", reason, _UNCHECKED)
    worse, better = (f"{share:.0%}" for share in (found.losses, found.wins))
    split, note = f"Worse in {worse}", f"better in {better}"
    figures = (
        f"gave a worse answer than {standard} in {worse} of "
        f"{counted(found.deciding_pairs, 'case')}, and a better one in {better} "
        f"({range_text(found)}, {_basis(found)})"
    )
    if found.verdict.outcome == "undecided":
        return replace(_undecided(found, split, figures), note=note)
    if found.verdict.outcome == "fail":
        return RulingWords(split, figures, "Worse answers", note)
    return RulingWords("Better" if found.verdict.preference.low > 0 else "As good", figures)


def _basis(found: Compared) -> str:
    return {
        "people": "by people's votes",
        "judge": MODEL_JUDGED,
        "corrected": f"{MODEL_JUDGED} and corrected by people's votes",
    }[found.verdict.basis]


def _words(naming: Naming, ruling: Ruling[Checked]) -> RulingWords:
    found = ruling.reason
    match part := found.deciding:
        case Graded():
            return _graded(naming, part)
        case Malformed():
            return _malformed(part)
        case Compared():
            assert found.standard
            return _compared(part, standard_text(naming, found.standard))
    if found.standard:
        return RulingWords("The standard", "gave the answers that the others are held against")
    reason = "had no answer that could be graded"
    if ruling.outcome == "undecided" and _needed(naming) != DASH:
        reason += f", and the plan needs {_needed(naming)} right"
    return RulingWords(DASH, reason, "No answer graded")


def right_words(naming: Naming, ruling: Ruling[Checked]) -> RulingWords:
    words, found = _words(naming, ruling), ruling.reason
    is_whole = found.checked_cases == found.cases and not found.standard
    if is_whole or not found.checked_cases:
        return words
    some = "all" if found.checked_cases == found.cases else f"{found.checked_cases:,} of"
    notes = words.note, f"{some} {found.cases:,} checked"
    return replace(words, note="; ".join(filter(None, notes)))


def right_heading(naming: Naming) -> Heading:
    if not needs_votes(naming.contest):
        return Heading("Right answers")
    return Heading(f"Answers, against {standard_text(naming, standard_of(naming.contest))}")
