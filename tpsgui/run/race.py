"""A race under way: one request for each lane, all together or one at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from msgspec.structs import replace

from tpsgui.engine.client import Engine
from tpsgui.engine.messages import Report
from tpsgui.measure.events import End, Sent
from tpsgui.measure.record import RaceRecord
from tpsgui.model.run import Outcome, race_of_run
from tpsgui.run.executor import Executor, LiveRequest
from tpsgui.run.setup import Setup
from tpsgui.run.writer import ResultWriter
from tpsgui.store.history import History


class Race:
    def __init__(self, engine: Engine, setup: Setup, one_at_a_time: bool) -> None:
        run = setup.new_run()
        self.run = replace(run, plan=replace(run.plan, one_at_a_time=one_at_a_time))
        self.id, self.one_at_a_time = run.id, one_at_a_time
        self.finished = asyncio.Event()
        self.on_lane_end: Callable[[LiveRequest], None] = lambda _: None
        self._setup = setup
        self._executor = Executor(engine, setup, self._on_report)
        self.lanes = [self._executor.create(request) for request in setup.race_requests]
        self._writer: ResultWriter | None = None
        self._on_written: Callable[[Future[Any]], None] = lambda _: None
        self._first_sent_s: float | None = None
        self._stopping = False

    def save_to(self, history: History, on_written: Callable[[Future[Any]], None]) -> None:
        """Call before `start`. `on_written` hears of each write or failure, on another thread."""
        self._writer = ResultWriter(history, self.run, self._setup.cases)
        self._on_written = on_written

    def start(self) -> None:
        self._send_next()
        for lane, target in zip(self.lanes, self._setup.targets, strict=True):
            if target.error:
                self._executor.end_unsent(lane, End(0.0, "error", "auth", target.error))

    def tick(self) -> None:
        for lane in self.lanes:
            lane.tick()

    def record(self) -> RaceRecord:
        """The race so far, with all its text. A lane that still runs counts as cancelled."""
        outcomes = [
            Outcome(lane.request, replace(lane.timeline, events=[*lane.timeline.events]))
            for lane in self.lanes
        ]
        return race_of_run(replace(self.run, private=False), outcomes)

    def stop(self, *only: LiveRequest) -> None:
        self._stopping |= not only
        running = [lane for lane in only or self.lanes if lane.tally.end is None]
        self._executor.cancel(running)
        for lane in running:
            if lane.job_id is None:
                self._executor.end_unsent(lane, End(0.0, "cancelled"))

    def close(self) -> None:
        """Waits until the lanes that have ended are saved."""
        if self._writer:
            self._writer.close()

    def _send_next(self) -> None:
        if self._executor.in_flight or self._stopping:
            return
        pairs = zip(self.lanes, self._setup.targets, strict=True)
        if waiting := [lane for lane, target in pairs if not (lane.tally.end or target.error)]:
            self._executor.send(waiting[: 1 if self.one_at_a_time else None])

    def _on_report(self, lane: LiveRequest, report: Report) -> None:
        for event in report.events:
            if isinstance(event, Sent) and lane.sent_clock_s is not None:
                self._first_sent_s = self._first_sent_s or lane.sent_clock_s
                event.offset_s = max(0.0, lane.sent_clock_s - self._first_sent_s)
        lane.update()
        if lane.tally.end is None:
            return
        if self._writer:
            # The disk is left alone until a lane has ended, and so while first tokens arrive.
            is_first = sum(each.tally.end is not None for each in self.lanes) == 1
            written = self._writer.begin(self.lanes) if is_first else self._writer.write(lane)
            written.add_done_callback(self._on_written)
        self.on_lane_end(lane)
        if all(each.tally.end for each in self.lanes):
            self.finished.set()
            if self._writer:
                self._writer.close(wait=False)
        self._send_next()
