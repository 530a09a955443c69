"""The vendors of a decision, in one run or in one run for each of several locations."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.findings import Findings
from tpsgui.model.results import Sample

Requests = list[list[int]]
"""For each run of the decision, request numbers from 1, as `SavedRun.outcome` takes them."""


def peak_rate(findings: Findings) -> float | None:
    """The plan's highest rate, scaled by any later change of the volume."""
    peak, planned = findings.load.peak_rate, findings.plan.monthly_requests
    monthly = findings.results.terms.monthly_requests
    return peak * monthly / planned if peak and monthly and planned else peak


@dataclass(frozen=True, eq=False)
class LaneInRun:
    """A vendor in one run."""

    findings: Findings
    run: int
    lane: int

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for cell in self.findings.cells if cell.lane == self.lane]

    @property
    def samples(self) -> list[Sample]:
        return [sample for cell in self.cells for sample in cell.samples]

    @property
    def usd_per_hour(self) -> float | None:
        return self.findings.results.terms.usd_per_hour.get(self.lane)

    @property
    def was_set_aside(self) -> bool:
        """It missed part of the plan, so its figures do not show that it can do it."""
        return any(each.lane == self.lane for each in self.findings.results.set_aside)

    @property
    def shares_the_peak(self) -> bool:
        """It is a server paid by the hour, and the run can show how many the peak needs."""
        findings = self.findings
        return bool(self.usd_per_hour is not None and findings.slo and peak_rate(findings))

    @property
    def needed_level(self) -> float | None:
        """The lightest stage that covers the buyer's peak. None if it may choose its own."""
        load, peak = self.findings.load, peak_rate(self.findings) or math.inf
        if load.finds_capacity or self.shares_the_peak:
            return None
        return next((level for level in load.levels if level >= peak * 0.999), load.levels[-1])

    @cached_property
    def judged(self) -> list[Cell]:
        """The stages at which it must meet the SLO, the lightest first."""
        sweeps = [s for (lane, _), s in self.findings.sweeps.items() if lane == self.lane]
        if (level := self.needed_level) is None:
            return [_best_of(sweep, self.shares_the_peak) for sweep in sweeps]
        needed = ([cell for cell in sweep if cell.stage.load <= level] or sweep for sweep in sweeps)
        return [cell for sweep in needed for cell in sweep if not _is_vouched_for(cell, sweep)]

    @cached_property
    def shown(self) -> Cell | None:
        """The stage behind its times, speeds and costs: the heaviest at which it is judged.

        A search leaves each lane at a rate of its own, so there it is one that most lanes ran.
        """
        if not self.findings.load.finds_capacity:
            return self.judged[-1] if self.judged else None
        shared = {cell.stage.load for cell in self.findings.common_cells}
        cells = [cell for cell in self.cells if cell.stage.load in shared] or self.cells[:1]
        return cells[-1] if cells else None


def _is_vouched_for(cell: Cell, sweep: Sequence[Cell]) -> bool:
    """It kept to the SLO on too few requests to pass, and a heavier load did pass."""
    heavier = (other for other in sweep if other.stage.load > cell.stage.load)
    is_promising = cell.slo and cell.slo.result == "promising"
    return bool(is_promising) and any(other.slo_status == "pass" for other in heavier)


def _best_of(sweep: Sequence[Cell], may_be_promising: bool) -> Cell:
    """The heaviest stage that passed below any that failed, or else the lightest."""
    held = list(takewhile(lambda cell: cell.slo_status != "fail", sweep))
    for result in ("passed", "promising") if may_be_promising else ("passed",):
        if found := [cell for cell in held if cell.slo and cell.slo.result == result]:
            return found[-1]
    return sweep[0]


@dataclass(frozen=True, eq=False)
class Entrant:
    """A vendor in all the runs. Its label is the same in each."""

    label: str
    entries: list[LaneInRun]

    @property
    def lane(self) -> int:
        """Its index in the first run that has it, which gives its colour and letter."""
        return self.entries[0].lane

    @property
    def simulated(self) -> bool:
        return self.entries[0].findings.results.lanes[self.lane].simulated

    @property
    def is_incumbent(self) -> bool:
        return any(each.findings.results.terms.incumbent == each.lane for each in self.entries)

    @property
    def samples(self) -> list[Sample]:
        return [sample for entry in self.entries for sample in entry.samples]


class Contest:
    """The runs follow one plan. Simulated lanes take part only if there is no real one."""

    def __init__(self, runs: Sequence[Findings]) -> None:
        self.runs, first = runs, runs[0]
        self.plan, self.load, self.terms = first.plan, first.load, first.results.terms
        self.is_check = bool(self.plan.workload.suite)
        """The vendor check says whether each host is sound, and not which to buy."""
        self.is_purchase = self.terms.is_purchase(self.plan)
        # Nobody's bill follows from the check's own prompts.
        self.monthly_requests = None if self.is_check else self.terms.monthly_requests
        self.complete = all(run.complete and run.cells for run in runs)
        by_label: dict[str, list[LaneInRun]] = {}
        for number, run in enumerate(runs):
            for index, lane in enumerate(run.results.lanes):
                by_label.setdefault(lane.label, []).append(LaneInRun(run, number, index))
        self.everyone = [Entrant(label, entries) for label, entries in by_label.items()]
        self.entrants = [each for each in self.everyone if not each.simulated] or self.everyone
        self._numbers = {
            id(sample): (run, number)
            for run, findings in enumerate(runs)
            for number, sample in enumerate(findings.results.samples, 1)
        }

    def requests(self, samples: Iterable[Sample] = ()) -> Requests:
        found: Requests = [[] for _ in self.runs]
        for run, number in sorted({self._numbers[id(sample)] for sample in samples}):
            found[run].append(number)
        return found

    def samples(self, requests: Requests) -> list[Sample]:
        pairs = zip(self.runs, requests, strict=True)
        return [run.results.samples[number - 1] for run, numbers in pairs for number in numbers]
