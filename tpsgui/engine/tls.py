"""TLS over a stream of our own, so that encrypted bytes are stamped before they are decrypted."""

import ssl
from collections import deque
from collections.abc import Callable
from typing import Self

import httpcore

from tpsgui.engine.stream import Arrival, StampedStream

_READ_BYTES = 1 << 16


class TlsStream(StampedStream):
    def __init__(self, inner: StampedStream, context: ssl.SSLContext, hostname: str | None) -> None:
        super().__init__(by_line=True)
        self._inner = inner
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=hostname)
        self._encrypted: deque[Arrival] = deque()
        self._stamp = (0.0, 0.0)
        self._fault: ssl.SSLError | None = None

    @classmethod
    async def over(
        cls, inner: StampedStream, context: ssl.SSLContext, hostname: str | None
    ) -> Self:
        stream = cls(inner, context, hostname)
        await stream._perform(stream._tls.do_handshake)
        return stream

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.AsyncNetworkStream:
        return await TlsStream.over(self, ssl_context, server_hostname)

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            await self._perform(lambda: self._tls.write(buffer))

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def _next_arrivals(self) -> list[Arrival]:
        """A record has the time of the read that completed it."""
        arrivals: list[Arrival] = []
        while self._fault is None:
            try:
                if not (data := self._tls.read(_READ_BYTES)):
                    return arrivals
                arrivals.append((data, *self._stamp))
            except ssl.SSLWantReadError:
                if arrivals and not self._encrypted:
                    return arrivals
                await self._exchange()
            except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
                return arrivals
            except ssl.SSLError as error:
                self._fault = error
        if arrivals:  # text that came before the fault is kept
            return arrivals
        raise self._fault

    async def _perform(self, operation: Callable[[], object]) -> None:
        while True:
            try:
                operation()
            except ssl.SSLWantReadError:
                await self._exchange()
            else:
                return await self._inner.write(self._outgoing.read())

    async def _exchange(self) -> None:
        """Send what TLS has to say, and give it the next arrival."""
        if self._outgoing.pending:
            await self._inner.write(self._outgoing.read())
        if not self._encrypted:
            self._encrypted.extend(await self._inner.arrivals())
        if self._encrypted:
            data, clock_s, lag_s = self._encrypted.popleft()
            self._stamp = (clock_s, lag_s)
            self._incoming.write(data)
        else:
            self._incoming.write_eof()
