"""The statistics of one run, gathered."""

from collections import defaultdict
from functools import cached_property

from tpsgui.analysis import trends
from tpsgui.analysis.accuracy import Disagreement, disagreements
from tpsgui.analysis.ballots import Ballots
from tpsgui.analysis.capacity import Capacity, capacity_of
from tpsgui.analysis.cells import Cell, cell_of
from tpsgui.analysis.metrics import answered, is_call, metrics_for
from tpsgui.analysis.pairs import Pairing
from tpsgui.analysis.verdicts import Verdict, verdict
from tpsgui.model.loads import load_of
from tpsgui.model.results import Results
from tpsgui.model.stages import Stage


class Findings:
    """Cells exist only where there are samples. They go by input length, then level, then lane."""

    def __init__(self, results: Results) -> None:
        self.results, self.plan = results, results.plan
        self.load, self.slo = load_of(results.plan), results.terms.slo
        self.complete = results.state == "complete"
        self.metrics = metrics_for(self.plan.answer_tokens)
        groups = defaultdict(list)
        for sample in results.samples:
            groups[sample.input_length or 0, sample.stage.load, sample.lane].append(sample)
        self.cells = [
            cell_of(results, self.load, self.metrics, groups[key]) for key in sorted(groups)
        ]
        self.by_stage: dict[Stage, list[Cell]] = {}
        self.sweeps: dict[tuple[int, int | None], list[Cell]] = {}
        """By lane and input length."""
        for cell in self.cells:
            self.by_stage.setdefault(cell.stage, []).append(cell)
            self.sweeps.setdefault((cell.lane, cell.stage.input_length), []).append(cell)

    @property
    def common_cells(self) -> list[Cell]:
        """At the lightest of the stages that most lanes ran."""
        return max(self.by_stage.values(), key=len, default=[])

    @cached_property
    def reply_forms(self) -> set[bool]:
        """True among them if some answers were tool calls, and False if some were prose."""
        return {is_call(sample) for sample in self.results.samples if answered(sample)}

    @cached_property
    def capacity(self) -> list[Capacity]:
        """Of each lane at each input length, if the plan sets rates and there is an SLO."""
        if not (self.slo and self.load.highest_rate):
            return []
        return [capacity_of(self.load, self.slo, sweep) for sweep in self.sweeps.values()]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        repeated = "total_s" if self.plan.workload.is_task else ""  # it is the time for the task
        return [
            found
            for cells in self.by_stage.values()
            for metric in self.metrics.values()
            if self.complete and metric.key != repeated and (found := verdict(metric, cells))
        ]

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.results)

    @cached_property
    def ballots(self) -> Ballots:
        return Ballots(self.results.votes)

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        return disagreements(self.results)

    @cached_property
    def throttling(self) -> dict[tuple[int, int | None], trends.Throttling | None]:
        return {key: trends.throttling(c) for key, c in self.sweeps.items() if len(c) > 1}

    @cached_property
    def by_length(self) -> dict[int, list[Cell]]:
        """Each lane's cells at the common level, if it has several input lengths."""
        lanes, common = defaultdict(list), self.common_cells
        for cell in self.cells:
            if cell.stage.load == common[0].stage.load:
                lanes[cell.lane].append(cell)
        return {lane: cells for lane, cells in lanes.items() if len(cells) > 1}

    @cached_property
    def input_speeds(self) -> list[trends.InputSpeed]:
        return [trends.input_speed(cells) for cells in self.by_length.values()]

    @cached_property
    def over_time(self) -> list[trends.OverTime]:
        if self.plan.schedule is None:
            return []
        zone = trends.zone_of(self.results)
        return [trends.over_time(cell, self.metrics, zone) for cell in self.cells]

    def drop_from_idle(self, cell: Cell) -> float | None:
        idle = self.sweeps[cell.lane, cell.stage.input_length][0]
        if idle is cell or idle.stage.concurrency != 1:
            return None
        return trends.speed_drop(idle, cell)
