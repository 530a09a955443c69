"""Where in a stage each conversation's turns go. `turns` has the number of each one's."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

_SHORTEST_BATCH_S, _LONGEST_BATCH_S = 60, 300
"""Two turns are half a batch apart, which must stay within a cache's life."""
_WANTED_GAP_S = 10
"""Between the turns of a batch's longest conversation, so that a vendor has read the last."""


def spread_in_time(turns: Sequence[int], rate: float) -> list[list[int]]:
    """Batch after batch, so that a stage that is cut short has still sent whole conversations."""
    positions: list[list[int]] = [[] for _ in turns]
    position = 0
    for batch in _batches(turns, rate):
        shares = (
            ((turn + (rank + 0.5) / len(batch)) / turns[conversation], conversation)
            for rank, conversation in enumerate(batch)
            for turn in range(turns[conversation])
        )
        for _, conversation in sorted(shares):
            positions[conversation].append(position)
            position += 1
    return positions


def _batches(turns: Sequence[int], rate: float) -> Iterator[range]:
    start, size, longest, left = 0, 0, 0, sum(turns)
    for end, count in enumerate(turns, 1):
        size, longest, left = size + count, max(longest, count), left - count
        wanted = rate * min(_LONGEST_BATCH_S, max(_SHORTEST_BATCH_S, longest * _WANTED_GAP_S))
        if not left or (size >= wanted and left >= wanted / 2):
            yield range(start, end)
            start, size, longest = end, 0, 0


def shared_among_workers(turns: Sequence[int], workers: int, rounds: int) -> list[list[int]]:
    """A worker sends one conversation after another, each turn once the last is answered.

    One that does not fit in a worker's rounds has its first turns in the next worker's first.
    """
    return [
        sorted(slot % rounds * workers + slot // rounds for slot in range(start, end))
        for start, end in pairwise([0, *accumulate(turns)])
    ]
