"""Each kind of failed request: its title, and what the user can do about it."""

import re

from tpsgui.measure.events import End
from tpsgui.text.phrases import printable

FAILURES = {
    "connection": ("No connection", "Check the address, and that the server is running."),
    "tls": (
        "TLS failed",
        "Check that the server speaks HTTPS, and that no firewall is in the way.",
    ),
    "proxy": ("Proxy failed", "Check the system's proxy settings, HTTPS_PROXY and NO_PROXY."),
    "blocked": (
        "Blocked",
        "The key was not checked. Ask whoever runs your network to allow this address, or try "
        "another network.",
    ),
    "auth": (
        "Key problem",
        "Paste a valid key under Providers (in a terminal: tpsgui providers key), or check "
        "its environment variable.",
    ),
    "rate_limit": ("Rate limited", "Wait and try again, or check the account's quota."),
    "credit": ("Out of credit", "Add credit to the account, or check its billing settings."),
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
    "timeout": ("Timed out", "Try again, or set a longer timeout."),
    "limit": ("Too large", "Check that the address is a model server, or set a token limit."),
    "engine": ("Not measured", "The provider is not at fault. Race again."),
}

_REFUSALS = ("auth", "rate_limit", "credit", "not_found", "bad_request", "stream")
# What servers say when their status alone would get the wrong remedy. The first match is used.
_REMEDIES_BY_CAUSE = {
    r"anthropic-workspace-id": (
        "Enter the workspace's ID under Providers (in a terminal: tpsgui providers add anthropic "
        "--set workspace=ID), or use a key that belongs to one workspace."
    ),
    r"request too large.*per min": (
        "The prompt and the token limit together exceed the account's quota of tokens per minute, "
        "so waiting will not help. Set a lower token limit, shorten the prompt or upgrade the plan."
    ),
    r"quota exceeded.*limit: 0\b": (
        "The account's plan has no quota for this model. Turn on billing, or choose another model."
    ),
    r"can only afford|fewer max_tokens": (
        "Credit is checked against the longest reply allowed. Set a lower token limit, or add "
        "credit."
    ),
    r"only (supported|available) (in|on|via|through) (the )?(/?v1/)?responses|use /?v1/responses": (
        "This model needs the Responses protocol. For OpenAI, choose the provider OpenAI Responses "
        "(openai-responses/MODEL). Elsewhere, add an endpoint with that protocol."
    ),
    r"not a chat model|does not support chat": "This model cannot chat. Choose a chat model.",
    r"non-serverless": (
        "This model runs only on a dedicated endpoint. Start one at the provider, or choose a "
        "serverless model."
    ),
    r"on-demand throughput": (
        'Use the inference profile of this model, whose name starts like "us." or "global.".'
    ),
    r"unity (ai )?gateway": (
        "Under Providers, set the base URL to https://HOST/ai-gateway/mlflow/v1, and name the "
        "model as the gateway does (system.ai.MODEL)."
    ),
    r"decommissioned|model\b.{0,80}(has been (deprecated|retired)|no longer available)": (
        "The provider has retired this model. Choose a current one."
    ),
    r"(location|territory) (is )?not supported": (
        "The provider does not serve the country that the request came from."
    ),
    r"must be verified|(not|n't) have access to (the )?model": (
        "Check the model's name, and ask for access to the model in the provider's console."
    ),
    r"context.(length|window|size)|prompt is too long|HTTP 413(?!.*per (min|hour|day))": (
        "Shorten the prompt, set a lower token limit, or choose a model with a longer context."
    ),
    r"HTTP 4(00|22).*\btemperature\b": "Leave the temperature unset for this model.",
    r"HTTP 4(00|22).*budget_tokens.*max_tokens|max_tokens.*greater than.*budget_tokens": (
        "Set a token limit above the thinking budget, or choose a lower reasoning effort."
    ),
    r"HTTP 4(00|22).*(reasoning.effort|thinking[._ ]?(type|level|budget)|support thinking)": (
        "Choose another reasoning effort for this lane, or leave it unset."
    ),
}
_REMEDIES_ON_THE_WAY = {
    r"names no address": "Check the base URL, and the gateway's rules.",
    r"redirected the request more than": "Check the base URL, and the gateway's rules for a loop.",
    r"\b407\b|username/password|no acceptable methods": (
        "The proxy wants a login, or refused yours. Set HTTPS_PROXY and HTTP_PROXY to "
        "http://USER:PASSWORD@HOST:PORT. NTLM and Kerberos need a local relay, such as Px."
    ),
    r"TPSGUI_CLIENT|SSL_CERT_FILE": "Correct the variable, and start tpsgui again.",
    r"CERTIFICATE_REQUIRED|ALERT_(BAD_CERTIFICATE|UNKNOWN_CA)": (
        "The server wants a client certificate that it trusts. Name yours in TPSGUI_CLIENT_CERT."
    ),
    r"ALERT_HANDSHAKE_FAILURE": (  # all that TLS 1.2 says of a missing client certificate
        "If the server wants a client certificate, name yours in TPSGUI_CLIENT_CERT. Otherwise "
        "check the host's name."
    ),
    r"the proxy at https:.*(WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE)": (
        "Most proxies take http://, even in HTTPS_PROXY."
    ),
    r"WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE": (
        "The answer was not HTTPS. Check the port, and whether the base URL should start with "
        "http://."
    ),
    r"not trusted: .*(mismatch|not valid for)": "Use a name that the certificate is made out to.",
    r"not trusted: .*(expired|not yet valid)": (
        "Check this computer's clock, or ask whoever runs the server to renew the certificate."
    ),
    r"not trusted": "Add a company certificate to the system's store, or name it in SSL_CERT_FILE.",
    r"(connect to|reach) https:.*(name was not found|no answer in time)": (
        "Check the address and your network. If a PAC file sets your company's proxy, name that "
        "proxy in HTTPS_PROXY."
    ),
}


def failure_title(end: End) -> str:
    return FAILURES.get(end.error_kind or "", ("Failed", ""))[0]


def failure_message(end: End | None) -> str | None:
    """The cause, then what to do."""
    if end is None or end.status != "error":
        return None
    cause = printable(end.cause or "").rstrip()
    remedy = _remedy(end.error_kind or "", cause)
    return f"{cause}{'' if cause.endswith(('.', '!', '?')) else '.'} {remedy}".strip()


def _remedy(kind: str, cause: str) -> str:
    remedies = {}
    if kind in _REFUSALS:
        remedies = _REMEDIES_BY_CAUSE
    elif kind in ("connection", "proxy", "tls", "redirect"):
        remedies = _REMEDIES_ON_THE_WAY
    for pattern, remedy in remedies.items():
        if re.search(pattern, cause, re.IGNORECASE):
            return remedy
    return FAILURES.get(kind, ("", ""))[1]
