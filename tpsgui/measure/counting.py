"""Counts for text that arrives in pieces, adding up to the counts of the joined text."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable

from tpsgui.measure.events import Event, Text, WasReasoning

CountTokens = Callable[[str], int]

# No o200k_base token spans these places, so the text before one never needs counting again.
_SETTLED = re.compile(r".*(?:\S(?= )|[^\W\d_](?=[\n,.;:!?，。、]))", re.DOTALL)
# Text with no such place is cut anyway, at the risk of one token for each cut.
_LONGEST_UNSETTLED = 1024
_SAMPLES, _SAMPLE_CHARACTERS = 20, 1000
_ONE_MORE_WORD = re.compile(r" [A-Za-z]{1,40}")

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\s{_IDEOGRAPHS}]+")
# Characters to a token in a run of each kind, fitted to o200k_base. The first match decides.
_RUNS = {
    r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff]+": 7.0,  # Latin
    r"[\u3400-\u9fff]+": 1.55,  # Chinese
    r"[\u3040-\u30ff]+": 1.3,  # Japanese kana
    r"[\uac00-\ud7af]+": 1.55,  # Korean
    r"[\u0400-\u052f]+": 4.5,  # Cyrillic
    r"[\u0900-\u0eff]+": 2.7,  # Indic scripts and Thai, with their vowel signs
    r"[^\W\d_]+": 3.2,
    r"\d{1,3}| (?=\d)": 3.0,
    r"(?:[^\w\s]|_(?![A-Za-z]))+\n*": 3.0,
    r"\n+| {2,}": 16.0,
}
_RUN = re.compile("|".join(f"({pattern})" for pattern in _RUNS))
_CHARACTERS_PER_TOKEN = dict(enumerate(_RUNS.values(), start=1))


def estimate_tokens(text: str) -> int:
    """A stand-in for the vocabulary, from the kinds of characters in the text."""
    return sum(
        max(1, round(len(run[0]) / _CHARACTERS_PER_TOKEN[run.lastindex or 1]))
        for run in _RUN.finditer(text)
    )


def sampled_tokens(text: str, count_tokens: CountTokens) -> int:
    """The count of a short text. Of a long one, evenly spaced samples are counted."""
    if len(text) <= _SAMPLES * _SAMPLE_CHARACTERS:
        return count_tokens(text)
    starts = range(0, len(text), len(text) // _SAMPLES)
    sample = "".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts)
    return round(count_tokens(sample) * len(text) / len(sample))


@functools.lru_cache(maxsize=20_000)
def _cached(count_tokens: CountTokens, word: str) -> int:
    return count_tokens(word)


class TextCounter:
    """Fills in the counts of one phase's text events, at a constant cost for each."""

    def __init__(self, count_tokens: CountTokens) -> None:
        self._count_tokens = count_tokens
        self._unsettled = ""
        self._unsettled_tokens = 0
        self._last_character = ""

    def count(self, event: Text) -> None:
        text = event.text
        event.characters = len(text)
        if self._unsettled[-1:].strip() and _ONE_MORE_WORD.fullmatch(text):  # most chunks
            event.blank, event.words, self._last_character = False, 1, text[-1]
            self._unsettled = text
            event.standard_tokens = self._unsettled_tokens = _cached(self._count_tokens, text)
            return
        event.blank = not text.strip()
        before = self._last_character
        event.words = len(_WORD.findall(before + text)) - len(_WORD.findall(before))
        self._last_character = text[-1:]
        event.standard_tokens = sum(
            self._token_growth(text[start : start + _LONGEST_UNSETTLED])
            for start in range(0, len(text), _LONGEST_UNSETTLED)
        )

    def _token_growth(self, text: str) -> int:
        self._unsettled += text
        tokens = self._count_tokens(self._unsettled)
        growth, self._unsettled_tokens = tokens - self._unsettled_tokens, tokens
        if settled := _SETTLED.match(self._unsettled):
            self._unsettled = self._unsettled[settled.end() :]
            self._unsettled_tokens = self._count_tokens(self._unsettled)
        if len(self._unsettled) > _LONGEST_UNSETTLED:
            self._unsettled, self._unsettled_tokens = "", 0
        return growth


class ReplyCounter:
    """Fills in the counts of a reply's text events. Each phase is counted as a text of its own."""

    def __init__(self, count_tokens: CountTokens) -> None:
        self._counters: dict[str, TextCounter] = defaultdict(lambda: TextCounter(count_tokens))

    def count(self, event: Event) -> None:
        if type(event) is Text:
            self._counters[event.phase].count(event)
        elif type(event) is WasReasoning:
            self._counters.pop("answer", None)
