"""Hiding keys that a server echoes."""

import re
from collections.abc import Iterable
from urllib.parse import quote

MASK = "•"
# Shorter "keys" are placeholders such as "x", and masking them would garble the text.
_SHORTEST_SECRET = 6
_TELLING_PREFIX = 12


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        self._recent = ""

    def whole(self, text: str) -> str:
        """Mask a complete message, where a key may also be cut short or percent-encoded."""
        for secret in self._secrets:
            for spelling in (secret, quote(secret, safe="")):
                text = text.replace(spelling, MASK * 4)
            if len(secret) > _TELLING_PREFIX:
                text = re.sub(re.escape(secret[:_TELLING_PREFIX]) + r"[\w-]*", MASK * 4, text)
        return text

    def piece(self, text: str) -> str:
        """Mask streamed text without holding any back: a split key shows only how it starts."""
        if not self._secrets:
            return text
        joined = masked = self._recent + text
        for secret in self._secrets:
            masked = masked.replace(secret, MASK * len(secret))
            start = joined.rfind(secret[:_SHORTEST_SECRET])
            if start >= 0 and secret.startswith(joined[start:]):
                masked = masked[: start + _SHORTEST_SECRET].ljust(len(joined), MASK)
        self._recent = joined[-max(map(len, self._secrets)) :]
        return masked[len(joined) - len(text) :]
