"""Messages between our own processes: a length, then MessagePack."""

import struct
from collections.abc import Iterator
from typing import IO, Any

import msgspec

_LENGTH = struct.Struct(">I")


def write_message(pipe: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    pipe.write(_LENGTH.pack(len(data)) + data)
    pipe.flush()


def read_messages(pipe: IO[bytes], kind: Any) -> Iterator[Any]:
    """Ends when the other process does, even in mid-message."""
    decoder = msgspec.msgpack.Decoder(kind)
    while len(header := pipe.read(_LENGTH.size)) == _LENGTH.size:
        (length,) = _LENGTH.unpack(header)
        if len(data := pipe.read(length)) < length:
            return
        yield decoder.decode(data)
