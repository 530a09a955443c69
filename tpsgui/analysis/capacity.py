"""The highest rate at which each lane met the SLO, and what stopped it there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.metrics import answered, usable
from tpsgui.analysis.slo import meets
from tpsgui.model.loads.base import Load
from tpsgui.model.loads.search_steps import CLOSE_ENOUGH, bracket
from tpsgui.model.plan import Slo
from tpsgui.model.results import Sample

Bottleneck = Literal["quota", "slowness", "errors", "answers", "undecided", "this_computer"]


@dataclass(frozen=True)
class Capacity:
    lane: int
    input_length: int | None
    rate: float | None
    """The highest that passed, with no miss below it."""
    failed_at: float | None
    """The lowest that did not pass."""
    limit: Bottleneck | None

    def clearly_exceeds(self, other: "Capacity") -> bool:
        """It passed above a rate where the other did not, by more than a search's precision."""
        is_above = self.rate and other.failed_at and self.rate >= CLOSE_ENOUGH * other.failed_at
        return bool(is_above) and not self.is_level_with(other)

    def is_level_with(self, other: "Capacity") -> bool:
        """Each is known only to within a search's precision."""
        low, high = sorted((self.rate or 0, other.rate or 0))
        return high < CLOSE_ENOUGH**2 * low


def _cause(sample: Sample) -> Bottleneck:
    if sample.error_kind == "rate_limit":
        return "quota"
    if usable(sample) or sample.error_kind == "timeout":
        return "slowness"
    return "answers" if answered(sample) or not sample.error_kind else "errors"


def _causes(slo: Slo, cell: Cell) -> list[Bottleneck]:
    is_spoiled = cell.slo and cell.slo.spoiled
    return [] if is_spoiled else [_cause(s) for s in cell.samples if meets(slo, s) is False]


def capacity_of(load: Load, slo: Slo, sweep: Sequence[Cell]) -> Capacity:
    """`sweep` is one lane at one input length."""
    cells = {cell.stage.load: cell for cell in sweep}
    results = {rate: cell.slo.result for rate, cell in cells.items() if cell.slo}
    rate, above = bracket(results)
    # A search sizes each stage so that it can pass. A listed rate may just have too few requests.
    if not (load.finds_capacity and rate):
        above = min((each for each in results if results[each] == "missed"), default=None)
    limit: Bottleneck | None = "undecided" if results[max(results)] == "promising" else None
    if above and (found := cells[above].slo):
        # A stage that came too near the SLO to pass may hold no miss, while one just above does.
        near = (cells[each] for each in sorted(cells) if above <= each < CLOSE_ENOUGH**2 * above)
        causes = next(filter(None, (_causes(slo, cell) for cell in near)), [])
        if found.spoiled:
            above, limit = None, "this_computer"
        elif not causes:
            limit = "undecided"
        else:
            limit = max(sorted(set(causes)), key=causes.count)
    return Capacity(sweep[0].lane, sweep[0].stage.input_length, rate, above, limit)
