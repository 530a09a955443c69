"""Network exceptions as causes that a person can act on."""

import ssl

import httpx

from tpsgui.protocols.errors import StreamError
from tpsgui.system.addresses import origin
from tpsgui.system.network import reason_for


def network_failure(error: Exception, url: str, proxied: bool, sent: bool) -> StreamError:
    place = origin(url)
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = getattr(error, "verify_message", error)
        return StreamError("tls", f"The certificate of {place} is not trusted: {reason}")
    if isinstance(error, ssl.SSLError):
        return StreamError("tls", f"TLS with {place} failed: {error.reason or error}")
    if isinstance(error, httpx.ProxyError) or (proxied and not sent):
        return StreamError("proxy", f"The proxy did not connect to {place}: {reason_for(error)}")
    if not sent:
        return StreamError("connection", f"Could not connect to {place}: {reason_for(error)}")
    if "disconnected" in str(error) or "closed connection" in str(error):
        return closed_early()
    return StreamError("bad_response", f"{place} did not answer in valid HTTP: {error}")


def closed_early() -> StreamError:
    return StreamError("cut", "The server closed the connection before the reply was complete")
