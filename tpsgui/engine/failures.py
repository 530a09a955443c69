"""Network exceptions as causes that a person can act on."""

import errno
import ssl

import httpx

from tpsgui.protocols.errors import StreamError
from tpsgui.system.addresses import origin
from tpsgui.system.network import causes, reason_for

_SHORTAGES = {
    errno.EMFILE: "open files (see ulimit -n)",
    errno.ENFILE: "open files",
    errno.EADDRNOTAVAIL: "network ports",
    errno.EADDRINUSE: "network ports",
    errno.ENOBUFS: "memory for connections",
    errno.ENOMEM: "memory",
    10024: "open files",  # Windows' WSAEMFILE
}


def shortage(error: BaseException) -> StreamError | None:
    """The failure to report if this computer ran out of something."""
    for each in causes(error):
        code = each.errno if isinstance(each, OSError) else None
        if lacking := _SHORTAGES.get(errno.ENOMEM if isinstance(each, MemoryError) else code or 0):
            return StreamError("engine", f"This computer ran out of {lacking}")
    return None


def engine_failure(error: BaseException) -> StreamError:
    return shortage(error) or StreamError("engine", f"Unexpected {type(error).__name__}: {error}")


def network_failure(error: Exception, url: str, proxied: bool, sent: bool) -> StreamError:
    place = origin(url)
    if not isinstance(error, ssl.SSLError) and (ours := shortage(error)):
        return ours
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = getattr(error, "verify_message", error)
        return StreamError("tls", f"The certificate of {place} is not trusted: {reason}")
    if isinstance(error, ssl.SSLError):
        return StreamError("tls", f"TLS with {place} failed: {error.reason or error}")
    if isinstance(error, httpx.ProxyError) or (proxied and not sent):
        return StreamError("proxy", f"The proxy did not connect to {place}: {reason_for(error)}")
    if not sent:
        return StreamError("connection", f"Could not connect to {place}: {reason_for(error)}")
    return StreamError("bad_response", f"{place} did not answer in valid HTTP: {error}")
