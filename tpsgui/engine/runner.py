"""Runs the measuring process's jobs, each to exactly one `End` event."""

import asyncio
import json
import math
import time
from collections import OrderedDict
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from tpsgui.engine.attempt import Attempt
from tpsgui.engine.connection import Connection
from tpsgui.engine.failures import engine_failure
from tpsgui.engine.gate import Gate, SendTimers
from tpsgui.engine.lag import LoopLagMonitor
from tpsgui.engine.messages import (
    EARLY_CONNECT_GAP_S,
    FIRST_AHEAD_S,
    MOST_AHEAD_S,
    Cancel,
    Job,
    Report,
    Start,
)
from tpsgui.engine.recorder import Recorder
from tpsgui.engine.transport import ClosedWhileIdleError, measuring_client
from tpsgui.measure.counting import CountTokens
from tpsgui.measure.events import Notice
from tpsgui.protocols.base import Adaptation
from tpsgui.protocols.errors import StreamError
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.system.limits import MAX_STREAMS

_LEAST_AHEAD_S = 0.1
_HARMLESS_LATENESS_S = 0.05
_REMEMBERED_SUCCESSES = 20_000

_Task = asyncio.Task[StreamError | None]


class JobRunner:
    def __init__(self, report: Callable[[Report], None]) -> None:
        self.vocabulary: CountTokens | None = None
        self._report = report
        self._monitor = LoopLagMonitor()
        self._client = measuring_client(self._monitor)
        self._timers = SendTimers()
        self._running: dict[int, tuple[_Task, Gate]] = {}
        self._in_flight: set[int] = set()
        self._sent_late: set[int] = set()
        # A job can arrive when the one that it follows has already ended.
        self._succeeded: OrderedDict[int, None] = OrderedDict()
        self._least_connect_s: dict[str, float] = {}
        """By URL. Longer times may be of this computer's making."""
        self._last_early_clock_s = 0.0
        # Remembered so that the next request to that model starts level with the others.
        self._adaptations: dict[tuple[str, str], list[Adaptation]] = {}

    def handle(self, command: Start | Cancel) -> None:
        if isinstance(command, Cancel):
            for job_id in command.job_ids:
                spared = command.unsent_only and job_id in self._in_flight
                if job_id in self._running and not spared:
                    task, gate = self._running[job_id]
                    gate.hold_back(job_id)
                    task.cancel()
            return
        immediate = {job_id for job_id, job in command.jobs.items() if not job.is_scheduled}
        shared = Gate(immediate, self._timers)
        for job_id, job in command.jobs.items():
            gate = Gate({job_id}, self._timers, job.due_clock_s) if job.is_scheduled else shared
            recorder = Recorder(job_id, self._report, self._monitor, job, self.vocabulary)
            task = asyncio.create_task(self._run(job_id, job, gate, recorder))
            self._running[job_id] = task, gate
            task.add_done_callback(partial(self._end, job_id, gate, recorder))

    async def _run(
        self, job_id: int, job: Job, gate: Gate, recorder: Recorder
    ) -> StreamError | None:
        await self._wait_until_needed(job_id, job)
        self._monitor.lookout.look()
        target = (job.url, job.model)
        changes = self._adaptations.get(target) or job.adaptations
        pass_gate = partial(self._pass_gate, job_id, job, gate)
        may_reuse = True
        with self._monitor.watching():
            recorder.begin()
            while True:
                adapted, notices = _adapted(job, changes)
                if not may_reuse:
                    notices.append(Notice(0.0, "sent_again"))
                attempt = Attempt(adapted, self._client, self._timers, recorder, pass_gate, notices)
                try:
                    failure = await attempt.run(may_reuse)
                except ClosedWhileIdleError:
                    may_reuse = False
                    continue
                if not attempt.rejection:
                    break
                if more := _untried_changes(adapted, attempt.rejection, changes):
                    changes = changes + more
                else:
                    changes = []
                    break
        self._adaptations[target] = recorder.adaptations = changes
        return failure

    async def _wait_until_needed(self, job_id: int, job: Job) -> None:
        """Until it is time to take a connection. Cancels a job whose predecessor failed."""
        if job.after is not None:
            if job.after in self._running and job.after < job_id:
                await asyncio.wait([self._running[job.after][0]])
            if job.after not in self._succeeded:
                raise asyncio.CancelledError
        if job.due_clock_s:
            await _sleep_until(job.due_clock_s - MOST_AHEAD_S)
            await _sleep_until(self._connect_clock_s(job.url, job.due_clock_s))
        if job.after is None:
            # Many set-ups at once would delay stamps.
            await self._monitor.turns.take(urgent=job.is_scheduled)

    def _connect_clock_s(self, url: str, due_clock_s: float) -> float:
        """TLS handshakes can fill a core, so a load's first connections open early, one by one.

        Later requests wait as long as is safe, and then mostly find one that has come free.
        """
        connect_s = self._least_connect_s.get(url)
        ahead_s = _LEAST_AHEAD_S + 3 * connect_s if connect_s else FIRST_AHEAD_S
        if self._in_flight:
            return due_clock_s - ahead_s
        turn_s = max(time.perf_counter(), self._last_early_clock_s + EARLY_CONNECT_GAP_S)
        self._last_early_clock_s = min(turn_s, due_clock_s - ahead_s)
        return self._last_early_clock_s

    async def _pass_gate(
        self, job_id: int, job: Job, gate: Gate, connection: Connection
    ) -> list[Notice]:
        if 0 < connection.connect_s < self._least_connect_s.get(job.url, math.inf):
            self._least_connect_s[job.url] = connection.connect_s
        is_first_attempt = job_id not in self._in_flight

        def send() -> None:
            if len(self._in_flight) < MAX_STREAMS or job_id in self._in_flight:
                connection.stream.release()
                self._in_flight.add(job_id)

        left_behind = await gate.pass_through(job_id, send)
        if job_id not in self._in_flight:
            cause = f"Not sent, since tpsgui's limit is {MAX_STREAMS} streams in flight"
            raise StreamError("engine", cause)
        if left_behind:
            return [Notice(0.0, "late_start")]
        if is_first_attempt and job.due_clock_s and _we_were_late(connection, job.due_clock_s):
            self._sent_late.add(job_id)
        return [Notice(0.0, "light_load")] if job_id in self._sent_late else []

    def _end(self, job_id: int, gate: Gate, recorder: Recorder, task: _Task) -> None:
        self._monitor.lookout.look()
        del self._running[job_id]
        self._in_flight.discard(job_id)
        self._sent_late.discard(job_id)
        gate.withdraw(job_id)
        if task.cancelled():
            recorder.end(None, cancelled=True)
            return
        error = task.exception()
        failure = engine_failure(error) if error else task.result()
        if failure is None:
            self._succeeded[job_id] = None
            if len(self._succeeded) > _REMEMBERED_SUCCESSES:
                self._succeeded.popitem(last=False)
        recorder.end(failure)


def _we_were_late(connection: Connection, due_clock_s: float) -> bool:
    """The time that the server and the network took to connect is the vendor's wait, not ours."""
    possible_clock_s = due_clock_s
    if not connection.has_served:
        began_clock_s = min(connection.began_clock_s, due_clock_s - _LEAST_AHEAD_S)
        possible_clock_s = max(due_clock_s, began_clock_s + sum(connection.stream.waits_s))
    return connection.stream.sent_clock_s - possible_clock_s > _HARMLESS_LATENESS_S


async def _sleep_until(clock_s: float) -> None:
    if (wait_s := clock_s - time.perf_counter()) > 0:
        await asyncio.sleep(wait_s)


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
