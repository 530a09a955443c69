"""Each vendor's figures and its three tests, over one run or one in each of several locations."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from statistics import fmean, median
from typing import Literal, NamedTuple

from tpsgui.analysis.statistics import highest_share
from tpsgui.bench.analysis.accuracy import Scores, case_scores, shown_worse
from tpsgui.bench.analysis.capacity import Capacity
from tpsgui.bench.analysis.caveats import terse_cells
from tpsgui.bench.analysis.cells import Cell
from tpsgui.bench.analysis.findings import Findings
from tpsgui.bench.analysis.metrics import (
    FIRST_ANSWER,
    STANDARD_SPEED,
    TIME_FOR_ANSWER,
    rounds_in,
    succeeded,
    usable,
)
from tpsgui.bench.analysis.model_names import other_models
from tpsgui.bench.analysis.slo import meets
from tpsgui.bench.analysis.wording import setting_text
from tpsgui.grading.grade import MARK_TITLES
from tpsgui.model.results import Sample
from tpsgui.text.formatting import DASH, percent
from tpsgui.text.phrases import counted, listed, shortened

TestOutcome = Literal["pass", "fail", "undecided", "not_tested"]
Requests = list[list[int]]
"""For each run of the decision, request numbers from 1, as `SavedRun.outcome` takes them."""

UNTIMED, TOO_FEW, MOSTLY_WRONG = "Speed unknown", "Needs a longer run", "Mostly wrong"

_TOLERATED_SHARE = 0.05
_LEAST_CORRECT = 0.5
_FEWEST_OF_A_KIND = 4
_CUT_SHARE = 0.4
_CUT_SHARE_OF_WHOLE_ANSWER = 0.7
"""An answer that ended by itself was within any limit, give or take the tokenizers."""
_NAMED_BY_THEIR_OWNER = ("azure", "azure-deployment")
_LONGEST_MODEL_NAME = 60
_SLO_MISSES = {
    "first answer": "started answering too late",
    "first token": "sent the first token too late",
    "whole reply": "finished too late",
    "speed": "wrote too slowly",
    "failed or empty replies": "failed or were empty",
    "answer checks": "failed an answer check",
}


@dataclass(frozen=True)
class Figure:
    value: float | None
    requests: Requests
    estimate: bool = False


@dataclass(frozen=True)
class VendorTest:
    key: Literal["serves", "right", "slo"]
    title: str
    outcome: TestOutcome
    text: str
    """The figure beside the title, such as "all" or "97%"."""
    reason: str
    """Completes a sentence that starts with the vendor's name."""
    requests: Requests
    """All that the test looked at."""
    at_fault: Requests
    label: str = ""
    """A few words for a test that was not passed, such as "Wrong too often"."""
    share: float | None = None
    spoiled: bool = False
    """It is undecided because this computer fell behind."""


@dataclass(frozen=True)
class Vendor:
    name: str
    """For display. It says if the vendor is simulated."""
    label: str
    lane: int
    """Its index in the first run that has it, which gives its colour and letter."""
    simulated: bool
    tests: list[VendorTest]
    stage: str
    """The stage of the figures below, in words: its heaviest, or in a search one that all ran."""
    first_answer_s: Figure
    time_for_answer_s: Figure
    standard_tokens_per_s: Figure
    per_thousand_usd: Figure
    monthly_usd: Figure
    yearly_usd: Figure
    yearly_usd_by_run: list[float | None]
    """Each location's part of the yearly cost."""
    capacity: Capacity | None
    """The lowest of its locations and input lengths, if the plan has a rate and an SLO."""
    kinds: list[VendorTest]
    """In the vendor check, its right answers in each kind of case that any vendor was sent."""

    @property
    def deciding_test(self) -> VendorTest | None:
        """The first test that it failed, or else the first that is undecided."""
        found = (t for outcome in ("fail", "undecided") for t in self.tests if t.outcome == outcome)
        return next(found, None)

    @property
    def passes(self) -> bool:
        return self.deciding_test is None


