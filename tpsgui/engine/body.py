"""A response's body, unpacked within the reply limit if the server compressed it unasked."""

import asyncio
import re
import sys
import zlib
from collections.abc import Iterable, Iterator

import httpx

from tpsgui.engine.connection import check_reply_size
from tpsgui.engine.failures import closed_early
from tpsgui.engine.stream import Arrival, StampedStream
from tpsgui.protocols.errors import StreamError

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_STEP_BYTES = 8192
_STATUSES_WITHOUT_BODY = (204, 304)
_SIZE_LINE = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\n]*)?\r\n")
_LONGEST_LINE_BYTES = 4096


class ChunkedDecoder:
    """HTTP's chunked coding. h11 spends longer on a chunk than we have for a whole token."""

    def __init__(self) -> None:
        self.ended = False
        self._unparsed = b""
        self._left_bytes = 0
        self._after_content = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Content comes out at once, even if the rest of its chunk is still on the way."""
        data, at = self._unparsed + data, 0
        while at < len(data) and not self.ended:
            if self._left_bytes:
                content = data[at : at + self._left_bytes]
                at += len(content)
                self._left_bytes -= len(content)
                yield content
            elif self._after_content:
                if len(data) - at < 2:
                    break
                if not data.startswith(b"\r\n", at):
                    raise _damaged()
                at, self._after_content = at + 2, False
            elif line := _SIZE_LINE.match(data, at):
                at, self._left_bytes = line.end(), int(line[1], 16)
                self._after_content, self.ended = True, not self._left_bytes
            elif data.find(b"\n", at) >= 0 or len(data) - at > _LONGEST_LINE_BYTES:
                raise _damaged()
            else:
                break
        self._unparsed = data[at:]


def _damaged() -> StreamError:
    return StreamError(
        "bad_response", "The server did not answer in valid HTTP: a chunk is damaged"
    )


class Body:
    def __init__(self, response: httpx.Response) -> None:
        headers = response.headers  # h11 has checked those that frame the body
        encoding = headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "", "gzip", "deflate"):
            raise StreamError("bad_response", f"The server compressed its reply with {encoding}")
        self._stream: StampedStream = response.extensions["network_stream"]
        self._chunks = ChunkedDecoder() if "transfer-encoding" in headers else None
        self._sized = self._chunks is None and "content-length" in headers
        self._left_bytes = int(headers["content-length"]) if self._sized else sys.maxsize
        self._packed = encoding in ("gzip", "deflate")
        self._unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
        self._unpacked_bytes = 0
        self._unpacking: Iterator[Arrival] | None = None
        self._all_read = not self._left_bytes or response.status_code in _STATUSES_WITHOUT_BODY

    @property
    def ended(self) -> bool:
        return self._all_read and self._unpacking is None

    async def read(self) -> Iterable[Arrival]:
        """The content that has come since the last call, piece by piece."""
        if not self._packed:
            return await self._read_framed()
        # A few bytes can unpack to megabytes, so each step leaves the loop to the other streams.
        self._unpacking = self._unpacking or self._unpacked(await self._read_framed())
        await asyncio.sleep(0)
        if piece := next(self._unpacking, None):
            return [piece]
        self._unpacking = None
        return []

    async def _read_framed(self) -> Iterator[Arrival]:
        arrivals = await self._stream.arrivals()
        if not arrivals and (self._chunks or self._sized):
            raise closed_early()
        self._all_read = not arrivals
        return self._unframed(arrivals)

    def _unframed(self, arrivals: list[Arrival]) -> Iterator[Arrival]:
        for data, clock_s, lag_s in arrivals:
            if self._chunks:
                for content in self._chunks.feed(data):
                    yield content, clock_s, lag_s
                self._all_read = self._chunks.ended
            elif content := data[: self._left_bytes]:
                self._left_bytes -= len(content)
                self._all_read = not self._left_bytes
                yield content, clock_s, lag_s

    def _unpacked(self, pieces: Iterator[Arrival]) -> Iterator[Arrival]:
        for data, clock_s, lag_s in pieces:
            try:
                while content := self._unpacker.decompress(data, _STEP_BYTES):
                    self._unpacked_bytes += len(content)
                    check_reply_size(self._unpacked_bytes)
                    yield content, clock_s, lag_s
                    data = self._unpacker.unconsumed_tail
            except zlib.error as error:
                cause = f"The compressed reply is damaged: {error}"
                raise StreamError("bad_response", cause) from None
