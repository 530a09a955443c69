"""Hiding keys that a server echoes."""

import re
from collections.abc import Iterable
from urllib.parse import quote

MASK = "•"
# Shorter "keys" are placeholders such as "x", and masking them would garble the text.
SHORTEST_SECRET = 6
_TELLING_PREFIX = 12
_PLACEHOLDER = re.compile(
    r"(?:sk-?)?(?:ollama|lm-?studio|llama-?cpp|vllm|sglang|litellm|local(?:ai|host)?|empty|none|null"
    r"|true|false|dummy|fake|unused|ignored|anything|whatever|placeholder|change-?me|default"
    r"|bearer|basic|oauth2?|required|optional|x*|(?:not?|un)-?(?:api-?)?(?:a-)?(?:key-?)?"
    r"(?:needed|required|necessary|used|set)?|(?:your|my)?-?(?:api)?)(?:-?(?:api-?)?key)?(?:-here)?"
)
_SAMPLE_KEY = re.compile(
    r"(?<![a-z\d])(?:your|insert|enter|paste|replace|redacted|placeholder|example)(?![a-z\d])"
    r"|your_?(?:api)?(?:key|token)|[_ -](?:goes[_ -])?here$|x{5}|\*{3}|\.\.\.|[…•<>{}\[\]]"
    r"|^\$(?:env:)?\w+$|^%\w+%$|(?-i:^(?:[A-Z]+[_-])*(?:API_?)?(?:KEY|TOKEN)$)",
    re.IGNORECASE,
)


def stands_for_key(text: str) -> bool:
    """Wider than `is_placeholder`, so it decides what is saved and never what is masked."""
    return is_placeholder(text) or bool(_SAMPLE_KEY.search(text))


def is_placeholder(key: str) -> bool:
    """What people type where a server wants no key, or a manual prints in place of one."""
    words = re.sub(r"[ _.-]+", "-", key.lower()).strip("-")
    variable = re.fullmatch(r"\$[A-Z_]+|\$?\{.*\}|<.*>|\[withheld\]", key)
    return bool(variable or _PLACEHOLDER.fullmatch(words))


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = [s for s in secrets if len(s) >= SHORTEST_SECRET and not is_placeholder(s)]
        self._recent = ""
        self._longest = max(map(len, self._secrets), default=0)
        self._openings = [secret[:SHORTEST_SECRET] for secret in self._secrets]

    def whole(self, text: str) -> str:
        """Mask a complete message, where a key may also be cut short or percent-encoded."""
        for secret in self._secrets:
            for spelling in (secret, quote(secret, safe="")) if "%" in text else (secret,):
                text = text.replace(spelling, MASK * 4)
            if len(secret) > _TELLING_PREFIX and secret[:_TELLING_PREFIX] in text:
                text = re.sub(re.escape(secret[:_TELLING_PREFIX]) + r"[\w-]*", MASK * 4, text)
        return text

    def piece(self, text: str) -> str:
        """Mask streamed text without holding any back: a split key shows only how it starts."""
        if not self._secrets:
            return text
        joined = masked = self._recent + text
        self._recent = joined[-self._longest :]
        for opening in self._openings:
            if opening in joined:
                break
        else:
            return text
        for secret in self._secrets:
            masked = masked.replace(secret, MASK * len(secret))
            start = joined.rfind(secret[:SHORTEST_SECRET])
            if start >= 0 and secret.startswith(joined[start:]):
                masked = masked[: start + SHORTEST_SECRET].ljust(len(joined), MASK)
        return masked[len(joined) - len(text) :]
