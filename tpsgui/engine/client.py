"""The parent's handle on the measuring processes."""

import asyncio
import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from tpsgui.engine.messages import Cancel, Job, LoadVocabulary, Report, Start
from tpsgui.engine.process import MeasuringProcess
from tpsgui.engine.sharing import chosen_processes
from tpsgui.measure.events import End
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_STREAMS

Listener = Callable[[Report], None]


class Engine:
    """Starts each process when it is needed, and again after it dies. Races use the first."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._processes: dict[int, MeasuringProcess] = {}
        self._jobs: dict[int, tuple[Listener, MeasuringProcess]] = {}
        self._waiting: set[int] = set()
        self._inbox: deque[tuple[MeasuringProcess, list[Report] | None]] = deque()
        self._delivery_is_queued = False
        self._loop: asyncio.AbstractEventLoop
        self._job_ids = itertools.count()

    @property
    def pids(self) -> list[int]:
        return [process.pid for _, process in sorted(self._processes.items())]

    @property
    def pid(self) -> int | None:
        """Of the first process."""
        return self._processes[0].pid if 0 in self._processes else None

    @property
    def in_flight(self) -> int:
        """Jobs under way, without the scheduled ones that have not been sent."""
        return len(self._jobs) - len(self._waiting)

    def launch(self, number: int = 0) -> MeasuringProcess:
        if number not in self._processes:
            self._delivery_is_queued = False  # an earlier loop may have closed with one
            self._loop = asyncio.get_running_loop()
            self._processes[number] = MeasuringProcess(self._on_batch)
        return self._processes[number]

    async def ready(self, count: int = 1, with_vocabulary: bool = False) -> None:
        """Until the first `count` processes can send at once."""
        chosen_processes()  # so that a mistake in it is found before anything is sent
        processes = [self.launch(number) for number in range(count)]
        for process in processes:
            if with_vocabulary and not process.has_vocabulary:
                process.has_vocabulary = True
                process.ask(LoadVocabulary())
        for process in processes:
            await process.settled()
        if any(process.is_stopped for process in processes):
            raise UserError("The measuring process could not start. Reinstall tpsgui.")

    def start(self, jobs: Sequence[tuple[Job, Listener]], process_number: int = 0) -> list[int]:
        """Send these jobs together, except that each scheduled one leaves by itself.

        Each listener gets reports until one that closes with `End`. A job that follows another
        must go to the same process.
        """
        immediate = sum(not job.is_scheduled for job, _ in jobs)
        if immediate and self.in_flight + immediate > MAX_STREAMS:
            raise UserError(f"The limit is {MAX_STREAMS} streams in flight.")
        process = self.launch(process_number)
        numbered = {next(self._job_ids): entry for entry in jobs}
        self._jobs |= {job_id: (listener, process) for job_id, (_, listener) in numbered.items()}
        self._waiting |= {job_id for job_id, (job, _) in numbered.items() if job.is_scheduled}
        process.job_ids.update(numbered)
        process.send(Start({job_id: job for job_id, (job, _) in numbered.items()}))
        return list(numbered)

    def cancel(self, *job_ids: int, unsent_only: bool = False) -> None:
        """Stop these together, so that stopping one does not open the gate for another."""
        by_process: dict[MeasuringProcess, list[int]] = defaultdict(list)
        for job_id in job_ids:
            if job_id in self._jobs:
                by_process[self._jobs[job_id][1]].append(job_id)
        for process, its_job_ids in by_process.items():
            process.send(Cancel(its_job_ids, unsent_only))

    def withdraw(self, *job_ids: int) -> None:
        """Cancel those of these jobs that have not been sent, and let the others finish."""
        self.cancel(*job_ids, unsent_only=True)

    def deliver(self) -> None:
        """Gives listeners the reports that have come. The loop does so soon in any case."""
        self._delivery_is_queued = False
        for _ in range(len(self._inbox)):
            self._deliver(*self._inbox.popleft())

    def keep_one(self) -> None:
        """Gives back the memory of the further processes that a load needed."""
        for number, process in list(self._processes.items()):
            if number and not process.job_ids:
                self._shut_down(process, End(0.0, "cancelled"))

    def close(self) -> None:
        for process in list(self._processes.values()):
            self._shut_down(process, End(0.0, "cancelled"))

    def _shut_down(self, process: MeasuringProcess, end: End) -> None:
        self._processes = {n: each for n, each in self._processes.items() if each is not process}
        process.stop()
        job_ids, process.job_ids = sorted(process.job_ids), set()
        self._waiting.difference_update(job_ids)
        for job_id, (listener, _) in [(each, self._jobs.pop(each)) for each in job_ids]:
            _call(self._loop, listener, Report(job_id, [end], lost=True))

    def _on_batch(self, process: MeasuringProcess, batch: list[Report] | None) -> None:
        if process.is_stopped:
            return
        self._inbox.append((process, batch))
        if not self._delivery_is_queued:
            self._delivery_is_queued = True
            self._loop.call_soon_threadsafe(self.deliver)

    def _deliver(self, process: MeasuringProcess, batch: list[Report] | None) -> None:
        if process.is_stopped:
            return
        if batch is None:
            self._notify("A measuring process stopped unexpectedly. The next run starts another.")
            self._shut_down(process, End(0.0, "error", "engine", "The measuring process stopped"))
        elif not batch:
            process.note_answer()
        for report in batch or ():
            # A listener may have closed the engine, which ends every request.
            if job := self._jobs.get(report.job_id):
                self._waiting.discard(report.job_id)  # its first report is `Sent` or `End`
                if isinstance(report.events[-1], End):
                    del self._jobs[report.job_id]
                    process.job_ids.discard(report.job_id)
                _call(self._loop, job[0], report)


def _call(loop: asyncio.AbstractEventLoop, listener: Listener, report: Report) -> None:
    """A listener's exception goes to the loop's handler, and other requests still get reports."""
    try:
        listener(report)
    except Exception as error:
        context = {"message": "A request's listener failed", "exception": error}
        loop.call_exception_handler(context)
