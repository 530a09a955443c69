"""Hiding the names by which an answer would give its lane away."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tpsgui.providers.model_names import short_model

HIDDEN_NAME = "•••"

_MAKERS = (
    ("gpt", "chatgpt", "openai", "o1", "o3", "o4"),
    ("claude", "anthropic"),
    ("gemini", "gemma", "google", "deepmind"),
    ("llama", "codellama", "meta"),
    ("qwen", "qwq", "alibaba", "tongyi", "qianwen", "通义千问", "阿里云", "阿里巴巴"),
    ("deepseek", "深度求索"),
    ("mistral", "mixtral", "ministral", "magistral", "devstral", "codestral", "pixtral"),
    ("kimi", "moonshot"),
    ("glm", "chatglm", "zhipu", "z.ai"),
    ("grok", "xai"),
    ("phi", "microsoft"),
    ("nova", "amazon"),
    ("command", "cohere"),
    ("smollm", "hugging face"),
    ("nemotron", "nvidia"),
    ("granite", "ibm"),
    ("jamba", "ai21"),
    ("sonar", "perplexity"),
    ("ernie", "baidu"),
)
_REST_OF_NAME = (
    r"(?:[- ]?[rvk]?\d{1,3}(?:\.\d+)?[a-z]?(?![a-z\d])"
    r"|[- ](?:ai|cloud|oss|mini|nano|flash|pro|turbo|haiku|sonnet|opus|instruct)\b)*"
)


def _word(name: str) -> str:
    return rf"(?<![a-z]){re.escape(name)}(?![a-z])"


@lru_cache(maxsize=64)
def _pattern(lanes: frozenset[tuple[str, str]], question: str) -> re.Pattern[str] | None:
    names = set()
    for host, model in lanes:
        short = short_model(model).lower()
        names |= {host.lower(), short, re.split(r"[^a-z]", short)[0]}
    names = {name for name in names if len(name) > 2 or re.fullmatch(r"o\d", name)}
    for own in _MAKERS:
        if any(re.search(_word(name), each) for name in own for each in names):
            names.update(own)
    unasked = (name for name in names if not re.search(_word(name), question, re.IGNORECASE))
    words = "|".join(map(_word, sorted(unasked, key=len, reverse=True)))
    return re.compile(f"(?:{words}){_REST_OF_NAME}", re.IGNORECASE) if words else None


def without_lane_names(text: str, lanes: Iterable[tuple[str, str]], question: str) -> str:
    """`lanes` holds each host and model. All are hidden in every answer, or the gap would tell.

    A name that the question uses is its subject, and stays. So does a word such as "command".
    """

    def hidden(found: re.Match[str]) -> str:
        return found[0] if re.fullmatch(r"[a-z]+(?: .*)?", found[0]) else HIDDEN_NAME

    pattern = _pattern(frozenset(lanes), question)
    return pattern.sub(hidden, text) if pattern else text
