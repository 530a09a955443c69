"""The start gate: connected lanes wait here, and their requests leave together."""

import asyncio

from tpsgui.engine.connection import Connection

LONGEST_WAIT_S = 2.0
# A process that has just been busy connecting is the first to lose its core between two sends.
_REST_S = 0.004


class Gate:
    def __init__(self, job_ids: set[int]) -> None:
        self._shared = len(job_ids) > 1
        self._expected = job_ids
        self._waiting: dict[int, Connection] = {}
        self._opened = asyncio.Event()
        self._deadline = asyncio.get_running_loop().call_later(LONGEST_WAIT_S, self._open)

    async def pass_through(self, job_id: int, connection: Connection) -> bool:
        """Release the connection's held request with the others. True if they have already left."""
        if self._opened.is_set():
            connection.release()
            return self._shared
        self._waiting[job_id] = connection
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
        if len(self._waiting) == len(self._expected):
            # Opening on a later turn also makes lanes wake, and so report, in the order they left.
            asyncio.get_running_loop().call_later(_REST_S if self._shared else 0, self._open)

    def _open(self) -> None:
        if not self._opened.is_set():
            for connection in self._waiting.values():
                connection.release()
            self._deadline.cancel()
            self._opened.set()
