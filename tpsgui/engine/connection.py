"""One connection to a server: httpcore speaks HTTP and deals with proxies, over our stream."""

import asyncio
import ssl
import time
from collections.abc import Iterable
from typing import Any

import httpcore
import httpx

from tpsgui.engine.lag import BEAT_S, LoopLagMonitor
from tpsgui.engine.stream import StampedStream

# httpcore would load certificates into a context of its own, which the stream does not use.
_UNUSED_CONTEXT = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_LEAST_IDLE_S = 0.5
"""A server that closes a new connection sooner is turning it away."""
_JITTER_S = BEAT_S + 0.002
"""A round trip may have been timed this much too long, since less lag goes unnoticed."""
_CLOSING_S = 0.025
"""How long a server may take to close a connection that it has stopped reading."""
_MOST_BEYOND_TCP_S = 0.1


class _Backend(httpcore.AsyncNetworkBackend):
    def __init__(self, stream: StampedStream) -> None:
        self._stream = stream

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> StampedStream:
        await self._stream.connect(host, port)
        return self._stream


def core_url(url: httpx.URL) -> httpcore.URL:
    return httpcore.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
    )


class Connection:
    """It opens with its first request."""

    def __init__(self, url: httpx.URL, proxy: httpx.Proxy | None, monitor: LoopLagMonitor) -> None:
        self.stream = StampedStream(monitor)
        self.is_proxied = proxy is not None
        self.began_clock_s = time.perf_counter()
        self.connect_s = 0.0
        """How long it took to open. 0 once it has served a request."""
        self.has_served = False
        self._monitor = monitor
        via = None
        if proxy:
            context = _UNUSED_CONTEXT if proxy.url.scheme == "https" else None
            via = httpcore.Proxy(core_url(proxy.url), proxy.raw_auth, ssl_context=context)
        # Only as a factory: httpcore's pool goes through all its connections for each request.
        pool = httpcore.AsyncConnectionPool(
            _UNUSED_CONTEXT, via, network_backend=_Backend(self.stream)
        )
        self.http = pool.create_connection(core_url(url).origin)

    @property
    def is_reusable(self) -> bool:
        return self.stream.is_idle and self.http.is_available()

    @property
    def round_trip_s(self) -> float:
        """A proxy or a firewall may answer TCP for the server, and TLS then shows the whole way."""
        _, tcp_s, *later_s = self.stream.waits_s
        return min(max([tcp_s, *later_s]), tcp_s + _MOST_BEYOND_TCP_S)

    async def was_closed_while_idle(self, round_trip_s: float, server_keeps: bool) -> bool:
        """Whether the server had given up on it before the request came, and so never read that.

        For a request that met a close, or the status 408 with which some servers announce one.
        `server_keeps` says that the server has answered on a used connection before.
        """
        stream = self.stream
        closed_clock_s = stream.clock_s if stream.received_bytes else stream.ended_clock_s
        closed_clock_s = closed_clock_s or stream.sent_clock_s
        opened_clock_s = self.began_clock_s + self.connect_s
        if not self.has_served and closed_clock_s - opened_clock_s < _LEAST_IDLE_S:
            return False
        after_s = closed_clock_s - stream.sent_clock_s
        if after_s <= max(0.0, round_trip_s - _JITTER_S):  # too soon to be an answer
            return True
        if after_s - self._monitor.lag_s(closed_clock_s) > round_trip_s + _CLOSING_S:
            return False
        if stream.was_aborted:  # it was open when the request came
            # Some servers close after each reply without saying so, and the next can overtake that.
            return self.has_served and not server_keeps
        # A server that reads a request and hangs up closes in good order, without a reset.
        if not stream.was_reset:
            await asyncio.sleep(_CLOSING_S)
        return stream.was_reset
