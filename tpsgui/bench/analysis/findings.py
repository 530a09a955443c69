"""The numbers of a benchmark, gathered, before anything is put into words."""

from collections import defaultdict
from functools import cached_property

from msgspec.structs import replace

from tpsgui.bench.analysis import trends
from tpsgui.bench.analysis.capacity import Capacity, capacity_of
from tpsgui.bench.analysis.cells import Cell, Setting, cell_of
from tpsgui.bench.analysis.metrics import metrics_for
from tpsgui.bench.analysis.verdicts import Verdict, verdict
from tpsgui.model.loads import load_of
from tpsgui.model.names import lane_names
from tpsgui.model.results import Results


class Findings:
    """Cells exist only where there are samples. They are ordered by setting, then by lane."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.plan = results.plan
        if self.plan.workload.suite:  # nobody's bill follows from the check's own prompts
            self.plan = replace(self.plan, monthly_requests=None)
        self.complete = results.state == "complete"
        self.metrics = metrics_for(self.plan.answer_tokens, results.samples)
        self.names = lane_names(results)
        self.simulated = any(lane.simulated for lane in results.lanes)
        groups = defaultdict(list)
        for sample in results.samples:
            groups[sample.input_length or 0, sample.stage.load, sample.lane].append(sample)
        self.cells = [cell_of(self.plan, self.metrics, groups[key]) for key in sorted(groups)]
        self.by_setting: dict[Setting, list[Cell]] = {}
        self.sweeps: dict[tuple[int, int | None], list[Cell]] = {}
        """By lane and input length."""
        for cell in self.cells:
            self.by_setting.setdefault(cell.setting, []).append(cell)
            self.sweeps.setdefault((cell.lane, cell.setting.input_length), []).append(cell)

    @property
    def headline_cells(self) -> list[Cell]:
        """At the shortest input and the lightest load. In a search, the one that lanes share."""
        if self.plan.is_search:
            return max(self.by_setting.values(), key=len, default=[])
        return next(iter(self.by_setting.values()), [])

    @property
    def lanes_set_aside(self) -> set[int]:
        """They missed part of the plan, so their figures do not show that they can do it."""
        return {each.lane for each in self.results.set_aside}

    @property
    def slo_passed(self) -> bool:
        """Every lane passed at every setting of a complete run, or there is no SLO.

        A search goes on until a stage fails, so there a lane passes if it has a capacity.
        """
        if self.plan.is_search:
            return self.complete and len(self.lanes_passing_everywhere) == len(self.names)
        passes = sum(cell.slo_status == "pass" for cell in self.cells)
        planned = len(self.names) * len(load_of(self.plan).stages)
        return self.plan.slo is None or (
            self.complete and passes == planned and not self.lanes_set_aside
        )

    @property
    def lanes_passing_everywhere(self) -> set[int]:
        """They passed the SLO at every setting that has samples. In a search, at some rate."""
        doubted = {cell.lane for cell in self.cells if cell.slo_status != "pass"}
        if self.plan.is_search:
            doubted = {each.lane for each in self.capacity if each.rate is None}
        return {cell.lane for cell in self.cells} - doubted - self.lanes_set_aside

    @cached_property
    def capacity(self) -> list[Capacity]:
        """Of each lane at each input length, if the plan has a rate and an SLO."""
        judged = self.plan.has_rate and self.plan.slo
        return [capacity_of(self.plan, self.sweeps[key]) for key in self.sweeps if judged]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [
            found
            for cells in self.by_setting.values()
            for metric in self.metrics.values()
            if self.complete and (found := verdict(metric, cells))
        ]

    @cached_property
    def throttling(self) -> dict[tuple[int, int | None], trends.Throttling | None]:
        return {key: trends.throttling(c) for key, c in self.sweeps.items() if len(c) > 1}

    @cached_property
    def by_length(self) -> dict[int, list[Cell]]:
        """Each lane's cells at the lightest load, if it has several input lengths."""
        lanes = defaultdict(list)
        for cell in self.cells:
            if cell.setting.load == self.cells[0].setting.load:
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
        idle = self.sweeps[cell.lane, cell.setting.input_length][0]
        if idle is cell or idle.setting.concurrency != 1:
            return None
        return trends.speed_drop(idle, cell)
