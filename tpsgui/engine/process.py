"""One measuring process as its parent sees it: the child, and threads that serve its pipes."""

import asyncio
import queue
import threading
from collections.abc import Callable
from contextlib import suppress

from tpsgui.engine.messages import Command, Report
from tpsgui.system.children import start_child, stop_child
from tpsgui.system.pipes import read_messages, write_message


class MeasuringProcess:
    def __init__(self, on_batch: Callable[["MeasuringProcess", list[Report] | None], None]) -> None:
        """`on_batch` runs on another thread, and gets None when the process has ended."""
        self.job_ids: set[int] = set()
        self.has_vocabulary = False
        self.is_stopped = False
        self._unanswered = 1
        self._settled = asyncio.Event()
        self._on_batch = on_batch
        self._commands: queue.SimpleQueue[Command | None] = queue.SimpleQueue()
        self._child = start_child("tpsgui.engine")
        self.pid = self._child.pid
        threading.Thread(target=self._read, daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()

    def send(self, command: Command) -> None:
        self._commands.put(command)

    def ask(self, command: Command) -> None:
        """For a command that it answers with an empty batch, as it does its own start."""
        self._unanswered += 1
        self._settled.clear()
        self.send(command)

    def note_answer(self) -> None:
        self._unanswered -= 1
        if not self._unanswered:
            self._settled.set()

    async def settled(self) -> None:
        """Until it has answered everything, or is stopped."""
        await self._settled.wait()

    def stop(self) -> None:
        self.is_stopped = True
        self._commands.put(None)
        stop_child(self._child)
        self._settled.set()

    def _read(self) -> None:
        assert self._child.stdout
        with self._child.stdout as pipe, suppress(RuntimeError):  # the loop has closed
            for batch in read_messages(pipe, list[Report]):
                self._on_batch(self, batch)
            self._on_batch(self, None)

    def _write(self) -> None:
        assert self._child.stdin
        with suppress(OSError, ValueError):  # the reading thread reports a dead process
            while command := self._commands.get():
                write_message(self._child.stdin, command)
