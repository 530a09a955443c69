"""TLS over a stream of our own, so that encrypted bytes are stamped before they are decrypted."""

import ssl
from collections.abc import Callable
from typing import Self, TypeVar

import httpcore

Result = TypeVar("Result")

_READ_BYTES = 1 << 16


class TlsStream(httpcore.AsyncNetworkStream):
    def __init__(
        self, inner: httpcore.AsyncNetworkStream, context: ssl.SSLContext, hostname: str | None
    ) -> None:
        self._inner = inner
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=hostname)

    @classmethod
    async def over(
        cls, inner: httpcore.AsyncNetworkStream, context: ssl.SSLContext, hostname: str | None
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

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        try:
            return await self._perform(lambda: self._tls.read(max_bytes))
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
            return b""

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            await self._perform(lambda: self._tls.write(buffer))

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def _perform(self, operation: Callable[[], Result]) -> Result:
        while True:
            try:
                result = operation()
            except ssl.SSLWantReadError:
                await self._inner.write(self._outgoing.read())
                if data := await self._inner.read(_READ_BYTES):
                    self._incoming.write(data)
                else:
                    self._incoming.write_eof()
            else:
                await self._inner.write(self._outgoing.read())
                return result
