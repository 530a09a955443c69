"""Network exceptions as causes that a person can act on."""

import errno
import ssl

import httpcore
import httpx
from socksio import SOCKSError

from tpsgui.engine.connection import Connection
from tpsgui.protocols.errors import StreamError, proxy_failure
from tpsgui.system.addresses import origin
from tpsgui.system.certificates import ClientCertificateError
from tpsgui.system.network import absent_proxy, causes, reason_for, tls_cause

NETWORK_ERRORS = (
    OSError,
    UnicodeEncodeError,
    ClientCertificateError,
    SOCKSError,
    httpcore.ProtocolError,
    httpcore.ProxyError,
    httpx.InvalidURL,  # these two for the address in a redirect
    httpx.RemoteProtocolError,
    httpx.ProxyError,
)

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


def network_failure(
    error: Exception, url: str, connection: Connection | None, sent: bool
) -> StreamError:
    place, reason = origin(url), reason_for(error)
    if isinstance(error, httpcore.LocalProtocolError | UnicodeEncodeError):  # they quote the key
        cause = "A key or header holds a character that HTTP does not allow"
        return StreamError("bad_request", cause)
    if isinstance(error, ClientCertificateError):
        return StreamError("tls", str(error))
    if isinstance(error, ssl.SSLError):
        return StreamError("tls", tls_cause(error, url))
    if ours := shortage(error):
        return ours
    if isinstance(error, httpx.ProxyError) or (connection and connection.is_proxied and not sent):
        return proxy_failure(place, reason, absent_proxy(error, url))
    if not sent or isinstance(error, OSError):
        return StreamError("connection", f"Could not connect to {place}: {reason}")
    if connection and connection.stream.is_drained:
        return StreamError("cut", "The server closed the connection before the reply was complete")
    return StreamError("bad_response", f"{place} did not answer in valid HTTP: {error}")
