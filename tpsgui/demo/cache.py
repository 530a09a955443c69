"""A simulated prompt cache: the messages that began a recent request are not read again."""

from collections.abc import Sequence
from itertools import accumulate, takewhile

_LIFE_S = 300
_MOST_ENTRIES = 100_000


class PrefixCache:
    def __init__(self) -> None:
        self._used_s: dict[int, float] = {}

    def hits(self, model: str, messages: Sequence[str], now_s: float) -> int:
        """How many messages it held. It then holds them all."""
        _, *keys = accumulate(messages, lambda key, text: hash((key, text)), initial=hash(model))
        held = takewhile(lambda key: now_s - self._used_s.get(key, -_LIFE_S) < _LIFE_S, keys)
        count = len(list(held))
        if len(self._used_s) > _MOST_ENTRIES:
            self._used_s.clear()
        self._used_s |= dict.fromkeys(keys, now_s)
        return count
