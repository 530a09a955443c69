"""Sends requests once nothing forbids it: a pause, a `retry-after`, an old token or the cap."""

import asyncio
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace as replace_entry
from functools import partial

from msgspec.structs import replace

from tpsgui.bench.plans.layout import Slot, prompt_index
from tpsgui.bench.preparing.setup import Setup, entries_for
from tpsgui.bench.results import RunState, Sample
from tpsgui.bench.running.budget import Budget
from tpsgui.bench.running.keeper import Flight, Keeper, Kept
from tpsgui.bench.running.retry_after import retry_after_s
from tpsgui.bench.saved.records import with_prompt
from tpsgui.bench.workloads.prompts import Openings, body_number
from tpsgui.engine.messages import Job, Report
from tpsgui.measure.events import End, Headers, Notice, Text
from tpsgui.measure.timeline import Evidence
from tpsgui.race.entries import request_for
from tpsgui.race.racer import Racer
from tpsgui.system.errors import UserError

NAP_S = 0.1
"""Long waits are made of these, since timers stand still while the computer sleeps."""
# Cloud libraries renew a token that has under four minutes left.
_TOKENS_GOOD_FOR_S = 120.0
_SLEEP_S = 5.0
_HARMLESS_BACKLOG_S = 0.1
_HARMLESS_BACKLOG_SHARE = 0.1

Saving = asyncio.Future[Kept]


