"""The event loop of the processes that time things, with fine timers and cheap reads."""

import asyncio
import os
import select
import selectors
import sys
import time
from collections.abc import Callable
from typing import Any

from tpsgui.system.power import run_at_full_speed

_SOCKETS_PER_SELECT = 512  # Windows refuses more
_POLL_S = 0.001
_EPOLL_STEP_S = 0.001
_EVENTS_PER_POLL = 1024
_LONGEST_WAIT_S = 3600.0

SocketReader = Callable[[], bool]
"""Reads a socket, and returns whether that gave the loop something to do."""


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


if sys.platform == "linux":

    class StreamSelector(selectors.EpollSelector):
        """Calls stream readers itself, since a turn of the loop costs more than reading a token."""

        def __init__(self) -> None:
            super().__init__()
            self.readers: dict[int, SocketReader] = {}
            self._epoll = select.epoll.fromfd(os.dup(self.fileno()))

        def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
            left_s = _LONGEST_WAIT_S if timeout is None else timeout
            deadline_s, poll, readers = time.monotonic() + left_s, self._epoll.poll, self.readers
            while True:
                # epoll rounds a wait up to whole milliseconds, so `select` waits out the last one.
                if left_s > _EPOLL_STEP_S:
                    ready = poll(left_s - _EPOLL_STEP_S, _EVENTS_PER_POLL)
                else:
                    if left_s > 0:
                        select.select([self._epoll], [], [], left_s)
                    ready = poll(0, _EVENTS_PER_POLL)
                woke_task = other_events = False
                for fd, events in ready:
                    if events == select.EPOLLIN and fd in readers:
                        woke_task |= readers[fd]()
                    else:
                        other_events = True
                if other_events or len(ready) == _EVENTS_PER_POLL:
                    return super().select(0)
                if woke_task or (left_s := deadline_s - time.monotonic()) <= 0:
                    return []

        def unregister(self, fileobj: Any) -> selectors.SelectorKey:
            key = super().unregister(fileobj)
            self.readers.pop(key.fd, None)
            return key

        def close(self) -> None:
            self._epoll.close()
            super().close()

    class LinuxLoop(asyncio.SelectorEventLoop):
        def __init__(self) -> None:
            self.selector = StreamSelector()
            super().__init__(self.selector)


class WindowsLoop(asyncio.SelectorEventLoop):
    """Windows' default loop cannot watch a socket for readiness, and ticks every 15.6 ms."""

    def __init__(self) -> None:
        super().__init__(BatchingSelector())
        self._clock_resolution = time.get_clock_info("perf_counter").resolution

    def time(self) -> float:
        return time.perf_counter()


def polling_selector() -> selectors.BaseSelector:
    return BatchingSelector() if sys.platform == "win32" else selectors.DefaultSelector()


def timing_loop() -> asyncio.AbstractEventLoop:
    run_at_full_speed()
    if sys.platform == "win32":
        return WindowsLoop()
    if sys.platform == "linux":
        return LinuxLoop()
    return asyncio.SelectorEventLoop()


def add_stream_reader(fd: int, reader: SocketReader) -> None:
    """Like the running loop's `add_reader`, by a shorter way where there is one."""
    loop = asyncio.get_running_loop()
    loop.add_reader(fd, reader)
    if sys.platform == "linux" and isinstance(loop, LinuxLoop):
        loop.selector.readers[fd] = reader
