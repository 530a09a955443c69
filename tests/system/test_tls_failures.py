"""Each way for TLS to fail gets its own cause and remedy, in a race and in a model list."""

import ssl
from datetime import UTC, datetime

import httpx
import pytest

from tests.support.chat import reply
from tpsgui.engine.failures import network_failure
from tpsgui.measure.events import End
from tpsgui.system import certificates
from tpsgui.system.network import causes, plain_client, tls_cause
from tpsgui.text.failures import failure_message


@pytest.fixture
def trust(monkeypatch, tmp_path):
    def trust(content):
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.cer"))
        if content is not None:
            (tmp_path / "company.cer").write_bytes(content)
        certificates._openssl_context.cache_clear()

    yield trust
    certificates._openssl_context.cache_clear()


def message_from(url):
    with pytest.raises(httpx.TransportError) as raised, plain_client(url, 5) as client:
        client.post(url, content=b"{}")
    cause = tls_cause(raised.value, url)
    bare = next(each for each in causes(raised.value) if isinstance(each, ssl.SSLError))
    assert network_failure(bare, url, None, False).cause == cause
    return failure_message(End(0.0, "error", "tls", cause))


def test_a_company_certificate_as_windows_exports_it(serve, tls, authority, trust):
    trust(ssl.PEM_cert_to_DER_cert(authority.cert_pem.bytes().decode()))
    url = serve(reply("a"), tls=tls).origin
    with plain_client(url, 5) as client:
        assert client.post(url, content=b"{}").is_success
    assert not certificates.certificate_file_fault()


@pytest.mark.parametrize(
    ("content", "said"), [(None, "cannot be read"), (b"", "holds no"), (b"<html>", "holds no")]
)
def test_a_useless_certificate_file_is_named(serve, tls, trust, content, said):
    trust(content)
    assert f"SSL_CERT_FILE {said}" in message_from(serve(reply("a"), tls=tls).origin)


@pytest.mark.parametrize(
    ("name", "year", "asks", "remedy"),
    [
        ("other.test", 2999, ssl.CERT_NONE, "Use a name that"),
        ("127.0.0.1", 2001, ssl.CERT_NONE, "renew the certificate"),
        ("127.0.0.1", 2999, ssl.CERT_REQUIRED, "TPSGUI_CLIENT_CERT"),
    ],
)
def test_the_remedy_fits_the_refusal(serve, authority, trust, name, year, asks, remedy):
    trust(authority.cert_pem.bytes())
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.maximum_version, context.verify_mode = ssl.TLSVersion.TLSv1_2, asks
    authority.issue_cert(name, not_after=datetime(year, 1, 1, tzinfo=UTC)).configure_cert(context)
    message = message_from(serve(reply("a"), tls=context).origin)
    assert remedy in message and "SSL_CERT_FILE" not in message


def test_a_plain_proxy_named_with_https_is_blamed(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "https://bob:secret@proxy.test:3128")
    error = ssl.SSLError()
    error.reason = "WRONG_VERSION_NUMBER"
    message = failure_message(End(0.0, "error", "tls", tls_cause(error, "https://far.test/v1")))
    assert "the proxy at https://proxy.test:3128" in message and "take http://" in message
    assert "secret" not in message
