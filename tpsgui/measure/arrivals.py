"""Running totals of text over time, and the rates that follow from them."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from tpsgui.measure.events import Text

TextUnit = Literal["standard_tokens", "words", "characters"]

BURST_SPAN_S = 0.005
BURST_SPANS = 3
BURST_SHARE = 0.9

# Reads are one burst only if they bring text faster than a model is likely to have written it.
_FAST_TOKENS_PER_S = 400
_IMPLAUSIBLE_TOKENS_PER_S = 2500
_LONG_GAP_MULTIPLE = 5
_LONG_GAP_S = 0.05
_ALL_ONE_BURST = ((1 / 8, _IMPLAUSIBLE_TOKENS_PER_S), (1 / 12, 1000))
"""A whole reply is one burst if it came within this share of the wait, at this pace or more."""
_RELEASE_GAP_SHARE = 0.4
"""A gap parts two regular releases if it is this share of the longest gap, or more."""
_LONGEST_OPENING_BURST_S = 0.3


class Arrivals:
    """One entry for each socket read that brought text. Totals include that read."""

    def __init__(self) -> None:
        # Arrays, since a load keeps these for every token of every stream in flight.
        self.times_s = array("d")
        self.totals: dict[TextUnit, array[int]] = {
            "standard_tokens": array("q"),
            "words": array("q"),
            "characters": array("q"),
        }
        self.events = array("i")
        """How many events had come by each read. Merged arrivals leave it empty."""
        self.longest_gap_s = 0.0
        self._columns = tuple(self.totals.values())
        self._verdict_on_buffering = (0, False)
        self._bursts: _Bursts | None = None

    def __len__(self) -> int:
        return len(self.times_s)

    def add(self, event: Text) -> None:
        times_s = self.times_s
        tokens, words, characters = self._columns
        if not times_s:
            times_s.append(event.at_s)
            for column in (*self._columns, self.events):
                column.append(0)
        if (gap_s := event.at_s - times_s[-1]) > 0:
            if gap_s > self.longest_gap_s:
                self.longest_gap_s = gap_s
            times_s.append(event.at_s)
            tokens.append(tokens[-1] + event.standard_tokens)
            words.append(words[-1] + event.words)
            characters.append(characters[-1] + event.characters)
            self.events.append(self.events[-1] + 1)
        else:
            tokens[-1] += event.standard_tokens
            words[-1] += event.words
            characters[-1] += event.characters
            self.events[-1] += 1

    def merged(self) -> "Arrivals":
        """The same text with each burst as one arrival, at its start. Speeds rest on these."""
        self._bursts = self._bursts or _Bursts()
        return self._bursts.merge(self)

    def may_be_one_burst(self) -> bool:
        """Whether the little that has come so far could be the first of several bursts."""
        if len(self) < 2:
            return False
        brief = self.times_s[-1] - self.times_s[0] <= min(
            self.times_s[0] / 3, _LONGEST_OPENING_BURST_S
        )
        return brief and _pace(self, 0, len(self) - 1) >= _FAST_TOKENS_PER_S

    def total(self, unit: TextUnit = "standard_tokens") -> int:
        return self.totals[unit][-1] if self.times_s else 0

    def rate(self, unit: TextUnit = "standard_tokens") -> float | None:
        """What came after the first arrival, over the time from the first to the last."""
        if len(self) < 2:
            return None
        totals = self.totals[unit]
        return (totals[-1] - totals[0]) / (self.times_s[-1] - self.times_s[0])

    def rate_of(self, count: float) -> float | None:
        """The rate of `count` tokens that are spread over the arrivals as their text is."""
        rate = self.rate()
        return None if rate is None or self.total() <= 0 else rate * count / self.total()

    def recent_rate(self, now_s: float, span_s: float, unit: TextUnit) -> float | None:
        """The rate over about the last `span_s`: steady between chunks, falling in a stall."""
        if len(self) < 2:
            return None
        times_s, totals = self.times_s, self.totals[unit]
        usual_gap_s = (times_s[-1] - times_s[0]) / (len(self) - 1)
        # After a long gap, the latest arrival may be a burst that is still coming in.
        unsettled = len(self) > 2 and _LONG_GAP_S < usual_gap_s > 8 * (now_s - times_s[-1])
        last = -2 if unsettled else -1
        end_s = max(times_s[last], now_s - 2 * usual_gap_s)
        first = max(0, bisect_right(times_s, end_s - max(span_s, 3 * usual_gap_s)) - 1)
        if end_s - times_s[first] < BURST_SPANS * BURST_SPAN_S:
            return None
        return max(0, totals[last] - totals[first]) / (end_s - times_s[first])

    def is_buffered(self) -> bool:
        """Whether nearly all the text landed in a few bursts, which hides the model's pace."""
        characters = self.total("characters")
        if self._verdict_on_buffering[0] != characters:
            buffered = (
                self._may_hold_a_burst(characters)
                and self._most_in_bursts() >= BURST_SHARE * characters
            )
            self._verdict_on_buffering = (characters, buffered)
        return self._verdict_on_buffering[1]

    def _may_hold_a_burst(self, characters: int) -> bool:
        """A quick first look: the biggest burst would cover two neighbours of these marks."""
        step = characters * BURST_SHARE / BURST_SPANS / 2
        marks = (step * n for n in range(1, int(characters / step) + 1))
        totals = self.totals["characters"]
        times_s = [self.times_s[min(bisect_left(totals, mark), len(self) - 1)] for mark in marks]
        return any(after - before <= 2 * BURST_SPAN_S for before, after in pairwise(times_s))

    def _span_ending_at(self, last: int) -> tuple[int, int]:
        """The span's first arrival, and the characters in the span."""
        characters = self.totals["characters"]
        first = bisect_left(self.times_s, self.times_s[last] - BURST_SPAN_S)
        return first, characters[last] - (characters[first - 1] if first else 0)

    def _most_in_bursts(self) -> int:
        spans = [self._span_ending_at(last) for last in range(len(self))]
        best = [0] * (len(self) + 1)  # best[n]: the most that the spans cover of n arrivals
        for _ in range(BURST_SPANS):
            with_one_fewer, best = best, [0]
            for first, characters in spans:
                best.append(max(best[-1], with_one_fewer[first] + characters))
        return best[-1]


