"""What all of tpsgui's HTTP requests share, and the client of those that are not measured."""

import socket
import ssl
from collections.abc import Iterator
from typing import Any

import httpx

from tpsgui import __version__
from tpsgui.system.addresses import origin
from tpsgui.system.certificates import certificate_file_fault, tls_context
from tpsgui.system.proxies import proxy_for

USER_AGENT = f"tpsgui/{__version__}"
MOST_REDIRECTS = 5

_REASONS = (
    (socket.gaierror, "the host name was not found"),
    (ConnectionRefusedError, "the connection was refused"),
    (TimeoutError, "no answer in time"),
)


def transport_options(url: str) -> dict[str, Any]:
    """For httpx's own transports: the certificates, and the proxy for this address."""
    context, proxy = tls_context(), proxy_for(url)
    if proxy and proxy.url.scheme == "https":
        proxy.ssl_context = context
    return {"verify": context, "proxy": proxy}


def plain_client(url: str, timeout_s: float) -> httpx.Client:
    """For requests that are not measured, such as a download. It follows no redirect."""
    transport = httpx.HTTPTransport(**transport_options(url))
    return httpx.Client(transport=transport, timeout=timeout_s, headers={"User-Agent": USER_AGENT})


def redirect_to_follow(response: httpx.Response) -> httpx.URL | None:
    """Only within one origin, since httpx would send a key on in any header but Authorization."""
    asked, following = response.request, response.next_request
    if following is None or following.method != asked.method or following.url.userinfo:
        return None
    try:
        return following.url if origin(str(following.url)) == origin(str(asked.url)) else None
    except ValueError:  # such as a port out of range
        return None


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """It and those behind it, as libraries wrap the one that says what happened."""
    while error:
        yield error
        group = error.exceptions if isinstance(error, BaseExceptionGroup) else [None]
        error = group[0] or error.__cause__ or error.__context__


def absent_proxy(error: Exception, url: str) -> str:
    """The proxy's origin, without its login, if it is the proxy that could not be reached."""
    is_absent = any(isinstance(e, socket.gaierror | ConnectionRefusedError) for e in causes(error))
    proxy = proxy_for(url) if is_absent else None
    return _place_of(proxy) if proxy else ""


def tls_cause(error: Exception, url: str) -> str:
    """Empty unless TLS failed."""
    failed = next((each for each in causes(error) if isinstance(each, ssl.SSLError)), None)
    if failed is None:
        return ""
    place, proxy = origin(url), proxy_for(url)
    if proxy and proxy.url.scheme == "https":
        place = f"the proxy at {_place_of(proxy)} or {place}"
    if not isinstance(failed, ssl.SSLCertVerificationError):
        return f"TLS with {place} failed: {getattr(failed, 'reason', None) or failed}"
    why = str(getattr(failed, "verify_message", failed)).rstrip(".")
    cause = f"The certificate of {place} is not trusted: {why}"
    return f"{cause}. {fault}" if (fault := certificate_file_fault()) else cause


def _place_of(proxy: httpx.Proxy) -> str:
    return f"{proxy.url.scheme}://{proxy.url.netloc.decode()}"


def reason_for(error: Exception) -> str:
    known = (said for each in causes(error) for kind, said in _REASONS if isinstance(each, kind))
    return next(known, str(error) or type(error).__name__)
