from urllib.parse import quote

import pytest

from tpsgui.system.addresses import crosses_network_unencrypted, origin
from tpsgui.system.masking import Masker
from tpsgui.system.proxies import proxy_for

KEY = "sk-test/0123456789abcdef"


def test_an_origin_has_one_spelling():
    assert origin("HTTPS://Model.Test:443/v1?a=b") == "https://model.test"
    assert origin("http://[::1]:8080/v1") == "http://[::1]:8080"


def test_only_plain_http_beyond_loopback_is_exposed():
    urls = "http://localhost", "http://[::1]", "https://a.test", "http://localhost.a.test"
    assert list(map(crosses_network_unencrypted, urls)) == [False, False, False, True]


def test_who_goes_through_the_proxy(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", "near.test")
    assert proxy_for("https://far.test").url == "http://proxy.test:3128"
    assert not any(map(proxy_for, ["https://near.test", "https://127.0.0.1", "http://far.test"]))


@pytest.mark.parametrize(
    ("exception", "spared", "proxied"),
    [
        ("10.0.0.0/8", "10.1.2.3:8000", "11.1.2.3"),
        ("192.168.*", "192.168.1.2:8000", "192.168.far.test"),
        ("10.*.*.*", "10.1.2.3", "100.1.2.3"),
        ("*.corp.test", "a.b.corp.test", "notcorp.test"),
        (".Corp.test", "corp.test", "corp.test.far.test"),
        ("corp.test:443", "llm.corp.test", "llm.corp.test:8443"),
        ("fd00::/8", "[fd12::1]:8000", "[fe12::1]"),
        ("[fd00::1]", "[fd00::1]", "[fd00::2]"),
    ],
)
def test_exceptions_to_the_proxy(monkeypatch, exception, spared, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", f"other.test, {exception},")
    assert not proxy_for(f"https://{spared}/v1") and proxy_for(f"https://{proxied}/v1")


@pytest.mark.parametrize("scheme", ["", "http://"])
@pytest.mark.parametrize("password", ["2024#x", "a/b?c", "p@ss:w", "a://b", "50%"])
def test_a_proxys_password_may_be_typed_as_it_is_or_escaped(monkeypatch, scheme, password):
    for typed in (password, quote(password, safe="")):
        monkeypatch.setenv("HTTPS_PROXY", f"{scheme}CORP\\bob:{typed}@proxy.test:3128")
        proxy = proxy_for("https://far.test")
        assert (proxy.url, proxy.auth) == ("http://proxy.test:3128", ("CORP\\bob", password))


def test_a_key_is_masked_whole_shortened_or_encoded():
    for echo in (KEY, KEY[:16], KEY.replace("/", "%2F")):
        assert Masker([KEY]).whole(f"bad key {echo}.") == "bad key ••••."


def test_a_streamed_key_shows_only_how_it_starts():
    text = f"a {KEY} b"
    for pieces in (text, *((text[:n], text[n:]) for n in range(len(text)))):
        shown = "".join(map(Masker([KEY]).piece, pieces))
        assert (shown[:2], shown[8:]) == ("a ", "•" * (len(KEY) - 6) + " b")
