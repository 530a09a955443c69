"""The event loop of the processes that time things, with what Windows needs for that."""

import asyncio
import ctypes
import select
import selectors
import sys
import time

_SOCKETS_PER_SELECT = 512  # Windows refuses more
_POLL_S = 0.001


class BatchingSelector(selectors.SelectSelector):
    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        keys = list(self.get_map().values())
        if len(keys) <= _SOCKETS_PER_SELECT:
            return super().select(timeout)
        ready: dict[int, int] = {}
        for start in range(0, len(keys), _SOCKETS_PER_SELECT):
            batch = keys[start : start + _SOCKETS_PER_SELECT]
            readers = [key.fd for key in batch if key.events & selectors.EVENT_READ]
            writers = [key.fd for key in batch if key.events & selectors.EVENT_WRITE]
            readable, writable, failed = select.select(readers, writers, writers, 0)
            ready |= dict.fromkeys(readable, selectors.EVENT_READ)
            for fd in writable + failed:  # Windows reports a refused connection as the latter
                ready[fd] = ready.get(fd, 0) | selectors.EVENT_WRITE
        if not ready and (timeout is None or timeout > 0):
            time.sleep(_POLL_S)
        return [(self.get_key(fd), events) for fd, events in ready.items()]


class WindowsLoop(asyncio.SelectorEventLoop):
    """Windows' default loop cannot watch a socket for readiness, and ticks every 15.6 ms."""

    def __init__(self) -> None:
        super().__init__(BatchingSelector())
        self._clock_resolution = time.get_clock_info("perf_counter").resolution

    def time(self) -> float:
        return time.perf_counter()


def timing_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
        return WindowsLoop()
    return asyncio.SelectorEventLoop()
