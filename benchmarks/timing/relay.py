"""A loopback relay that adds TLS, delay or both, and notes how long it really held each piece."""

import asyncio
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

from timing.scoring import Reading
from tpsgui.demo.truth import Truth
from tpsgui.system.stamps import ask_for_stamps, receive


class _Link:
    """One connection. Pieces are small, so sends never block."""

    def __init__(
        self, client: socket.socket, port: int, one_way_s: float, tls: ssl.SSLContext | None
    ) -> None:
        self.request = b""
        self.request_held_s = 0.0
        self.replies: list[tuple[float, float]] = []
        """When each piece came from the server, and how long it was held."""
        self._loop, self._one_way_s = asyncio.get_running_loop(), one_way_s
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = tls and tls.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self._client, self._server = client, socket.create_connection(("127.0.0.1", port))
        for sock, forward in ((client, self._to_server), (self._server, self._to_client)):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            ask_for_stamps(sock)
            self._loop.add_reader(sock, self._hold, sock, forward)

    def close(self) -> None:
        self._client.close()
        self._server.close()

    def _hold(self, sock: socket.socket, forward: Callable[[bytes, float], None]) -> None:
        data, arrived_s = b"", 0.0
        with suppress(ConnectionError):
            data, arrived_s, _ = receive(sock)
        if data:
            self._loop.call_later(self._one_way_s, forward, data, arrived_s)
        else:
            self._loop.remove_reader(sock)

    def _to_server(self, data: bytes, arrived_s: float) -> None:
        if self._tls:
            self._incoming.write(data)
            data = b""
            with suppress(ssl.SSLWantReadError):
                while piece := self._tls.read():
                    data += piece
            if self._outgoing.pending:
                self._loop.call_later(self._one_way_s, self._send_handshake)
        if data:
            self.request += data
            self.request_held_s = time.perf_counter() - arrived_s
            self._server.sendall(data)

    def _send_handshake(self) -> None:
        with suppress(ConnectionError):
            self._client.sendall(self._outgoing.read())

    def _to_client(self, data: bytes, arrived_s: float) -> None:
        if self._tls:
            self._tls.write(data)
            data = self._outgoing.read()
        self.replies.append((arrived_s, time.perf_counter() - arrived_s))
        with suppress(ConnectionError):
            self._client.sendall(data)


class Relay:
    def __init__(self, base_url: str) -> None:
        self.base_url = base_url
        self.links: list[_Link] = []

    def without_delays(self, reading: Reading, truth: Truth) -> Reading:
        """The reading less this relay's part in it. The model tells which link was used."""
        link = next(x for x in reversed(self.links) if f'"{truth.model}"'.encode() in x.request)
        first_held_s, last_held_s = (
            next(held_s for came_s, held_s in link.replies if came_s >= truth.received_s + at_s)
            for at_s in (truth.ttft_s, truth.last_token_s)
        )
        span_s = truth.last_token_s - truth.ttft_s
        stretch = (span_s + last_held_s - first_held_s) / span_s
        return replace(
            reading,
            ttft_s=reading.ttft_s - link.request_held_s - first_held_s,
            tokens_per_s=reading.tokens_per_s and reading.tokens_per_s * stretch,
        )


@contextmanager
def relay(base_url: str, round_trip_s: float, tls: ssl.SSLContext | None) -> Iterator[Relay]:
    port, loop = urlsplit(base_url).port or 0, asyncio.new_event_loop()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ask_for_stamps(listener)
        result = Relay(f"http{'s' if tls else ''}://127.0.0.1:{listener.getsockname()[1]}/v1")

        def accept() -> None:
            result.links.append(_Link(listener.accept()[0], port, round_trip_s / 2, tls))

        loop.add_reader(listener, accept)
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield result
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
            for link in result.links:
                link.close()
