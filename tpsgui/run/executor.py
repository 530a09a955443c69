"""Hands requests to the measuring process, and turns its reports into timelines."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from tpsgui.engine.client import Engine
from tpsgui.engine.messages import Job, Packing, Report
from tpsgui.grading.grade import grade_of
from tpsgui.measure.counting import ReplyCounter, sampled_tokens
from tpsgui.measure.events import Detail, End, Event, Notice, Sent
from tpsgui.measure.figures import Figures, hit_ceiling
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline
from tpsgui.model.checks import failed_checks
from tpsgui.model.run import Outcome, Request
from tpsgui.protocols.base import Adaptation
from tpsgui.providers.prices import cost_of
from tpsgui.racing.snapshot import LaneProgress, State
from tpsgui.run.setup import Setup
from tpsgui.system.errors import UserError

_REMEMBERED_COUNTS = 8192


class TooManyStreamsError(UserError):
    """Another run in this process holds the last of the streams."""


def _breaks_pin(pinned: str, served_by: str) -> bool:
    """Routers spell one upstream in several ways: "google-vertex" serves as "Google"."""
    one, other = (re.sub(r"[\W_]", "", name).lower() for name in (pinned, served_by))
    return one not in other and other not in one


class LiveRequest(LaneProgress):
    """A request from its making to its saving. Its events wait in `received` until `update`."""

    def __init__(self, setup: Setup, request: Request, count_tokens: Callable[[str], int]) -> None:
        super().__init__(setup.timeline(request), State.QUEUED)
        self.request = request
        self.job_id: int | None = None
        self.sent_clock_s: float | None = None
        self.attempted_s = time.time()
        self.attempted_clock_s = time.perf_counter()
        self.due_clock_s: float | None = None
        """When it is to leave, by `perf_counter`."""
        self.after: int | None = None
        """The job that must succeed before it leaves."""
        self.most_tokens: int | None = None
        """Its stream is closed once it has more."""
        self.waited_s = 0.0
        self.received: list[Event] = []
        self.packed_texts: list[bytes] = []
        """If its measuring process packed it. Its timeline then has the text only joined."""
        self.packed_figures: Figures | None = None
        self._setup, self._count_tokens = setup, count_tokens
        self._counter = ReplyCounter(count_tokens)

    def limit(self, ceiling_tokens: int | None, most_tokens: int) -> None:
        """Under a spending cap, before it is sent. Without a ceiling, it keeps its own limit."""
        self.most_tokens = most_tokens
        if ceiling_tokens:
            self.timeline = self._setup.timeline(self.request, ceiling_tokens)
            self.tally = Tally(self.timeline)

    def begin_attempt(self) -> None:
        """Now, or when it is due. A wait for its turn is no part of the attempt."""
        now_s = time.perf_counter()
        self.attempted_clock_s = self.due_clock_s or now_s
        self.attempted_s = time.time() + self.attempted_clock_s - now_s

    def begin_step(self, timeline: Timeline) -> None:
        timeline.prompt_tokens = sampled_tokens(
            timeline.prompt.all_text(), self._setup.count_tokens
        )
        super().begin_step(timeline)
        self.job_id = self.sent_clock_s = None
        self._counter = ReplyCounter(self._count_tokens)

    def tick(self) -> None:
        if self.sent_clock_s is not None and self.tally.end is None:
            self.now_s = time.perf_counter() - self.sent_clock_s

    def update(self) -> None:
        """Counts and tallies what has been received, and prices the reply if it has ended."""
        events, self.received = self.received, []
        for event in events:
            self._add(event)

    def outcome(self) -> Outcome:
        is_whole = self.tally.succeeded and not hit_ceiling(self.tally)
        checks = self._setup.plan.checks if is_whole else None
        failed = failed_checks(checks, self.timeline.texts()[1]) if checks else ()
        case = self._setup.cases[self.request.case]
        grade = grade_of(self.timeline, case, self._setup.answer_labels)
        return Outcome(self.request, self.timeline, self.attempted_s, self.waited_s, failed, grade)

    def packing(self) -> Packing | None:
        """None for an agent's task, whose steps are saved together."""
        timeline = self.timeline
        if timeline.prompt.max_steps:
            return None
        lane, prompt = replace(timeline.lane, extra={}), timeline.prompt.without_text()
        asked = replace(timeline, lane=lane, prompt=prompt, typed_prompt=None)
        asked.prompt_tokens = self._prompt_tokens()
        return Packing(asked, self._setup.options.private)

    def _prompt_tokens(self) -> int | None:
        if self.timeline.earlier_steps:  # a later step is more than its case
            return self.timeline.prompt_tokens
        return self._setup.count_prompt(self.request, self.timeline.prompt)

    def _add(self, event: Event) -> None:
        timeline = self.timeline
        if not self.packed_texts:
            self._counter.count(event)
        if isinstance(event, Sent):  # a request that is sent again starts afresh
            timeline.prompt_tokens = self._prompt_tokens()
            timeline.events.clear()
            self.tally = Tally(timeline)
        elif isinstance(event, Detail) and _breaks_pin(timeline.lane.upstream, event.upstream):
            self._add(Notice(event.at_s, "wrong_upstream"))
        timeline.events.append(event)
        self.tally.add(event)
        if isinstance(event, End):
            self.now_s, self.tally.figures = event.at_s, self.packed_figures
            pricing = self._setup.targets[self.request.lane].pricing
            timeline.cost = cost_of(timeline, self.tally, pricing)


