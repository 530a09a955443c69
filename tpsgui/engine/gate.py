"""The start gate: connected requests wait here, and leave together or when they are due."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Callable

LONGEST_WAIT_S = 2.0
# A process that has just been busy connecting is the first to lose its core between two sends.
_REST_S = 0.004


class SendTimers:
    """Timers that code busy with decoding can run, without waiting for the loop's next turn."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()

    def add(self, due_clock_s: float, callback: Callable[[], None]) -> None:
        heapq.heappush(self._heap, (due_clock_s, next(self._order), callback))
        wait_s = due_clock_s - time.perf_counter()
        asyncio.get_running_loop().call_later(wait_s, self.run_due, due_clock_s)

    def run_due(self, at_least_clock_s: float = 0.0) -> None:
        heap = self._heap
        while heap and (heap[0][0] <= time.perf_counter() or heap[0][0] <= at_least_clock_s):
            heapq.heappop(heap)[2]()


class Gate:
    def __init__(
        self, job_ids: set[int], timers: SendTimers, due_clock_s: float | None = None
    ) -> None:
        self._timers = timers
        self._shared = len(job_ids) > 1
        self._expected = job_ids
        self._due_clock_s = due_clock_s or 0.0
        self._waiting: dict[int, Callable[[], None]] = {}
        self._opened = asyncio.Event()
        if self._shared:
            asyncio.get_running_loop().call_later(LONGEST_WAIT_S, self._open)

    async def pass_through(self, job_id: int, send: Callable[[], None]) -> bool:
        """Call `send` when the gate opens. True if other requests have already left."""
        if self._opened.is_set():
            send()
            return self._shared
        self._waiting[job_id] = send
        self._open_if_all_are_here()
        await self._opened.wait()
        return False

    def hold_back(self, job_id: int) -> None:
        """A stopped lane's request must not leave while its task winds down."""
        self._waiting.pop(job_id, None)

    def withdraw(self, job_id: int) -> None:
        """Nobody waits for a lane that has failed or was stopped."""
        self._expected.discard(job_id)
        self.hold_back(job_id)
        self._open_if_all_are_here()

    def _open_if_all_are_here(self) -> None:
        if self._waiting and len(self._waiting) == len(self._expected):
            # Opening on a later turn also makes lanes wake, and so report, in the order they left.
            if self._shared:
                asyncio.get_running_loop().call_later(_REST_S, self._open)
            elif self._due_clock_s > time.perf_counter():
                self._timers.add(self._due_clock_s, self._open)
            else:
                self._open()

    def _open(self) -> None:
        if not self._opened.is_set():
            for send in self._waiting.values():
                send()
            self._waiting.clear()
            self._opened.set()
