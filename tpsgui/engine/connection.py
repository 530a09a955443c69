"""A connection that stamps each read at the socket, before TLS, and can hold a request back."""

import asyncio
import socket
import ssl
import time
from collections import deque
from contextlib import suppress
from typing import Self

import aiohappyeyeballs

from tpsgui.engine.lag import LoopLagMonitor
from tpsgui.protocols.errors import StreamError
from tpsgui.system.limits import MAX_REPLY_BYTES, MB
from tpsgui.system.loops import add_stream_reader
from tpsgui.system.stamps import ask_for_stamps, receive

Arrival = tuple[bytes, float, float]
"""Bytes, when they came, and how much earlier some may have come because the loop lagged."""

_PARSE_BYTES = 8192  # more at once would keep the loop from the other sockets
_BATCH_BYTES = 7168
_LIKELY_ENDINGS = (b"0\r\n\r\n", b"[DONE]\n\n", b"[DONE]\n\n\r\n")
_TLS_RECORD_BYTES = 1 << 14
_HAPPY_EYEBALLS_S = 0.25


def check_reply_size(size_bytes: int) -> None:
    if size_bytes > MAX_REPLY_BYTES:
        raise StreamError("limit", f"The reply passed the {MAX_REPLY_BYTES // MB} MB limit")


class _TlsLayer:
    """TLS without a socket. A connection through an HTTPS proxy has two."""

    def __init__(self, context: ssl.SSLContext, hostname: str) -> None:
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.ended = False
        self.error: ssl.SSLError | None = None
        self._tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname=hostname)

    def try_handshake(self) -> bool:
        try:
            self._tls.do_handshake()
        except ssl.SSLWantReadError:
            return False
        return True

    def encrypt(self, data: bytes) -> bytes:
        if data:
            self._tls.write(data)
        return self.outgoing.read()

    def decrypt(self, data: bytes) -> bytes:
        """The records that `data` completes, up to any that is damaged."""
        self.incoming.write(data)
        plain = b""
        try:
            while self.incoming.pending and not self.ended:
                record = self._tls.read(_TLS_RECORD_BYTES)
                plain, self.ended = plain + record, not record
        except ssl.SSLWantReadError:
            pass
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
            self.ended = True
        except ssl.SSLError as error:
            self.ended, self.error = True, error
        return plain


