"""What httpcore reads and writes: a socket that stamps each read, and can hold a request back."""

import asyncio
import socket
import ssl
import time
from collections import deque
from collections.abc import Callable

import aiohappyeyeballs
import httpcore

from tpsgui.engine.lag import LoopLagMonitor
from tpsgui.engine.tls import TlsLayer
from tpsgui.protocols.unpacking import check_reply_size
from tpsgui.system.limits import MAX_REPLY_BYTES
from tpsgui.system.loops import add_stream_reader
from tpsgui.system.stamps import ask_for_stamps, receive

_Arrival = tuple[bytes, float, float]
"""Bytes, with the `clock_s` and `lag_s` that reading them sets."""

_TURN_S = 0.0003  # any longer would keep the loop from the other sockets
_PARSE_BYTES = 4096
_BATCH_BYTES = 7168
_KEPT_BYTES = 1 << 17
_LIKELY_ENDINGS = (b"0\r\n\r\n", b"[DONE]\n\n", b"[DONE]\n\n\r\n")
_REDIRECTS = (b"HTTP/1.1 307", b"HTTP/1.1 308")
_HAPPY_EYEBALLS_S = 0.25
# Routers forget a connection on which a model thinks in silence for minutes. macOS has its own
# name for the first option.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 30, "TCP_KEEPCNT": 5}
_TCP_OPTIONS = {getattr(socket, name): n for name, n in _KEEPALIVE.items() if hasattr(socket, name)}


def _at_once() -> float:
    return 0.0


