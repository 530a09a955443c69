"""The unmeasured requests that open connections, and fill caches as production would find them."""

from collections.abc import Sequence

from tpsgui.bench.workloads.order import CaseOrder
from tpsgui.model.loads import load_of
from tpsgui.model.passes import warmup_lengths
from tpsgui.model.plan import Plan
from tpsgui.model.stages import Stage
from tpsgui.prompts.case import Case


class Warmups:
    """Every lane gets the same."""

    def __init__(self, plan: Plan, cases: Sequence[Case], order: CaseOrder) -> None:
        self._plan, self._cases, self._order = plan, cases, order
        is_wanted = plan.warmup and plan.workload.cache_mode != "none"
        self._has_prefixes = is_wanted and any(case.warmth and case.warmth.prefix for case in cases)

    def before_pass(self, repeat: int) -> list[tuple[Stage, int]]:
        """The stage and case of each. Those before the first stage count towards them."""
        first, lengths = load_of(self._plan).stages[0], warmup_lengths(self._plan)
        if self._plan.workload.prompts:
            count = len(lengths) - len(self.before_stage(first, repeat))
            return [(Stage(), self._order.at(first, repeat, 0).case)] * count
        stages = (Stage(1, length) for length in lengths)
        return [(stage, self._order.at(stage, repeat, 0).case) for stage in stages]

    def before_stage(self, stage: Stage, repeat: int) -> list[int]:
        """The shortest case that has each warm prefix."""
        shortest: dict[int, int] = {}
        for number in self._order.cases_of(stage, repeat) if self._has_prefixes else ():
            if (warmth := self._cases[number].warmth) and warmth.prefix:
                known = shortest.get(warmth.prefix, number)
                shortest[warmth.prefix] = min(known, number, key=self._size)
        return list(shortest.values())

    def _size(self, number: int) -> int:
        logged = self._cases[number].logged
        return logged.input_tokens if logged else 0

    def of_pass(self, repeat: int) -> list[int]:
        """The cases of all of them."""
        stages = load_of(self._plan).stages
        return [
            *(case for _, case in self.before_pass(repeat)),
            *(case for stage in stages for case in self.before_stage(stage, repeat)),
        ]
