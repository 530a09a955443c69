"""Running totals of text over time, and the rates that follow from them."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import Literal

from tpsgui.measure.events import Text

TextUnit = Literal["standard_tokens", "words", "characters"]

BURST_SPAN_S = 0.005
BURST_SPANS = 3
BURST_SHARE = 0.9


class Arrivals:
    """One entry for each socket read that brought text. Totals include that read."""

    def __init__(self) -> None:
        self.times_s: list[float] = []
        self.totals: dict[TextUnit, list[int]] = {
            "standard_tokens": [],
            "words": [],
            "characters": [],
        }
        self.longest_gap_s = 0.0
        self._columns = tuple(self.totals.values())
        self._verdict_on_buffering = (0, False)

    def __len__(self) -> int:
        return len(self.times_s)

    def add(self, event: Text) -> None:
        times_s = self.times_s
        tokens, words, characters = self._columns
        if not times_s:
            times_s.append(event.at_s)
            for column in self._columns:
                column.append(0)
        if (gap_s := event.at_s - times_s[-1]) > 0:
            if gap_s > self.longest_gap_s:
                self.longest_gap_s = gap_s
            times_s.append(event.at_s)
            tokens.append(tokens[-1] + event.standard_tokens)
            words.append(words[-1] + event.words)
            characters.append(characters[-1] + event.characters)
        else:
            tokens[-1] += event.standard_tokens
            words[-1] += event.words
            characters[-1] += event.characters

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
        end_s = max(times_s[-1], now_s - 2 * usual_gap_s)
        first = max(0, bisect_right(times_s, end_s - max(span_s, 3 * usual_gap_s)) - 1)
        if end_s - times_s[first] < BURST_SPANS * BURST_SPAN_S:
            return None
        return max(0, totals[-1] - totals[first]) / (end_s - times_s[first])

    def is_buffered(self) -> bool:
        """Whether nearly all the text landed in a few bursts, which hides the model's pace."""
        characters = self.total("characters")
        if characters and not self._may_hold_a_burst(characters):
            return False
        if self._verdict_on_buffering[0] != characters:
            buffered = self._most_in_bursts() >= BURST_SHARE * characters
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
