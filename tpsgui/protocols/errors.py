"""Why a request failed, from whatever the server sent."""

import html
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from tpsgui.protocols.fields import at, list_at, parse, string_at, well_formed

_STATUS_KINDS = {401: "auth", 403: "auth", 404: "not_found", 407: "proxy", 408: "server"}
_ABOUT_THE_KEY = re.compile(r"api[ _-]?key|anthropic-workspace-id", re.IGNORECASE)
_ABOUT_QUOTA = re.compile(r"rate.?limit|throttl|quota|resource.exhausted|too many req", re.I)
# Not "check your plan and billing details", which Gemini says of its limits for a minute too.
_ABOUT_CREDIT = re.compile(
    r"insufficient.(quota|balance|credit|funds)|credit balance is too low|requires more credits",
    re.IGNORECASE,
)
_RETRY_DELAY = re.compile(r'retryDelay\\*"\s*:\s*\\*"(\d{1,6}(?:\.\d{1,9})?)s')
_PAGE = re.compile(r"<(html|head|body|title|h1)\b", re.IGNORECASE)
_FORWARD_PROXY = re.compile(r"squid|tinyproxy|privoxy|zscaler|mitmproxy", re.IGNORECASE)
_PAGE_TITLE = re.compile(r"<(?:title|h1)[^<>]*>([^<]{0,300})", re.IGNORECASE)
_MESSAGE_FIELDS = (
    *("error", "errors", "message", "Message", "error_message", "errorMessage", "detail"),
    *("msg", "base_resp", "status_msg"),
)
_DEEPEST_MESSAGE = 8
_MOST_MESSAGES = 5


class StreamError(Exception):
    """Ends one lane. `kind` is a key of `failures.FAILURES`."""

    def __init__(self, kind: str, cause: str, wait_s: float = 0.0) -> None:
        super().__init__(cause)
        self.kind = kind
        self.cause = well_formed(cause)
        self.wait_s = wait_s
        """How long the error's body asks clients to wait before the next request."""


def error_text(body: Any) -> str:
    """The server's own words, from wherever vendors put them, or else the whole body."""
    return _message_in(body, _DEEPEST_MESSAGE) or _as_text(body)


def _as_text(body: Any) -> str:
    try:
        return body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
    except RecursionError:
        return "JSON that is nested too deep"


def _message_in(value: Any, depth: int) -> str:
    if depth == 0:
        return ""
    if isinstance(value, str):
        # Gateways pass their upstream's whole body on as a string.
        return _message_in(_parsed_if_json(value), depth - 1) or value.strip()
    if isinstance(value, list):
        return _joined("; ", [_message_in(each, depth - 1) for each in value[:_MOST_MESSAGES]])
    if not isinstance(value, dict):
        return ""
    # A validation error names its field in `loc`, and OpenRouter gives the cause in `metadata`.
    field = ".".join(str(step) for step in list_at(value, "loc") if isinstance(step, str | int))
    words = [_message_in(value.get(name), depth - 1) for name in _MESSAGE_FIELDS]
    if raw := at(value, "metadata", "raw"):
        upstream = string_at(value, "metadata", "provider_name")
        words += [upstream, _message_in(raw, depth - 1) or _as_text(raw)]
    return _joined(": ", [field, *words]) if any(words) else ""


def _parsed_if_json(text: str) -> Any:
    return parse(well_formed(text).encode()) if text.lstrip().startswith(("{", "[")) else None


def _joined(separator: str, parts: list[str]) -> str:
    return separator.join(dict.fromkeys(filter(None, parts)))


def _named_wait_s(body_text: str) -> float:
    """Google's `RetryInfo`, also where a router has quoted it inside a string."""
    found = _RETRY_DELAY.search(body_text)
    return float(found[1]) if found else 0.0


