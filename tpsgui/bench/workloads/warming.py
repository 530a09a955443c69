"""The unmeasured requests that open connections, and fill caches as production would find them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tpsgui.bench.workloads.order import CaseOrder
from tpsgui.model.loads import load_of
from tpsgui.model.passes import warmup_lengths
from tpsgui.model.plan import Plan
from tpsgui.model.stages import Stage
from tpsgui.prompts.case import CACHE_LIFE_S, Case

_LEAD_S = 30
"""A prefix is warmed this long before it is needed, which leaves a vendor time to read it."""
_SURELY_KEPT_S = CACHE_LIFE_S - 2 * _LEAD_S


class PrefixWarmup(NamedTuple):
    at_s: float
    """From the start of the stage. 0 is before it."""
    case: int


class Warmups:
    def __init__(self, plan: Plan, cases: Sequence[Case], order: CaseOrder) -> None:
        self._plan, self._load, self._cases, self._order = plan, load_of(plan), cases, order
        self._fills_caches = bool(plan.warmup) and plan.workload.cache_mode != "none"
        self._shortest: dict[int, int] = {}
        """The cheapest case that has each warm prefix."""
        for number, case in enumerate(cases if self._fills_caches else ()):
            if case.warmth and (prefix := case.warmth.prefix):
                known = self._shortest.get(prefix, number)
                self._shortest[prefix] = min(known, number, key=self._input_tokens)

    def _input_tokens(self, number: int) -> int:
        logged = self._cases[number].logged
        return logged.input_tokens if logged else 0

    def before_pass(self, repeat: int) -> list[tuple[Stage, int]]:
        """The stage and case of each. Those that fill caches for the first stage count as some."""
        first, lengths = self._load.stages[0], warmup_lengths(self._plan)
        if self._plan.workload.prompts:
            filling = sum(not each.at_s for each in self._of_whole_stage(first, repeat))
            return [(Stage(), self._order.at(first, repeat, 0).case)] * (len(lengths) - filling)
        stages = (Stage(1, length) for length in lengths)
        return [(stage, self._order.at(stage, repeat, 0).case) for stage in stages]

    def of_prefixes(
        self, stage: Stage, repeat: int, due_s: Mapping[int, float]
    ) -> list[PrefixWarmup]:
        """In order of time. `due_s` has the stage's unsent positions, in that order too."""
        warmups, used_s = [], dict[int, float]()
        for position, at_s in due_s.items() if self._shortest else ():
            warmth = self._cases[self._order.at(stage, repeat, position).case].warmth
            if not (warmth and warmth.prefix):
                continue
            if at_s - used_s.get(warmth.prefix, -math.inf) > _SURELY_KEPT_S:
                warmed_s = at_s - _LEAD_S if at_s > _SURELY_KEPT_S else 0.0
                warmups.append(PrefixWarmup(warmed_s, self._shortest[warmth.prefix]))
            used_s[warmth.prefix] = at_s
        return warmups

    def turns_to_repeat(
        self, stage: Stage, repeat: int, due_s: Mapping[int, float]
    ) -> Iterator[int]:
        """After a break, the positions of the sent turns that unsent ones should find cached."""
        if not self._fills_caches or len(due_s) == self._load.size(stage):
            return
        sent: dict[tuple[int, int, int | None], int] = {}
        for position in range(self._load.size(stage)):
            number, lap = self._order.at(stage, repeat, position)
            logged, warmth = self._cases[number].logged, self._cases[number].warmth
            if not (logged and warmth):
                return
            if position not in due_s:
                sent[lap, logged.conversation, logged.turn] = position
            elif (followed := (lap, logged.conversation, warmth.follows)) in sent:
                yield sent.pop(followed)

    def _of_whole_stage(self, stage: Stage, repeat: int) -> list[PrefixWarmup]:
        if not self._shortest:
            return []
        times_s = self._load.arrival_times_s(self._cases, stage, repeat)
        due_s = dict(enumerate(times_s or [0.0] * self._load.size(stage)))
        return self.of_prefixes(stage, repeat, due_s)

    def of_pass(self, repeat: int) -> list[int]:
        """The cases of all that a lane gets in a pass without a break."""
        of_stages = (self._of_whole_stage(stage, repeat) for stage in self._load.stages)
        return [
            *(case for _, case in self.before_pass(repeat)),
            *(warmup.case for warmups in of_stages for warmup in warmups),
        ]