class _Bursts:
    """Finds bursts as reads come in, so that a live frame looks only at the latest ones.

    A content filter or a proxy holds text back and then releases it in a run of close reads. The
    text was written during the gap before the run, so the run's own pace means nothing.
    """

    def __init__(self) -> None:
        self._merged = Arrivals()
        self._seen = (0, 0)
        self._first_end = 0
        self._settled: tuple[int, int] = (0, 0)
        """How many reads, and the arrivals made of them, no later read can change."""
        self._pauses: list[int] = []
        """Early reads that a long gap follows. The first burst, if any, ends at one."""
        self._scanned = 0

    def merge(self, reads: Arrivals) -> Arrivals:
        if self._seen == (seen := (len(reads), reads.total("characters"))):
            return self._merged
        self._seen, times_s, merged = seen, reads.times_s, self._merged
        releases = _regular_releases(reads)
        if (first_end := self._end_of_first(reads)) != self._first_end or releases:
            self._first_end, self._settled = first_end, (0, 0)
        start, kept = self._settled
        del merged.times_s[kept:]
        for column in merged.totals.values():
            del column[kept:]
        merged._verdict_on_buffering = (0, False)
        columns = list(zip(merged.totals.values(), reads.totals.values(), strict=True))
        for end in releases:
            merged.times_s.append(times_s[start])
            for ours, theirs in columns:
                ours.append(theirs[end])
            start = end + 1
        while start < len(times_s):
            # A burst is short beside the gap before it.
            latest_s = times_s[start] + (times_s[start] - times_s[start - 1]) / 2 if start else 0.0
            end = self._end_of(reads, start, latest_s) if start else first_end
            merged.times_s.append(times_s[start])
            for ours, theirs in columns:
                ours.append(theirs[end])
            if self._settled[0] == start and end + 1 < len(times_s) and latest_s < times_s[-1]:
                self._settled = (end + 1, len(merged))
            start = end + 1
        return merged

    def _end_of_first(self, reads: Arrivals) -> int:
        times_s = reads.times_s
        wait_s, last = times_s[0], len(times_s) - 1
        span_s, pace = times_s[-1] - wait_s, _pace(reads, 0, last)
        if any(span_s <= share * wait_s and pace >= least for share, least in _ALL_ONE_BURST):
            return last
        while self._scanned + 1 < last and times_s[self._scanned + 1] <= 1.5 * wait_s:
            self._scanned += 1
            if _long_gap_follows(times_s, 0, self._scanned):
                self._pauses.append(self._scanned)
        short = [n for n in self._pauses if 3 * (times_s[n] - wait_s) <= times_s[-1] - wait_s]
        least = max(_FAST_TOKENS_PER_S, 2 * pace)
        end = _densest(reads, 0, short, least)
        held = _had_time(reads, end, last) or _pace(reads, 0, end) >= _IMPLAUSIBLE_TOKENS_PER_S
        return end if held else 0

    def _end_of(self, reads: Arrivals, start: int, latest_s: float) -> int:
        """The last read of the burst that begins at `start`, which may be that read alone."""
        times_s = reads.times_s
        if start + 1 == len(times_s) or times_s[start + 1] > latest_s:  # any steady stream
            return start
        ends = [
            end
            for end in range(start + 1, bisect_right(times_s, latest_s, start))
            if end == len(times_s) - 1 or _long_gap_follows(times_s, start, end)
        ]
        least = _FAST_TOKENS_PER_S if self._first_end else _IMPLAUSIBLE_TOKENS_PER_S
        return _densest(reads, start, ends, least)


