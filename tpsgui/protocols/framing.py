"""Cutting a byte stream into lines and server-sent events, however its reads are split."""

from collections.abc import Iterator
from dataclasses import dataclass

from tpsgui.protocols.errors import StreamError
from tpsgui.system.limits import MAX_EVENT_BYTES, MB

_BOM = b"\xef\xbb\xbf"


def check_event_size(size_bytes: int) -> None:
    if size_bytes > MAX_EVENT_BYTES:
        raise StreamError("limit", f"A stream event passed the {MAX_EVENT_BYTES // MB} MB limit")


class Lines:
    """Splits on CR and LF alone: U+2028 and U+0085 are legal inside JSON strings."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._after_cr = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        if not data:
            return
        skip = self._after_cr and data.startswith(b"\n")
        self._after_cr = data.endswith(b"\r")
        for piece in data[skip:].splitlines(keepends=True):
            self._partial += piece
            check_event_size(len(self._partial))
            if piece.endswith((b"\n", b"\r")):
                yield self.rest()

    @property
    def is_between_lines(self) -> bool:
        return not self._partial and not self._after_cr

    def rest(self) -> bytes:
        line = bytes(self._partial).rstrip(b"\r\n").removeprefix(_BOM)
        self._partial.clear()
        return line


@dataclass(frozen=True)
class ServerEvent:
    name: str
    data: bytes


class ServerEvents:
    """Lines that are not fields count as data: Gemini sends errors as bare JSON."""

    def __init__(self) -> None:
        self._lines = Lines()
        self._name = ""
        self._data = bytearray()

    def feed(self, data: bytes) -> Iterator[ServerEvent]:
        for line in self._lines.feed(data):
            if line:
                self._add(line)
            else:
                yield from self._dispatch()

    def is_one_event(self, data: bytes) -> bool:
        """Whether `data` is a whole event of one data line, which `feed` need not be given."""
        return (
            data.startswith(b"data:")
            and data.find(b"\n") == len(data) - 2 < MAX_EVENT_BYTES
            and data[-1] == 10
            and 13 not in data
            and not (self._name or self._data)
            and self._lines.is_between_lines
        )

    def close(self) -> Iterator[ServerEvent]:
        """The last event, if the server left it unterminated."""
        self._add(self._lines.rest())
        return self._dispatch()

    def _add(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        if field == b"event":
            self._name = value.strip().decode("utf-8", "replace")
        elif field == b"error":  # llama.cpp; whatever came before it in the event gives way
            self._name, self._data = "error", bytearray(value)
        elif field not in (b"", b"id", b"retry"):
            self._data += (value if field == b"data" else line) + b"\n"
            check_event_size(len(self._data))

    def _dispatch(self) -> Iterator[ServerEvent]:
        event = ServerEvent(self._name, bytes(self._data).strip())
        self._name = ""
        self._data.clear()
        if event.data or event.name == "error":
            yield event
