"""Cutting AWS's binary event stream into frames, however its reads are split."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from tpsgui.protocols.errors import StreamError
from tpsgui.protocols.framing import check_event_size

_PRELUDE = struct.Struct(">III")  # the frame's length, its headers' length, their checksum
_CHECKSUM_BYTES = 4
_BYTES, _STRING = 6, 7
_FIXED_VALUE_BYTES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}


@dataclass(frozen=True)
class Frame:
    headers: dict[str, str]
    """Only those whose values are strings."""
    payload: bytes


def _damaged() -> StreamError:
    return StreamError("bad_response", "The reply is not an AWS event stream, or is damaged")


class Frames:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        self._buffer += data
        while len(self._buffer) >= _PRELUDE.size:
            size, headers_size, checksum = _PRELUDE.unpack_from(self._buffer)
            payload_start = _PRELUDE.size + headers_size
            if zlib.crc32(self._buffer[:8]) != checksum or size < payload_start + _CHECKSUM_BYTES:
                raise _damaged()
            check_event_size(size)
            if len(self._buffer) < size:
                return
            frame = bytes(self._buffer[: size - _CHECKSUM_BYTES])
            if zlib.crc32(frame) != int.from_bytes(self._buffer[len(frame) : size]):
                raise _damaged()
            del self._buffer[:size]
            yield Frame(_headers(frame[_PRELUDE.size : payload_start]), frame[payload_start:])


def _headers(data: bytes) -> dict[str, str]:
    headers, position = {}, 0

    def take(size: int) -> bytes:
        nonlocal position
        position += size
        if position > len(data):
            raise _damaged()
        return data[position - size : position]

    while position < len(data):
        name, (kind,) = take(take(1)[0]), take(1)
        if kind in (_BYTES, _STRING):
            value = take(int.from_bytes(take(2)))
            if kind == _STRING:
                headers[name.decode("utf-8", "replace")] = value.decode("utf-8", "replace")
        elif kind in _FIXED_VALUE_BYTES:
            take(_FIXED_VALUE_BYTES[kind])
        else:
            raise _damaged()
    return headers