def _regular_releases(reads: Arrivals) -> list[int]:
    """The last read of each burst, if the whole reply is like-sized bursts between long gaps.

    That pattern gives bursts away however slowly or unevenly each is released. Otherwise empty.
    """
    times_s, tokens = reads.times_s, reads.totals["standard_tokens"]
    if reads.longest_gap_s < _LONG_GAP_S:
        return []
    ends: list[int] = []
    start, releasing_s, last = 0, 0.0, len(reads) - 1
    for end, at_s in enumerate(times_s):
        share_of_first = (tokens[end] - tokens[start - 1]) / max(1, tokens[ends[0]]) if ends else 0
        if share_of_first > 2 or at_s - times_s[start] > reads.longest_gap_s:
            return []
        gap_s = times_s[end + 1] - at_s if end < last else math.inf
        stands_out = start < end < last and _long_gap_follows(times_s, start, end)
        # The last burst may be small, and then follows a short gap.
        before_small = stands_out and share_of_first > 0.7 and gap_s >= 2 * BURST_SPAN_S
        if before_small or gap_s >= _RELEASE_GAP_SHARE * reads.longest_gap_s:
            if not (ends or stands_out):
                return []
            releasing_s += at_s - times_s[start]
            ends.append(end)
            start = end + 1
    mostly_gaps = 2 * releasing_s <= times_s[-1] - times_s[0]
    return ends if mostly_gaps and _had_time(reads, ends[0], ends[-2] + 1) else []


def _had_time(reads: Arrivals, end: int, last_start: int) -> bool:
    """Text that was held back took time to write. A quick start before a stall did not."""
    wait_s, tokens = reads.times_s[0], reads.totals["standard_tokens"]
    rest_s = reads.times_s[last_start] - wait_s
    return 0.6 * tokens[end] * rest_s <= (tokens[-1] - tokens[end]) * wait_s


def _densest(reads: Arrivals, start: int, ends: list[int], least_tokens_per_s: float) -> int:
    """The end that gets furthest ahead of that pace, or `start` if none does."""
    times_s, tokens = reads.times_s, reads.totals["standard_tokens"]
    return max([start, *ends], key=lambda end: tokens[end] - least_tokens_per_s * times_s[end])


def _pace(reads: Arrivals, start: int, end: int) -> float:
    tokens, span_s = reads.totals["standard_tokens"], reads.times_s[end] - reads.times_s[start]
    return (tokens[end] - tokens[start]) / span_s if span_s else 0.0


def _long_gap_follows(times_s: Sequence[float], start: int, end: int) -> bool:
    mean_gap_s = (times_s[end] - times_s[start]) / (end - start)
    return times_s[end + 1] - times_s[end] >= _LONG_GAP_MULTIPLE * mean_gap_s
