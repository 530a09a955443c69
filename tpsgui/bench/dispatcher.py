"""Sends a benchmark's requests once nothing forbids it, and charges no lane for our faults.

What forbids sending: a pause, a wait that the server asked for, an old cloud token, or the cap.
"""

import asyncio
import itertools
import math
import re
import time
from bisect import insort
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from tpsgui.bench.budget import Budget
from tpsgui.bench.estimates import Estimates
from tpsgui.bench.live import LiveLoad, Waiting
from tpsgui.bench.progress import RunProgress
from tpsgui.bench.retry_after import retry_after_s
from tpsgui.bench.workloads.caching import Markers
from tpsgui.engine.messages import Report
from tpsgui.engine.sharing import processes_for
from tpsgui.measure.events import End, Headers, Notice, Sent, Text
from tpsgui.measure.task import Step, dead_end
from tpsgui.model.run import Request, RunState, SetAside
from tpsgui.model.stages import Stage
from tpsgui.run.agent import fixed_results, next_step
from tpsgui.run.executor import Executor, LiveRequest, TooManyStreamsError
from tpsgui.run.services import Services
from tpsgui.run.writer import ResultWriter, Written
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text.formatting import rough_duration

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
_HARMLESS_GAP_S, _HARMLESS_GAP_SHARE = 0.1, 0.1
_QUEUED_WORK_S, _MOST_QUEUED = 0.5, 8
"""A worker's next requests wait in the measuring process, in case this one is slow to answer."""
_LONGEST_QUEUED_WITH_TOKEN_S = 60.0
_PASSING_FAILURES = ("connection", "server", "cut", "rate_limit", "stream")
_PAUSE_BEFORE_ANY_SUCCESS_S = 0.5

Saving = asyncio.Future[Written]


@dataclass
class Sending:
    live: LiveRequest
    measured: bool
    """False for a warm-up, and for a request that was withdrawn or spoiled by a fault of ours."""
    ended: asyncio.Future[None] = field(default_factory=asyncio.Future)
    saving: Saving | None = None
    connect_s: float = 0.0
    ceiling_was_refused: bool = False
    has_left: bool = False
    has_text: bool = False
    end: End | None = None
    previous: "Sending | None" = None
    """Its worker's last request, unless the worker then had to wait. Dropped at the end."""

    @property
    def was_sent_late(self) -> bool:
        """By its worker. At a rate, the measuring process is the judge of that."""
        live = self.live
        if live.sent_clock_s is None or self.end is None or live.earlier_steps:
            return False
        last = self.previous
        if not (last and last.end and last.end.status == "ok" and last.live.sent_clock_s):
            return False
        gap_s = live.sent_clock_s - self.connect_s - last.live.sent_clock_s - last.end.at_s
        return gap_s > max(_HARMLESS_GAP_S, _HARMLESS_GAP_SHARE * self.end.at_s)


