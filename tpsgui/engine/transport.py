"""The httpx transport of measured requests, which keeps idle connections for the next one."""

import asyncio
import functools
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import httpcore
import httpx

from tpsgui.engine.connection import Connection, core_url
from tpsgui.engine.lag import BEAT_S, LoopLagMonitor
from tpsgui.engine.stream import StampedStream
from tpsgui.system.proxies import proxy_for

# Many servers close an idle connection after 5 s, and a router may drop an old one silently.
_IDLE_S = 4.0
_PROXY_SETTINGS_GOOD_FOR_S = 10
_MOST_OPENING_WHEN_BEHIND = 32

_Origin = tuple[str, bytes]


class ClosedWhileIdleError(httpx.TransportError):
    """The server never read the request, which can therefore be sent again."""


@dataclass
class Exchange:
    """Goes with a request, as its extension "exchange"."""

    at_gate: Callable[[Connection], Awaitable[None]]
    """Is awaited when the request is ready to leave, and must release it."""
    may_reuse: bool = True
    may_queue: bool = False
    """Whether it waits to connect while this process is behind."""
    is_redirected: bool = False
    connection: Connection | None = None


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        pass


class _CookielessClient(httpx.AsyncClient):
    """One lane's cookies must not reach another lane, or pin it to one of a vendor's machines."""

    cookies: Any = _NoCookies()  # an empty jar would still have httpx parse every response


def measuring_client(monitor: LoopLagMonitor) -> httpx.AsyncClient:
    return _CookielessClient(transport=StampedTransport(monitor), timeout=None, trust_env=False)


@functools.lru_cache(maxsize=64)  # reading the system's proxies takes longer than a whole request
def _proxy_for(origin: _Origin, _period: float) -> httpx.Proxy | None:
    return proxy_for(f"{origin[0]}://{origin[1].decode()}")


def _content_of_chunk(read: bytes) -> bytes:
    """Empty unless it is exactly one chunk."""
    content = read[read.find(b"\n") + 1 : -2]
    return content if read == b"%x\r\n%b\r\n" % (len(content), content) else b""


class _ResponseBody(httpx.AsyncByteStream):
    def __init__(
        self, response: httpcore.Response, stream: StampedStream, on_close: Callable[[], None]
    ) -> None:
        self._response, self._stream, self._on_close = response, stream, on_close

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Between two chunks, reads that are one whole chunk each go round httpcore.

        Most tokens come so, and httpcore would double the cost of decoding them.
        """
        assert isinstance(self._response.stream, AsyncIterable)
        stream = self._stream
        async for data in self._response.stream:
            is_between_chunks = _content_of_chunk(stream.latest_read) == data
            yield data
            if is_between_chunks:
                while data := _content_of_chunk(await stream.read(0)):
                    yield data
                stream.unread()

    async def aclose(self) -> None:
        try:
            await self._response.aclose()
        finally:
            self._on_close()


class StampedTransport(httpx.AsyncBaseTransport):
    """It passes on httpcore's and the socket's exceptions as they are."""

    def __init__(self, monitor: LoopLagMonitor) -> None:
        self._monitor = monitor
        self._idle: dict[_Origin, dict[Connection, tuple[asyncio.TimerHandle, float]]]
        self._idle = defaultdict(dict)
        self._opening: dict[_Origin, set[Connection]] = defaultdict(set)
        self._queues: dict[_Origin, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._round_trips_s: dict[_Origin, float] = defaultdict(lambda: math.inf)
        """The shortest yet. Longer ones may be of this computer's making."""
        self._keepers: set[_Origin] = set()
        """Those that have answered on a used connection."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        self._monitor.lookout.look()
        exchange: Exchange = request.extensions["exchange"]
        origin = request.url.scheme, request.url.netloc
        connection = await self._reused(origin, exchange) or self._new(origin, request.url)
        exchange.connection, stream, has_left = connection, connection.stream, False
        stream.is_on_detour = exchange.is_redirected

        async def content() -> AsyncIterator[bytes]:
            nonlocal has_left
            yield request.content
            if not connection.has_served:
                self._note_opened(origin, connection)
            stream.seal()
            await exchange.at_gate(connection)
            has_left = True

        url, headers = core_url(request.url), request.headers.raw
        try:
            try:
                response = await connection.http.handle_async_request(
                    httpcore.Request(request.method, url, headers=headers, content=content())
                )
            except httpcore.RemoteProtocolError:
                if has_left and not stream.received_bytes:
                    await self._check_was_read(origin, exchange, connection)
                raise
            if response.status == 408:
                await self._check_was_read(origin, exchange, connection)
        except BaseException:
            self._opening[origin].discard(connection)
            stream.close()
            raise
        self._monitor.lookout.look()
        if connection.has_served:
            self._keepers.add(origin)
        body = _ResponseBody(response, stream, functools.partial(self._keep, origin, connection))
        return httpx.Response(response.status, headers=response.headers, stream=body)

    async def _reused(self, origin: _Origin, exchange: Exchange) -> Connection | None:
        """The idle connection that was used last, if any is still open.

        A computer that falls behind would start ever more handshakes, and never catch up. So it
        waits for one to end or a connection to come free. A slow server alone causes no wait.
        """
        if not exchange.may_reuse:
            return None
        if (connection := self._take(origin)) or not exchange.may_queue:
            return connection
        async with self._queues[origin]:
            while not (connection := self._take(origin)) and self._must_wait(origin):
                await asyncio.sleep(BEAT_S)
        return connection

    def _must_wait(self, origin: _Origin) -> bool:
        return len(self._opening[origin]) >= _MOST_OPENING_WHEN_BEHIND and self._monitor.is_behind

    def _take(self, origin: _Origin) -> Connection | None:
        while idle := self._idle.get(origin):
            connection, (expiry, since_s) = idle.popitem()
            expiry.cancel()
            # The timer stands still while the computer sleeps.
            if connection.is_reusable and time.time() - since_s < _IDLE_S:
                return connection
            connection.stream.close()
        return None

    def _new(self, origin: _Origin, url: httpx.URL) -> Connection:
        proxy = _proxy_for(origin, time.monotonic() // _PROXY_SETTINGS_GOOD_FOR_S)
        self._opening[origin].add(connection := Connection(url, proxy, self._monitor))
        return connection

    def _note_opened(self, origin: _Origin, connection: Connection) -> None:
        connection.connect_s = time.perf_counter() - connection.began_clock_s
        self._opening[origin].discard(connection)
        self._round_trips_s[origin] = min(self._round_trips_s[origin], connection.round_trip_s)

    async def _check_was_read(
        self, origin: _Origin, exchange: Exchange, connection: Connection
    ) -> None:
        round_trip_s, keeps = self._round_trips_s[origin], origin in self._keepers
        if exchange.may_reuse and await connection.was_closed_while_idle(round_trip_s, keeps):
            raise ClosedWhileIdleError("The server had closed the connection")

    def _keep(self, origin: _Origin, connection: Connection) -> None:
        self._monitor.lookout.look()
        connection.stream.watch_every_arrival()
        if connection.is_reusable:
            connection.connect_s, connection.has_served = 0.0, True
            loop = asyncio.get_running_loop()
            expiry = loop.call_later(_IDLE_S, self._expire, origin, connection)
            self._idle[origin][connection] = expiry, time.time()
        else:
            connection.stream.close()

    def _expire(self, origin: _Origin, connection: Connection) -> None:
        del self._idle[origin][connection]
        connection.stream.close()
