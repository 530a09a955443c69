"""Runs the measuring process's jobs, each to exactly one `End` event."""

import asyncio
import json
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from tpsgui.engine.attempt import Attempt
from tpsgui.engine.connection import Connection
from tpsgui.engine.failures import engine_failure
from tpsgui.engine.gate import Gate
from tpsgui.engine.lag import LoopLagMonitor
from tpsgui.engine.messages import Cancel, Job, Report, Start
from tpsgui.engine.recorder import Recorder
from tpsgui.measure.events import Notice
from tpsgui.protocols.base import Adaptation
from tpsgui.protocols.errors import StreamError
from tpsgui.protocols.registry import PROTOCOLS

_Task = asyncio.Task[StreamError | None]


class JobRunner:
    def __init__(self, report: Callable[[Report], None]) -> None:
        self._report = report
        self._monitor = LoopLagMonitor()
        self._running: dict[int, tuple[_Task, Gate]] = {}
        # Remembered so that the next request to that model starts level with the others.
        self._adaptations: dict[tuple[str, str], list[Adaptation]] = {}

    def handle(self, command: Start | Cancel) -> None:
        if isinstance(command, Cancel):
            for job_id in self._running.keys() & command.job_ids:
                task, gate = self._running[job_id]
                gate.hold_back(job_id)
                task.cancel()
            return
        gate = Gate(set(command.jobs))
        for job_id, job in command.jobs.items():
            recorder = Recorder(job_id, job.secrets, self._report, self._monitor)
            task = asyncio.create_task(self._run(job_id, job, gate, recorder))
            self._running[job_id] = task, gate
            task.add_done_callback(partial(self._end, job_id, gate, recorder))

    async def _run(
        self, job_id: int, job: Job, gate: Gate, recorder: Recorder
    ) -> StreamError | None:
        target = (job.url, job.model)
        changes = self._adaptations.get(target, [])
        pass_gate = partial(gate.pass_through, job_id)
        try:
            with self._monitor.watching():
                while True:
                    await self._monitor.take_turn()  # many set-ups at once would delay stamps
                    adapted, notices = _adapted(job, changes)
                    attempt = Attempt(
                        adapted, Connection(self._monitor), recorder, pass_gate, notices
                    )
                    failure = await attempt.run()
                    if not attempt.rejection:
                        break
                    if not (more := _untried_changes(adapted, attempt.rejection, changes)):
                        changes = []
                        break
                    changes = changes + more
        finally:
            gate.withdraw(job_id)
        self._adaptations[target] = changes
        return failure

    def _end(self, job_id: int, gate: Gate, recorder: Recorder, task: _Task) -> None:
        del self._running[job_id]
        gate.withdraw(job_id)  # a task cancelled before its first step never ran its own clean-up
        if task.cancelled():
            recorder.end(None, cancelled=True)
        elif error := task.exception():
            recorder.end(engine_failure(error))
        else:
            recorder.end(task.result())


def _adapted(job: Job, changes: list[Adaptation]) -> tuple[Job, list[Notice]]:
    if not changes:
        return job, []
    body = json.loads(job.body)
    applied = [change for change in changes if change.field_name in body]
    for change in applied:
        change.apply(body)
    notices = [Notice(0.0, "adapted_request", str(change)) for change in applied]
    return replace(job, body=json.dumps(body).encode()), notices


def _untried_changes(job: Job, rejection: str, tried: list[Adaptation]) -> list[Adaptation]:
    """A field is adapted once, and never back again."""
    touched = {name for change in tried for name in (change.field_name, change.renamed_to)}
    suggested = PROTOCOLS[job.protocol].adaptations(json.loads(job.body), rejection)
    return [change for change in suggested if change.field_name not in touched]
