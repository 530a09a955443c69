"""A race under way: one request for each lane, all together or one at a time.

An agent's lane sends a further request for each step, as soon as it has its tool results.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from msgspec.structs import replace

from tpsgui.engine.client import Engine
from tpsgui.engine.messages import Report
from tpsgui.measure.events import End, Sent
from tpsgui.measure.task import Step, dead_end
from tpsgui.measure.timeline import ToolCall
from tpsgui.model.round import Round
from tpsgui.model.run import Outcome
from tpsgui.run.agent import call_key, fixed_result, next_step
from tpsgui.run.executor import Executor, LiveRequest
from tpsgui.run.setup import Setup
from tpsgui.run.writer import ResultWriter
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.system.masks import without_masks
from tpsgui.system.secrets import SecretFinder


class Race:
    def __init__(self, engine: Engine, setup: Setup, one_at_a_time: bool) -> None:
        run = setup.new_run()
        self.run = replace(run, plan=replace(run.plan, one_at_a_time=one_at_a_time))
        self.id, self.one_at_a_time = run.id, one_at_a_time
        self.finished = asyncio.Event()
        self.on_lane_end: Callable[[LiveRequest], None] = lambda _: None
        self.on_result_needed: Callable[[], None] | None = None
        """Tells of `unanswered_calls`. Without it, such a call ends its lane."""
        self._typed_results: dict[str, str] = {}
        self._stopped: set[LiveRequest] = set()
        self._setup = setup
        self._executor = Executor(engine, setup, self._on_report)
        self.lanes = [self._executor.create(request) for request in setup.race_requests]
        self._writer: ResultWriter | None = None
        self._on_written: Callable[[Future[Any]], None] = lambda _: None
        self._first_sent_s: float | None = None
        self._stopping = self._is_saved = False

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

    def record(self) -> Round:
        """The race so far, with all its text. A lane that still runs counts as cancelled."""
        outcomes = [
            Outcome(lane.request, replace(lane.timeline, events=[*lane.timeline.events]))
            for lane in self.lanes
        ]
        return Round.of(replace(self.run, private=False), outcomes)

    def stop(self, *only: LiveRequest) -> None:
        self._stopping |= not only
        running = [lane for lane in only or self.lanes if lane.tally.end is None]
        self._stopped.update(only or self.lanes)
        self._executor.cancel(running)
        for lane in running:
            if lane.job_id is None:
                self._executor.end_unsent(lane, End(0.0, "cancelled"))
        for lane in only or self.lanes:
            if lane.needs_result:
                self._end_lane(lane)

    def unanswered_calls(self) -> list[tuple[LiveRequest, ToolCall]]:
        waiting = (lane for lane in self.lanes if lane.needs_result)
        calls = ((lane, call) for lane in waiting for call in lane.timeline.tool_calls())
        return [(lane, call) for lane, call in calls if self._result(lane, call) is None]

    def give_result(self, call: ToolCall, text: str) -> None:
        """For every lane that makes this call, now or later. Any key in it is taken out."""
        keys = [key for target in self._setup.targets for key in target.credentials.secrets]
        self._typed_results[call_key(call)] = without_masks(SecretFinder(keys).text(text))
        for lane in self.lanes:
            if lane.needs_result:
                self._send_next_step(lane)

    def close(self) -> None:
        """Waits until the lanes that have ended are saved."""
        if self._writer:
            self._writer.close()

    def _send_next(self) -> None:
        if self._executor.in_flight or self._stopping or any(e.needs_result for e in self.lanes):
            return
        pairs = zip(self.lanes, self._setup.targets, strict=True)
        if waiting := [lane for lane, target in pairs if not (lane.tally.end or target.error)]:
            self._executor.send(waiting[: 1 if self.one_at_a_time else None])

    def _result(self, lane: LiveRequest, call: ToolCall) -> str | None:
        fixed = fixed_result(lane.timeline, call)
        return self._typed_results.get(call_key(call)) if fixed is None else fixed

    def _send_next_step(self, lane: LiveRequest) -> bool:
        """False if one of the lane's calls has no result."""
        found = [self._result(lane, call) for call in lane.timeline.tool_calls()]
        if len(results := [text for text in found if text is not None]) < len(found):
            return False
        try:
            lane.begin_step(
                next_step(lane.timeline, results, self._setup.targets[lane.request.lane])
            )
            self._executor.send([lane])
            self._save(lane)
        except UserError as error:
            if lane.tally.end:
                self._end_lane(lane)
            else:
                self._executor.end_unsent(lane, End(0.0, "error", "bad_request", str(error)))
        return True

    def _offset_s(self, lane: LiveRequest, sent_clock_s: float) -> float:
        """A step starts where the one before ended: the wait for a typed result is no lane's."""
        if lane.earlier_steps:
            before = lane.earlier_steps[-1].tally
            return before.sent.offset_s + before.end.at_s if before.sent and before.end else 0.0
        self._first_sent_s = self._first_sent_s or sent_clock_s
        return max(0.0, sent_clock_s - self._first_sent_s)

    def _on_report(self, lane: LiveRequest, report: Report) -> None:
        for event in report.events:
            if isinstance(event, Sent) and lane.sent_clock_s is not None:
                event.offset_s = self._offset_s(lane, lane.sent_clock_s)
        lane.update()
        if lane.tally.end is None:
            return
        if (
            not lane.timeline.prompt.max_steps
            or lane in self._stopped
            or dead_end(Step.of(lane.timeline, lane.tally), len(lane.earlier_steps) + 1)
        ):
            self._end_lane(lane)
        elif not self._send_next_step(lane):
            if self.on_result_needed:
                lane.needs_result = True
                self._save(lane)
                self.on_result_needed()
            else:
                self._end_lane(lane)

    def _save(self, lane: LiveRequest) -> None:
        """The disk is left alone until a step has ended, and so while first tokens arrive."""
        if (writer := self._writer) is None:
            return
        if not self._is_saved:
            self._is_saved = True
            writer.begin(self.lanes).add_done_callback(self._on_written)
        elif lane.ended:
            writer.write(lane).add_done_callback(self._on_written)
        else:
            writer.write_steps(lane).add_done_callback(self._on_written)

    def _end_lane(self, lane: LiveRequest) -> None:
        lane.needs_result = False
        self._save(lane)
        self.on_lane_end(lane)
        if all(each.ended for each in self.lanes):
            self.finished.set()
            if self._writer:
                self._writer.close(wait=False)
        self._send_next()
