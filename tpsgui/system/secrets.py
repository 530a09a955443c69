"""Finding secrets in text, URLs and JSON, and swapping each for its mask."""

import re
from collections.abc import Iterable
from typing import Any

from tpsgui.system.masking import MASK, SHORTEST_SECRET, is_placeholder
from tpsgui.system.masks import mask_for, salted

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:secret|pass(?:word|wd|phrase)?|pwd|auth(?:orization|entication)?|cookie|bearer|jwt"
    r"|credentials?|connection_string|(?:api|access|auth)?_?token|(?:api|access|secret|private"
    r"|subscription|auth|licen[cs]e|client|master|account|app|functions?|virtual|admin|embedding)"
    r"_?key|access_key_id)$"
)
_MODEL_TOKEN = re.compile(
    r"(?:^|_)(?:[be]os|eo[tm]|pad|unk|sep|cls|mask|stop|start|end|special|image|max|per)_token$"
)
# Ordinary words in a request's body, but credentials in a header or a query.
_SECRET_PARAMETER = re.compile(r"(?<!idempotency)(?<!cache)(?:^|_)(?:key|sig|signature)$|^code$")
_HEADER_HOLDER = re.compile(r"header|query|auth|credential|(?:^|_)env$")
_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token|Api-?Key|Key) +)?", re.IGNORECASE)
_KEY_SHAPE = re.compile(
    r"(?<![\w-])(?:(?:[cs]?sk|xai|pplx|nvapi|glpat|xox[abp])-[\w-]{20,}"
    r"|(?:gsk|hf|fw|r8|gh[opsu]|github_pat|tgp_v1|[sr]k_live|sk)_[\w-]{20,}|AIza[\w-]{30,}"
    r"|A[KS]IA[A-Z0-9]{16}\b|ABSK[\w+/=]{30,}|ya29\.[\w.-]{20,}|eyJ[\w-]{8,}\.eyJ[\w-]+\.[\w-]+)",
    re.ASCII,
)
_KEY_HEADERS = (
    "authorization",
    "api-key",
    "api_key",
    "apikey",
    "x-auth",
    "x-auth-token",
    "secret_access_key",
)
_PASTED_HEADER = re.compile(
    f"(?:{'|'.join(_KEY_HEADERS)})"
    r"\\?[\"']?\s{0,3}[:=]\s{0,3}"
    r"\\?[\"']?(?:(?:Bearer|Basic|Token) +)?([\w+/~-][\w.+/=~-]{10,}[\w=])(?![\w(\[])",
    re.IGNORECASE | re.ASCII,
)
_PASTED_PARAMETER = re.compile(r"[?&](?:key|(?:access_)?token)=([\w.%~-]{16,})", re.ASCII)
# Each match of _KEY_SHAPE or _PASTED_PARAMETER holds 16 of these characters in a row.
_SHORTEST_KEY_WORD = 16
_KEY_CHARACTERS_AS_X = bytes(
    ord("x" if re.match(rb"[\w+/=.%~-]", bytes([code])) else " ") for code in range(256)
)
_EXAMPLE = re.compile(r"your|example|placeholder|redacted|x{5}|0{8}|\.\.\.", re.IGNORECASE)
_PARAMETER = re.compile(r"(?<=[?&])([^=&?#\s]+)=([^&#\s]+)")
_URL_PASSWORD = re.compile(r"(?<=://)([^/:@\s]*:)([^/@\s]+)(?=@)")
_HEADER_LINE = re.compile(r"([\w-]+)(: *)(.+)")


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower()


def is_secret_name(name: str, in_header_or_query: bool = False) -> bool:
    name = _snake_case(name)
    if in_header_or_query and _SECRET_PARAMETER.search(name):
        return True
    return bool(_SECRET_NAME.search(name)) and not _MODEL_TOKEN.search(name)


def _looks_random(candidate: str) -> bool:
    """Unlike a variable's name, a hyphenated phrase or a manual's stand-in for a key."""
    mixed = re.search(r"\d.*[A-Za-z]|[a-z]{2}\d{3}|(?:[a-z][A-Z]+){2}", candidate[:200])
    return bool(mixed) and not _EXAMPLE.search(candidate) and not is_placeholder(candidate)


