"""Loopback bypasses proxies, so these race model.test, a name that only our proxy resolves."""

import socket

import pytest

from tests.support.chat import reply
from tests.support.proxies import Babbler, Proxy
from tests.support.racing import run

pytestmark = pytest.mark.asyncio(loop_scope="module")

LANES = "openai-chat/m@http://model.test/v1", "openai-chat/m@https://model.test/v1"


@pytest.fixture
def use_proxy(racer, monkeypatch):
    def use(address):
        monkeypatch.setenv("ALL_PROXY", address)
        racer.engine.close()  # the next process reads the new environment

    return use


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
async def test_racing_through_a_proxy(racer, serve, tls, use_proxy, scheme):
    with Proxy(tls if scheme == "https" else None) as proxy:
        use_proxy(f"{scheme}://me:hunter2@127.0.0.1:{proxy.port}")
        for lane, context in zip(LANES, (None, tls), strict=True):
            proxy.target = serve(reply("far"), tls=context)
            found = await run(racer, lane, serve(reply("near")).lane())
            assert [(r["error"], r["answer"]) for r in found] == [(None, "far"), (None, "near")]
        assert proxy.hosts == ["model.test"] * 2
        login = b"\x02me\x07hunter2" if scheme == "socks5" else b"Basic bWU6aHVudGVyMg=="
        assert proxy.greetings.count(login) == 2
        assert "proxy-authorization" not in proxy.target.requests[0].headers


@pytest.mark.parametrize("scheme", ["http", "socks5", "gopher"])
async def test_a_broken_proxy_is_named_without_its_password(racer, use_proxy, scheme):
    with Babbler() as proxy:
        use_proxy(f"{scheme}://me:hunter2@127.0.0.1:{proxy.port}")
        (result,) = await run(racer, LANES[1])
    assert result["error_kind"] == "proxy" and "hunter2" not in result["error"]


async def test_a_proxy_that_is_down_is_blamed_and_not_the_server(racer, use_proxy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        use_proxy(f"http://me:hunter2@{address}")
        for result in await run(racer, *LANES):
            assert result["error"].startswith(f"The proxy at http://{address} is out of reach")
