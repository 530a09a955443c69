"""A stream whose bytes keep their arrival times. httpcore reads the head, and we read the body."""

from collections import deque

import httpcore

Arrival = tuple[bytes, float, float]
"""Bytes, when they came, and how much earlier some may have come because the loop lagged."""


class StampedStream(httpcore.AsyncNetworkStream):
    def __init__(self, by_line: bool) -> None:
        self.clock_s = 0.0
        """When the bytes came that `read` returned last."""
        self._by_line = by_line
        self._unread: deque[Arrival] = deque()

    async def arrivals(self) -> list[Arrival]:
        """As many as may be parsed in one turn of the loop. Empty at the end of the stream."""
        unread = list(self._unread)
        self._unread.clear()
        return unread or await self._next_arrivals()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        """Given a line at a time, httpcore never takes any of the body along with the head."""
        if not self._unread:
            self._unread.extend(await self._next_arrivals())
        if not self._unread:
            return b""
        data, self.clock_s, lag_s = self._unread.popleft()
        size = (self._by_line and data.find(b"\n", 0, max_bytes) + 1) or max_bytes
        if len(data) > size:
            self._unread.appendleft((data[size:], self.clock_s, lag_s))
        return data[:size]

    async def _next_arrivals(self) -> list[Arrival]:
        raise NotImplementedError