def error_in_stream(body: Any, label: str = "") -> StreamError:
    """For an error under HTTP 200. `label` is its name, if that travels outside the body."""
    text, code = label + _as_text(body), at(body, "error", "code")
    if code == 402 or _ABOUT_CREDIT.search(text):
        kind = "credit"
    else:
        kind = "rate_limit" if code == 429 or _ABOUT_QUOTA.search(text) else "stream"
    return StreamError(kind, error_text(body), _named_wait_s(text))


def describe_body(body: bytes) -> str:
    if (parsed := parse(body)) is not None:
        return error_text(parsed)
    text = body.decode("utf-8", "replace").lstrip("\ufeff").strip()
    if not text.startswith("<"):
        return text
    title = _PAGE_TITLE.search(text)
    return f'a web page titled "{html.unescape(title[1]).strip()}"' if title else "a web page"


def _redirect_target(location: str, url: str) -> str:
    """A whole address, since the advice is to use it. A login or a query may be secret."""
    with suppress(ValueError):
        location = urljoin(re.sub(r"//[^/]*@", "//", url, count=1), location)
    return location.partition("?")[0]


def http_error(status: int, headers: Mapping[str, str], body: bytes, url: str = "") -> StreamError:
    """`url` is the one that was asked for."""
    if 300 <= status < 400:
        location = headers.get("location")
        if not location:
            return StreamError("redirect", f"HTTP {status} is a redirect, but names no address")
        target = _redirect_target(location, url)
        return StreamError("redirect", f"HTTP {status} points to {target}, which was not followed")
    message, text = describe_body(body), body.decode("utf-8", "replace")
    is_page = message.startswith("a web page") and _PAGE.search(text)  # AWS refuses in XML
    if is_page and (refusal := _refusal_on_the_way(status, headers, message)):
        return refusal
    if status == 402 or (status in (400, 403, 429) and _ABOUT_CREDIT.search(text)):
        kind = "credit"
    elif status == 429 or (status == 413 and _ABOUT_QUOTA.search(text)):  # Groq sends 413
        kind = "rate_limit"
    elif status >= 500:
        kind = "server"
    # Gemini's answer to a bad key. A message may go on to quote the request.
    elif status == 400 and _ABOUT_THE_KEY.search(message.partition('{"')[0]):
        kind = "auth"
    else:
        kind = _STATUS_KINDS.get(status, "bad_request")
    wait_s = _named_wait_s(text)
    wait = headers.get("retry-after") or (str(math.ceil(wait_s)) if wait_s else "")
    advice = f" (retry after {wait}{' s' if wait.isdigit() else ''})" if wait else ""
    return StreamError(kind, f"HTTP {status}{advice}: {message or 'no reason given'}", wait_s)


def _refusal_on_the_way(status: int, headers: Mapping[str, str], page: str) -> StreamError | None:
    """Model servers refuse in JSON, so a web page comes from something in front of them."""
    if status in (403, 451):
        return StreamError("blocked", f"HTTP {status}: a proxy or firewall answered with {page}")
    if status >= 500 and _FORWARD_PROXY.match(headers.get("server", "")):
        return StreamError("proxy", f"HTTP {status}: the proxy answered with {page}")
    return None


def proxy_failure(place: str, reason: str, absent_proxy: str = "") -> StreamError:
    """For a tunnel that did not open. httpcore gives the proxy's status as the reason."""
    if absent_proxy:
        return StreamError("proxy", f"The proxy at {absent_proxy} is out of reach: {reason}")
    if reason.startswith(("403", "451")) or "not allowed by ruleset" in reason:
        return StreamError("blocked", f"The proxy does not allow {place}: {reason}")
    return StreamError("proxy", f"The proxy did not connect to {place}: {reason}")


def noting_absent_key(error: StreamError, key_was_sent: bool) -> StreamError:
    """Servers call a missing key a wrong one, which sends people looking for a typo."""
    if error.kind != "auth" or key_was_sent:
        return error
    return StreamError("auth", f"No key was sent. {error.cause}")
