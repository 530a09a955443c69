"""The highest rate at which each lane met the SLO, and what stopped it there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tpsgui.bench.analysis.cells import Cell
from tpsgui.bench.analysis.metrics import answered, usable
from tpsgui.bench.analysis.slo import meets
from tpsgui.model.loads.search_steps import CLOSE_ENOUGH, bracket
from tpsgui.model.plan import Plan, Slo
from tpsgui.model.results import Sample
from tpsgui.text.formatting import request_rate

Limit = Literal["quota", "slowness", "errors", "answers", "undecided", "this_computer"]

LIMIT_TITLES: dict[Limit | None, str] = {
    "quota": "A quota (429)",
    "slowness": "Slowness",
    "errors": "Errors",
    "answers": "Unusable answers",
    "undecided": "Too little evidence to pass",
    "this_computer": "This computer, not the vendor",
    None: "None found",
}
_LIMIT_PHRASES: dict[Limit | None, str] = {
    "quota": "limited by a quota (429)",
    "slowness": "limited by slowness",
    "errors": "limited by errors",
    "answers": "limited by unusable answers",
    "undecided": "with higher rates undecided",
    "this_computer": "the most that this computer could measure",
    None: "the highest rate tried",
}


@dataclass(frozen=True)
class Capacity:
    lane: int
    input_length: int | None
    rate: float | None
    """The highest that passed, with no miss below it."""
    failed_at: float | None
    """The lowest that did not pass."""
    limit: Limit | None

    def clearly_exceeds(self, other: "Capacity") -> bool:
        """It passed above a rate where the other did not, by more than a search's precision."""
        is_above = self.rate and other.failed_at and self.rate >= CLOSE_ENOUGH * other.failed_at
        return bool(is_above) and not self.is_level_with(other)

    def is_level_with(self, other: "Capacity") -> bool:
        """Each is known only to within a search's precision."""
        low, high = sorted((self.rate or 0, other.rate or 0))
        return high < CLOSE_ENOUGH**2 * low

    def text(self, unit: bool = True) -> str:
        """Completes a sentence that starts with the vendor's name."""
        phrase = _LIMIT_PHRASES[self.limit]
        if not self.rate:
            is_vendors = self.limit not in ("undecided", "this_computer", None)
            return f"held no rate tried, {phrase}" if is_vendors else "has no measured capacity"
        units = f" request{'s' * (self.rate != 1)} a second" * unit
        least = "at least " * (self.limit in ("undecided", "this_computer", None))
        return f"holds {least}{request_rate(self.rate)}{units}, {phrase}"


def _cause(sample: Sample) -> Limit:
    if sample.error_kind == "rate_limit":
        return "quota"
    if usable(sample) or sample.error_kind == "timeout":
        return "slowness"
    return "answers" if answered(sample) or not sample.error_kind else "errors"


def _causes(slo: Slo, cell: Cell) -> list[Limit]:
    is_spoiled = cell.slo and cell.slo.spoiled
    return [] if is_spoiled else [_cause(s) for s in cell.samples if meets(slo, s) is False]


def capacity_of(plan: Plan, sweep: Sequence[Cell]) -> Capacity:
    """`sweep` is one lane at one input length, in a plan with a rate and an SLO."""
    cells = {cell.setting.load: cell for cell in sweep}
    results = {rate: cell.slo.result for rate, cell in cells.items() if cell.slo}
    rate, above = bracket(results)
    # A search sizes each stage so that it can pass. A listed rate may just have too few requests.
    if not (plan.is_search and rate):
        above = min((each for each in results if results[each] == "missed"), default=None)
    limit: Limit | None = "undecided" if results[max(results)] == "promising" else None
    if above and plan.slo and (found := cells[above].slo):
        # A stage that came too near the SLO to pass may hold no miss, while one just above does.
        near = (cells[each] for each in sorted(cells) if above <= each < CLOSE_ENOUGH**2 * above)
        causes = next(filter(None, (_causes(plan.slo, cell) for cell in near)), [])
        if found.spoiled:
            above, limit = None, "this_computer"
        elif not causes:
            limit = "undecided"
        else:
            limit = max(sorted(set(causes)), key=causes.count)
    return Capacity(sweep[0].lane, sweep[0].setting.input_length, rate, above, limit)