class StampedStream(httpcore.AsyncNetworkStream):
    """Writes are held until `release` or the next read. A read gives bytes of a single arrival."""

    def __init__(self, monitor: LoopLagMonitor) -> None:
        self.clock_s = 0.0
        """When the bytes of the latest read came."""
        self.lag_s = 0.0
        """How much earlier some of them may have come, because the loop lagged."""
        self.latest_read = b""
        self.is_drained = False
        """A read has found the end of the stream."""
        self.before_waiting: Callable[[], float] = _at_once
        """Runs before a read gives way to other work. It says how long arrivals may pile up."""
        self.sent_clock_s = 0.0
        self.received_bytes = 0
        """Since the latest `release`."""
        self.is_on_detour = False
        """It is part of a redirect, where any wait of ours would be timed as the server's."""
        self.queued_s = 0.0
        """How long reads have waited for other streams' work, since the latest `release`."""
        self.abandoned_after_s = 0.0
        """How long a read had waited so when it was cancelled."""
        self.waits_s: list[float] = []
        """The network's share of each step of connecting: the name, TCP, a proxy, TLS."""
        self.ended_clock_s: float | None = None
        self.was_aborted = False
        """A reset ended it, with no orderly close before that."""
        self._has_stamps = self._is_kernel_stamped = self._read_was_whole = False
        self._socket: socket.socket | None = None
        self._monitor, self._lookout = monitor, monitor.lookout
        self._loop = asyncio.get_running_loop()
        self._layers: list[TlsLayer] = []
        self._written: list[bytes] = []
        self._unsent = memoryview(b"")
        self._arrivals: deque[_Arrival] = deque()
        self._waiter: asyncio.Future[None] | None = None
        self._wake_at_bytes = 0
        self._turn: asyncio.Future[None] | None = None
        self._turn_ends_clock_s = self._latest_s = 0.0
        self._is_ending = self._is_uploading = self._was_reset = self._was_cancelled = False

    @property
    def is_idle(self) -> bool:
        """It is open, with nothing left to read or to send."""
        return self.ended_clock_s is None and not self._arrivals and not self._is_uploading

    @property
    def was_reset(self) -> bool:
        """The other end's system does that when bytes reach a socket that nobody will read."""
        if self._socket and self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            self._was_reset = True
        return self._was_reset

    async def connect(self, host: str, port: int) -> None:
        began_s = time.perf_counter()
        try:
            addresses = socket.getaddrinfo(
                host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST
            )
        except socket.gaierror:
            addresses = await self._loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        began_s = self._note_wait(began_s)
        self._socket = sock = await aiohappyeyeballs.start_connection(
            addresses, happy_eyeballs_delay=_HAPPY_EYEBALLS_S
        )
        self._note_wait(began_s)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in _TCP_OPTIONS.items():
            sock.setsockopt(socket.IPPROTO_TCP, option, value)
        self._has_stamps = ask_for_stamps(sock)
        add_stream_reader(sock.fileno(), self._receive)

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> "StampedStream":
        """The layer gets its own context, since connections that share one wait for each other."""
        layer = TlsLayer(server_hostname)
        # A step takes milliseconds, in which other streams' bytes would lie unread.
        step = layer.begin_handshake
        while not await asyncio.to_thread(step):
            step = layer.continue_handshake
            await self.write(layer.outgoing.read())
            if data := await self.read(_PARSE_BYTES):
                layer.incoming.write(data + self._take_all())
            else:
                layer.incoming.write_eof()
        self._layers.append(layer)
        if early := layer.decrypt(self._take_all()):
            self._arrivals.append((early, self._latest_s, 0.0))
        self.seal()  # the handshake's last message
        self._send()
        return self

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._lookout.look()
        if buffer:
            self._written.append(buffer)

    def seal(self) -> None:
        """Encrypts what was written, so that `release` has only to send it."""
        data, self._written = b"".join(self._written), []
        for layer in reversed(self._layers):
            data = layer.encrypt(data)
        self._unsent = memoryview(bytes(self._unsent) + data)

    def release(self) -> None:
        """Starts the clock and sends at once, so that a gate can release many together."""
        self.received_bytes, self.queued_s = 0, 0.0
        self._is_ending = self.is_on_detour = False
        self.sent_clock_s = self._latest_s = time.perf_counter()
        self._send()

    def begin_reading_first(self) -> None:
        """Ahead of other streams, unless the kernel's stamps make that needless."""
        if self._socket and self.ended_clock_s is None and not self._has_stamps:
            self._lookout.watch(self._socket.fileno(), self._receive)

    def end_reading_first(self) -> None:
        if self._socket:
            self._lookout.forget(self._socket.fileno())

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        self._lookout.look()
        if self._written:
            await self._exchange_greetings()
        elif not self._arrivals:
            await self._wait_for_arrivals()
        elif time.perf_counter() > self._turn_ends_clock_s:
            self.before_waiting()
            await self._take_turn()
        if not self._arrivals:  # text that came before an error is kept
            self.latest_read = b""
            return self._end_of_stream()
        data, self.clock_s, self.lag_s = self._arrivals.popleft()
        self._read_was_whole = len(data) <= _PARSE_BYTES
        if not self._read_was_whole:
            self._arrivals.appendleft((data[_PARSE_BYTES:], self.clock_s, self.lag_s))
            data = data[:_PARSE_BYTES]
        self.latest_read = data
        return data

    def unread(self) -> None:
        """The next read gives the latest one's bytes again."""
        if self.latest_read:
            self._arrivals.appendleft((self.latest_read, self.clock_s, self.lag_s))

    def is_stamped_exactly(self, line: bytes) -> bool:
        """Whatever the lag, since the kernel's stamp is that of a read's last bytes."""
        read = self.latest_read.rstrip()
        is_last = read.endswith(line) and read.count(line) == 1
        return is_last and self._read_was_whole and self._is_kernel_stamped

    async def aclose(self) -> None:
        """Left to the transport, which first asks the socket how it ended."""

    def close(self) -> None:
        if self._socket:
            self._stop_reading()
            self._stop_uploading()
            self._socket.close()
        self._socket, self.before_waiting = None, _at_once

    def watch_every_arrival(self) -> None:
        self.before_waiting = _at_once
        self.end_reading_first()

    def _note_wait(self, since_clock_s: float) -> float:
        now_s = time.perf_counter()
        self.waits_s.append(max(0.0, now_s - since_clock_s - self._monitor.lag_s(now_s)))
        return now_s

    async def _exchange_greetings(self) -> None:
        """A step of connecting. A request itself leaves through `release`."""
        self.seal()
        began_s = time.perf_counter()
        self._send()
        await self._wait_for_arrivals()
        if self._arrivals:
            self.waits_s.append(max(0.0, self._arrivals[0][1] - began_s))

    async def _wait_for_arrivals(self) -> None:
        """Waking a task costs more than decoding a token, so arrivals may pile up for a while."""
        batch_s = self.before_waiting()
        timer = self._loop.call_later(batch_s, self._wake) if batch_s else None
        try:
            if timer and self.ended_clock_s is None:
                await self._wait_for(_BATCH_BYTES)
            if not self._arrivals and self.ended_clock_s is None:
                await self._wait_for(1)
            await self._take_turn()
        except asyncio.CancelledError:
            if not (timer and 0 < sum(len(each[0]) for each in self._arrivals) < _KEPT_BYTES):
                raise
            # A stopped request keeps the text that had come, and stops when that has been read.
            self._was_cancelled = True
            self._stop_reading()
        finally:
            if timer:
                timer.cancel()

    async def _take_turn(self) -> None:
        asked_s = time.perf_counter()
        self._turn = self._monitor.turns.take(urgent=self._is_ending or self.is_on_detour)
        try:
            await self._turn
        except asyncio.CancelledError:
            self.abandoned_after_s = time.perf_counter() - asked_s
            raise
        granted_s = time.perf_counter()
        self.queued_s += granted_s - asked_s
        self._turn_ends_clock_s = granted_s + _TURN_S
        check_reply_size(self.received_bytes)

    def _end_of_stream(self) -> bytes:
        if self._was_cancelled:
            raise asyncio.CancelledError
        for layer in self._layers:
            if layer.error:
                raise layer.error
        self.is_drained = True
        return b""

    def _take_all(self) -> bytes:
        data = b"".join(data for data, _, _ in self._arrivals)
        self._arrivals.clear()
        return data

    def _send(self) -> None:
        """What does not fit goes on leaving while the reply is read, which may be a refusal."""
        assert self._socket
        try:
            self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:  # a server that hangs up early may still have said why
            self._was_reset, self._unsent = True, memoryview(b"")
        if not self._unsent:
            self._stop_uploading()
        elif not self._is_uploading:
            self._is_uploading = True
            self._loop.add_writer(self._socket.fileno(), self._send)

    def _stop_uploading(self) -> None:
        if self._is_uploading and self._socket:
            self._loop.remove_writer(self._socket.fileno())
        self._is_uploading, self._unsent = False, memoryview(b"")

    def _wait_for(self, size_bytes: int) -> asyncio.Future[None]:
        self._wake_at_bytes = self.received_bytes + size_bytes
        self._waiter = self._loop.create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _stop_reading(self) -> None:
        if self.ended_clock_s is None and self._socket:
            self.ended_clock_s = time.perf_counter()
            self._loop.remove_reader(self._socket.fileno())
            self.end_reading_first()
            self._wake()

    def _receive(self) -> bool:
        """Runs for every token, so it does the least that keeps the bytes and their time."""
        assert self._socket
        try:
            data, clock_s, self._is_kernel_stamped = receive(self._socket)
        except BlockingIOError:
            return False
        except OSError:  # a reset ends the stream as a close does
            data, clock_s = b"", 0.0
            self._was_reset = self.was_aborted = True
        ended, wakes = not data, False
        for layer in self._layers:
            data = layer.decrypt(data)
            ended |= layer.ended
            if layer.outgoing.pending and not (self._unsent or self._written or ended):
                self.seal()  # a renewal of keys
                self._send()
        if data:
            gap_s = clock_s - self._latest_s
            if gap_s < 0:  # the kernel's wall clock can be set back
                clock_s, gap_s = self._latest_s, 0.0
            lag_s = self._monitor.lag_s(clock_s)
            self._arrivals.append((data, clock_s, lag_s if lag_s < gap_s else gap_s))
            self._latest_s = clock_s
            if not self.received_bytes and data.startswith(_REDIRECTS):
                self.is_on_detour = True
            self.received_bytes += len(data)
            self._is_ending = data.endswith(_LIKELY_ENDINGS)
            wakes = self._is_ending or self.received_bytes >= self._wake_at_bytes
        if ended:
            self._is_ending = True
        if self._is_ending and self._turn:  # another request may be waiting for this end
            self._monitor.turns.hurry(self._turn)
        if ended or self.received_bytes > MAX_REPLY_BYTES:
            self._stop_reading()
            return True
        if wakes:
            self._wake()
        return self._lookout.look() or wakes
