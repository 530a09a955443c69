"""A stage of a plan, and which lanes meet it at the same time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tpsgui.model.plan import Plan

_STREAMS_TOGETHER = 512
"""Lanes that would come to more than this take turns."""
_MOST_ROUNDS_IN_A_TURN = 10


class Stage(NamedTuple):
    """One load that every lane meets. At concurrency 1 the lanes' requests leave together."""

    concurrency: int = 1
    """0 in a stage with a rate, which has no workers."""
    input_length: int | None = None
    """Of synthetic prompts, in standard tokens. None for the user's own."""
    rate: float | None = None
    """Requests a second for each lane."""

    @property
    def load(self) -> float:
        """Its rate or its concurrency. A plan has only one kind."""
        return self.rate or self.concurrency


def lane_groups(plan: Plan, concurrency: int) -> list[range]:
    """The lanes that run at the same time."""
    size = 1 if plan.one_at_a_time else max(1, _STREAMS_TOGETHER // max(1, concurrency))
    lanes = range(len(plan.lanes))
    return [lanes[first : first + size] for first in lanes[::size]]


def rotated_groups(plan: Plan, concurrency: int, number: int) -> list[range]:
    """Another group goes first each time, so that none always follows the same one."""
    groups = lane_groups(plan, concurrency)
    first = number % len(groups)
    return groups[first:] + groups[:first]


def turns(plan: Plan, concurrency: int) -> Iterator[tuple[range, range]]:
    """Lanes, and the rounds that they run before the next lanes have their turn."""
    rounds = range(plan.round_count)
    together = len(lane_groups(plan, concurrency)) == 1
    size = len(rounds) if together else min(_MOST_ROUNDS_IN_A_TURN, math.ceil(len(rounds) / 2))
    for number, first in enumerate(rounds[::size]):
        for lanes in rotated_groups(plan, concurrency, number):
            yield lanes, rounds[first : first + size]
