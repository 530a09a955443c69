"""A search for capacity: each lane goes its own way to the highest rate that meets the SLO."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property

from tpsgui.model.loads.base import Tried
from tpsgui.model.loads.rates import Rates
from tpsgui.model.loads.search_steps import costliest_search, next_rate
from tpsgui.model.loads.trace import Trace
from tpsgui.model.plan import DEFAULT_DURATION_S, DEFAULT_MAX_RATE, Plan
from tpsgui.model.stages import Stage, lane_groups
from tpsgui.system.errors import UserError
from tpsgui.text.formatting import request_rate


@cache
def _size_by_rate(duration_s: float, fewest: int) -> Callable[[float], int]:
    """Equal settings give the same function, so that `costliest_search` can keep its work."""
    return lambda rate: max(fewest, round(rate * duration_s))


def _plain(tried: Tried) -> Tried:
    return {
        rate: result if result in ("passed", "promising") else "missed"
        for rate, result in tried.items()
    }


class Search(Rates):
    finds_capacity = True

    @staticmethod
    def fits(plan: Plan) -> bool:
        return plan.rate == "search" and plan.arrivals != "trace"

    def check(self) -> None:
        super().check()
        if not self.plan.slo:
            raise UserError(
                "A search finds the highest rate that meets the SLO, so it needs an [slo]."
            )

    @property
    def _size_to_pass(self) -> int:
        """In spite of one miss."""
        return 2 * self._size_without_a_miss()

    @property
    def _size_at(self) -> Callable[[float], int]:
        fewest = max(self._size_to_pass, self._fewest_by_default())
        return _size_by_rate(self.plan.duration_s or DEFAULT_DURATION_S, fewest)

    @property
    def range(self) -> tuple[float, float]:
        """The first rate and the highest. A stage below the first would need as many requests."""
        first = self._size_to_pass / (self.plan.duration_s or DEFAULT_DURATION_S)
        return max(1.0, round(first)), float(self.plan.max_rate or DEFAULT_MAX_RATE)

    @cached_property
    def levels(self) -> list[float]:
        """Those that it tries when it sends the most."""
        return costliest_search(*self.range, self._size_at, {})

    def has_stage(self, stage: Stage) -> bool:
        return self._is_within_range(stage)

    @property
    def peak_rate(self) -> None:
        return None

    @property
    def highest_rate(self) -> float:
        return self.range[1]

    def size(self, stage: Stage) -> int:
        return self._size_at(stage.load)

    @property
    def longest_pass_s(self) -> float:
        def length_s(rate: float) -> float:
            return self._size_at(rate) / rate

        searches = len(self.plan.input_lengths) * len(lane_groups(self.plan, 0))
        return searches * sum(map(length_s, costliest_search(*self.range, length_s, {})))

    def _together(self, due: dict[int, Stage]) -> dict[int, Stage]:
        return due

    def next_level(self, lane: int, tried: Tried) -> float | None:
        return next_rate(_plain(tried), *self.range)

    def _after(self, level: float, tried: Tried) -> Iterable[float]:
        rates = costliest_search(*self.range, self._size_at, _plain(tried))
        return (rate for rate in rates if rate != level and rate not in tried)

    def _levels_label(self) -> str:
        return f"A search up to {request_rate(self.highest_rate)}"

    @property
    def cases_per_pass(self) -> int:
        return self._size_to_pass


class TraceSearch(Trace, Search):
    """A search that replays a trace faster and faster."""

    @staticmethod
    def fits(plan: Plan) -> bool:
        return plan.rate == "search" and plan.arrivals == "trace"
