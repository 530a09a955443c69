"""Sends a benchmark's requests once nothing forbids it, and charges no lane for our faults.

What forbids sending: a pause, a wait that the server asked for, an old cloud token, or the cap.
"""

import asyncio
import itertools
import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from tpsgui.bench.budget import Budget
from tpsgui.bench.estimates import Estimates
from tpsgui.bench.progress import RunProgress
from tpsgui.bench.retry_after import retry_after_s
from tpsgui.bench.workloads.prompts import Markers
from tpsgui.engine.messages import Report
from tpsgui.measure.events import End, Headers, Notice, Text
from tpsgui.measure.formatting import rough_duration
from tpsgui.model.run import Request, RunState, SetAside
from tpsgui.run.executor import Executor, LiveRequest, TooManyStreamsError
from tpsgui.run.racer import Racer
from tpsgui.run.writer import ResultWriter, Written
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background

POLL_S = 0.1
"""Long waits are made of these, since timers stand still while the computer sleeps."""
LONGEST_WAIT_S = 300.0
"""A lane that asks for a longer wait is set aside for the rest of the pass."""

_NOTABLE_WAIT_S = 2.0
# Cloud libraries renew a token that has under four minutes left.
_TOKENS_GOOD_FOR_S = 120.0
_EXPIRED = re.compile(r"expired|invalid authentication credentials", re.IGNORECASE)
_SLEEP_S = 5.0
_MOST_OWN_FAULTS = 3
_HARMLESS_BACKLOG_S, _HARMLESS_BACKLOG_SHARE = 0.1, 0.1
_PASSING_FAILURES = ("connection", "server", "cut", "rate_limit", "stream")
_PAUSE_BEFORE_ANY_SUCCESS_S = 0.5

Saving = asyncio.Future[Written]


@dataclass
class _Sending:
    measured: bool
    """False for a warm-up, and for a request that a fault of ours spoiled."""
    held_usd: float
    ended: asyncio.Future[Saving] = field(default_factory=asyncio.Future)
    behind_s: float = 0.0
    """How long after its arrival we heard of the latest text."""
    error_kind: str | None = None


