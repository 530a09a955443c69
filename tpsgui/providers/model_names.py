"""Whether two names stand for one model. Hosts add folders, dates and formats to a name."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tpsgui.measure.timeline import Lane

Likeness = Literal["same", "different", "unknown"]

_LONGEST_NAME = 300

_FAMILIES = {
    *("gpt", "o", "claude", "gemini", "gemma", "llama", "codellama", "qwen", "qwq", "deepseek"),
    *("mistral", "mixtral", "ministral", "magistral", "devstral", "codestral", "pixtral", "kimi"),
    *("glm", "grok", "phi", "nova", "command", "minimax", "smollm", "nemotron", "granite"),
    *("jamba", "olmo", "sonar", "mimo", "ernie", "hermes", "falcon", "palmyra"),
}
# Who made or hosts a model, and where. Some hosts put these before its name.
_PUBLISHERS = {
    *("openai", "anthropic", "google", "meta", "amazon", "microsoft", "nvidia", "cohere", "xai"),
    *("alibaba", "moonshot", "moonshotai", "zai", "zhipu", "zhipuai", "mistralai", "ibm", "ai"),
    *("z", "org", "writer", "xiaomi", "databricks", "system", "open", "hf", "global", "regional"),
    *("snowflake", "us", "gov", "eu", "apac", "au", "jp", "ca"),
}
# A model for another job. A name without the word is another model.
_KINDS = {
    **dict.fromkeys(("vision", "vl", "multimodal"), "vision"),
    **dict.fromkeys(("guard", "safeguard", "safety", "moderation"), "guard"),
    **dict.fromkeys(("code", "coder", "codex"), "code"),
    **dict.fromkeys(("embed", "embedding"), "embedding"),
    **dict.fromkeys(("search", "research"), "search"),
    **{word: word for word in ("audio", "tts", "transcribe", "realtime", "image", "ocr", "omni")},
    **{word: word for word in ("math", "prover", "distill", "thinking", "rerank", "reranker")},
}
# A smaller or larger sibling of a model that may itself have no such word, as "gpt-4o" has none.
_TIERS = {"nano", "micro", "mini", "lite", "air", "flash", "flashx", "plus", "pro", "max"}
# One of a range in which every model has such a word, so a name without one may be an alias.
_LINES = {
    *("tiny", "small", "medium", "large", "super", "ultra", "premier", "haiku", "sonnet", "opus"),
    *("fable", "mythos", "scout", "maverick", "luna", "terra", "sol", "astra"),
}
_TUNINGS = {"instruct": "instruct", "it": "instruct", "chat": "instruct", "base": "base"}
# How a host serves the model.
_SERVICES = {
    *("free", "nitro", "flex", "basic", "ultrafast", "tput", "throughput", "tee", "maas"),
    *("cloud", "specdec", "beta", "us", "eu"),
}
# These too, after a size. Elsewhere they can name another model, as "gpt-4-turbo" does.
_SERVICES_OF_OPEN_MODELS = {"turbo", "instant", "versatile", "fast", "lite", "preview"}

_START, _END = r"(?<![a-z\d])(?<!\d\.)", r"(?![a-z\d]|\.\d)"
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_QUANTISATION = re.compile(
    rf"{_START}(?:(?:ud-)?i?q\d(?:_[a-z\d]{{1,3}})*|(?:mx|nv)?fp[468](?:-dynamic|-block)?|int[48]"
    rf"|[2-8]-?bit|w\da\d+|awq|gptq|qat|bnb|quantized){_END}"
)
_DATE = re.compile(
    rf"{_START}(?:20\d\d-?{_MONTH}-?{_DAY}|{_MONTH}-20\d\d|2\d{_MONTH}{_DAY}?|{_MONTH}{_DAY}"
    rf"|0[1-9]-{_DAY}|00\d){_END}"
)
_CONTEXT_OR_FORMAT = re.compile(
    rf"{_START}(?:\d+k|1m|4096|8192|16384|32768|131072|(?:bf|fp|f)(?:16|32)|gguf|mlx){_END}"
)
_SIZE = re.compile(r"(?<![\d.])(?:\d+x)?\d+(?:\.\d+)?[bmt](?![a-z\d])")
_EXPERTS = re.compile(rf"{_START}(?:a\d+(?:\.\d+)?b|\d+e){_END}")
_TOKEN = re.compile(r"\d+(?:[.\- ]\d+)*(?:[on](?![a-z]))?|[^\W\d_]+")
# Publishers of these give the base model the bare name.
_BARE_BASE = re.compile(
    r"(?:meta-llama/(?:meta-)?llama-(?:2|3|3\.[12])|qwen/qwen(?:1\.5|2|2\.5)|mistralai/mi[sx]tral)"
    r"-[\dx.]+b(?:-v0\.\d)?"
)
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?:[:@](?:latest|default)|\.(?:gguf|safetensors)|-hf)$", ""),
        (r"-v0:(\d)$", r"-v0.\1"),  # Bedrock's spelling of Mistral's versions
        (r"(?<=nano-\db)-v(\d):0$", r"-v\1"),
        (r"-v?\d:\d(?=:|$)|(?<=\d{8})-v\d$", ""),  # Bedrock's and Vertex's own revisions
        (r"(?<=\d)[p_](?=\d)", "."),
        (r"(?<=-0)-(?=[56]b)", "."),  # 0.5B and 0.6B
        (r"(?<=\d)v(?![a-z\d])", "-vision"),
        (r"(?<![a-z])v(?=\d)", ""),
        (r"^chatgpt", "gpt-chat"),
        (r"(?<=[a-z])guard", "-guard"),
        (r"safe-guard|content-safety", "guard"),
    )
]


@dataclass(frozen=True)
class ModelName:
    """A name taken apart. Folders, letter case and separators are gone."""

    words: frozenset[str]
    versions: tuple[str, ...]
    """Digits only, since hosts write 3.5 as 3-5, 3p5 and 35. A fine-tune can add a second."""
    sizes: frozenset[str]
    experts: frozenset[str]
    """Such as "a22b" and "128e", which many hosts leave out."""
    tuning: str
    """Either "instruct" or "base", or empty where the name does not say."""
    date: str
    variant: str
    """What tells this copy from others of the model, such as "fp8" or "2507"."""
    is_quantised: bool

    @property
    def kinds(self) -> frozenset[str]:
        return self.words.intersection(_KINDS.values())


def short_model(model: str) -> str:
    """Without the folders that a host puts before it."""
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1] or model


def _without_publisher(tokens: list[str]) -> list[str]:
    while len(tokens) > 1 and not tokens[1][0].isdigit():
        first, second = tokens[:2]
        repeats_family = first in ("mistral", "qwen", "deepseek", "minimax") and second in _FAMILIES
        if not (first in _PUBLISHERS or (repeats_family and second != "nemotron")):
            break
        tokens = tokens[1:]
    return tokens


def _taken(pattern: re.Pattern[str], text: str) -> tuple[list[str], str]:
    """The matches, and the text with a gap that no version can span in the place of each."""
    return pattern.findall(text), pattern.sub("|", text)


def _version(token: str) -> str:
    return re.sub(r"\W", "", re.sub(r"(?:\W0)+$", "", token))


@functools.lru_cache(maxsize=1 << 14)
def parse_model(name: str) -> ModelName:
    whole = name[-_LONGEST_NAME:].strip().rstrip("/\\").casefold()
    whole = re.sub(r"models--|[/\\]snapshots[/\\]\w+$", "", whole).replace("--", "/")
    *folders, text = re.split(r"[/\\]", whole)
    variants = []
    # After a folder, a router reads ":free" or ":groq". Without one, Ollama reads ":instruct".
    if folders and (tag := re.search(r":(?!latest)([a-z-]+)$", text)):
        text = text[: tag.start()]
        variants.append(tag[1])
    quantisations, text = _taken(_QUANTISATION, text)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    dates, text = _taken(_DATE, text)
    formats, text = _taken(_CONTEXT_OR_FORMAT, text)
    experts, text = _taken(_EXPERTS, text)
    sizes, text = _taken(_SIZE, text)
    variants = [*dates, *formats, *quantisations, *variants]
    tokens = _without_publisher(_TOKEN.findall(text))
    versions = tuple(_version(token) for token in tokens if token[0].isdigit())
    words = [token for token in tokens if not token[0].isdigit()]

    services = set(_SERVICES)
    if sizes:
        services |= _SERVICES_OF_OPEN_MODELS
    if versions and "grok" not in words:
        services.add("fast")
    if "claude" in words:
        services.add("thinking")  # a setting there, and not a model
    variants += [word for word in words[1:] if word in services]
    if versions:
        services.add("latest")  # without a version, it is an alias
    words = words[:1] + [word for word in words[1:] if word not in services]

    tuning = "base" if _BARE_BASE.fullmatch("/".join([*folders[-1:], whole.split("/")[-1]])) else ""
    if sizes or "gpt" not in words:  # "gpt-5-chat" is not "gpt-5"
        tuning = next((_TUNINGS[word] for word in words[1:] if word in _TUNINGS), tuning)
        words = words[:1] + [word for word in words[1:] if word not in _TUNINGS]
    return ModelName(
        frozenset(_KINDS.get(word, word) for word in words),
        versions,
        frozenset(sizes),
        frozenset(experts),
        tuning,
        "".join(dates).replace("-", ""),
        " ".join(variants),
        bool(quantisations),
    )


def _disagree(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other) and not (one <= other or other <= one)


def _conflict(one: ModelName, other: ModelName) -> bool:
    """The names themselves show two models: another family, size, version, kind or tier."""
    families = [name.words & _FAMILIES for name in (one, other)]
    if all(families) and families[0].isdisjoint(families[1]):
        return True
    if _disagree(one.sizes, other.sizes) or _disagree(one.experts, other.experts):
        return True
    if not (one.words & other.words) - _TIERS - _LINES - {"model"}:
        return False
    if any(a != b for a, b in zip(one.versions, other.versions, strict=False)):
        return True
    if {one.tuning, other.tuning} == {"instruct", "base"}:
        return True
    tiers = [name.words & (_TIERS | _LINES) for name in (one, other)]
    letters = [frozenset(word for word in name.words if len(word) == 1) for name in (one, other)]
    if (all(tiers) and tiers[0] != tiers[1]) or _disagree(*letters):
        return True
    if _disagree(one.kinds, other.kinds):
        return True
    # A word that one name lacks counts only if that name is exact enough to be no alias.
    for plain, marked in ((one, other), (other, one)):
        extra = marked.words - plain.words
        if extra & marked.kinds and (plain.versions or plain.sizes):
            return True
        if extra & _TIERS and plain.versions and not plain.sizes:
            return True
    return False


@functools.lru_cache(maxsize=1 << 12)
def compare_models(one: str, other: str) -> Likeness:
    """A quantised or dated copy is the same model. An alias or a deployment's name is unknown."""
    first, second = parse_model(one), parse_model(other)
    if _conflict(first, second):
        return "different"
    if not (first.words or first.versions):
        return "same" if one == other != "" else "unknown"
    # Where a name has no version or size, as in "mistral-small-2506", the date is its version.
    if not (first.versions or first.sizes) and "" != first.date != second.date != "":
        return "unknown"
    names_its_size = bool(first.versions and first.words & _LINES)  # as "llama-4-scout" does
    is_same = (
        (first.words, first.versions) == (second.words, second.versions)
        and (first.sizes == second.sizes or names_its_size)
        and (first.tuning == "base") == (second.tuning == "base")
    )
    return "same" if is_same else "unknown"


def asked_model(lane: Lane) -> str:
    """Empty where the lane names a deployment, which its owner may call anything."""
    return "" if lane.provider in ("azure", "azure-deployment") else lane.sent_model


def other_models(asked: str, returned: Iterable[str]) -> set[str]:
    """Of the names that a lane's replies gave, those shown to be another model.

    `asked` is empty where the user made the name up. If it is an alias, the lane's usual reply
    says what it stands for.
    """
    counts = Counter(filter(None, returned))
    if parse_model(asked).words & {"auto", "router"}:
        return set()
    others = {name for name in counts if compare_models(asked, name) == "different"}
    rest = [name for name, _ in counts.most_common() if name not in others]
    usual = next((name for name in rest if compare_models(asked, name) == "same"), None)
    return others | {name for name in rest if compare_models(usual or rest[0], name) == "different"}


@functools.lru_cache(maxsize=1 << 8)  # each frame of a race asks
def is_other_model(asked: str, returned: str) -> bool:
    return bool(other_models(asked, [returned]))
