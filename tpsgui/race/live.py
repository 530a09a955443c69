"""A race under way: the engine's reports become timelines, with their text counted."""

import asyncio
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from tpsgui import __version__
from tpsgui.engine.client import Engine
from tpsgui.engine.messages import Report
from tpsgui.measure.counting import CountTokens, TextCounter
from tpsgui.measure.events import Detail, End, Event, Notice, Sent, Text, WasReasoning
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.snapshot import Progress, State
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline
from tpsgui.race.entries import Entry


def _breaks_pin(pinned: str, served_by: str) -> bool:
    """Routers spell one upstream in several ways: "google-vertex" serves as "Google"."""
    one, other = (re.sub(r"[\W_]", "", name).lower() for name in (pinned, served_by))
    return one not in other and other not in one


class LiveLane(Progress):
    def __init__(self, entry: Entry, count_tokens: CountTokens) -> None:
        super().__init__(entry.timeline, State.QUEUED)
        self.entry = entry if entry.job else None
        self.job_id: int | None = None
        self._sent_clock_s: float | None = None
        self._counters: dict[str, TextCounter] = defaultdict(lambda: TextCounter(count_tokens))

    def tick(self) -> None:
        if self._sent_clock_s is not None and self.tally.end is None:
            self.now_s = time.perf_counter() - self._sent_clock_s

    def start_clock(self, sent_clock_s: float) -> None:
        """An adapted request starts afresh, and nothing of the rejected one counts."""
        self._sent_clock_s = sent_clock_s
        self.timeline.events.clear()
        self.tally = Tally(self.timeline)

    def add(self, event: Event) -> None:
        if isinstance(event, Text):
            self._counters[event.phase].count(event)
        elif isinstance(event, Detail) and _breaks_pin(self.timeline.lane.upstream, event.upstream):
            self.add(Notice(event.at_s, "wrong_upstream"))
        elif isinstance(event, WasReasoning):
            self._counters.pop("answer", None)
        elif isinstance(event, End):
            self.tick()
            # An ending that the engine could not stamp happened about now.
            event = replace(event, at_s=event.at_s or self.now_s)
            self.now_s, self.entry = event.at_s, None
        self.timeline.events.append(event)
        self.tally.add(event)

    def as_if_stopped(self) -> Timeline:
        events = self.timeline.events
        if self.tally.end:
            return replace(self.timeline, events=[*events])
        at_s = max([self.now_s, *(event.at_s for event in events)])
        return replace(self.timeline, events=[*events, End(at_s, "cancelled")])


class Race:
    def __init__(
        self,
        engine: Engine,
        entries: Sequence[Entry],
        count_tokens: CountTokens,
        on_lane_end: Callable[["Race", LiveLane], None],
        one_at_a_time: bool = False,
        location: str = "",
    ) -> None:
        self.id = str(uuid.uuid4())
        self.created_at = datetime.now().astimezone()
        self.location = location
        self.lanes = [LiveLane(entry, count_tokens) for entry in entries]
        self.finished = asyncio.Event()
        self.one_at_a_time = one_at_a_time
        self._engine = engine
        self._on_lane_end = on_lane_end
        self._first_sent_s: float | None = None
        for lane, entry in zip(self.lanes, entries, strict=True):
            if entry.job is None:
                self._end(lane, End(0.0, "error", "auth", entry.obstacle))
        self._send_next()

    def tick(self) -> None:
        for lane in self.lanes:
            lane.tick()

    def record(self) -> RaceRecord:
        """The race so far, with all its text. A lane that still runs counts as cancelled."""
        return self._record_of([lane.as_if_stopped() for lane in self.lanes])

    def ended_so_far(self) -> RaceRecord:
        """Safe to hand to another thread: lanes that still run have no events in it."""
        return self._record_of(
            [
                lane.timeline if lane.tally.end else replace(lane.timeline, events=[])
                for lane in self.lanes
            ]
        )

    def stop(self, *only: LiveLane) -> None:
        running = [lane for lane in only or self.lanes if lane.tally.end is None]
        self._engine.cancel(*(lane.job_id for lane in running if lane.job_id is not None))
        for queued in (lane for lane in running if lane.job_id is None):
            self._end(queued, End(0.0, "cancelled"))

    def _record_of(self, lanes: list[Timeline]) -> RaceRecord:
        return RaceRecord(
            self.id,
            self.created_at.isoformat(timespec="microseconds"),
            self.created_at.tzname() or "",
            __version__,
            lanes,
            location=self.location,
            one_at_a_time=self.one_at_a_time,
        )

    def _send_next(self) -> None:
        open_lanes = [lane for lane in self.lanes if lane.entry][
            : 1 if self.one_at_a_time else None
        ]
        if not open_lanes or open_lanes[0].job_id is not None:
            return
        going = [(ln, job) for ln in open_lanes if ln.entry and (job := ln.entry.signed_now())]
        job_ids = self._engine.start([(job, partial(self._hear, lane)) for lane, job in going])
        for (lane, _), job_id in zip(going, job_ids, strict=True):
            lane.job_id, lane.state_before_sending = job_id, State.CONNECTING

    def _hear(self, lane: LiveLane, report: Report) -> None:
        for event in report.events:
            if isinstance(event, Sent) and report.sent_clock_s is not None:
                lane.start_clock(report.sent_clock_s)
                self._first_sent_s = self._first_sent_s or report.sent_clock_s
                event.offset_s = max(0.0, report.sent_clock_s - self._first_sent_s)
            if isinstance(event, End):
                self._end(lane, event)
                self._send_next()
            else:
                lane.add(event)

    def _end(self, lane: LiveLane, end: End) -> None:
        lane.add(end)
        self._on_lane_end(self, lane)
        if all(other.tally.end for other in self.lanes):
            self.finished.set()
