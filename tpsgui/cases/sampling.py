"""One seeded order of a log's conversations, in which every beginning is a fair sample."""

import heapq
import math

import numpy as np

from tpsgui.cases.index import Integers

_GOLDEN_STEP = (math.sqrt(5) - 1) / 2
"""Its multiples, less their whole part, are spread more evenly than those of any other number."""
_OUTSIZED = 4
"""A conversation with this many times the mean's turns waits until it is this part of a sample."""


def fair_order(turns: Integers, tokens: Integers) -> Integers:
    """From each conversation's turns and total size. The same log gives the same order."""
    chance = np.random.RandomState(int(tokens.sum()) % 2**32)  # its stream never changes
    by_size = np.lexsort((chance.random_sample(len(tokens)), tokens))
    spread = (chance.random_sample() + np.arange(len(tokens)) * _GOLDEN_STEP) % 1
    return _with_outsized_later(by_size[np.argsort(np.argsort(spread))], turns)


def _with_outsized_later(order: Integers, turns: Integers) -> Integers:
    """A rare long conversation that came early would be most of a small sample."""
    most = _OUTSIZED * float(turns.mean())
    if turns.max() <= most:
        return order
    placed, sent = [], 0
    waiting: list[tuple[int, int]] = []
    for conversation, count in zip(order.tolist(), turns[order].tolist(), strict=True):
        heapq.heappush(waiting, (count if count > most else 0, conversation))
        while waiting and (_OUTSIZED - 1) * waiting[0][0] <= sent:
            placed.append(heapq.heappop(waiting)[1])
            sent += int(turns[placed[-1]])
    return np.array(placed + [conversation for _, conversation in sorted(waiting)], np.int64)