def _key_candidates(text: str) -> list[str]:
    """The patterns are too slow for all of a long log, so each gets only text that could match."""
    found = []
    if b"x" * _SHORTEST_KEY_WORD in text.encode("ascii", "replace").translate(_KEY_CHARACTERS_AS_X):
        long_words = " ".join([word for word in text.split() if len(word) >= _SHORTEST_KEY_WORD])
        found += _KEY_SHAPE.findall(long_words) + _PASTED_PARAMETER.findall(long_words)
    if (":" in text or "=" in text) and any(map(text.lower().__contains__, _KEY_HEADERS)):
        found += _PASTED_HEADER.findall(text)
    return found


class SecretFinder:
    """Each method returns its argument with masks, and notes in `found` what they stand for."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self.found: dict[str, str] = {}
        self._known = list(known)

    def text(self, text: str) -> str:
        """Prose, where only a known secret or something shaped like a key counts."""
        text = salted(text)
        known = [each for each in (*self._known, *self.found.values()) if each in text]
        if not ((candidates := _key_candidates(text)) or known):
            return text
        secrets = {*filter(_is_distinctive, known), *filter(_looks_random, candidates)}
        for secret in sorted(secrets, key=len, reverse=True):
            if secret in text:
                text = text.replace(secret, self._mask(secret))
        return text

    def url(self, url: str) -> str:
        """Also text that holds a URL, such as a lane's label."""
        if "://" in url:
            url = _URL_PASSWORD.sub(lambda part: part[1] + self._mask(part[2]), url)
            url = _PARAMETER.sub(lambda part: f"{part[1]}={self.header(part[1], part[2])}", url)
        return self.text(url)

    def header(self, name: str, value: str) -> str:
        return self._credential(value) if is_secret_name(name, True) else self.text(value)

    def json(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A loop, since extra JSON may be nested deeper than Python recurses."""
        result = dict(fields)
        waiting: list[tuple[Any, str, bool]] = [(result, "", False)]
        while waiting:
            holder, holder_name, in_headers = waiting.pop()
            for place, name in _names(holder, holder_name, in_headers):
                value = holder[place]
                if isinstance(value, str):
                    holder[place] = self._field(name, value, in_headers)
                elif isinstance(value, dict | list):
                    holder[place] = value.copy()
                    waiting.append((holder[place], name, bool(_HEADER_HOLDER.search(name.lower()))))
        return result

    def _field(self, name: str, value: str, in_headers: bool) -> str:
        if is_secret_name(name, in_headers) or re.fullmatch(r"Bearer \S{8,}", value):
            return self._credential(value)
        if in_headers and (line := _HEADER_LINE.fullmatch(value)) and "://" not in value:
            return line[1] + line[2] + self.header(line[1], line[3])
        return self.url(value)

    def _credential(self, value: str) -> str:
        scheme = _SCHEME.match(value)
        assert scheme
        return scheme[0] + self._mask(value[scheme.end() :])

    def _mask(self, secret: str) -> str:
        if is_placeholder(secret) or MASK in secret:
            return salted(secret)
        self.found[mask_for(secret)] = secret
        return mask_for(secret)


def _is_distinctive(secret: str) -> bool:
    """A password that is a plain word must not be struck from every sentence that uses it."""
    return len(secret) >= (12 if secret.isalpha() else SHORTEST_SECRET)


def _names(holder: Any, holder_name: str, in_headers: bool) -> list[tuple[Any, str]]:
    """Each key or index of a JSON object or list, with the name that says what its value is."""
    if isinstance(holder, list):
        is_pair = in_headers and len(holder) == 2 and isinstance(holder[0], str)
        if is_pair and re.fullmatch(r"[A-Za-z_-]+", holder[0]):
            return [(0, ""), (1, holder[0])]
        return [(index, holder_name) for index in range(len(holder))]
    names = {key: key for key in holder}
    if "value" in holder:  # as in {"name": "Authorization", "value": "…"}
        label = next((key for key in ("name", "key") if isinstance(holder.get(key), str)), None)
        names |= {label: "", "value": holder[label]} if label else {"value": holder_name}
    return list(names.items())
