"""The parent's handle on the measuring process."""

import asyncio
import itertools
import queue
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from tpsgui.engine.messages import Cancel, Job, Report, Start
from tpsgui.measure.events import End
from tpsgui.system.children import start_child, stop_child
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_STREAMS
from tpsgui.system.pipes import read_messages, write_message

Listener = Callable[[Report], None]

_Commands = queue.SimpleQueue[Start | Cancel | None]


class Engine:
    """Starts the process when needed, and again after it dies."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._child: subprocess.Popen[bytes] | None = None
        self._commands: _Commands = queue.SimpleQueue()
        self._settled = asyncio.Event()
        self._listeners: dict[int, Listener] = {}
        self._waiting: set[int] = set()
        self._inbox: deque[tuple[subprocess.Popen[bytes], list[Report]]] = deque()
        self._delivery_is_queued = False
        self._loop: asyncio.AbstractEventLoop
        self._job_ids = itertools.count()

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    @property
    def in_flight(self) -> int:
        """Jobs under way, without the scheduled ones that have not been sent."""
        return len(self._listeners) - len(self._waiting)

    def launch(self) -> None:
        if self._child is None:
            self._child = child = start_child("tpsgui.engine")
            self._commands = queue.SimpleQueue()
            self._settled.clear()
            self._delivery_is_queued = False  # an earlier loop may have closed with one
            self._loop = loop = asyncio.get_running_loop()
            threading.Thread(target=self._read, args=(child, loop), daemon=True).start()
            threading.Thread(target=_write, args=(child, self._commands), daemon=True).start()

    async def ready(self) -> None:
        self.launch()
        await self._settled.wait()
        if self._child is None:
            raise UserError("The measuring process could not start. Reinstall tpsgui.")

    def start(self, jobs: Sequence[tuple[Job, Listener]]) -> list[int]:
        """Send these jobs together, except that each scheduled one leaves by itself.

        Each listener gets reports until one that closes with `End`.
        """
        immediate = sum(not job.is_scheduled for job, _ in jobs)
        if immediate and self.in_flight + immediate > MAX_STREAMS:
            raise UserError(f"The limit is {MAX_STREAMS} streams in flight.")
        self.launch()
        numbered = {next(self._job_ids): entry for entry in jobs}
        self._listeners |= {job_id: listener for job_id, (_, listener) in numbered.items()}
        self._waiting |= {job_id for job_id, (job, _) in numbered.items() if job.is_scheduled}
        self._commands.put(Start({job_id: job for job_id, (job, _) in numbered.items()}))
        return list(numbered)

    def cancel(self, *job_ids: int) -> None:
        """Stop these together, so that stopping one does not open the gate for another."""
        self._commands.put(Cancel(list(job_ids)))

    def withdraw(self, *job_ids: int) -> None:
        """Cancel those of these jobs that have not been sent, and let the others finish."""
        self._commands.put(Cancel(list(job_ids), unsent_only=True))

    def deliver(self) -> None:
        """Gives listeners the reports that have come. The loop does so soon in any case."""
        self._delivery_is_queued = False
        for _ in range(len(self._inbox)):
            self._deliver(*self._inbox.popleft())

    def close(self) -> None:
        self._shut_down(End(0.0, "cancelled"))

    def _shut_down(self, end: End) -> None:
        child, self._child = self._child, None
        if child:
            self._commands.put(None)
            stop_child(child)
        self._settled.set()
        listeners, self._listeners, self._waiting = self._listeners, {}, set()
        for job_id, listener in listeners.items():
            _call(self._loop, listener, Report(job_id, [end]))

    def _read(self, child: subprocess.Popen[bytes], loop: asyncio.AbstractEventLoop) -> None:
        assert child.stdout
        with child.stdout, suppress(RuntimeError):  # the loop has closed
            for batch in read_messages(child.stdout, list[Report]):
                self._inbox.append((child, batch))
                if not self._delivery_is_queued:
                    self._delivery_is_queued = True
                    loop.call_soon_threadsafe(self.deliver)
            if child is self._child:
                loop.call_soon_threadsafe(self._died, child)

    def _deliver(self, child: subprocess.Popen[bytes], batch: list[Report]) -> None:
        if child is not self._child:
            return
        self._settled.set()
        for report in batch:
            # A listener may have closed the engine, which ends every request.
            if listener := self._listeners.get(report.job_id):
                self._waiting.discard(report.job_id)  # its first report is `Sent` or `End`
                if isinstance(report.events[-1], End):
                    del self._listeners[report.job_id]
                _call(self._loop, listener, report)

    def _died(self, child: subprocess.Popen[bytes]) -> None:
        if child is self._child:
            self._notify("The measuring process stopped unexpectedly. The next race restarts it.")
            self._shut_down(End(0.0, "error", "engine", "The measuring process stopped"))


def _call(loop: asyncio.AbstractEventLoop, listener: Listener, report: Report) -> None:
    """A listener's exception goes to the loop's handler, and other requests still get reports."""
    try:
        listener(report)
    except Exception as error:
        context = {"message": "A request's listener failed", "exception": error}
        loop.call_exception_handler(context)


def _write(child: subprocess.Popen[bytes], commands: _Commands) -> None:
    assert child.stdin
    with suppress(OSError, ValueError):  # the reading thread reports a dead process
        while command := commands.get():
            write_message(child.stdin, command)
