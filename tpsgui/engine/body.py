"""A response's body, unpacked within the reply limit if the server compressed it unasked."""

import zlib
from collections.abc import AsyncGenerator

import httpx

from tpsgui.engine.wire import check_reply_size
from tpsgui.protocols.errors import StreamError

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_STEP_BYTES = 1 << 16


async def body_pieces(response: httpx.Response) -> AsyncGenerator[bytes, None]:
    encoding = response.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "", "gzip", "deflate"):
        raise StreamError("bad_response", f"The server compressed its reply with {encoding}")
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    size_bytes = 0
    async for data in response.aiter_raw():
        if encoding in ("identity", ""):
            yield data
            continue
        try:
            while piece := unpacker.decompress(data, _STEP_BYTES):
                size_bytes += len(piece)
                check_reply_size(size_bytes)
                yield piece
                data = unpacker.unconsumed_tail
        except zlib.error as error:
            raise StreamError("bad_response", f"The compressed reply is damaged: {error}") from None
