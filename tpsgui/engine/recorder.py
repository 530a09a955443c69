"""The way out for one request's events: masks keys, and notes lag that may spoil a figure."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from tpsgui.engine.lag import LoopLagMonitor, wall_offset_s
from tpsgui.engine.messages import Job, Report
from tpsgui.engine.packing import Packer
from tpsgui.measure.counting import CountTokens, ReplyCounter, estimate_tokens
from tpsgui.measure.events import End, Event, Finish, Headers, Notice, Sent, Text
from tpsgui.measure.masked import mask_event
from tpsgui.protocols.base import Adaptation
from tpsgui.protocols.errors import StreamError
from tpsgui.system.masking import Masker
from tpsgui.text.phrases import shortened

HARMLESS_LAG_S = 0.01
_HARMLESS_LAG_SHARE = 0.02
_RECOVERY_S = 1.0
_EVENTS_IN_A_PACK = 24
_CAUSED_BY_SUSPENSION = ("timeout", "cut", "connection", "proxy")
_LONGEST_CAUSE = 600
_LONGEST_PATH = 200
_PRIVATE_HEADERS = ("cookie", "authorization", "api-key")


class Recorder:
    def __init__(
        self,
        job_id: int,
        report: Callable[[Report], None],
        monitor: LoopLagMonitor,
        job: Job,
        vocabulary: CountTokens | None = None,
    ) -> None:
        self.texts = self.tokens = 0
        self.adaptations: list[Adaptation] = []
        self._packer: Packer | None = None
        self._counter: ReplyCounter | None = None
        self._job, self._vocabulary = job, vocabulary
        self._job_id = job_id
        self._gathered: list[Event] = []
        self._masker = Masker(job.secrets)
        self._report = report
        self._sent_clock_s: float | None = None
        self._monitor = monitor
        self._began_clock_s = float("inf")
        self._last_text_s = 0.0
        self._phases_seen: set[str] = set()
        self._lagged = self._last_text_lagged = False

    @property
    def last_text_clock_s(self) -> float:
        return (self._sent_clock_s or 0.0) + self._last_text_s

    def begin(self) -> None:
        """A suspension before now is not this request's."""
        self._monitor.resumed_clock_s()
        self._began_clock_s = time.perf_counter()

    def at_s(self, clock_s: float) -> float:
        sent_s = self._sent_clock_s
        return clock_s - sent_s if sent_s is not None and clock_s > sent_s else 0.0

    def sent(self, clock_s: float, connect_s: float, notices: list[Notice]) -> None:
        self.flush()  # what is left of an earlier attempt
        self.begin()
        if self._sent_clock_s is None:
            self._begin_counting()
        self._sent_clock_s = clock_s
        started_at = datetime.fromtimestamp(clock_s + wall_offset_s(), UTC)
        sent = Sent(0.0, started_at.isoformat(timespec="microseconds"), connect_s)
        self.gather([sent, *notices], 0.0)
        self._send(Report(self._job_id, self._gathered, clock_s))

    def redirected(self, clock_s: float, path: str, lag_s: float) -> None:
        """The request has left again, for this path. `lag_s` of the detour was our own doing."""
        self._lagged |= lag_s > HARMLESS_LAG_S
        shown = shortened(self._masker.whole(path), _LONGEST_PATH)
        self.events([Notice(self.at_s(clock_s), "redirected", shown)])

    def headers(self, clock_s: float, status: int, headers: dict[str, str]) -> None:
        shown = {
            name: value for name, value in headers.items() if not name.endswith(_PRIVATE_HEADERS)
        }
        self.events([Headers(self.at_s(clock_s), status, shown)])

    def events(self, events: list[Event]) -> None:
        self.gather(events, 0.0)
        self.flush()

    def gather(self, events: list[Event], lag_s: float) -> None:
        """They wait for `flush`, since one report costs less than many."""
        for event in events:
            if type(event) is Text:
                event.text = self._masker.piece(event.text)
                self.texts += 1
                if self._counter:
                    self._counter.count(event)
                    self.tokens += event.standard_tokens
                self._last_text_s = event.at_s
                # Figures rest on each phase's first arrival and on the last, so only those count.
                self._last_text_lagged = (
                    lag_s > HARMLESS_LAG_S and lag_s > _HARMLESS_LAG_SHARE * event.at_s
                )
                if event.phase not in self._phases_seen:
                    self._phases_seen.add(event.phase)
                    self._lagged |= self._last_text_lagged
            else:
                mask_event(event, self._masker)
                if self._counter:
                    self._counter.count(event)
        if self._packer:
            if len(self._gathered) >= _EVENTS_IN_A_PACK:  # they take less memory packed
                self.flush()
            self._packer.add(events)
        self._gathered += events

    def hit_ceiling(self) -> None:
        at_s = self._last_text_s
        self.gather([Notice(at_s, "hit_ceiling"), Finish(at_s, "hit_ceiling", "token_limit")], 0.0)

    def flush(self) -> None:
        if self._gathered:
            self._send(Report(self._job_id, self._gathered))

    def end(self, failure: StreamError | None, cancelled: bool = False) -> None:
        at_s = self.at_s(time.perf_counter())
        resumed_clock_s = self._monitor.resumed_clock_s()
        suspended = resumed_clock_s > self._began_clock_s
        recovered = self._last_text_s > self.at_s(resumed_clock_s) + _RECOVERY_S
        if suspended and not recovered and failure and failure.kind in _CAUSED_BY_SUSPENSION:
            cause = "This computer slept, or tpsgui was suspended, during the request"
            failure = StreamError("engine", cause)
        end = End(at_s, "cancelled" if cancelled else "ok")
        if failure and not cancelled:
            cause = shortened(" ".join(self._masker.whole(failure.cause).split()), _LONGEST_CAUSE)
            end = End(at_s, "error", failure.kind, cause)
        spoiled = self._lagged or self._last_text_lagged or suspended
        self.gather([Notice(at_s, "client_lag"), end] if spoiled else [end], 0.0)
        wait_s = failure.wait_s if failure else 0.0
        report = Report(self._job_id, self._gathered, wait_s=wait_s, suspended=suspended)
        report.adaptations = self.adaptations
        self._send(report)

    def _begin_counting(self) -> None:
        """Not before the request leaves, since each worker has others waiting, which add up."""
        packing = self._job.packing
        # Should this process lack the run's vocabulary, its parent counts.
        if packing and (self._vocabulary or not packing.timeline.vocabulary):
            count_tokens = self._vocabulary if packing.timeline.vocabulary else None
            self._packer = Packer(packing)
            self._counter = ReplyCounter(count_tokens or estimate_tokens)
        elif self._job.most_tokens is not None:
            self._counter = ReplyCounter(estimate_tokens)

    def _send(self, report: Report) -> None:
        self._gathered = []
        if self._packer:
            self._packer.pack(report)
        self._report(report)