class Dispatcher:
    def __init__(
        self,
        services: Services,
        estimates: Estimates,
        budget: Budget,
        writer: ResultWriter,
        progress: RunProgress,
    ) -> None:
        self.live_load = LiveLoad(estimates.setup.plan)
        self._paused = False
        self.pauses = 0
        self.stopped: RunState | None = None
        self.failure: BaseException | None = None
        self.notices: list[str] = []
        self._services, self._setup = services, estimates.setup
        self._budget, self._writer, self._progress = budget, writer, progress
        self._executor = Executor(services.engine, self._setup, self._on_report)
        self._markers, self._attempts = Markers(self._setup), itertools.count(1)
        self._signed_in_s = estimates.made_s
        self._signing_in = asyncio.Lock()
        self._sending: dict[LiveRequest, Sending] = {}
        self._renewal: asyncio.Task[None] | None = None
        self._holdups = 0
        """Grows whenever sending is held back on purpose."""
        self._saving: set[Saving] = set()
        self._own_faults = Counter[str]()
        self._spoiled: set[str] = set()
        """Keys of requests that left once, and so need a new marker."""
        self._announced_until_s: dict[int, float] = {}
        self._closed = False

    @property
    def paused(self) -> bool:
        return self._paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._paused = paused
        if paused:
            self.pauses += 1
            self.withdraw()

    @property
    def in_flight(self) -> list[Sending]:
        """Those that have left and not ended."""
        return [each for each in self._sending.values() if each.live.sent_clock_s]

    def unfinished(self, lane: int) -> list[Waiting]:
        """The lane's measured requests in flight."""
        now_s = time.perf_counter()
        return [
            Waiting(now_s - (each.live.sent_clock_s or now_s), each.has_text)
            for each in self.in_flight
            if each.live.request.lane == lane and each.measured
        ]

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting())

    @property
    def unsaved(self) -> int:
        return len(self._saving)

    def withdraw(self, lane: int | None = None) -> None:
        """Takes back scheduled requests that have not left, of one lane or of all."""
        self._holdups += 1
        self._executor.withdraw([e for e in self._waiting() if lane in (None, e.request.lane)])

    def _waiting(self) -> list[LiveRequest]:
        unsent = (live for live in self._sending if live.sent_clock_s is None)
        return [live for live in unsent if live.due_clock_s or live.after is not None]

    def stop(self, failure: BaseException | None = None) -> None:
        self.stopped = "interrupted"
        self.failure = self.failure or failure
        self._executor.cancel(list(self._sending))

    def close(self) -> None:
        self._closed = True
        self._services.engine.keep_one()
        self._writer.close()
        self._budget.close()

    async def prepare_for(self, stages: Mapping[int, Stage]) -> None:
        """Starts the measuring processes that these lanes' stages need together."""
        streams = [stage.concurrency for stage in stages.values()]
        count = processes_for(sum(streams), sum(stage.rate or 0 for stage in stages.values()))
        await self._executor.share_among(min(count, max(streams) or count))

    async def all_saved(self) -> None:
        while self._saving:
            await asyncio.wait(self._saving)

    async def all_ended(self) -> None:
        if self._sending:
            await asyncio.wait([each.ended for each in self._sending.values()])

    async def send(
        self, requests: Sequence[Request], measured: bool = True, keeps_markers: bool = False
    ) -> None:
        """Through one start gate. Returns when all have ended, which is before they are saved.

        A warm-up gets a marker of its own, unless it `keeps_markers` for later turns to find.
        """
        attempt = 0 if measured or keeps_markers else next(self._attempts)
        while requests := await self.cleared(requests, measured):
            began_s = time.perf_counter()
            if not (sent := self._start(requests, attempt, measured)):
                await asyncio.sleep(POLL_S)
                continue
            await asyncio.wait([each.ended for each in sent])
            if measured:
                await self._pace_failures(sent, began_s)
            pairs = zip(requests, sent, strict=True)
            requests = [
                request
                for request, each in pairs
                if each.ceiling_was_refused or (measured and not each.measured)
            ]
            attempt = next(self._attempts)

    async def send_in_turn(self, requests: Iterable[Request]) -> None:
        """As one worker. The measuring process sends each request when the last has succeeded."""
        unsent = deque(filter(self._progress.is_due, requests))
        chain: deque[Sending] = deque()
        savings: deque[Saving] = deque()
        head, holdups = None, self._holdups
        while chain or unsent:
            if not chain:
                if not await self.cleared([unsent[0]]):
                    return
                if not (started := self._start([unsent[0]], self._attempt_of(unsent[0]))):
                    await asyncio.sleep(POLL_S)
                    continue
                unsent.popleft()
                chain += started
                started[0].previous = head if holdups == self._holdups else None
            head, holdups = chain[0], self._holdups
            self._extend(chain, unsent)
            await self._wait_for_end(head)
            chain.popleft()
            await self._pace_failures([head], head.live.attempted_clock_s)
            if not head.measured:
                insort(unsent, head.live.request, key=lambda each: each.block)
            if chain and not chain[0].end:
                chain[0].live.begin_attempt()
            savings += filter(None, [head.saving])
            while len(savings) > max(1, len(chain)):  # a slow disk holds the worker back
                if not (saving := savings.popleft()).done():
                    await asyncio.wait([saving])

    def _extend(self, chain: deque[Sending], unsent: deque[Request]) -> None:
        if chain[0].live.timeline.prompt.max_steps:  # it may have more steps to send first
            return
        lane, stage = chain[0].live.request.lane, chain[0].live.request.stage
        usual_s = self._progress.usual_duration_s(lane, stage) or _QUEUED_WORK_S
        most = min(_MOST_QUEUED, math.ceil(_QUEUED_WORK_S / usual_s))
        while unsent and len(chain) <= most:
            request, last, budget = unsent[0], chain[-1], self._budget
            forbidden = self.stopped or self.paused or self._tokens_are_old()
            if forbidden or self._wait_s(request) > 0 or not self._progress.is_due(request):
                return
            # Near the cap, requests that only wait must not use up what is left.
            if not budget.allows([request], spare_usd=budget.held_usd):
                return
            if any(each.end and each.end.status != "ok" for each in chain):
                return
            chain += self._start([unsent.popleft()], self._attempt_of(request), after=last)
            chain[-1].previous = last

    async def _wait_for_end(self, sending: Sending) -> None:
        lane = sending.live.request.lane
        if self._setup.targets[lane].provider.cloud:
            await asyncio.wait([sending.ended], timeout=_LONGEST_QUEUED_WITH_TOKEN_S)
            if not sending.ended.done():  # the tokens of those behind it grow old
                self.withdraw(lane)
        await asyncio.shield(sending.ended)

    def send_when_due(self, requests: list[Request], due_clock_s: float) -> bool:
        """False, and none is sent, if the cap forbids it. No server's request to wait is heeded."""
        if not self._budget.allows(requests):
            return False
        if self._tokens_are_old() and (self._renewal is None or self._renewal.done()):
            self._renewal = asyncio.create_task(self._sign_in_again())  # the old ones still serve
        for request in requests:
            self._start([request], self._attempt_of(request), due_clock_s=due_clock_s)
        return True

    def _attempt_of(self, request: Request) -> int:
        return next(self._attempts) if request.key in self._spoiled else 0

    async def _pace_failures(self, sent: list[Sending], began_s: float) -> None:
        """A failure takes as long as a success, or a brief outage would use up every round."""
        pauses_s = [
            self._progress.usual_duration_s(each.live.request.lane, each.live.request.stage)
            or (_PAUSE_BEFORE_ANY_SUCCESS_S if each.end.error_kind in _PASSING_FAILURES else 0)
            for each in sent
            if each.end and each.end.error_kind and each.measured
        ]
        until_s = began_s + max(pauses_s, default=0.0)
        while not self.stopped and (left_s := until_s - time.perf_counter()) > 0:
            await asyncio.sleep(min(left_s, POLL_S))

    async def cleared(self, requests: Sequence[Request], measured: bool = True) -> list[Request]:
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
            elif self._budget.allows(due):
                return due
            elif self.has_waiting:
                self.withdraw()
                await asyncio.sleep(POLL_S)
            elif self._saving:
                await asyncio.wait(self._saving, return_when=asyncio.FIRST_COMPLETED)
            else:
                # Going on as streams end would measure a lighter load than the one named.
                self.stopped = "capped"
            self._holdups += 1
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
                            self._services.credentials, target, setup.options, setup.prompt_masks
                        )
                        target.credentials = await in_background(renew)
                except UserError as error:
                    self.stop(UserError(f"The sign-in for {target.label} has expired. {error}"))
            self._signed_in_s = time.time()

    def _start(
        self,
        requests: list[Request],
        attempt: int,
        measured: bool = True,
        due_clock_s: float | None = None,
        after: Sending | None = None,
    ) -> list[Sending]:
        """Empty if a race in this window holds the last of the streams."""
        marked = (self._markers.marked(each, attempt) for each in requests)
        lives = [self._executor.create(request) for request in marked]
        for live in lives:
            live.due_clock_s, live.after = due_clock_s, after.live.job_id if after else None
        self._budget.hold(lives)
        try:
            self._executor.send(lives)
        except TooManyStreamsError:
            for live in lives:
                self._budget.release(live)
            return []
        sent = [Sending(live, measured) for live in lives]
        self._sending |= zip(lives, sent, strict=True)
        return sent

    def _on_report(self, live: LiveRequest, report: Report) -> None:
        sending = self._sending[live]
        for event in report.events:
            if isinstance(event, Text):
                sending.has_text = True
                break
            if isinstance(event, Sent):
                if not sending.has_left and sending.measured:
                    self.live_load.note_sent(live.request.lane, time.perf_counter())
                sending.connect_s, sending.has_left = event.connect_s, True
            elif isinstance(event, Headers) and event.status >= 400:
                self._delay_lane(live, retry_after_s(event.headers, time.time()))
        if isinstance(end := report.events[-1], End):
            if report.wait_s:
                self._delay_lane(live, report.wait_s)
            if end.status == "ok" and not report.suspended and self._goes_on(sending):
                return
            del self._sending[live]
            if not self._closed:
                self._on_end(sending, end, report)
                sending.ended.set_result(None)

    def _goes_on(self, sending: Sending) -> bool:
        """Sends the next step of an agent's task, if it has one."""
        live = sending.live
        if self._closed or not live.timeline.prompt.max_steps:
            return False
        live.update()
        if dead_end(Step.of(live.timeline, live.tally), len(live.earlier_steps) + 1):
            return False
        if (results := fixed_results(live.timeline)) is None:
            return False
        try:
            step = next_step(live.timeline, results, self._setup.targets[live.request.lane])
            if self.stopped != "interrupted" and self._budget.hold_step(live, step):
                live.begin_step(step)
                self._executor.send([live])
                return True
            self.stopped = self.stopped or "capped"
            sending.measured = False  # a resumed run sends the whole task again
        except UserError as error:
            if not live.tally.end:
                kind = "engine" if isinstance(error, TooManyStreamsError) else "bad_request"
                self._executor.end_unsent(live, End(0.0, "error", kind, str(error)))
                return True
        return False

    def _delay_lane(self, live: LiveRequest, wait_s: float) -> None:
        waits, lane = self._writer.not_before_s, live.request.lane
        waits[lane] = max(waits.get(lane, 0), time.time() + wait_s)
        if wait_s > 0 and not live.due_clock_s:
            self.withdraw(lane)

    def _on_end(self, sending: Sending, end: End, report: Report) -> None:
        live, sending.end = sending.live, end
        scheduled = live.due_clock_s or live.after is not None
        unsent = end.status == "cancelled" and live.sent_clock_s is None
        if scheduled and unsent and not report.lost:  # withdrawn, or its forerunner failed
            sending.measured = False
            self._budget.release(live)
            return
        if not sending.measured and end.status == "ok":
            before_s = sum(step.time_s for step in live.earlier_steps)
            self._progress.note_success(live.request, before_s + live.waited_s)
        sending.ceiling_was_refused = self._budget.ceiling_was_refused(live, end)
        if sending.ceiling_was_refused or self._is_our_fault(live, end, report):
            sending.measured = False
            self._spoiled.add(live.request.key)
        if sending.was_sent_late:
            live.received.insert(-1, Notice(end.at_s, "light_load"))
        sending.previous = None
        sending.saving = saving = asyncio.wrap_future(self._writer.write(live, sending.measured))
        self._saving.add(saving)
        saving.add_done_callback(partial(self._on_saved, live))

    def _is_our_fault(self, live: LiveRequest, end: End, report: Report) -> bool:
        """Such a request is sent again. If the fault persists, the run stops and can be resumed."""
        target = self._setup.targets[live.request.lane]
        slept = time.time() - live.attempted_s - live.waited_s > _SLEEP_S
        if end.status == "cancelled":
            self.stopped = "interrupted"
            return True
        if report.lost:
            self.stop(UserError("The measuring process stopped."))
            return True
        if live.due_clock_s and end.error_kind != "auth":
            return False  # an arrival cannot be had again, so it is saved and spoils its stage
        if report.suspended or (slept and end.status == "error"):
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

    def _on_saved(self, live: LiveRequest, saving: Saving) -> None:
        self._saving.discard(saving)
        if failure := saving.exception():
            self.stop(failure)
            return
        sample, charge_usd = saving.result()
        self._budget.settle(live, charge_usd)
        if sample:
            self._progress.add(sample)
            self.live_load.note_ended(sample, time.perf_counter())