Watcher = Callable[[LiveRequest, Report], None]
"""Is told of each report, after the request has received it."""


class Executor:
    def __init__(self, engine: Engine, setup: Setup, watcher: Watcher) -> None:
        self.in_flight: set[LiveRequest] = set()
        self._engine, self._setup, self._watcher = engine, setup, watcher
        # Replies are counted a word or two at a time, and most of those recur.
        self._count_tokens = lru_cache(_REMEMBERED_COUNTS)(setup.count_tokens)
        self._processes = 1
        self._arrivals = Counter[int]()
        self._adaptations: dict[int, list[Adaptation]] = {}

    async def share_among(self, processes: int) -> None:
        """Call while nothing is in flight.

        One measuring process leaves counting and packing to this one, which keeps its stamps
        sharpest. Several would outrun this one, and so do that themselves.
        """
        counts = processes > 1 and self._setup.vocabulary is not None
        await self._engine.ready(processes, with_vocabulary=counts)
        self._processes = processes

    def create(self, request: Request) -> LiveRequest:
        return LiveRequest(self._setup, request, self._count_tokens)

    def send(self, requests: Sequence[LiveRequest]) -> None:
        """Sends them through one start gate, except those that are due or follow another."""
        jobs = [(self._job(live), partial(self._on_report, live)) for live in requests]
        try:
            job_ids = self._engine.start(jobs, self._process_for(requests[0]))
        except UserError as error:
            raise TooManyStreamsError(str(error)) from None
        for live, job_id in zip(requests, job_ids, strict=True):
            live.job_id = job_id
            live.begin_attempt()
            live.state_before_sending = State.CONNECTING
        self.in_flight.update(requests)

    def end_unsent(self, live: LiveRequest, end: End) -> None:
        live.attempted_clock_s = time.perf_counter()
        self._on_report(live, Report(-1, [end]))

    def cancel(self, requests: Sequence[LiveRequest]) -> None:
        """Each then ends as cancelled."""
        if job_ids := [live.job_id for live in requests if live.job_id is not None]:
            self._engine.cancel(*job_ids)

    def withdraw(self, requests: Sequence[LiveRequest]) -> None:
        """Those that have not left then end as cancelled."""
        if job_ids := [live.job_id for live in requests if live.job_id is not None]:
            self._engine.withdraw(*job_ids)

    def _process_for(self, live: LiveRequest) -> int:
        """Each lane is spread evenly, so that a busy process wrongs no single vendor."""
        if live.due_clock_s is None:  # a worker stays with its connection
            return live.request.worker % self._processes
        self._arrivals[live.request.lane] += 1
        return self._arrivals[live.request.lane] % self._processes

    def _job(self, live: LiveRequest) -> Job:
        setup = self._setup
        job = setup.targets[live.request.lane].job(live.timeline, setup.options.timeout_s)
        job.watched, job.due_clock_s, job.after = setup.kind == "race", live.due_clock_s, live.after
        job.most_tokens = live.most_tokens
        if self._processes > 1:
            job.packing = live.packing()
            job.adaptations = self._adaptations.get(live.request.lane, [])
        return job

    def _on_report(self, live: LiveRequest, report: Report) -> None:
        live.sent_clock_s = report.sent_clock_s or live.sent_clock_s
        if live.due_clock_s and report.sent_clock_s and isinstance(sent := report.events[0], Sent):
            sent.late_s = max(0.0, report.sent_clock_s - live.due_clock_s)
        live.received += report.events
        live.packed_texts += report.packed_texts
        if isinstance(end := report.events[-1], End):
            live.packed_figures = report.figures
            if end.status == "ok":
                self._adaptations[live.request.lane] = report.adaptations
            now_s = time.perf_counter()
            live.waited_s = max(0.0, now_s - live.attempted_clock_s)
            if not end.at_s and live.sent_clock_s:  # the engine could not stamp it, so it is now
                live.received[-1] = replace(end, at_s=now_s - live.sent_clock_s)
            self.in_flight.discard(live)
        self._watcher(live, report)
