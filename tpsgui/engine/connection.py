"""A connection beneath httpx that stamps each read at the socket and can hold a request back."""

import asyncio
import socket
import ssl
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import aiohappyeyeballs
import httpcore

from tpsgui.engine.lag import LoopLagMonitor
from tpsgui.engine.stream import Arrival, StampedStream
from tpsgui.engine.tls import TlsStream
from tpsgui.protocols.errors import StreamError
from tpsgui.system.limits import MAX_REPLY_BYTES, MB
from tpsgui.system.stamps import ask_for_stamps, receive

_PARSE_BYTES = 8192  # more at once would keep the loop from the other sockets
_HAPPY_EYEBALLS_S = 0.25


def check_reply_size(size_bytes: int) -> None:
    if size_bytes > MAX_REPLY_BYTES:
        raise StreamError("limit", f"The reply passed the {MAX_REPLY_BYTES // MB} MB limit")


class Connection(httpcore.AsyncNetworkBackend, StampedStream):
    """The network backend for exactly one connection, and that connection's stream."""

    def __init__(self, monitor: LoopLagMonitor) -> None:
        super().__init__(by_line=False)  # a SOCKS proxy's replies must be read whole
        self.connect_clock_s = 0.0
        self.sent_clock_s = 0.0
        self._monitor = monitor
        self._loop = asyncio.get_running_loop()
        self._socket: socket.socket | None = None
        self._held: bytearray | None = None
        self._arrivals: deque[Arrival] = deque()
        self._arrived = asyncio.Event()
        self._latest_s = 0.0
        self._received_bytes = 0
        self._ended = False

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        self.connect_clock_s = time.perf_counter()
        try:
            addresses = socket.getaddrinfo(
                host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST
            )
        except socket.gaierror:
            addresses = await self._loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        self._socket = await aiohappyeyeballs.start_connection(
            addresses, happy_eyeballs_delay=_HAPPY_EYEBALLS_S
        )
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ask_for_stamps(self._socket)
        self._loop.add_reader(self._socket.fileno(), self._receive, self._socket)
        return self

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.AsyncNetworkStream:
        return await TlsStream.over(self, ssl_context, server_hostname)

    def hold(self) -> None:
        """Keep what is written from now on, until `release`."""
        self._held, self._by_line = bytearray(), True

    def release(self) -> None:
        """Start the clock and send at once, so that a gate can release many together."""
        assert self._socket and self._held is not None
        self.sent_clock_s = self._latest_s = time.perf_counter()
        with suppress(OSError):  # reading will tell what became of the connection
            del self._held[: self._socket.send(self._held)]

    async def send_rest(self) -> None:
        """Send what did not fit the socket's buffer at `release`."""
        rest, self._held = self._held, None
        if rest:
            await self.write(bytes(rest))

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if self._held is not None:
            self._held += buffer
        elif buffer and self._socket:
            with suppress(OSError):  # a server that hangs up early may still have said why
                await self._loop.sock_sendall(self._socket, buffer)

    async def aclose(self) -> None:
        self.close()

    def close(self) -> None:
        if self._socket:
            self._loop.remove_reader(self._socket)
            self._socket.close()
        self._socket, self._ended = None, True

    async def _next_arrivals(self) -> list[Arrival]:
        while not self._arrivals and not self._ended:
            self._arrived.clear()
            await self._arrived.wait()
        await self._monitor.take_turn()
        check_reply_size(self._received_bytes)
        taken, room_bytes = [], _PARSE_BYTES
        while self._arrivals and room_bytes > 0:
            data, clock_s, lag_s = self._arrivals.popleft()
            if len(data) > room_bytes:
                self._arrivals.appendleft((data[room_bytes:], clock_s, lag_s))
            taken.append((data[:room_bytes], clock_s, lag_s))
            room_bytes -= len(data)
        return taken

    def _receive(self, sock: socket.socket) -> None:
        try:
            data, clock_s = receive(sock)
        except BlockingIOError:
            return
        except OSError:  # a reset ends the stream as a close does
            data, clock_s = b"", 0.0
        self._received_bytes += len(data)
        if data:
            clock_s = max(clock_s, self._latest_s)  # the kernel's wall clock can be set back
            lag_s = min(self._monitor.lag_s(clock_s), clock_s - self._latest_s)
            self._arrivals.append((data, clock_s, lag_s))
            self._latest_s = clock_s
        if not data or self._received_bytes > MAX_REPLY_BYTES:
            self._loop.remove_reader(sock)
            self._ended = True
        self._arrived.set()
