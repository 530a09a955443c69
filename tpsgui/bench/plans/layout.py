"""Which requests a plan makes, and which lanes run at the same time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tpsgui.bench.plans.plan import Plan
from tpsgui.system.limits import MAX_STREAMS

MAX_REQUESTS = 1_000_000
_MOST_ROUNDS_IN_A_BLOCK = 10


class Slot(NamedTuple):
    """A request's place in its plan. Everything counts from 0."""

    lane: int
    repeat: int
    concurrency: int
    input_length: int | None
    round: int
    worker: int


def repeat_count(plan: Plan) -> int:
    if (schedule := plan.schedule) is None:
        return 1
    return max(1, math.ceil(round(schedule.for_hours * 60 / schedule.every_minutes, 6)))


def prompts_per_repeat(plan: Plan) -> int:
    return plan.round_count * sum(plan.concurrencies) * len(plan.input_lengths)


def planned_requests(plan: Plan) -> int:
    return repeat_count(plan) * prompts_per_repeat(plan) * len(plan.lanes)


def warmup_lengths(plan: Plan) -> list[int | None]:
    """One for each warm-up of a lane. The shortest prompt will do, unless caches must be filled."""
    return plan.input_lengths[: None if plan.workload.cached else 1] * plan.warmup


def prompt_index(plan: Plan, slot: Slot) -> int:
    lengths, rounds, workers = plan.input_lengths, plan.round_count, slot.concurrency
    lighter = sum(each for each in plan.concurrencies if each < workers) * rounds * len(lengths)
    within = (lengths.index(slot.input_length) * rounds + slot.round) * workers + slot.worker
    return slot.repeat * prompts_per_repeat(plan) + lighter + within


def holds(plan: Plan, slot: Slot) -> bool:
    return (
        0 <= slot.lane < len(plan.lanes)
        and 0 <= slot.repeat < repeat_count(plan)
        and slot.concurrency in plan.concurrencies
        and slot.input_length in plan.input_lengths
        and 0 <= slot.round < plan.round_count
        and 0 <= slot.worker < slot.concurrency
    )


def lane_groups(plan: Plan, concurrency: int) -> list[range]:
    size = 1 if plan.one_at_a_time else MAX_STREAMS // concurrency
    lanes = range(len(plan.lanes))
    return [lanes[first : first + size] for first in lanes[::size]]


def turns(plan: Plan, concurrency: int, number: int) -> list[range]:
    """Another group goes first each time, so that none always follows the same one."""
    groups = lane_groups(plan, concurrency)
    first = number % len(groups)
    return groups[first:] + groups[:first]


def blocks(plan: Plan, concurrency: int) -> Iterator[tuple[range, range]]:
    """Lanes, and the rounds that they run before the next lanes have their turn."""
    rounds = range(plan.round_count)
    together = len(lane_groups(plan, concurrency)) == 1
    size = len(rounds) if together else min(_MOST_ROUNDS_IN_A_BLOCK, math.ceil(len(rounds) / 2))
    for number, first in enumerate(rounds[::size]):
        for lanes in turns(plan, concurrency, number):
            yield lanes, rounds[first : first + size]
