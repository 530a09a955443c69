"""The system's certificates and proxies, for every connection that tpsgui makes."""

import functools
import os
import socket
import ssl
import sys
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import truststore

from tpsgui import __version__
from tpsgui.system.addresses import is_loopback

USER_AGENT = f"tpsgui/{__version__}"

_REASONS = (
    (socket.gaierror, "the host name was not found"),
    (ConnectionRefusedError, "the connection was refused"),
    (TimeoutError, "no answer in time"),
)
_LINUX_CERTIFICATES = (
    Path("/etc/ssl/certs/ca-certificates.crt"),  # Debian, Ubuntu, Arch
    Path("/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"),  # Fedora, Red Hat
    Path("/etc/ssl/ca-bundle.pem"),  # SUSE
    Path("/etc/ssl/cert.pem"),
)


def _certificates_unknown_to_openssl() -> Path | None:
    """A bundle's OpenSSL looks where the distribution that built it keeps certificates."""
    usual = ssl.get_default_verify_paths()
    if usual.cafile or {"SSL_CERT_FILE", "SSL_CERT_DIR"} & os.environ.keys():
        return None
    return next(filter(Path.is_file, _LINUX_CERTIFICATES), None)


@functools.cache
def tls_context() -> ssl.SSLContext:
    # On Linux truststore rereads OpenSSL's own store for each connection, inflating connect_s.
    if sys.platform == "linux" or "SSL_CERT_FILE" in os.environ:
        context = ssl.create_default_context()
        if certificates := _certificates_unknown_to_openssl():
            context.load_verify_locations(certificates)
        return context
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def proxy_for(url: str) -> httpx.Proxy | None:
    """The proxy that the environment or the system names. Loopback never uses one."""
    parts = urlsplit(url)
    proxies = urllib.request.getproxies()
    address = proxies.get(parts.scheme) or proxies.get("all")
    if not address or is_loopback(url) or urllib.request.proxy_bypass(parts.netloc):
        return None
    try:
        return httpx.Proxy(
            address if "://" in address else f"http://{address}",
            ssl_context=tls_context() if address.startswith("https://") else None,
        )
    except (ValueError, httpx.InvalidURL):
        # The library's message would quote the address, password included.
        raise httpx.ProxyError("its address must be http://, https:// or socks5://") from None


def plain_client(url: str, timeout_s: float) -> httpx.Client:
    """For requests that are not measured, such as model lists. It follows no redirect."""
    transport = httpx.HTTPTransport(verify=tls_context(), proxy=proxy_for(url))
    return httpx.Client(transport=transport, timeout=timeout_s, headers={"User-Agent": USER_AGENT})


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """It and those behind it, as libraries wrap the one that says what happened."""
    while error:
        yield error
        group = error.exceptions if isinstance(error, BaseExceptionGroup) else [None]
        error = group[0] or error.__cause__ or error.__context__


def reason_for(error: Exception) -> str:
    known = (said for each in causes(error) for kind, said in _REASONS if isinstance(each, kind))
    return next(known, str(error) or type(error).__name__)
