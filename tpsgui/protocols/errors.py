"""Why a request failed, from whatever the server sent."""

import html
import json
import re
from collections.abc import Mapping
from typing import Any

from tpsgui.protocols.fields import at, parse, string_at, well_formed

_STATUS_KINDS = {401: "auth", 402: "rate_limit", 403: "auth", 404: "not_found", 407: "proxy"}
_ABOUT_THE_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_ABOUT_QUOTA = re.compile(r"rate.?limit|throttl|quota|resource.exhausted|too many req", re.I)
_PAGE_TITLE = re.compile(r"<(?:title|h1)[^<>]*>([^<]{0,300})", re.IGNORECASE)


class StreamError(Exception):
    """Ends one lane. `kind` is a key of `failures.FAILURES`."""

    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind
        self.cause = well_formed(cause)


def error_text(body: Any) -> str:
    """The message, from the places where vendors put one."""
    for path in (("error", "message"), (0, "error", "message"), ("error",), ("message",)):
        if message := string_at(body, *path):
            return message
    found = at(body, "message") or at(body, "Message") or at(body, "detail") or body
    try:
        return found if isinstance(found, str) else json.dumps(found)
    except RecursionError:
        return "JSON that is nested too deep"


def error_in_stream(body: Any, label: str = "") -> StreamError:
    """For an error under HTTP 200. `label` is its name, if that travels outside the body."""
    throttled = _ABOUT_QUOTA.search(label + json.dumps(body)) or at(body, "error", "code") == 429
    return StreamError("rate_limit" if throttled else "stream", error_text(body))


def describe_body(body: bytes) -> str:
    if (parsed := parse(body)) is not None:
        return error_text(parsed)
    text = body.decode("utf-8", "replace").strip()
    if not text.startswith("<"):
        return text
    title = _PAGE_TITLE.search(text)
    return f'a web page titled "{html.unescape(title[1]).strip()}"' if title else "a web page"


def http_error(status: int, headers: Mapping[str, str], body: bytes) -> StreamError:
    if 300 <= status < 400:
        target = headers.get("location", "another address").partition("?")[0]
        return StreamError("redirect", f"HTTP {status} points to {target}, which was not followed")
    message = describe_body(body)
    if status == 429:
        kind = "rate_limit"
    elif status >= 500:
        kind = "server"
    elif status == 400 and _ABOUT_THE_KEY.search(message):  # Gemini's answer to a bad key
        kind = "auth"
    else:
        kind = _STATUS_KINDS.get(status, "bad_request")
    wait = headers.get("retry-after", "")
    advice = f" (retry after {wait}{' s' if wait.isdigit() else ''})" if wait else ""
    return StreamError(kind, f"HTTP {status}{advice}: {message or 'no reason given'}")


def noting_absent_key(error: StreamError, key_was_sent: bool) -> StreamError:
    """Servers call a missing key a wrong one, which sends people looking for a typo."""
    if error.kind != "auth" or key_was_sent:
        return error
    return StreamError("auth", f"No key was sent. {error.cause}")