class Sender:
    def __init__(
        self,
        racer: Racer,
        setup: Setup,
        bodies: list[str],
        budget: Budget,
        keeper: Keeper,
        on_sample: Callable[[Sample], None],
    ) -> None:
        self.paused = False
        self.stopped: RunState | None = None
        self.failure: BaseException | None = None
        self._racer = racer
        self._setup = setup
        self._bodies = bodies
        self._budget = budget
        self._keeper = keeper
        self._on_sample = on_sample
        self._openings = Openings(setup.plan.workload.cached)
        self._entries = setup.entries
        self._providers = [racer.catalog.for_lane(each.timeline.lane) for each in setup.entries]
        self._prepared_s = time.time()
        self._renewing = asyncio.Lock()
        self._job_ids: set[int] = set()
        self._saving: set[Saving] = set()
        self._closed = False

    @property
    def in_flight(self) -> int:
        return len(self._job_ids)

    def stop(self, failure: BaseException | None = None) -> None:
        self.stopped = "interrupted"
        self.failure = self.failure or failure
        if self._job_ids:
            self._racer.engine.cancel(*self._job_ids)

    def close(self) -> None:
        self._closed = True
        self._keeper.close()

    async def all_saved(self) -> None:
        while self._saving:
            await asyncio.wait(self._saving)

    async def send(self, slots: Sequence[Slot], measured: bool = True) -> list[Saving]:
        """Through one start gate. Returns when all have ended, which is before they are saved."""
        savings: list[Saving] = []
        if not slots:
            return savings
        index = prompt_index(self._setup.plan, slots[0])
        opening = self._openings.of(index) if measured else self._openings.spare()
        while slots and await self._may_send(slots):
            flights = [self._flight(slot, index, opening, measured) for slot in slots]
            if not (endings := self._start(flights)):
                await asyncio.sleep(NAP_S)
                continue
            await asyncio.wait(endings)
            savings += [ending.result() for ending in endings]
            # What is left was cut off by the computer's sleep, or else the run has stopped.
            slots = [flight.slot for flight in flights if measured and not flight.measured]
            opening = self._openings.spare()
        return savings

    async def _may_send(self, slots: Sequence[Slot]) -> bool:
        """Nothing is awaited between the last check and the sending."""
        while not self.stopped:
            now_s = time.time()
            wait_s = max(self._keeper.not_before_s.get(slot.lane, 0) for slot in slots) - now_s
            if self.paused:
                await asyncio.sleep(NAP_S)
            elif wait_s > 0:
                await asyncio.sleep(min(wait_s, NAP_S))
            elif self._tokens_are_old():
                await self._renew_tokens()
            elif self._budget.allows(sum(map(self._budget.most_usd, slots))):
                return True
            elif self._saving:
                await asyncio.wait(self._saving, return_when=asyncio.FIRST_COMPLETED)
            else:
                # Going on as streams end would measure a lighter load than the one named.
                self.stopped = "capped"
        return False

    def _tokens_are_old(self) -> bool:
        old = abs(time.time() - self._prepared_s) > _TOKENS_GOOD_FOR_S
        return old and any(provider.cloud for provider in self._providers)

    async def _renew_tokens(self) -> None:
        async with self._renewing:
            if self._tokens_are_old():
                fresh = await entries_for(self._racer, self._setup.plan, self._setup.options)
                pairs = zip(fresh, self._entries, self._providers, strict=True)
                self._entries = [new if new.job and at.cloud else old for new, old, at in pairs]
                self._prepared_s = time.time()

    def _flight(self, slot: Slot, index: int, opening: str, measured: bool) -> Flight:
        model = self._setup.entries[slot.lane].timeline
        timeline = replace(
            model,
            prompt=replace(model.prompt, text=opening, system=""),
            vocabulary=self._setup.vocabulary,
            evidence=Evidence(),
            events=[],
            prompt_tokens=None,  # the entry's count is of a stand-in prompt
        )
        body = body_number(self._setup.plan, len(self._bodies), slot.input_length, index)
        return Flight(slot, body, timeline, measured, self._budget.most_usd(slot), time.time())

    def _job(self, flight: Flight) -> Job:
        entry = self._entries[flight.slot.lane]
        whole = with_prompt(
            flight.timeline, self._setup.plan, self._bodies[flight.body], flight.slot.lane
        )
        request = request_for(whole, self._providers[flight.slot.lane])
        assert entry.job
        job = replace(entry.job, body=json.dumps(request.body, ensure_ascii=False).encode())
        return replace_entry(entry, job=job).signed_now() or job

    def _start(self, flights: list[Flight]) -> list[asyncio.Future[Saving]]:
        """Empty if a race in this window holds the last of the streams."""
        loop, clock_s = asyncio.get_running_loop(), time.perf_counter()
        endings: list[asyncio.Future[Saving]] = [loop.create_future() for _ in flights]
        jobs = [
            (self._job(flight), partial(self._hear, flight, clock_s, ending))
            for flight, ending in zip(flights, endings, strict=True)
        ]
        try:
            self._job_ids.update(self._racer.engine.start(jobs))
        except UserError:
            return []
        self._budget.held_usd += sum(flight.held_usd for flight in flights)
        return endings

    def _hear(
        self, flight: Flight, clock_s: float, ending: asyncio.Future[Saving], report: Report
    ) -> None:
        flight.events += report.events
        flight.sent_clock_s = report.sent_clock_s or flight.sent_clock_s
        for event in report.events:
            if isinstance(event, Text):
                flight.behind_s = time.perf_counter() - flight.sent_clock_s - event.at_s
        last = report.events[-1]
        if isinstance(last, Headers) and last.status >= 400:
            self._delay_lane(flight.slot.lane, retry_after_s(last.headers, time.time()))
        elif isinstance(last, End):
            if report.wait_s:
                self._delay_lane(flight.slot.lane, report.wait_s)
            self._job_ids.discard(report.job_id)
            if not self._closed:
                flight.waited_s = time.perf_counter() - clock_s
                ending.set_result(self._land(flight, last))

    def _delay_lane(self, lane: int, wait_s: float) -> None:
        waits = self._keeper.not_before_s
        waits[lane] = max(waits.get(lane, 0), time.time() + wait_s)

    def _land(self, flight: Flight, end: End) -> Saving:
        """What went wrong on our side is not held against the lane."""
        died = end.error_kind == "engine" and self._racer.engine.pid is None
        slept = time.time() - flight.attempted_s - flight.waited_s > _SLEEP_S
        if died:
            self.failure = self.failure or UserError("The measuring process stopped.")
        if died or end.status == "cancelled":
            self.stopped = "interrupted"
        if died or end.status == "cancelled" or (slept and end.status == "error"):
            flight.measured = False
        harmless_s = max(_HARMLESS_BACKLOG_S, _HARMLESS_BACKLOG_SHARE * end.at_s)
        if flight.slot.concurrency > 1 and flight.behind_s > harmless_s:
            # Its worker sends late, so the server meets less load than was planned.
            flight.events.insert(-1, Notice(end.at_s, "client_lag"))
        saving = asyncio.wrap_future(self._keeper.keep(flight))
        self._saving.add(saving)
        saving.add_done_callback(partial(self._saved, flight))
        return saving

    def _saved(self, flight: Flight, saving: Saving) -> None:
        self._saving.discard(saving)
        if failure := saving.exception():
            self.stop(failure)
            return
        kept = saving.result()
        self._budget.settle(flight.slot, flight.held_usd, kept.cost_usd)
        if kept.sample:
            self._on_sample(kept.sample)
