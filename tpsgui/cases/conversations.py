"""Which requests of a log belong together, and how much of each had just been sent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tpsgui.cases.index import Integers
from tpsgui.prompts.case import CACHE_LIFE_S

_MOST_TURNS_UNDER_AN_ID = 1000
"""An id on more rows, such as "default" or a batch job's, names no conversation."""
_FEW_OPENINGS = 20
_MOST_STEPS_BACK = 100


class PrefixUses:
    """Every prefix of every request, with equal ones side by side in order of time."""

    def __init__(
        self, requests: NDArray[Any], digests: Integers, sizes: NDArray[np.int32], rank: Integers
    ) -> None:
        """`rank` is each request's place in time."""
        counts = requests["prefixes"]
        ends = np.cumsum(counts)
        owners = np.repeat(np.arange(len(requests), dtype=np.int32), counts)
        is_last = np.zeros(len(digests), bool)
        is_last[ends[counts > 0] - 1] = True
        is_opening = np.arange(len(digests)) < np.repeat(
            ends - counts + requests["opening_prefixes"], counts
        )
        order = np.lexsort((rank.astype(np.int32)[owners], digests))
        self._requests, self._rank = requests, rank
        self._owners, self._sizes = owners[order], sizes[order]
        self._is_last, self._is_opening = is_last[order], is_opening[order]
        in_order = digests[order]
        self._follows = np.zeros(len(digests), bool)
        """Whether the use before it is of the same prefix."""
        self._follows[1:] = in_order[1:] == in_order[:-1]

    def conversations(self) -> Integers:
        """A number for each request, which is that of its conversation's first in the file."""
        requests, count = self._requests, len(self._requests)
        keys = np.concatenate([requests["session"], requests["trace"]])
        holders = np.flatnonzero(keys)
        _, first, group, sizes = np.unique(
            keys[holders], return_index=True, return_inverse=True, return_counts=True
        )
        names_one = sizes[group] <= _MOST_TURNS_UNDER_AN_ID
        has_session = np.zeros(count, bool)
        has_session[holders[names_one & (holders < count)]] = True
        later, earlier = self._extensions(~has_session)
        return _components(
            count,
            np.concatenate([holders[names_one] % count, later]),
            np.concatenate([holders[first[group[names_one]]] % count, earlier]),
        )

    def _extensions(self, may_link: NDArray[np.bool_]) -> tuple[Integers, Integers]:
        """Requests that begin with the whole of an earlier one, and those earlier ones."""
        places = np.arange(len(self._owners), dtype=np.int32)
        is_end = self._is_last & may_link[self._owners]
        latest_end = np.maximum.accumulate(np.where(is_end, places, -1))
        latest_end[latest_end < np.maximum.accumulate(np.where(self._follows, 0, places))] = -1
        found = np.flatnonzero((latest_end >= 0) & ~self._is_last & may_link[self._owners])
        # The longest for each request, in order of time.
        found = found[np.lexsort((-self._sizes[found], self._rank[self._owners[found]]))]
        found = found[np.diff(self._owners[found], prepend=-1) != 0]
        continued = np.zeros(len(places), bool)
        later, earlier = [], []
        for place in found.tolist():
            end = self._open_end(latest_end, continued, int(latest_end[place]))
            # Text that is continued twice was retried. In a trace, it may be a system prompt.
            if not continued[end] or self._requests["characters"][self._owners[end]]:
                later.append(self._owners[place])
                earlier.append(self._owners[end])
                continued[end] = True
        return np.array(later, np.int64), np.array(earlier, np.int64)

    def _open_end(self, latest_end: NDArray[Any], continued: NDArray[np.bool_], last: int) -> int:
        """Many conversations open with the same words, and each is continued once."""
        end = last
        for _ in range(_MOST_STEPS_BACK):
            if not continued[end]:
                return end
            if not self._follows[end] or (end := int(latest_end[end - 1])) < 0:
                break
        return last

    def repeated_sizes(self, times_s: NDArray[np.float64]) -> Integers:
        """For each request, its longest prefix that was sent within a cache's life before it."""
        is_recent = np.diff(times_s[self._owners], prepend=0.0) <= CACHE_LIFE_S
        return self._longest(self._follows & is_recent)

    def repeated_sizes_without_times(self, conversations: Integers) -> Integers:
        """Earlier turns are taken to be warm, and so are tools and system prompts in common use."""
        same = np.diff(conversations[self._owners], prepend=-1) == 0
        group = np.cumsum(~self._follows, dtype=np.int32) - 1
        is_shared = np.bincount(group[self._follows & ~same], minlength=len(group))[group] > 0
        is_whole_opening = self._is_opening & (
            self._sizes == self._longest(self._is_opening)[self._owners]
        )
        if (is_whole_opening & ~self._follows).sum() <= _FEW_OPENINGS:
            is_shared[:] = True
        return self._longest((self._follows & same) | (self._is_opening & is_shared))

    def _longest(self, counts: NDArray[np.bool_]) -> Integers:
        longest = np.zeros(len(self._requests), np.int64)
        np.maximum.at(longest, self._owners[counts], self._sizes[counts].astype(np.int64))
        return longest


def _components(count: int, one: Integers, other: Integers) -> Integers:
    """For each item, the lowest that links join it to."""
    labels = np.arange(count)
    while not np.array_equal(first := labels[one], second := labels[other]):
        np.minimum.at(labels, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
    return labels