class _Lane(NamedTuple):
    """A vendor in one run."""

    findings: Findings
    lane: int
    cells: list[Cell]
    place: str
    """Such as " in Oslo". Empty if there is one run."""

    @property
    def samples(self) -> list[Sample]:
        return [sample for cell in self.cells for sample in cell.samples]


class _Fault(NamedTuple):
    label: str
    reason: str
    samples: list[Sample]


def is_spoiled(cell: Cell) -> bool:
    """This computer fell behind or lost requests, so the times are unfit to compare.

    An SLO's verdict may still stand, as it leaves out each doubtful time: see `Attainment.spoiled`.
    """
    return cell.client_bottleneck or bool(cell.slo and cell.slo.spoiled)


def _shown_unreliable(samples: list[Sample]) -> bool:
    """By the same standard as an SLO: one failure in a short run shows nothing."""
    rounds = rounds_in(samples)
    good = rounds * sum(map(usable, samples)) / max(1, len(samples))
    return bool(samples) and (good == 0 or highest_share(good, rounds) < 1 - _TOLERATED_SHARE)


def _is_cut(lane: _Lane) -> Callable[[Sample], bool]:
    """Without a limit in the request, only the others' answers show that a limit was too low."""
    cut_below: dict[int, float] = defaultdict(float)
    for sample in lane.findings.results.samples:
        if sample.lane != lane.lane and "limit_ignored" not in sample.figures.warnings:
            ended = succeeded(sample) and "hit_token_limit" not in sample.figures.warnings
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


def _service_faults(lane: _Lane) -> Iterator[_Fault]:
    """A vendor that skips part of the work, at any stage, is quick and cheap for that reason."""
    findings, samples, plan = lane.findings, lane.samples, lane.findings.plan

    def often(holds: Callable[[Sample], bool]) -> list[Sample]:
        shown = any(sum(map(holds, c.samples)) > _TOLERATED_SHARE * c.requests for c in lane.cells)
        return list(filter(holds, samples)) if shown else []

    def share(some: list[Sample]) -> str:
        return f"{len(some):,} of {counted(len(samples), 'request')}"

    if found := often(lambda sample: "prompt_truncated" in sample.figures.warnings):
        yield _Fault("Cuts the prompt", f"read only part of the prompt in {share(found)}", found)
    if found := often(_is_cut(lane)):
        yield _Fault("Cuts its answers", f"cut its answer short in {share(found)}", found)
    asked = plan.plan_lanes[lane.lane].as_lane()
    name = "" if asked.provider in _NAMED_BY_THEIR_OWNER else asked.sent_model
    if others := other_models(name, (sample.returned_model for sample in samples)):
        found = [sample for sample in samples if sample.returned_model in others]
        names = listed(shortened(each, _LONGEST_MODEL_NAME) for each in sorted(others))
        yield _Fault("Another model", f"answered {share(found)} with another model, {names}", found)
    if plan.input_lengths != [None] or plan.workload.output_tokens:
        for cell in lane.cells:
            if any(c is cell for c in terse_cells(findings, findings.by_setting[cell.setting])):
                found = list(filter(succeeded, cell.samples))
                wrote = median(sample.standard_output_tokens for sample in found)
                reason = f"wrote about {wrote:,.0f} of the {plan.answer_tokens:,} tokens asked for"
                yield _Fault("Answers too short", reason, found)
                break
    if lacking := refused_kinds(samples):
        found = [sample for sample in samples if sample.grade and sample.grade.kind in lacking]
        reason = f"refused every request of these kinds: {listed(lacking).lower()}"
        yield _Fault("Lacks a feature", reason, found)
    measured = [sample for sample in samples if sample.error_kind != "engine"]
    found = [sample for sample in measured if not usable(sample)]
    stages = ([s for s in cell.samples if s.error_kind != "engine"] for cell in lane.cells)
    if lane.lane in findings.lanes_set_aside:
        yield _Fault("Refuses requests", "refused requests for a long time", found)
    # With an SLO, failures are its misses, and are not counted here too.
    elif found and (found == measured if plan.slo else any(map(_shown_unreliable, stages))):
        yield _Fault("Fails too often", f"gave no usable answer to {share(found)}", found)


