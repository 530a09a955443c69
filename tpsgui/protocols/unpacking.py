"""Unpacks a compressed body a step at a time. httpx would do it at once, and without any limit."""

import zlib
from collections.abc import Iterator, Mapping

from tpsgui.protocols.errors import StreamError
from tpsgui.system.limits import MAX_REPLY_BYTES, MB

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_FIRST_BYTES = b"\x1f\x78"  # of those two formats; no reply of a model server starts so
_STEP_BYTES = 4096
_UNSUPPORTED = ("br", "zstd", "compress")


def check_reply_size(size_bytes: int) -> None:
    if size_bytes > MAX_REPLY_BYTES:
        raise StreamError("limit", f"The reply passed the {MAX_REPLY_BYTES // MB} MB limit")


class Unpacker:
    """Gateways label plain bodies "none" or "utf-8", or "gzip" after unpacking them."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._encoding = headers.get("content-encoding", "").strip().lower()
        self.may_be_packed = self._encoding in ("gzip", "x-gzip", "deflate")
        self._zlib = zlib.decompressobj(_GZIP_OR_ZLIB) if self.may_be_packed else None
        self._has_begun = False
        self._size_bytes = 0

    def feed(self, data: bytes) -> Iterator[bytes]:
        if data and not self._has_begun:
            self._has_begun = True
            self.may_be_packed = self.may_be_packed and data[0] in _FIRST_BYTES
        if not (self.may_be_packed and self._zlib):
            yield data
            return
        try:
            while not self._zlib.eof and (content := self._zlib.decompress(data, _STEP_BYTES)):
                self._size_bytes += len(content)
                check_reply_size(self._size_bytes)
                yield content
                data = self._zlib.unconsumed_tail
        except zlib.error as error:
            raise StreamError("bad_response", f"The compressed reply is damaged: {error}") from None

    def explained(self, error: StreamError) -> StreamError:
        """Names a compression that we cannot undo, if that is why the body made no sense."""
        is_unsupported = self._encoding in _UNSUPPORTED or "," in self._encoding
        # Deflate without its header cannot be told from plain text by its first byte.
        is_bare = self._encoding == "deflate" and not self.may_be_packed and "\ufffd" in error.cause
        if error.kind == "bad_response" and (is_unsupported or is_bare):
            return StreamError(error.kind, f"The server compressed its reply with {self._encoding}")
        return error
