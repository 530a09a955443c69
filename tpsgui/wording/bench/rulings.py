"""Each test's rulings, in words."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

from tpsgui.decision.contest import peak_rate
from tpsgui.decision.ruling import Ruling
from tpsgui.decision.serves import NeverAnswered, NotServed, ServesReason, ServiceFault
from tpsgui.decision.service_level import AtStage, NoSlo, NotRun, SloReason
from tpsgui.decision.vendors import Vendor
from tpsgui.text.formatting import DASH, duration, percent
from tpsgui.text.phrases import counted, listed, shortened
from tpsgui.wording.bench.measures import brief_stage_text
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.bench.right import right_heading, right_words
from tpsgui.wording.bench.ruling_words import RulingWords
from tpsgui.wording.table import Heading

_LONGEST_MODEL_NAME = 60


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
            if peak_rate(run) == cell.stage.load:
                return RulingWords(figure, f"{met}, on one server", note="with 1 server")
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
    "right": TestWording(right_heading, "checked answers", "wrong or worse answers", right_words),
    "slo": TestWording(_slo_heading, "requests held to the SLO", "missed the SLO", _slo),
}


def ruling_words(naming: Naming, vendor: Vendor, test: str) -> RulingWords:
    return TEST_WORDINGS[test].words(naming, vendor.rulings[test])
