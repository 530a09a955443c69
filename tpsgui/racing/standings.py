"""Ranking by time for the same number of answer tokens, so that a short answer cannot win."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from tpsgui.measure.figures import Figures
from tpsgui.measure.task import Task

DEFAULT_ANSWER_TOKENS = 400

_TELLING_RATIO = 1.02
_TELLING_TOKENS = 5


@dataclass(frozen=True)
class Pace:
    first_answer_s: float
    head_start_tokens: float
    """What came in the first answer arrival."""
    tokens_per_s: float

    def time_for_s(self, tokens: float) -> float:
        return self.first_answer_s + max(0.0, tokens - self.head_start_tokens) / self.tokens_per_s


@dataclass(frozen=True)
class Standing:
    lane_index: int
    rank: int | None
    time_s: float | None
    """To the complete call, or for N tokens. With neither, a successful reply's total time."""
    is_call: bool = False
    """Tool calls and prose are ranked apart."""
    is_task: bool = False
    """`time_s` is then an agent's time for its whole task, and None until that is finished."""


@dataclass(frozen=True)
class Crossover:
    tokens: float
    time_s: float
    overtaker_index: int
    overtaken_index: int


def pace_of(figures: Figures) -> Pace | None:
    """None for a tool call: some vendors stream its arguments and some send them whole."""
    rate = figures.answer_standard_tokens_per_s if figures.call_done_s is None else None
    if figures.status in ("error", "cancelled") or figures.first_answer_s is None or not rate:
        return None
    return Pace(figures.first_answer_s, figures.first_answer_standard_tokens, rate)


def as_read_s(seconds: float) -> float:
    """Rounded to the digits that are shown of it."""
    if seconds < 0.00995:
        return round(seconds, 4)
    return round(seconds, min(3, max(0, 2 - math.floor(math.log10(seconds)))))


def places(times_s: dict[int, float]) -> dict[int, int]:
    """Each lane's place, quickest first. Times that read the same share one: the rest is noise."""
    by_reading: dict[float, int] = {}
    return {
        index: by_reading.setdefault(as_read_s(times_s[index]), place)
        for place, index in enumerate(sorted(times_s, key=times_s.__getitem__), start=1)
    }


def ranked_time_s(figures: Figures, answer_tokens: int, pace: Pace | None = None) -> float | None:
    """The time to the complete call if the reply has calls, or else for that many tokens."""
    if figures.call_done_s is not None:
        return figures.call_done_s if figures.status == "ok" else None
    pace = pace or pace_of(figures)
    return pace.time_for_s(answer_tokens) if pace else None


def standings(
    lanes: Sequence[Figures], answer_tokens: int, paces: Sequence[Pace | None] = ()
) -> list[Standing]:
    """Prose, fastest first, then tool calls likewise, then the other lanes in their own order.

    `paces`, one for each lane, rank by another unit than standard tokens.
    """
    paces = paces or [None] * len(lanes)
    is_call = [figures.call_done_s is not None for figures in lanes]
    times_s = {
        index: time_s
        for index, figures in enumerate(lanes)
        if (time_s := ranked_time_s(figures, answer_tokens, paces[index])) is not None
    }
    found = []
    for calls in (False, True):
        group = {index: time_s for index, time_s in times_s.items() if is_call[index] == calls}
        uncontested = len(group) == 1 < len(times_s)
        for index, rank in places(group).items():
            found.append(Standing(index, None if uncontested else rank, group[index], calls))
    return found + [
        Standing(index, None, figures.total_s if figures.status == "ok" else None, is_call[index])
        for index, figures in enumerate(lanes)
        if index not in times_s
    ]


def task_standings(tasks: Sequence[Task | None]) -> list[Standing]:
    """Finished tasks, quickest first, then the other lanes in their own order."""
    times_s = {index: task.time_s for index, task in enumerate(tasks) if task and task.finished}
    ranks = places(times_s)
    order = [*ranks, *(index for index in range(len(tasks)) if index not in ranks)]
    return [Standing(index, ranks.get(index), times_s.get(index), is_task=True) for index in order]


def crossovers(paces: Sequence[Pace | None], most_tokens: float) -> list[Crossover]:
    """The answer lengths at which one lane starts to finish before another."""
    found = []
    known = [(index, pace) for index, pace in enumerate(paces) if pace]
    for (i, one), (j, other) in combinations(known, 2):
        # Both times are straight lines between these lengths.
        bends = {min(most_tokens, pace.head_start_tokens) for pace in (one, other)}
        leads = [(n, other.time_for_s(n) - one.time_for_s(n)) for n in {0, most_tokens, *bends}]
        last_lead = 0.0  # carried over a dead heat that falls exactly on a bend
        for (low, before), (high, after) in pairwise(sorted(leads)):
            last_lead = before or last_lead
            if last_lead * after < 0:
                tokens = low + (high - low) * before / (before - after)
                pair = (i, j) if after > 0 else (j, i)
                found.append(Crossover(tokens, one.time_for_s(tokens), *pair))
    return sorted(found, key=lambda crossover: crossover.tokens)


def telling_crossovers(paces: Sequence[Pace | None], most_tokens: float) -> list[Crossover]:
    """Without those of lines that start together, or run together, and so cross by chance."""
    rates = [pace.tokens_per_s if pace else 0 for pace in paces]
    return [
        each
        for each in crossovers(paces, most_tokens)
        if each.tokens >= _TELLING_TOKENS
        and rates[each.overtaker_index] > _TELLING_RATIO * rates[each.overtaken_index]
    ]