def refused_kinds(samples: list[Sample]) -> list[str]:
    """The kinds of case that a lane always rejects as a bad request, though it answers others."""
    sent, refused = Counter[str](), Counter[str]()
    for sample in samples:
        if sample.grade and sample.grade.kind and sample.error_kind != "rate_limit":
            sent[sample.grade.kind] += 1
            refused[sample.grade.kind] += sample.error_kind == "bad_request"
    return [kind for kind in sent if refused[kind] == sent[kind]] * any(map(succeeded, samples))


def _quoted(kinds: list[str]) -> str:
    return listed(f"“{kind}”" for kind in kinds)


def _case(sample: Sample) -> int:
    return sample.case


class _Examiner:
    def __init__(self, runs: Mapping[str, Findings]) -> None:
        self._runs, self._plan = list(runs.values()), next(iter(runs.values())).plan
        self._numbers = {
            id(sample): (run, number)
            for run, findings in enumerate(self._runs)
            for number, sample in enumerate(findings.results.samples, 1)
        }
        self._lanes: dict[str, list[_Lane]] = defaultdict(list)
        grades = (s.grade for each in self._runs for s in sorted(each.results.samples, key=_case))
        self._kinds = list(dict.fromkeys(grade.kind for grade in grades if grade and grade.kind))
        any_real = any(not lane.simulated for each in self._runs for lane in each.results.lanes)
        for place, findings in runs.items():
            for index, lane in enumerate(findings.results.lanes):
                if not (lane.simulated and any_real):
                    cells = [cell for cell in findings.cells if cell.lane == index]
                    where = f" in {place}" * (len(runs) > 1)
                    self._lanes[lane.label].append(_Lane(findings, index, cells, where))

    def vendors(self) -> list[Vendor]:
        serves = {label: self._serves(lanes) for label, lanes in self._lanes.items()}
        scores = {label: self._scores(lanes) for label, lanes in self._lanes.items()}
        # One that swapped in a better model must not set the standard for the honest ones.
        honest = {label: scores[label] for label in scores if serves[label].outcome != "fail"}
        worse = shown_worse(scores) if len(honest) < len(scores) else {}
        worse = {k: v for k, v in worse.items() if k not in honest} | shown_worse(honest)
        return [
            self._vendor(
                label, [serves[label], self._right(label, scores, worse), self._slo(lanes)]
            )
            for label, lanes in self._lanes.items()
        ]

    def _requests(self, samples: list[Sample]) -> Requests:
        found: Requests = [[] for _ in self._runs]
        for run, number in sorted({self._numbers[id(sample)] for sample in samples}):
            found[run].append(number)
        return found

    def _name(self, label: str) -> str:
        """Lanes of different runs may share a name, and then go by their labels."""
        names = {each: one.findings.names[one.lane] for each, (one, *_) in self._lanes.items()}
        return names[label] if [*names.values()].count(names[label]) == 1 else label

    def _serves(self, lanes: list[_Lane]) -> VendorTest:
        samples = [sample for lane in lanes for sample in lane.samples]
        faults = [(fault, lane.place) for lane in lanes for fault in _service_faults(lane)]
        at_fault = self._requests([sample for fault, _ in faults for sample in fault.samples])
        share = 1 - sum(map(len, at_fault)) / len(samples) if samples else None
        outcome: TestOutcome = "pass"
        text, label, reason = "all", "", "showed no cut prompt, cut answer or other model"
        if faults:
            first, place = faults[0]
            reason = ", and ".join(fault.reason for fault, at in faults if at == place) + place
            outcome, text, label = "fail", percent(share), first.label
        elif sum(any(map(succeeded, lane.samples)) for lane in lanes) < len(self._runs):
            outcome, text, label, share = "undecided", DASH, "Not measured", None
            reason = "was not measured" + " in every location" * (len(self._runs) > 1)
        title, requests = "Whole prompt and answer", self._requests(samples)
        return VendorTest("serves", title, outcome, text, reason, requests, at_fault, label, share)

    def _scores(self, lanes: list[_Lane]) -> Scores:
        """A suite is fresh in each run. Otherwise every location has the same cases."""
        fresh = bool(self._plan.workload.suite)
        return case_scores(
            ((lane.place * fresh, sample.case), sample.correct)
            for lane in lanes
            for sample in lane.samples
        )

    def _kind(self, vendor: str, kind: str) -> VendorTest:
        """A broken tool parser spoils one kind of case, and would hide in the overall share."""
        samples = [sample for lane in self._lanes[vendor] for sample in lane.samples]
        sent = [sample for sample in samples if sample.grade and sample.grade.kind == kind]
        wrong = [sample for sample in sent if sample.correct is False]
        graded = sum(sample.correct is not None for sample in sent)
        share = 1 - len(wrong) / graded if graded else None
        least = (self._plan.checks and self._plan.checks.min_correct) or 1
        outcome: TestOutcome = "pass"
        text, label = f"{graded - len(wrong):,}/{graded:,}", ""
        reason = f"got {graded - len(wrong):,} of {counted(graded, 'answer')} of this kind right"
        if kind in refused_kinds(samples):
            outcome, text, reason = "fail", "Refused", "refused every request of this kind"
        elif share is None:
            outcome, text, reason = "undecided", DASH, "answered no request of this kind"
        elif share <= _LEAST_CORRECT and share < least - 1e-9:
            outcome = "fail" if graded >= _FEWEST_OF_A_KIND else "undecided"
            marks = Counter(MARK_TITLES[s.grade.mark] for s in wrong if s.grade)
            usual = marks.most_common(1)[0][0]
            label = usual[0].lower() + usual[1:]
        requests = self._requests(sent), self._requests(wrong)
        return VendorTest("right", kind, outcome, text, reason, *requests, label, share)

    def _right(self, vendor: str, scores: dict[str, Scores], worse: dict[str, str]) -> VendorTest:
        graded = [s for lane in self._lanes[vendor] for s in lane.samples if s.correct is not None]
        own, least = scores[vendor], self._plan.checks and self._plan.checks.min_correct
        share = fmean(own.values()) if own else None
        kinds = [self._kind(vendor, kind) for kind in self._kinds]
        outcome: TestOutcome = "pass"
        label, reason = "", f"got {percent(share)} of {counted(len(own), 'case')} right"
        if share is None and least:
            outcome, label = "undecided", "No answer graded"
            reason = (
                f"had no answer that could be graded, and the plan needs {percent(least)} right"
            )
        elif share is None:
            outcome, reason = "not_tested", "had no answer that could be graded"
        elif least and share < least - 1e-9:
            outcome, label = "fail", "Wrong too often"
            reason += f", and the plan needs {percent(least)}"
        elif failed := [kind.title for kind in kinds if kind.outcome == "fail"]:
            outcome, label = "fail", "Wrong too often"
            some = f"{len(failed)} of the {len(kinds)} kinds"
            reason += f", and failed {_quoted(failed) if len(failed) <= 3 else some}"
        elif best := worse.get(vendor):
            theirs = fmean(score for case, score in scores[best].items() if case in own)
            outcome, label = "fail", "Wrong too often"
            reason += f", clearly fewer than the {percent(theirs)} of {self._name(best)}"
        elif least is None and share < _LEAST_CORRECT and self._plan.workload.suite:
            outcome, label = "fail", "Wrong too often"
            reason += ", and a sound host gets most of them right"
        elif unsure := [kind.title for kind in kinds if kind.outcome == "undecided"]:
            outcome, label = "undecided", "Too few answers"
            reason += f", with too few answers to judge {_quoted(unsure)}"
        elif least is None and share < _LEAST_CORRECT:
            outcome, label = "undecided", MOSTLY_WRONG
            reason += ", which is under half, and the plan does not say how many are enough"
        requests = self._requests(graded), self._requests([s for s in graded if not s.correct])
        return VendorTest(
            "right", "Right answers", outcome, percent(share), reason, *requests, label, share
        )

    def _slo(self, lanes: list[_Lane]) -> VendorTest:
        """It shows the stage that decides it, which for a pass is the heaviest."""
        slo, nothing = self._plan.slo, self._requests([])
        stages = [(cell, lane) for lane in lanes for cell in _judged_cells(lane) if cell.slo]
        if slo is None or not stages:
            reason = "was not measured" if slo else "had no SLO to meet"
            return VendorTest("slo", "SLO", "not_tested", DASH, reason, nothing, nothing)

        def gravity(stage: tuple[Cell, _Lane]) -> tuple[int, int, float]:
            cell, lane = stage
            assert cell.slo
            rank = 2 if cell.slo.spoiled else {"fail": 3, "pass": 0}.get(cell.slo.status, 1)
            weight = list(lane.findings.by_setting).index(cell.setting)
            return rank, weight, -cell.slo.share

        cell, lane = max(stages, key=gravity)
        assert cell.slo
        where = f"{_at_stage(lane, cell)}{lane.place}"
        share, spoiled = cell.slo.share, cell.slo.spoiled
        # No number of such replies could pass, so a longer run would not help.
        untimed = cell.slo.status == "not_enough_data" and (
            share < slo.attainment <= share + cell.slo.undecided / cell.requests
        )
        shown = None if spoiled or untimed else share
        outcome: TestOutcome = "pass"
        label, reason = "", f"met the SLO on {percent(share)} of requests{where}"
        if spoiled:
            outcome, label = "undecided", "Not measured fairly"
            reason = f"cannot be judged on the SLO, because this computer fell behind{where}"
        elif cell.slo.status == "fail":
            ground = next(iter(cell.slo.missed), "")
            outcome, label = "fail", "Fails too often" if "fail" in ground else "Too slow"
            label = "Fails answer checks" if "checks" in ground else label
            refused = 2 * cell.errors["rate_limit"] > cell.requests - cell.slo.met
            label = "Rate-limited" if refused else label
            lightest = lane.cells[0].slo
            label += " at peak" * bool(lightest and lightest.result != "missed")
            reason = (
                f"met the SLO on {percent(share)} of requests{where}, and the plan needs "
                f"{percent(slo.attainment)}"
            )
            if refused:
                reason += ". Most often, requests were refused by a quota (429)"
            elif ground in _SLO_MISSES:
                reason += f". Most often, replies {_SLO_MISSES[ground]}"
        elif untimed:
            outcome, label = "undecided", UNTIMED
            reason = (
                f"cannot be judged on the SLO's speed, because {cell.slo.undecided:,} of "
                f"{counted(cell.requests, 'answer')} were too short or sudden to time{where}"
            )
        elif cell.slo.status != "pass":
            outcome, label = "undecided", TOO_FEW
            reason += (
                f", but {counted(cell.requests, 'request')} cannot show whether it keeps to "
                f"{percent(slo.attainment)}"
            )
        missed = [sample for sample in cell.samples if meets(slo, sample) is False]
        return VendorTest(
            *("slo", f"SLO{where}", outcome, percent(shown), reason),
            *(self._requests(cell.samples), self._requests(missed)),
            label=label,
            share=shown,
            spoiled=spoiled,
        )

    def _vendor(self, label: str, tests: list[VendorTest]) -> Vendor:
        lanes = self._lanes[label]
        first, heaviest = lanes[0], [_compared_cells(lane)[-1] for lane in lanes if lane.cells]

        def typical(key: str) -> Figure:
            metric = first.findings.metrics[key]
            samples = [s for cell in heaviest for s in cell.samples if metric.value(s) is not None]
            values = [metric.value(sample) or 0.0 for sample in samples]
            estimate = any(map(metric.is_estimate, samples))
            return Figure(median(values) if values else None, self._requests(samples), estimate)

        # A stage where nothing succeeded has no cost, so the heaviest that has one stands in.
        priced = [c for lane in lanes for c in [c for c in _compared_cells(lane) if c.costs][-1:]]
        costs = [cell.costs for cell in priced if cell.costs]
        billed = self._requests([s for cell in priced for s in cell.samples if s.cost])

        def bill(requests: int | None) -> Figure:
            """The volume is for all locations together, which share it equally."""
            if not (requests and len(costs) == len(lanes)):
                return Figure(None, billed)
            usd = fmean(each.per_thousand_usd for each in costs) * requests / 1000
            return Figure(usd, billed, any(each.estimate for each in costs))

        monthly = self._plan.monthly_requests
        parts_usd = {
            self._numbers[id(cell.samples[0])][0]: 12 * cell.costs.per_month_usd / len(lanes)
            for cell in priced
            if cell.costs and cell.costs.per_month_usd is not None
        }
        held = [each for lane in lanes for each in lane.findings.capacity if each.lane == lane.lane]
        return Vendor(
            self._name(label),
            label,
            first.lane,
            first.findings.results.lanes[first.lane].simulated,
            tests,
            setting_text(heaviest[0].setting) if heaviest else "",
            *(typical(FIRST_ANSWER), typical(TIME_FOR_ANSWER), typical(STANDARD_SPEED)),
            *(bill(1000), bill(monthly), bill(monthly and 12 * monthly)),
            [parts_usd.get(run) for run in range(len(self._runs))],
            min(held, key=lambda each: (each.rate or 0, each.failed_at is None), default=None),
            [self._kind(label, kind) for kind in self._kinds],
        )


