"""Which case each request of a stage takes. It follows from the plan and the saved cases alone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, cycle, islice
from typing import NamedTuple

from tpsgui.model.loads import load_of
from tpsgui.model.plan import Plan
from tpsgui.model.run import Request
from tpsgui.model.stages import Stage
from tpsgui.prompts.case import Case

_STAGES_REMEMBERED = 64


class CaseUse(NamedTuple):
    case: int
    lap: int = 0
    """How often the stage has been round all the cases."""


class CaseOrder:
    def __init__(self, plan: Plan, cases: Sequence[Case]) -> None:
        self._load, self._count = load_of(plan), len(cases)
        turns: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for number, case in enumerate(cases):
            if case.logged:
                turns[case.logged.conversation].append((case.logged.turn, number))
        by_place = {place: [number for _, number in sorted(each)] for place, each in turns.items()}
        self._as_given = list(by_place.values())
        self._seeded = [by_place[place] for place in sorted(by_place)]
        self._starts = [0, *accumulate(map(len, self._seeded))]
        self._of_file = lru_cache(_STAGES_REMEMBERED)(self._draw)

    def at(self, stage: Stage, repeat: int, position: int) -> CaseUse:
        if self._load.replays_cases:
            return CaseUse(position % self._count, position // self._count)
        if self._seeded:
            return self._of_file(stage, repeat)[position]
        # Every stage goes round the generated cases of the lightest, so that they compare fairly.
        load, lengths = self._load, self._load.plan.input_lengths
        each = self._count // len(lengths)
        within = (repeat * load.cases_per_pass + position % load.cases_per_pass) % each
        return CaseUse(lengths.index(stage.input_length) * each + within)

    def of(self, request: Request) -> CaseUse:
        position = request.block * self._load.round_size(request.stage) + request.worker
        return self.at(request.stage, request.repeat, position)

    def cases_of(self, stage: Stage, repeat: int) -> Iterator[int]:
        return (self.at(stage, repeat, at).case for at in range(self._load.size(stage)))

    def _draw(self, stage: Stage, repeat: int) -> list[CaseUse]:
        size, sent = self._load.size(stage), 0
        if size >= self._count:
            conversations = cycle(self._as_given)
        else:  # each pass of a schedule takes the next part of the order
            first = bisect_left(self._starts, repeat * self._load.largest_size % self._count)
            conversations = cycle(self._seeded)
            next(islice(conversations, first, first), None)
        drawn = []
        while sent < size:
            turns = next(conversations)[: size - sent]
            drawn.append([CaseUse(case, sent // self._count) for case in turns])
            sent += len(turns)
        if len(drawn) == size:
            return [use for (use,) in drawn]
        places = self._load.turn_positions(stage, list(map(len, drawn)))
        uses = {
            position: use
            for positions, conversation in zip(places, drawn, strict=True)
            for position, use in zip(positions, conversation, strict=True)
        }
        return [uses[position] for position in range(size)]