class Dispatcher:
    def __init__(
        self,
        racer: Racer,
        estimates: Estimates,
        budget: Budget,
        writer: ResultWriter,
        progress: RunProgress,
    ) -> None:
        self.paused = False
        self.stopped: RunState | None = None
        self.failure: BaseException | None = None
        self.notices: list[str] = []
        self._racer, self._setup = racer, estimates.setup
        self._budget, self._writer, self._progress = budget, writer, progress
        self._executor = Executor(racer.engine, self._setup, self._on_report)
        self._markers, self._attempts = Markers(self._setup), itertools.count(1)
        self._signed_in_s = estimates.made_s
        self._signing_in = asyncio.Lock()
        self._sending: dict[LiveRequest, _Sending] = {}
        self._saving: set[Saving] = set()
        self._own_faults = Counter[str]()
        self._announced_until_s: dict[int, float] = {}
        self._closed = False

    @property
    def in_flight(self) -> int:
        return len(self._sending)

    def stop(self, failure: BaseException | None = None) -> None:
        self.stopped = "interrupted"
        self.failure = self.failure or failure
        self._executor.cancel(list(self._sending))

    def close(self) -> None:
        self._closed = True
        self._writer.close()

    async def all_saved(self) -> None:
        while self._saving:
            await asyncio.wait(self._saving)

    async def send(self, requests: Sequence[Request], measured: bool = True) -> list[Saving]:
        """Through one start gate. Returns when all have ended, which is before they are saved."""
        savings: list[Saving] = []
        attempt = 0 if measured else next(self._attempts)
        while requests := await self._cleared(requests, measured):
            began_s = time.perf_counter()
            if not (sent := self._start(requests, attempt, measured)):
                await asyncio.sleep(POLL_S)
                continue
            await asyncio.wait([each.ended for each in sent])
            savings += [each.ended.result() for each in sent]
            pairs = list(zip(requests, sent, strict=True))
            if measured:
                await self._pace_failures(pairs, began_s)
            requests = [request for request, each in pairs if measured and not each.measured]
            attempt = next(self._attempts)
        return savings

    async def _pace_failures(self, pairs: list[tuple[Request, _Sending]], began_s: float) -> None:
        """A failure takes as long as a success, or a brief outage would use up every round."""
        pauses_s = [
            self._progress.usual_duration_s(request.lane, request.stage)
            or _PAUSE_BEFORE_ANY_SUCCESS_S * (each.error_kind in _PASSING_FAILURES)
            for request, each in pairs
            if each.error_kind and each.measured
        ]
        until_s = began_s + max(pauses_s, default=0.0)
        while not self.stopped and (left_s := until_s - time.perf_counter()) > 0:
            await asyncio.sleep(min(left_s, POLL_S))

    async def _cleared(self, requests: Sequence[Request], measured: bool) -> list[Request]:
        """Those that may now be sent. Nothing is awaited between the last check and the sending."""
        progress = self._progress
        while not self.stopped:
            waits_s = {each.lane: self._wait_s(each) for each in requests}
            due = [
                each
                for each in requests
                if (
                    progress.is_due(each)
                    if measured
                    else not progress.is_set_aside(each.lane, each.repeat)
                )
            ]
            if not due:
                break
            if self.paused:
                await asyncio.sleep(POLL_S)
            elif (wait_s := max(waits_s[each.lane] for each in due)) > 0:
                await asyncio.sleep(min(wait_s, POLL_S))
            elif self._tokens_are_old():
                await self._sign_in_again()
            elif self._budget.allows(sum(map(self._budget.most_usd, due))):
                return due
            elif self._saving:
                await asyncio.wait(self._saving, return_when=asyncio.FIRST_COMPLETED)
            else:
                # Going on as streams end would measure a lighter load than the one named.
                self.stopped = "capped"
        return []

    def _wait_s(self, request: Request) -> float:
        """What is left of the wait that the lane asked for. Too long a one sets it aside."""
        lane, until_s = request.lane, self._writer.not_before_s.get(request.lane, 0.0)
        wait_s, label = until_s - time.time(), self._setup.targets[lane].label
        if wait_s > LONGEST_WAIT_S:
            if not self._progress.is_set_aside(lane, request.repeat):
                reason = (
                    f"it asked for a wait of {rough_duration(wait_s)}, and tpsgui waits "
                    f"{rough_duration(LONGEST_WAIT_S)} at most"
                )
                self._progress.set_aside.append(SetAside(lane, request.repeat, reason))
                self.notices.append(f"{label} is set aside because {reason}. The others go on.")
        elif wait_s > _NOTABLE_WAIT_S and time.time() > self._announced_until_s.get(lane, 0.0):
            self._announced_until_s[lane] = until_s
            self.notices.append(f"Waiting {rough_duration(wait_s)}, as {label} asked.")
        return wait_s

    def _tokens_are_old(self) -> bool:
        old = abs(time.time() - self._signed_in_s) > _TOKENS_GOOD_FOR_S
        return old and any(target.provider.cloud for target in self._setup.targets)

    async def _sign_in_again(self) -> None:
        setup = self._setup
        async with self._signing_in:
            for target in setup.targets if self._tokens_are_old() and not self.stopped else ():
                try:
                    if target.provider.cloud:
                        renew = partial(
                            self._racer.credentials, target, setup.options, setup.prompt_masks
                        )
                        target.credentials = await in_background(renew)
                except UserError as error:
                    self.stop(UserError(f"The sign-in for {target.label} has expired. {error}"))
            self._signed_in_s = time.time()

    def _start(self, requests: list[Request], attempt: int, measured: bool) -> list[_Sending]:
        """Empty if a race in this window holds the last of the streams."""
        marked = (replace(each, marker=self._markers.of(each, attempt)) for each in requests)
        lives = [self._executor.create(request) for request in marked]
        try:
            self._executor.send(lives)
        except TooManyStreamsError:
            return []
        sent = [_Sending(measured, self._budget.most_usd(request)) for request in requests]
        self._sending |= zip(lives, sent, strict=True)
        self._budget.held_usd += sum(each.held_usd for each in sent)
        return sent

    def _on_report(self, live: LiveRequest, report: Report) -> None:
        sending, lane = self._sending[live], live.request.lane
        for event in report.events:
            if isinstance(event, Text) and live.sent_clock_s:
                sending.behind_s = time.perf_counter() - live.sent_clock_s - event.at_s
            elif isinstance(event, Headers) and event.status >= 400:
                self._delay_lane(lane, retry_after_s(event.headers, time.time()))
        if isinstance(end := report.events[-1], End):
            if report.wait_s:
                self._delay_lane(lane, report.wait_s)
            del self._sending[live]
            if not self._closed:
                sending.ended.set_result(self._on_end(live, sending, end, report.suspended))

    def _delay_lane(self, lane: int, wait_s: float) -> None:
        waits = self._writer.not_before_s
        waits[lane] = max(waits.get(lane, 0), time.time() + wait_s)

    def _on_end(self, live: LiveRequest, sending: _Sending, end: End, suspended: bool) -> Saving:
        sending.error_kind = end.error_kind
        if not sending.measured and end.status == "ok":
            self._progress.note_success(live.request, live.waited_s)
        if self._is_our_fault(live, end, suspended):
            sending.measured = False
        harmless_s = max(_HARMLESS_BACKLOG_S, _HARMLESS_BACKLOG_SHARE * end.at_s)
        if live.request.stage.concurrency > 1 and sending.behind_s > harmless_s:
            # Its worker sends late, so the server meets less load than was planned.
            live.received.insert(-1, Notice(end.at_s, "client_lag"))
        saving = asyncio.wrap_future(self._writer.write(live, sending.measured))
        self._saving.add(saving)
        saving.add_done_callback(partial(self._on_saved, live.request, sending.held_usd))
        return saving

    def _is_our_fault(self, live: LiveRequest, end: End, suspended: bool) -> bool:
        """Such a request is sent again. If the fault persists, the run stops and can be resumed."""
        target = self._setup.targets[live.request.lane]
        slept = time.time() - live.attempted_s - live.waited_s > _SLEEP_S
        if end.status == "cancelled":
            self.stopped = "interrupted"
        if end.status == "cancelled" or suspended or (slept and end.status == "error"):
            return True
        if end.error_kind == "engine" and self._racer.engine.pid is None:
            self.stop(UserError("The measuring process stopped."))
            return True
        if end.error_kind == "engine":
            cause = f"This computer could not measure a request: {end.cause}."
        elif (
            end.error_kind == "auth" and target.provider.cloud and _EXPIRED.search(end.cause or "")
        ):
            cause, self._signed_in_s = (
                f"The sign-in for {target.label} has expired. Sign in again.",
                0.0,
            )
        else:
            return False
        self._own_faults[live.request.key] += 1
        if self._own_faults[live.request.key] >= _MOST_OWN_FAULTS:
            self.stop(UserError(cause))
        return True

    def _on_saved(self, request: Request, held_usd: float, saving: Saving) -> None:
        self._saving.discard(saving)
        if failure := saving.exception():
            self.stop(failure)
            return
        sample, charge_usd = saving.result()
        self._budget.settle(request, held_usd, charge_usd)
        if sample:
            self._progress.add(sample)
