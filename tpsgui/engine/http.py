"""HTTP/1.1. h11 writes the request and reads the response's head, and we read the body."""

import functools
import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import h11

from tpsgui.engine.connection import Arrival, Connection, check_reply_size
from tpsgui.protocols.errors import StreamError

_LONGEST_HEAD_BYTES = 100 * 1024
_ANY_REQUEST = h11.Request(method="POST", target="/", headers=[("Host", "any")])
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_STEP_BYTES = 8192
_STATUSES_WITHOUT_BODY = (204, 304)
_SIZE_LINE = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\n]*)?\r\n")
_LONGEST_LINE_BYTES = 4096


@dataclass(frozen=True)
class ResponseHead:
    status: int
    headers: dict[str, str]
    """Names are in lower case."""
    clock_s: float
    keeps_alive: bool

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


def request_bytes(method: str, target: bytes, headers: dict[str, str], body: bytes = b"") -> bytes:
    length = b"Content-Length: %d\r\n" % len(body) if method == "POST" else b""
    return b"".join((_request_head(method, target, tuple(headers.items())), length, b"\r\n", body))


@functools.lru_cache(maxsize=64)
def _request_head(method: str, target: bytes, headers: tuple[tuple[str, str], ...]) -> bytes:
    """Without the body's length and the closing blank line."""
    # Of two names that differ only in case, the later wins.
    fields = {name.lower(): (name, value) for name, value in headers}
    fields.pop("content-length", None)
    try:
        head = h11.Request(method=method, target=target, headers=list(fields.values()))
        return h11.Connection(h11.CLIENT).send(head).removesuffix(b"\r\n")
    except (h11.LocalProtocolError, UnicodeEncodeError):  # their messages could quote a key
        cause = "A key or header holds a character that HTTP does not allow"
        raise StreamError("bad_request", cause) from None


async def read_head(connection: Connection) -> ResponseHead | None:
    """The response's status and headers, or None if the server closed the connection first."""
    parser = h11.Connection(h11.CLIENT, _LONGEST_HEAD_BYTES)
    parser.send(_ANY_REQUEST)  # or h11 refuses interim responses
    while arrivals := await connection.arrivals():
        for number, (data, clock_s, lag_s) in enumerate(arrivals):
            parser.receive_data(data)
            while isinstance(event := parser.next_event(), h11.InformationalResponse):
                pass
            if isinstance(event, h11.Response):
                rest = parser.trailing_data[0], clock_s, lag_s
                connection.put_back([rest, *arrivals[number + 1 :]])
                return _head(event, clock_s)
    return None


def _head(response: h11.Response, clock_s: float) -> ResponseHead:
    headers: dict[str, str] = {}
    for raw_name, raw_value in response.headers.raw_items():
        name, value = raw_name.decode().lower(), raw_value.decode("utf-8", "replace")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    closes = response.http_version < b"1.1" or "close" in headers.get("connection", "").lower()
    return ResponseHead(response.status_code, headers, clock_s, not closes)


class ChunkedDecoder:
    """HTTP's chunked coding. h11 spends longer on a chunk than we have for a whole token."""

    def __init__(self) -> None:
        self.ended = False
        self._unparsed = b""
        self._left_bytes = 0
        self._after_content = False

    @property
    def trailers_ended(self) -> bool:
        return self.ended and (b"\r\n" + self._unparsed).endswith(b"\r\n\r\n")

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Content comes out at once, even if the rest of its chunk is still on the way."""
        data, at = self._unparsed + data, 0
        size = len(data)
        while at < size and not self.ended:
            if self._left_bytes:
                content = data[at : at + self._left_bytes]
                at += len(content)
                self._left_bytes -= len(content)
                yield content
            elif self._after_content:
                if size - at < 2:
                    break
                if not data.startswith(b"\r\n", at):
                    raise _damaged()
                at, self._after_content = at + 2, False
            elif line := _SIZE_LINE.match(data, at):
                at, length = line.end(), int(line[1], 16)
                if length and data[at + length : at + length + 2] == b"\r\n":  # as is usual
                    yield data[at : at + length]
                    at += length + 2
                else:
                    self._left_bytes, self._after_content, self.ended = length, True, not length
            elif data.find(b"\n", at) >= 0 or size - at > _LONGEST_LINE_BYTES:
                raise _damaged()
            else:
                break
        self._unparsed = data[at:]


def _damaged() -> StreamError:
    return StreamError(
        "bad_response", "The server did not answer in valid HTTP: a chunk is damaged"
    )


def closed_early() -> StreamError:
    return StreamError("cut", "The server closed the connection before the reply was complete")


class Body:
    """A response's body, unpacked within the reply limit if the server compressed it unasked."""

    def __init__(self, head: ResponseHead) -> None:
        headers = head.headers  # h11 has checked those that frame the body
        encoding = headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "", "gzip", "deflate"):
            raise StreamError("bad_response", f"The server compressed its reply with {encoding}")
        self.is_packed = encoding in ("gzip", "deflate")
        self._chunks = ChunkedDecoder() if "transfer-encoding" in headers else None
        self.is_sized = self._chunks is None and "content-length" in headers
        self.is_delimited = self.is_sized or self._chunks is not None
        """Its end can be told without the connection closing."""
        self._left_bytes = int(headers["content-length"]) if self.is_sized else sys.maxsize
        self.ended = not self._left_bytes or head.status in _STATUSES_WITHOUT_BODY
        self._unpacker = zlib.decompressobj(_GZIP_OR_ZLIB) if self.is_packed else None
        self._unpacked_bytes = 0

    @property
    def is_consumed(self) -> bool:
        """Its last byte has been read and no more, so another response could follow."""
        return self._chunks.trailers_ended if self._chunks else self._left_bytes == 0

    def content(self, arrivals: list[Arrival]) -> Iterator[Arrival]:
        """The content of `arrivals`, of which none means that the connection has closed."""
        if not arrivals:
            if self.is_delimited:
                raise closed_early()
            self.ended = True
        pieces = self._unframed(arrivals)
        return self._unpacked(pieces) if self.is_packed else pieces

    def _unframed(self, arrivals: list[Arrival]) -> Iterator[Arrival]:
        for data, clock_s, lag_s in arrivals:
            if self._chunks:
                for content in self._chunks.feed(data):
                    yield content, clock_s, lag_s
                self.ended = self._chunks.ended
            elif not self.ended:
                content = data[: self._left_bytes]
                self._left_bytes -= len(data)
                self.ended = self._left_bytes <= 0
                yield content, clock_s, lag_s
            else:
                self._left_bytes -= len(data)

    def _unpacked(self, pieces: Iterator[Arrival]) -> Iterator[Arrival]:
        assert self._unpacker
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
