"""HTTP's chunked coding. h11 spends longer on a chunk than 256 streams leave for a whole token."""

import re
from collections.abc import Iterator

from tpsgui.protocols.errors import StreamError

_SIZE_LINE = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\n]*)?\r\n")
_LONGEST_LINE_BYTES = 4096


class Chunks:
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
