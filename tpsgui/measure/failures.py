"""Each kind of failed request: its title, and what the user can do about it."""

from tpsgui.measure.events import End

FAILURES = {
    "connection": ("No connection", "Check the address, and that the server is running."),
    "tls": (
        "TLS failed",
        "Check that the server speaks HTTPS. Add a company certificate to the system's store, or "
        "name it in SSL_CERT_FILE.",
    ),
    "proxy": ("Proxy failed", "Check the system's proxy settings, HTTPS_PROXY and NO_PROXY."),
    "auth": (
        "Key problem",
        "Paste a valid key under Providers (in a terminal: tpsgui providers key), or check "
        "its environment variable.",
    ),
    "rate_limit": ("Rate limited", "Wait and try again, or check the account's quota."),
    "not_found": (
        "Not found",
        "Check the model's name. If that is right, check the base URL's path.",
    ),
    "bad_request": ("Request refused", "Check the model's name and the lane's settings."),
    "server": ("Server error", "The fault is at the provider. Try again shortly."),
    "redirect": ("Redirected", "If you trust that address, use it as the base URL."),
    "bad_response": (
        "Unreadable reply",
        "Check the base URL and the protocol, and whether a gateway or login page is in the way.",
    ),
    "stream": ("Error in the stream", "The provider reported this. Try again."),
    "cut": ("Stream cut", "Try again. If it recurs, look for a gateway with a short timeout."),
    "timeout": ("Timed out", "Try again, or allow a longer wait for text."),
    "limit": ("Too large", "Check that the address is a model server, or set a token limit."),
    "engine": ("Not measured", "Race again; the measuring process restarts by itself."),
}


def failure_title(end: End) -> str:
    return FAILURES.get(end.error_kind or "", ("Failed", ""))[0]


def failure_message(end: End | None) -> str | None:
    """The cause, then what to do."""
    if end is None or end.status != "error":
        return None
    cause = (end.cause or "").rstrip()
    remedy = FAILURES.get(end.error_kind or "", ("", ""))[1]
    return f"{cause}{'' if cause.endswith(('.', '!', '?')) else '.'} {remedy}".strip()
