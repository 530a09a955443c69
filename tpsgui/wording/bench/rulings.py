"""Each test's rulings, in words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from tpsgui.decision.right import Graded, KindScore, NotGraded, RightReason
from tpsgui.decision.ruling import Ruling
from tpsgui.decision.serves import NeverAnswered, NotServed, ServesReason, ServiceFault
from tpsgui.decision.service_level import AtStage, NoSlo, NotRun, SloReason
from tpsgui.decision.vendors import Vendor
from tpsgui.grading.grade import MARK_TITLES
from tpsgui.text.formatting import DASH, duration, percent
from tpsgui.text.phrases import counted, listed, shortened
from tpsgui.wording.bench.measures import brief_stage_text
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.table import Heading

_LONGEST_MODEL_NAME = 60
_MOST_KINDS_NAMED = 3


@dataclass(frozen=True)
class RulingWords:
    figure: str
    """For the test's column, such as "all" or "97%"."""
    reason: str
    """Completes a sentence that starts with the vendor's name."""
    status: str = ""
    """A few words for a test that was not passed, such as "Wrong too often"."""
    note: str = ""
    """Goes under the figure, unless every vendor's is the same."""
    remedy: str = ""
    """What would decide it. It completes "It may yet pass, but"."""


def _fault(naming: Naming, fault: ServiceFault, requests: int) -> tuple[str, str]:
    share = f"{len(fault.samples):,} of {counted(requests, 'request')}"
    match fault.kind:
        case "cut_prompt":
            return "Cuts the prompt", f"read only part of the prompt in {share}"
        case "cut_answer":
            return "Cuts its answers", f"cut its answer short in {share}"
        case "other_model":
            names = listed(shortened(name, _LONGEST_MODEL_NAME) for name in fault.names)
            return "Another model", f"answered {share} with another model, {names}"
        case "terse":
            wrote = median(sample.standard_output_tokens for sample in fault.samples)
            asked = naming.contest.plan.answer_tokens
            return (
                "Answers too short",
                f"wrote about {wrote:,.0f} of the {asked:,} tokens asked for",
            )
        case "lacks_feature":
            kinds = listed(fault.names).lower()
            return "Lacks a feature", f"refused every request of these kinds: {kinds}"
        case "refuses":
            return "Refuses requests", "refused requests for a long time"
        case "unusable":
            return "Fails too often", f"gave no usable answer to {share}"


def _serves(naming: Naming, ruling: Ruling[ServesReason]) -> RulingWords:
    match ruling.reason:
        case NotServed(faults, run, requests):
            said = [_fault(naming, fault, requests) for fault in faults]
            reason = ", and ".join(text for _, text in said) + naming.where(run)
            return RulingWords(percent(ruling.share), reason, said[0][0])
        case NeverAnswered():
            return RulingWords(DASH, f"was not measured{naming.everywhere}", "Not measured")
    return RulingWords("all", "showed no cut prompt, cut answer or other model")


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


def _graded(naming: Naming, share: float | None, found: Graded, needed: str) -> RulingWords:
    figure, status = percent(share), "Wrong too often"
    got = f"got {figure} of {counted(found.cases, 'case')} right"
    match found.verdict:
        case "enough":
            return RulingWords(figure, got)
        case "under_minimum":
            return RulingWords(figure, f"{got}, and the plan needs {needed}", status)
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


def _right(naming: Naming, ruling: Ruling[RightReason]) -> RulingWords:
    checks = naming.contest.plan.checks
    needed = percent(checks.min_correct if checks else None)
    if not isinstance(ruling.reason, NotGraded):
        return _graded(naming, ruling.share, ruling.reason, needed)
    if ruling.waits_for == "review":
        return RulingWords("Not checked", "has answers that nobody has checked", "Not checked yet")
    reason = "had no answer that could be graded"
    if ruling.outcome == "undecided":
        return RulingWords(DASH, f"{reason}, and the plan needs {needed} right", "No answer graded")
    return RulingWords(DASH, reason)