class Connection:
    def __init__(self, sock: socket.socket, monitor: LoopLagMonitor) -> None:
        self.connect_s = 0.0
        """How long it took to open. 0 once it has served a request."""
        self.sent_clock_s = 0.0
        self.was_closed_at_release = False
        self.received_bytes = 0
        """Of the current request's response."""
        self._socket = sock
        self._monitor = monitor
        self._loop = asyncio.get_running_loop()
        self._layers: list[_TlsLayer] = []
        self._held = b""
        self._arrivals: deque[Arrival] = deque()
        self._waiter: asyncio.Future[None] | None = None
        self._wake_at_bytes = 0
        self._turn: asyncio.Future[None] | None = None
        self._is_ending = False
        self._latest_s = 0.0
        self._ended = False
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ask_for_stamps(sock)
        add_stream_reader(sock.fileno(), self._receive)

    @classmethod
    async def open(cls, host: str, port: int, monitor: LoopLagMonitor) -> Self:
        try:
            addresses = socket.getaddrinfo(
                host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST
            )
        except socket.gaierror:
            loop = asyncio.get_running_loop()
            addresses = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        sock = await aiohappyeyeballs.start_connection(
            addresses, happy_eyeballs_delay=_HAPPY_EYEBALLS_S
        )
        return cls(sock, monitor)

    @property
    def is_idle(self) -> bool:
        """The connection is open, and nothing that the server sent is unread."""
        return not self._ended and not self._arrivals

    async def start_tls(self, context: ssl.SSLContext, hostname: str) -> None:
        context.set_alpn_protocols(["http/1.1"])
        layer = _TlsLayer(context, hostname)
        # A step takes milliseconds, in which other streams' bytes would lie unread.
        while not await asyncio.to_thread(layer.try_handshake):
            await self.write(layer.outgoing.read())
            if data := await self.read():
                layer.incoming.write(data)
            else:
                layer.incoming.write_eof()
        self._layers.append(layer)
        early = b"".join(data for data, _, _ in self._arrivals)
        self._arrivals.clear()
        if early := layer.decrypt(early):
            self._arrivals.append((early, self._latest_s, 0.0))
        await self.write(b"")  # the handshake's last message

    def hold(self, request: bytes) -> None:
        """Encrypt a request now, so that `release` has only to send it."""
        self._held, self.received_bytes = self._encrypted(request), 0

    def release(self) -> None:
        """Start the clock and send at once, so that a gate can release many together."""
        self.was_closed_at_release = self._ended
        self.sent_clock_s = self._latest_s = time.perf_counter()
        with suppress(OSError):  # reading will tell what became of the connection
            sent_bytes = self._socket.send(self._held)
            self._held = self._held[sent_bytes:]

    async def send_rest(self) -> None:
        """Send what did not fit the socket's buffer at `release`."""
        await self._send(self._held)
        self._held = b""

    async def write(self, data: bytes) -> None:
        await self._send(self._encrypted(data))

    async def read(self) -> bytes:
        return b"".join(data for data, _, _ in await self.arrivals())

    async def arrivals(self, batch_s: float = 0.0) -> list[Arrival]:
        """As many as may be parsed in one turn of the loop. Empty at the end of the stream.

        Waking a task costs more than decoding a token, so reads pile up for `batch_s`, unless they
        fill a batch or look like the response's end.
        """
        if batch_s and self.is_idle:
            timer = self._loop.call_later(batch_s, self._wake)
            try:
                await self._wait_for(_BATCH_BYTES)
            finally:
                timer.cancel()
        if self.is_idle:
            await self._wait_for(1)
        self._turn = self._monitor.turns.take(urgent=self._is_ending)
        await self._turn
        check_reply_size(self.received_bytes)
        if not self._arrivals:  # text that came before a TLS error is kept
            for layer in self._layers:
                if layer.error:
                    raise layer.error
        return self.take_arrivals()

    def take_arrivals(self) -> list[Arrival]:
        """Like `arrivals`, without waiting for any."""
        taken, room_bytes = [], _PARSE_BYTES
        while self._arrivals and room_bytes > 0:
            arrival = data, clock_s, lag_s = self._arrivals.popleft()
            if len(data) > room_bytes:
                self._arrivals.appendleft((data[room_bytes:], clock_s, lag_s))
                arrival = data[:room_bytes], clock_s, lag_s
            taken.append(arrival)
            room_bytes -= len(data)
        return taken

    def put_back(self, arrivals: list[Arrival]) -> None:
        self._arrivals.extendleft(arrival for arrival in reversed(arrivals) if arrival[0])

    def close(self) -> None:
        self._stop_reading()
        self._socket.close()

    def _encrypted(self, data: bytes) -> bytes:
        for layer in reversed(self._layers):
            data = layer.encrypt(data)
        return data

    async def _send(self, data: bytes) -> None:
        if data:
            with suppress(OSError):  # a server that hangs up early may still have said why
                await self._loop.sock_sendall(self._socket, data)

    def _wait_for(self, size_bytes: int) -> asyncio.Future[None]:
        self._wake_at_bytes = self.received_bytes + size_bytes
        self._waiter = self._loop.create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _stop_reading(self) -> None:
        if not self._ended:
            self._ended = True
            self._loop.remove_reader(self._socket.fileno())
            self._wake()

    def _receive(self) -> bool:
        """Runs for every token, so it does the least that keeps the bytes and their time."""
        try:
            data, clock_s = receive(self._socket)
        except BlockingIOError:
            return False
        except OSError:  # a reset ends the stream as a close does
            data, clock_s = b"", 0.0
        ended, wakes = not data, False
        for layer in self._layers:
            data = layer.decrypt(data)
            ended |= layer.ended
            if layer.outgoing.pending and not self._held and not ended:  # a renewal of keys
                with suppress(OSError):
                    self._socket.send(self._encrypted(b""))
        if data:
            gap_s = clock_s - self._latest_s
            if gap_s < 0:  # the kernel's wall clock can be set back
                clock_s, gap_s = self._latest_s, 0.0
            lag_s = self._monitor.lag_s(clock_s)
            self._arrivals.append((data, clock_s, lag_s if lag_s < gap_s else gap_s))
            self._latest_s = clock_s
            self.received_bytes += len(data)
            self._is_ending = data.endswith(_LIKELY_ENDINGS)
            if self._is_ending and self._turn:  # another request may be waiting for this end
                self._monitor.turns.hurry(self._turn)
            wakes = self._is_ending or self.received_bytes >= self._wake_at_bytes
        if ended or self.received_bytes > MAX_REPLY_BYTES:
            self._stop_reading()
            return True
        if wakes:
            self._wake()
        return wakes
