"""Whether two names stand for one model. Hosts add dates, folders and formats to a name."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_DECORATION = re.compile(
    r"20\d\d-?\d\d-?\d\d|(?<![a-z\d.])(?:\d\d-(?:\d\d|20\d\d)|\d{3,})(?![a-z\d.])|-v\d+:\d+$"
    r"|\b(?:i?q\d[\w]*|(?:mx|nv)?[bf]p?\d\d?|int\d|a\d+b|\d+[ek])\b"
)
_FILLER = {
    *("instruct", "chat", "it", "latest", "preview", "exp", "turbo", "versatile", "instant"),
    *("gguf", "awq", "gptq", "hf", "free", "nitro", "fast", "meta", "v", "p"),
}
_TIERS = {
    *("nano", "micro", "tiny", "mini", "lite", "small", "medium", "large", "air", "flash", "pro"),
    *("haiku", "sonnet", "opus", "scout", "maverick"),
}
_FAMILIES = {
    *("gpt", "claude", "gemini", "gemma", "llama", "qwen", "mistral", "mixtral", "deepseek"),
    *("kimi", "glm", "grok", "phi", "nova", "command", "minimax", "smollm"),
}


class _Name(NamedTuple):
    words: frozenset[str]
    sizes: frozenset[str]
    version: tuple[str, ...]


def _parsed(name: str) -> _Name:
    text = _DECORATION.sub(" ", re.split(r"[/\\]", name.lower())[-1])
    size = r"(?<![\d.])(?:\d+x)?\d+(?:\.\d+)?[bm](?![a-z])"
    rest = re.sub(size, " ", text)
    return _Name(
        frozenset(re.findall(r"[a-z]+", rest)) - _FILLER,
        frozenset(re.findall(size, text)),
        tuple(re.findall(r"\d+", rest)),
    )


def _conflict(one: _Name, other: _Name) -> bool:
    """The names themselves show two models: another family, size, tier or version."""
    families = [name.words & _FAMILIES for name in (one, other)]
    tiers = [name.words & _TIERS for name in (one, other)]
    if all(families) and families[0].isdisjoint(families[1]):
        return True
    if one.sizes and other.sizes and one.sizes != other.sizes:
        return True
    related = (one.words & other.words) - _TIERS
    if related and any(a != b for a, b in zip(one.version, other.version, strict=False)):
        return True
    equally_exact = bool(one.version) == bool(other.version)
    return tiers[0] != tiers[1] and (all(tiers) or bool(related and equally_exact))


def same_model(one: str, other: str) -> bool:
    first, second = _parsed(one), _parsed(other)
    nested = first.words <= second.words or second.words <= first.words
    return nested and not _conflict(first, second)


def other_models(asked: str, returned: Iterable[str]) -> set[str]:
    """Of the names that a lane's replies gave. `asked` is empty where the user made the name up.

    One steady name that merely looks unlike the one asked for is taken for an alias.
    """
    counts = Counter(filter(None, returned))
    if not counts or "auto" in _parsed(asked).words:
        return set()
    others = {name for name in counts if _conflict(_parsed(asked), _parsed(name))}
    rest = [name for name, _ in counts.most_common() if name not in others]
    usual = next((name for name in rest if same_model(asked, name)), rest[0] if rest else "")
    return others | {name for name in rest if not same_model(usual, name)}
