"""Opens connections, directly or through a proxy, and keeps idle ones for the next request."""

import asyncio
import base64
import functools
import time
from collections import defaultdict
from dataclasses import dataclass, field

import h11
import httpx
from socksio import socks5

from tpsgui.engine.connection import Connection
from tpsgui.engine.http import read_head, request_bytes
from tpsgui.engine.lag import LoopLagMonitor
from tpsgui.system.addresses import DEFAULT_PORTS
from tpsgui.system.network import proxy_for, tls_context

# Many servers close an idle connection after 5 s, and a router may drop an old one silently.
_IDLE_S = 4.0
_PROXY_SETTINGS_GOOD_FOR_S = 10
_SOCKS_PORT = 1080
_MOST_OPENING = 32


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int


@dataclass(frozen=True)
class Route:
    """The way to a server. Requests with equal routes can share connections."""

    server: Address
    proxy: Address | None
    proxy_login: tuple[bytes, bytes] | None = field(repr=False)

    @property
    def is_forwarded(self) -> bool:
        """An HTTP proxy is given plain requests themselves, and a tunnel for the rest."""
        return bool(self.proxy and self.proxy.scheme in DEFAULT_PORTS) and (
            self.server.scheme == "http"
        )

    def proxy_headers(self) -> dict[str, str]:
        if not self.proxy_login:
            return {}
        login = base64.b64encode(b":".join(self.proxy_login)).decode()
        return {"Proxy-Authorization": f"Basic {login}"}


def route_to(url: str) -> tuple[Route, bytes, dict[str, str]]:
    """The URL's route, and the target and headers that a request on that route needs."""
    return _route_to(url, time.monotonic() // _PROXY_SETTINGS_GOOD_FOR_S)


@functools.lru_cache(maxsize=64)  # reading the system's proxies takes longer than a whole request
def _route_to(url: str, _period: float) -> tuple[Route, bytes, dict[str, str]]:
    parts, proxy = httpx.URL(url), proxy_for(url)
    route = Route(
        _address(parts), _address(proxy.url) if proxy else None, proxy.raw_auth if proxy else None
    )
    host = {"Host": parts.netloc.decode()}
    if route.is_forwarded:
        return route, b"http://" + parts.netloc + parts.raw_path, host | route.proxy_headers()
    return route, parts.raw_path, host


def _address(url: httpx.URL) -> Address:
    port = url.port or DEFAULT_PORTS.get(url.scheme, _SOCKS_PORT)
    return Address(url.scheme, url.raw_host.decode(), port)


class ConnectionPool:
    def __init__(self, monitor: LoopLagMonitor) -> None:
        self._monitor = monitor
        self._idle: dict[Route, dict[Connection, tuple[asyncio.TimerHandle, float]]]
        self._idle = defaultdict(dict)
        self._opening: dict[Route, asyncio.Semaphore]
        self._opening = defaultdict(lambda: asyncio.Semaphore(_MOST_OPENING))

    def take(self, route: Route) -> Connection | None:
        """The idle connection that was used last, if any is still open."""
        while idle := self._idle.get(route):
            connection, (expiry, since_s) = idle.popitem()
            expiry.cancel()
            # The timer stands still while the computer sleeps.
            if connection.is_idle and time.time() - since_s < _IDLE_S:
                return connection
            connection.close()
        return None

    def keep(self, route: Route, connection: Connection) -> None:
        connection.connect_s = 0.0
        expiry = asyncio.get_running_loop().call_later(_IDLE_S, self._expire, route, connection)
        self._idle[route][connection] = expiry, time.time()

    async def connect_in_turn(self, route: Route) -> Connection:
        """Opens a few at a time, and takes one that has come free during the wait.

        Otherwise a computer that falls behind would start ever more handshakes, and never catch up.
        """
        async with self._opening[route]:
            return self.take(route) or await self.connect(route)

    async def connect(self, route: Route) -> Connection:
        first, began_s = route.proxy or route.server, time.perf_counter()
        connection = await Connection.open(first.host, first.port, self._monitor)
        try:
            if first.scheme == "https":
                await connection.start_tls(tls_context(), first.host)
            if route.proxy and not route.is_forwarded:
                tunnel = _http_tunnel if first.scheme in DEFAULT_PORTS else _socks_tunnel
                await tunnel(connection, route)
                if route.server.scheme == "https":
                    await connection.start_tls(tls_context(), route.server.host)
        except BaseException:
            connection.close()
            raise
        connection.connect_s = time.perf_counter() - began_s
        return connection

    def _expire(self, route: Route, connection: Connection) -> None:
        del self._idle[route][connection]
        connection.close()


async def _http_tunnel(connection: Connection, route: Route) -> None:
    host, port = route.server.host, route.server.port
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    request = request_bytes("CONNECT", target.encode(), {"Host": target} | route.proxy_headers())
    await connection.write(request)
    head = await read_head(connection)
    if head is None:
        raise h11.RemoteProtocolError("it closed the connection")
    if not head.is_success:
        raise httpx.ProxyError(f"it answered HTTP {head.status}")


async def _socks_tunnel(connection: Connection, route: Route) -> None:
    socks, login = socks5.SOCKS5Connection(), route.proxy_login

    async def answer() -> object:
        await connection.write(socks.data_to_send())
        return socks.receive_data(await connection.read())

    methods = socks5.SOCKS5AuthMethod
    method = methods.USERNAME_PASSWORD if login else methods.NO_AUTH_REQUIRED
    socks.send(socks5.SOCKS5AuthMethodsRequest([method]))
    if await answer() != socks5.SOCKS5AuthReply(method):
        raise httpx.ProxyError("it wants another way of signing in")
    if login:
        socks.send(socks5.SOCKS5UsernamePasswordRequest(*login))
        if await answer() != socks5.SOCKS5UsernamePasswordReply(success=True):
            raise httpx.ProxyError("it refused the user name or password")
    server = route.server.host, route.server.port
    socks.send(socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, server))
    reply = await answer()
    assert isinstance(reply, socks5.SOCKS5Reply)
    if reply.reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
        raise httpx.ProxyError(reply.reply_code.name.lower().replace("_", " "))
