"""The measuring loop's watch on its own lag, and the turn-taking that keeps that lag small."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from tpsgui.engine.lookout import Lookout

BEAT_S = 0.01
_SUSPENSION_S = 1.0
_BUSY_SPAN_S, _BUSY_SHARE = 0.1, 0.8


def wall_offset_s() -> float:
    """Jumps when the computer sleeps, since on most systems `perf_counter` then stands still."""
    return time.time() - time.perf_counter()


class Turns:
    """One request works in each turn of the loop, and every socket is read in between."""

    def __init__(self) -> None:
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._urgent: deque[asyncio.Future[None]] = deque()

    def take(self, urgent: bool = False) -> asyncio.Future[None]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._grant)
        self._waiting.append(turn := loop.create_future())
        if urgent:
            self.hurry(turn)
        return turn

    def hurry(self, turn: asyncio.Future[None]) -> None:
        if not turn.done():
            self._urgent.append(turn)

    def _grant(self) -> None:
        while queue := self._urgent or self._waiting:
            if not (turn := queue.popleft()).done():
                turn.set_result(None)
                break
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._grant)


class LoopLagMonitor:
    def __init__(self) -> None:
        self._due_s = 0.0
        self._last_lapse_s = (0.0, 0.0)
        self._wall_offset_s = 0.0
        self._resumed_clock_s = float("-inf")
        self._watchers = 0
        self._timer: asyncio.TimerHandle | None = None
        self._busy_since_s = (0.0, 0.0)
        self._was_busy = False
        self.turns = Turns()
        self.lookout = Lookout()

    @property
    def is_behind(self) -> bool:
        """The process has lately been using nearly a whole core, or is waiting for one."""
        return self._was_busy or self.lag_s(time.perf_counter()) > BEAT_S

    @contextmanager
    def watching(self) -> Iterator[None]:
        """The monitor beats only while something is measured, so an idle process sleeps."""
        self._watchers += 1
        if self._timer is None:
            self._due_s, self._wall_offset_s = time.perf_counter(), wall_offset_s()
            self._beat()
        try:
            yield
        finally:
            self._watchers -= 1

    def lag_s(self, clock_s: float) -> float:
        """For how long before `clock_s` the loop may have left its sockets unread."""
        # A process that wakes from a freeze can run its timers before it reads its sockets.
        start_s, end_s = self._last_lapse_s
        lapse_s = (clock_s if clock_s < end_s else end_s) - start_s  # min() and max() are slow
        overdue_s = clock_s - self._due_s
        lag_s = lapse_s if lapse_s > overdue_s else overdue_s
        return lag_s if lag_s > 0 else 0.0

    def resumed_clock_s(self) -> float:
        """When the process last woke from a freeze, or the computer from sleep."""
        now_s, offset_s = time.perf_counter(), wall_offset_s()
        frozen_s = now_s - max(self._due_s, self._resumed_clock_s)
        if self._timer and max(frozen_s, abs(offset_s - self._wall_offset_s)) > _SUSPENSION_S:
            self._resumed_clock_s = now_s
        self._wall_offset_s = offset_s
        return self._resumed_clock_s

    def _beat(self) -> None:
        self.resumed_clock_s()
        now_s = time.perf_counter()
        self._last_lapse_s = (self._due_s, now_s)
        self._due_s = now_s + BEAT_S
        since_s, cpu_s = self._busy_since_s
        if now_s - since_s > _BUSY_SPAN_S:
            self._busy_since_s = (now_s, time.process_time())
            self._was_busy = self._busy_since_s[1] - cpu_s > _BUSY_SHARE * (now_s - since_s)
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(BEAT_S, self._beat) if self._watchers else None
