"""What passes over the pipes to and from the measuring process."""

import struct
from collections.abc import Iterator
from typing import IO, Any

import msgspec

from tpsgui.measure.events import Event

_LENGTH = struct.Struct(">I")


class Job(msgspec.Struct):
    """One request to measure. It holds keys, so it is never printed or stored."""

    url: str
    headers: dict[str, str]
    body: bytes
    protocol: str
    model: str
    secrets: list[str]
    timeout_s: float

    def __repr__(self) -> str:
        return f"Job({self.protocol}, {self.model})"


class Start(msgspec.Struct, tag=True):
    """These jobs, by id, share a start gate."""

    jobs: dict[int, Job]


class Cancel(msgspec.Struct, tag=True):
    job_ids: list[int]


class Report(msgspec.Struct):
    job_id: int
    events: list[Event]
    sent_clock_s: float | None = None
    """Beside a `Sent` event: its `perf_counter` time, which all processes share."""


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