_SLO_MISSES = {
    "first_answer_s": ("Too slow", "replies started answering too late"),
    "ttft_s": ("Too slow", "replies sent the first token too late"),
    "total_s": ("Too slow", "replies finished too late"),
    "speed": ("Too slow", "replies wrote too slowly"),
    "failure": ("Fails too often", "replies failed or were empty"),
    "checks": ("Fails answer checks", "replies failed an answer check"),
    "quota": ("Rate-limited", "requests were refused by a quota (429)"),
}


def _at_stage(naming: Naming, share: float | None, found: AtStage) -> RulingWords:
    run, cell, figure = naming.contest.runs[found.run], found.cell, percent(share)
    assert cell.slo
    stage = "" if run.load.is_plain else f" with {brief_stage_text(run, cell.stage)}"
    where = stage + naming.where(found.run)
    note, needed = where.strip(), percent(cell.slo.required)
    met = f"met the SLO on {figure} of requests{where}"
    match found.verdict:
        case "met" if found.servers:
            servers = counted(found.servers, "server")
            reason = f"{met}, so the peak is projected to need {servers}"
            return RulingWords(figure, reason, note=f"with {servers}, projected")
        case "met":
            return RulingWords(figure, met, note=note)
        case "missed":
            status, cause = _SLO_MISSES[found.usual_miss or "failure"]
            reason = f"{met}, and the plan needs {needed}. Most often, {cause}"
            return RulingWords(
                figure, reason, f"{status} at peak" if found.only_at_peak else status, note
            )
        case "spoiled":
            reason = f"cannot be judged on the SLO, because this computer fell behind{where}"
            return RulingWords(figure, reason, "Not measured fairly", note)
        case "untimed":
            some = f"{cell.slo.undecided:,} of {counted(cell.requests, 'answer')}"
            return RulingWords(
                figure,
                f"cannot be judged on the SLO's speed, because {some} could not be timed{where}",
                "Speed unknown",
                note,
                "the answers could not be timed. Give the SLO a limit on the wait instead",
            )
        case "too_few":
            return RulingWords(
                figure,
                f"{met}, but {counted(cell.requests, 'request')} cannot show whether it keeps to "
                f"{needed}",
                "Needs a longer run",
                note,
                "there were too few requests. Run again with longer stages or more rounds",
            )


def _slo(naming: Naming, ruling: Ruling[SloReason]) -> RulingWords:
    match ruling.reason:
        case NoSlo():
            return RulingWords(DASH, "had no SLO to meet")
        case NotRun(stage, run):
            what = "every request of the plan"
            if stage:
                what = brief_stage_text(naming.contest.runs[run], stage)
            return RulingWords(
                DASH,
                f"was not sent {what}{naming.where(run)}",
                "Not run in full",
                remedy="it was stopped before the end. Run the benchmark again",
            )
        case AtStage():
            return _at_stage(naming, ruling.share, ruling.reason)


def _slo_heading(naming: Naming) -> Heading:
    slo = naming.contest.terms.slo
    if slo and slo.first_answer_s and not (slo.ttft_s or slo.total_s or slo.tokens_per_s):
        return Heading(f"Starts within {duration(slo.first_answer_s).replace('.00 ', ' ')}")
    return Heading("Met the SLO")


@dataclass(frozen=True)
class TestWording:
    heading: Callable[[Naming], Heading]
    evidence: str
    at_fault: str
    """Both name the requests behind a ruling."""
    words: Callable[[Naming, Ruling[Any]], RulingWords]


TEST_WORDINGS = {
    "serves": TestWording(
        lambda _: Heading("Served in full"), "every request", "not served in full", _serves
    ),
    "right": TestWording(
        lambda _: Heading("Right answers"), "graded answers", "wrong answers", _right
    ),
    "slo": TestWording(_slo_heading, "requests held to the SLO", "missed the SLO", _slo),
}


def ruling_words(naming: Naming, vendor: Vendor, test: str) -> RulingWords:
    return TEST_WORDINGS[test].words(naming, vendor.rulings[test])