def _compared_cells(lane: _Lane) -> list[Cell]:
    """The stages that its times and costs may come from, the best last.

    A search leaves each lane at a rate of its own, so there it is the rate that most lanes ran.
    """
    if not lane.findings.plan.is_search:
        return lane.cells
    shared = {cell.setting.rate for cell in lane.findings.headline_cells}
    return [cell for cell in lane.cells if cell.setting.rate in shared] or lane.cells[:1]


def _is_vouched_for(cell: Cell, cells: list[Cell]) -> bool:
    """It kept to the SLO on too few requests to pass, and a heavier load did pass."""
    return bool(cell.slo and cell.slo.result == "promising") and any(
        other.slo_status == "pass"
        and other.setting.load > cell.setting.load
        and other.setting.input_length == cell.setting.input_length
        for other in cells
    )


def _judged_cells(lane: _Lane) -> list[Cell]:
    """The stages at which it must meet the SLO, the lightest first.

    A search goes on until a stage fails, so there the lane is judged at its capacity.
    """
    if not lane.findings.plan.is_search:
        return [cell for cell in lane.cells if not _is_vouched_for(cell, lane.cells)]
    judged = []
    for length in lane.findings.plan.input_lengths:
        sweep = [cell for cell in lane.cells if cell.setting.input_length == length]
        held = takewhile(lambda cell: cell.slo_status != "fail", sweep)
        judged += [cell for cell in held if cell.slo_status == "pass"][-1:] or sweep[:1]
    return judged


def _at_stage(lane: _Lane, cell: Cell) -> str:
    setting, plan = cell.setting, lane.findings.plan
    load = f" with {setting.concurrency:,} at once" * (plan.concurrencies != [1])
    load = f" at {setting.rate:,g} a second" if setting.rate else load
    return load + f" on prompts of {setting.input_length or 0:,} tokens" * (
        len(plan.input_lengths) > 1
    )


def vendors_of(runs: Mapping[str, Findings]) -> list[Vendor]:
    """`runs` are by location. Simulated lanes take part only if there is no real one."""
    return _Examiner(runs).vendors()
