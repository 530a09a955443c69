"""Reads the sockets that await their first text, ahead of all other work.

Where the kernel gives no stamps, bytes are timed as they are read, and the loop reads only between
its turns. Under load, TTFT would then include the work of other streams.
"""

import math
import selectors
import time

from tpsgui.system.loops import SocketReader, polling_selector

_LEAST_GAP_S = 0.00004
_GAP_IN_POLLS = 5
"""On Windows, a poll takes longer the more sockets it covers."""


class Lookout:
    def __init__(self) -> None:
        self._selector = polling_selector()
        self._readers: dict[int, SocketReader] = {}
        self._next_clock_s = 0.0

    def watch(self, fd: int, reader: SocketReader) -> None:
        if fd not in self._readers:
            self._selector.register(fd, selectors.EVENT_READ)
        self._readers[fd] = reader

    def forget(self, fd: int) -> None:
        if self._readers.pop(fd, None):
            self._selector.unregister(fd)

    def look(self) -> bool:
        """Cheap enough to call between any two pieces of work. True if it woke a task."""
        if not self._readers or (began_s := time.perf_counter()) < self._next_clock_s:
            return False
        ready = self._selector.select(0)
        gap_s = max(_LEAST_GAP_S, _GAP_IN_POLLS * (time.perf_counter() - began_s))
        self._next_clock_s, woke_task = math.inf, False  # since each reader looks too
        try:
            for key, _ in ready:
                woke_task |= self._readers[key.fd]()
        finally:
            self._next_clock_s = time.perf_counter() + gap_s
        return woke_task
