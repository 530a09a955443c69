"""The first test: a vendor that skips part of the work is quick and cheap for that reason."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.dependence import rounds_in
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import is_call, is_unusable, succeeded, was_cut_by_us
from tpsgui.analysis.statistics import highest_share
from tpsgui.decision.contest import Contest, Entrant, LaneInRun
from tpsgui.decision.ruling import Ruling, Rulings
from tpsgui.model.results import Sample
from tpsgui.providers.model_names import asked_model, other_models

_TOLERATED_SHARE = 0.05
_TERSE_SHARE = 0.4
_CUT_SHARE = 0.4
_CUT_SHARE_OF_WHOLE_ANSWER = 0.7
"""An answer that ended by itself was within any limit, give or take the tokenizers."""

FaultKind = Literal[
    "cut_prompt", "cut_answer", "other_model", "terse", "lacks_feature", "refuses", "unusable"
]


@dataclass(frozen=True)
class ServiceFault:
    kind: FaultKind
    samples: list[Sample]
    names: Sequence[str] = ()
    """The other models, or the kinds of case that it refuses."""


@dataclass(frozen=True)
class Served:
    pass


@dataclass(frozen=True)
class NotServed:
    faults: list[ServiceFault]
    """All those of one run."""
    run: int
    requests: int


@dataclass(frozen=True)
class NeverAnswered:
    """In at least one location."""


ServesReason = Served | NotServed | NeverAnswered


def terse_cells(findings: Findings, cells: Sequence[Cell]) -> list[Cell]:
    """Those whose replies are a fraction of both what was asked for and what others wrote."""
    prose = ([s for s in cell.samples if succeeded(s) and not is_call(s)] for cell in cells)
    written = [[sample.standard_output_tokens for sample in samples] for samples in prose]
    typical = [median(tokens) if tokens else None for tokens in written]
    least = _TERSE_SHARE * min(findings.plan.answer_tokens, max(filter(None, typical), default=0))
    return [cell for cell, tokens in zip(cells, typical, strict=True) if tokens and tokens < least]


def refused_kinds(samples: Sequence[Sample]) -> list[str]:
    """The kinds of case that a lane always rejects as a bad request, though it answers others."""
    if not any(map(succeeded, samples)):
        return []
    sent, refused = Counter[str](), Counter[str]()
    for sample in samples:
        if sample.grade and sample.grade.kind and sample.error_kind != "rate_limit":
            sent[sample.grade.kind] += 1
            refused[sample.grade.kind] += sample.error_kind == "bad_request"
    return [kind for kind in sent if refused[kind] == sent[kind]]


def _shown_unreliable(samples: list[Sample]) -> bool:
    """By the same standard as an SLO: one failure in a short run shows nothing."""
    rounds = rounds_in(samples)
    good = rounds * sum(not is_unusable(sample) for sample in samples) / max(1, len(samples))
    return bool(samples) and (good == 0 or highest_share(good, rounds) < 1 - _TOLERATED_SHARE)


def _is_cut(entry: LaneInRun) -> Callable[[Sample], bool]:
    """Without a limit in the request, only the others' answers show that a limit was too low."""
    cut_below: dict[int, float] = defaultdict(float)
    for sample in entry.findings.results.samples:
        warnings = sample.figures.warnings
        if sample.lane != entry.lane and "limit_ignored" not in warnings:
            was_limited = "hit_token_limit" in warnings or was_cut_by_us(sample)
            ended = succeeded(sample) and not was_limited
            share = _CUT_SHARE_OF_WHOLE_ANSWER if ended else _CUT_SHARE
            tokens = share * sample.standard_output_tokens
            cut_below[sample.case] = max(cut_below[sample.case], tokens)
    return lambda sample: (
        "cut_short" in sample.figures.warnings
        or (
            "hit_token_limit" in sample.figures.warnings
            and max(sample.standard_output_tokens, sample.figures.output_tokens or 0)
            < cut_below[sample.case]
        )
    )


def _faults(entry: LaneInRun) -> Iterator[ServiceFault]:
    findings, samples, plan = entry.findings, entry.samples, entry.findings.plan

    def often(holds: Callable[[Sample], bool]) -> list[Sample]:
        shown = any(sum(map(holds, c.samples)) > _TOLERATED_SHARE * c.requests for c in entry.cells)
        return list(filter(holds, samples)) if shown else []

    if found := often(lambda sample: "prompt_truncated" in sample.figures.warnings):
        yield ServiceFault("cut_prompt", found)
    if found := often(_is_cut(entry)):
        yield ServiceFault("cut_answer", found)
    asked = plan.plan_lanes[entry.lane].as_lane()
    if others := other_models(asked_model(asked), (sample.returned_model for sample in samples)):
        found = [sample for sample in samples if sample.returned_model in others]
        yield ServiceFault("other_model", found, sorted(others))
    if plan.input_lengths != [None] or plan.workload.output_tokens:
        for cell in entry.cells:
            if any(each is cell for each in terse_cells(findings, findings.by_stage[cell.stage])):
                yield ServiceFault("terse", list(filter(succeeded, cell.samples)))
                break
    if lacking := refused_kinds(samples):
        found = [sample for sample in samples if sample.grade and sample.grade.kind in lacking]
        yield ServiceFault("lacks_feature", found, lacking)
    measured = [sample for sample in samples if sample.error_kind != "engine"]
    found = list(filter(is_unusable, measured))
    stages = ([s for s in cell.samples if s.error_kind != "engine"] for cell in entry.cells)
    if entry.was_set_aside:
        yield ServiceFault("refuses", found)
    # With an SLO, failures are its misses, and are not counted here too.
    elif found and (found == measured if findings.slo else any(map(_shown_unreliable, stages))):
        yield ServiceFault("unusable", found)


def _ruling(contest: Contest, entrant: Entrant) -> Ruling[ServesReason]:
    samples = entrant.samples
    faults = {entry: found for entry in entrant.entries if (found := list(_faults(entry)))}
    at_fault = contest.requests(s for each in faults.values() for f in each for s in f.samples)
    evidence = contest.requests(samples)
    share = 1 - sum(map(len, at_fault)) / len(samples) if samples else None
    for entry, found in faults.items():
        reason = NotServed(found, entry.run, len(entry.samples))
        return Ruling("fail", reason, evidence, at_fault, share)
    if sum(any(map(succeeded, entry.samples)) for entry in entrant.entries) < len(contest.runs):
        return Ruling("undecided", NeverAnswered(), evidence, at_fault)
    return Ruling("pass", Served(), evidence, at_fault, share)


def rule(contest: Contest, earlier: Mapping[str, Rulings]) -> dict[str, Ruling[ServesReason]]:
    return {entrant.label: _ruling(contest, entrant) for entrant in contest.entrants}
