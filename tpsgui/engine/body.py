"""A response's body, unpacked within the reply limit if the server compressed it unasked."""

import sys
import zlib
from collections.abc import Iterator

import httpx

from tpsgui.engine.chunks import Chunks
from tpsgui.engine.failures import closed_early
from tpsgui.engine.stream import Arrival, StampedStream
from tpsgui.engine.wire import check_reply_size
from tpsgui.protocols.errors import StreamError

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_STEP_BYTES = 1 << 16
_STATUSES_WITHOUT_BODY = (204, 304)


class Body:
    def __init__(self, response: httpx.Response) -> None:
        headers = response.headers  # h11 has checked those that frame the body
        encoding = headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "", "gzip", "deflate"):
            raise StreamError("bad_response", f"The server compressed its reply with {encoding}")
        self._stream: StampedStream = response.extensions["network_stream"]
        self._chunks = Chunks() if "transfer-encoding" in headers else None
        self._sized = self._chunks is None and "content-length" in headers
        self._left_bytes = int(headers["content-length"]) if self._sized else sys.maxsize
        self._packed = encoding in ("gzip", "deflate")
        self._unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
        self._unpacked_bytes = 0
        self.ended = not self._left_bytes or response.status_code in _STATUSES_WITHOUT_BODY

    async def read(self) -> Iterator[Arrival]:
        """The content that has come since the last call, piece by piece."""
        arrivals = await self._stream.arrivals()
        if not arrivals and (self._chunks or self._sized):
            raise closed_early()
        self.ended = not arrivals
        pieces = self._unframed(arrivals)
        return self._unpacked(pieces) if self._packed else pieces

    def _unframed(self, arrivals: list[Arrival]) -> Iterator[Arrival]:
        for data, clock_s, doubt_s in arrivals:
            if self._chunks:
                for content in self._chunks.feed(data):
                    yield content, clock_s, doubt_s
                self.ended = self._chunks.ended
            elif content := data[: self._left_bytes]:
                self._left_bytes -= len(content)
                self.ended = not self._left_bytes
                yield content, clock_s, doubt_s

    def _unpacked(self, pieces: Iterator[Arrival]) -> Iterator[Arrival]:
        for data, clock_s, doubt_s in pieces:
            try:
                while content := self._unpacker.decompress(data, _STEP_BYTES):
                    self._unpacked_bytes += len(content)
                    check_reply_size(self._unpacked_bytes)
                    yield content, clock_s, doubt_s
                    data = self._unpacker.unconsumed_tail
            except zlib.error as error:
                cause = f"The compressed reply is damaged: {error}"
                raise StreamError("bad_response", cause) from None
