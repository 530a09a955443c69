"""The certificates that tpsgui trusts, and the one with which it may identify its user."""

import functools
import os
import ssl
import sys
from contextlib import suppress
from pathlib import Path

import truststore

from tpsgui.system.errors import UserError

_LINUX_CERTIFICATES = (
    Path("/etc/ssl/certs/ca-certificates.crt"),  # Debian, Ubuntu, Arch
    Path("/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"),  # Fedora, Red Hat
    Path("/etc/ssl/ca-bundle.pem"),  # SUSE
    Path("/etc/ssl/cert.pem"),
)


class ClientCertificateError(UserError):
    pass


def tls_context() -> ssl.SSLContext:
    # On Linux truststore rereads OpenSSL's own store for each connection, inflating connect_s.
    if sys.platform == "linux" or "SSL_CERT_FILE" in os.environ:
        return _openssl_context()
    # It holds a lock while the system checks a certificate, so no two connections share one.
    return _completed(truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


@functools.cache
def _openssl_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    if certificates := _certificates_unknown_to_openssl():
        context.load_verify_locations(certificates)
    if named := os.environ.get("SSL_CERT_FILE"):
        with suppress(OSError, ValueError):  # OpenSSL has read it if it is PEM; Windows exports DER
            context.load_verify_locations(cadata=Path(named).read_bytes())
    return _completed(context)


def certificate_file_fault() -> str:
    """Why SSL_CERT_FILE adds no certificate. OpenSSL passes over such a file in silence."""
    if not (named := os.environ.get("SSL_CERT_FILE")):
        return ""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        content = Path(named).read_bytes()
    except OSError as error:
        return f"SSL_CERT_FILE cannot be read: {error.strerror}"
    if b"CERTIFICATE-----" not in content:
        try:
            context.load_verify_locations(cadata=content)
        except (ssl.SSLError, ValueError):
            return "SSL_CERT_FILE holds no certificate"
    return ""


def _certificates_unknown_to_openssl() -> Path | None:
    """A bundle's OpenSSL looks where the distribution that built it keeps certificates."""
    usual = ssl.get_default_verify_paths()
    if usual.cafile or {"SSL_CERT_FILE", "SSL_CERT_DIR"} & os.environ.keys():
        return None
    return next(filter(Path.is_file, _LINUX_CERTIFICATES), None)


def _completed(context: ssl.SSLContext) -> ssl.SSLContext:
    context.set_alpn_protocols(["http/1.1"])
    if certificate := os.environ.get("TPSGUI_CLIENT_CERT"):
        key = os.environ.get("TPSGUI_CLIENT_KEY") or None
        # Without a password, even an empty one, OpenSSL would ask for it on the terminal.
        password = os.environ.get("TPSGUI_CLIENT_KEY_PASSWORD", "")
        try:
            context.load_cert_chain(certificate, key, password)
        except ssl.SSLError:
            raise ClientCertificateError(
                "TPSGUI_CLIENT_CERT and TPSGUI_CLIENT_KEY must name a certificate and its key, in "
                "PEM form. An encrypted key needs TPSGUI_CLIENT_KEY_PASSWORD."
            ) from None
        except OSError as error:
            raise ClientCertificateError(
                f"Cannot read TPSGUI_CLIENT_CERT or TPSGUI_CLIENT_KEY: {error.strerror}."
            ) from None
    return context
