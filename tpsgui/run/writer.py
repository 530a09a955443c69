"""Counts, checks, redacts and saves ended requests, on a thread that keeps that off the loop."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tpsgui.engine.packing import for_saving
from tpsgui.measure.tally import Tally
from tpsgui.model.loads import load_of
from tpsgui.model.redaction import outcome_without_text, run_without_text
from tpsgui.model.results import Sample
from tpsgui.model.run import Outcome, Run
from tpsgui.prompts.case import Case
from tpsgui.run.executor import LiveRequest
from tpsgui.store.history import History
from tpsgui.store.rows import RequestRow
from tpsgui.system.threads import lower_thread_priority

_MOST_IN_A_COMMIT = 64
_GATHERING_S = 0.05
"""At a rate, a commit waits this long for more requests, since it costs as much as several."""


class Written(NamedTuple):
    sample: Sample | None
    charge_usd: float
    """What the request counts for towards a spending cap."""


def _cost_usd(live: LiveRequest) -> float:
    return sum(step.cost.usd for step in live.timeline.steps if step.cost)


class ResultWriter:
    def __init__(
        self,
        history: History,
        run: Run,
        cases: Sequence[Case],
        charge_usd: Callable[[LiveRequest], float] = _cost_usd,
    ) -> None:
        self.run = run_without_text(run) if run.private else run
        self.spent_usd = 0.0
        self.not_before_s: dict[int, float] = {}
        """By lane. Saved with each commit, so that a resumed run waits too."""
        self.on_outcome: Callable[[Outcome], None] = lambda _: None
        """Sees each measured request with its text, on the writer's thread."""
        self._history, self._charge_usd = history, charge_usd
        self._cases = [] if run.private else cases
        self._waiting: deque[tuple[LiveRequest, bool, Future[Written]]] = deque()
        self._commit_is_queued = False
        # Workers wait for their requests to be saved, but at a rate, saving can give way.
        self._gives_way = load_of(run.plan).keeps_a_timetable
        set_up = lower_thread_priority if self._gives_way else None
        self._thread = ThreadPoolExecutor(1, "result-writer", set_up)  # the exit waits for it

    def begin(self, requests: Sequence[LiveRequest] = ()) -> Future[None]:
        """Saves the run. If tpsgui is killed, those of `requests` still running show as stopped."""
        rows = [*map(self._row_so_far, requests)]
        return self._thread.submit(
            lambda: self._history.begin(self.run, self._cases, [row() for row in rows])
        )

    def write_steps(self, live: LiveRequest) -> Future[None]:
        """Saves the finished steps of an agent's task that goes on."""
        row = self._row_so_far(live)
        return self._thread.submit(lambda: self._append([row()]))

    def write(self, live: LiveRequest, measured: bool = True) -> Future[Written]:
        """Done once the request is on disk. If it is not measured, only its charge is kept."""
        written: Future[Written] = Future()
        written.set_running_or_notify_cancel()
        self._waiting.append((live, measured, written))
        if not self._commit_is_queued:  # or under load, idle tasks would pile up
            self._commit_is_queued = True
            self._thread.submit(self._commit_waiting)
        return written

    def close(self, wait: bool = True) -> None:
        """What was handed over is still written."""
        self._thread.shutdown(wait)

    def _row_so_far(self, live: LiveRequest) -> Callable[[], RequestRow]:
        """Of the request as it is now, to be worked out on the writer's thread."""
        is_final, events = live.ended, live.timeline.events if live.tally.end else []
        unended = Outcome(live.request, replace(live.timeline, events=events))
        outcome = live.outcome() if is_final else unended
        return lambda: self._row(outcome)._replace(is_final=is_final)

    def _row(self, outcome: Outcome, ended: LiveRequest | None = None) -> RequestRow:
        tally = ended.tally if ended else None
        if self.run.private:
            outcome = outcome_without_text(outcome)
            tally = Tally.of(outcome.timeline)
        if tally and ended and ended.packed_texts:
            tally.figures = ended.tally.figures
            outcome = replace(outcome, timeline=for_saving(outcome.timeline, ended.packed_texts))
        return RequestRow.of(self.run, outcome, tally)

    def _commit_waiting(self) -> None:
        if self._gives_way:
            time.sleep(_GATHERING_S)
        self._commit_is_queued = False
        for left in range(len(self._waiting), 0, -_MOST_IN_A_COMMIT):
            self._commit([self._waiting.popleft() for _ in range(min(left, _MOST_IN_A_COMMIT))])

    def _commit(self, batch: list[tuple[LiveRequest, bool, Future[Written]]]) -> None:
        try:
            rows, results = [], []
            for live, measured, _ in batch:
                live.update()
                row = None
                if measured:
                    self.on_outcome(outcome := live.outcome())
                    rows.append(row := self._row(outcome, live))
                results.append(Written(row.sample if row else None, self._charge_usd(live)))
            self.spent_usd += sum(each.charge_usd for each in results)
            self._append(rows)
        except Exception as error:  # whatever it is, the run must hear of it
            for *_, written in batch:
                written.set_exception(error)
        else:
            for (*_, written), result in zip(batch, results, strict=True):
                written.set_result(result)

    def _append(self, rows: list[RequestRow]) -> None:
        waits = msgspec.json.encode(self.not_before_s.copy()).decode()
        run, columns = self.run, {"spent_usd": self.spent_usd, "waits": waits}
        # A race may be deleted as it runs. A benchmark cannot be, so a damaged history lost it.
        if not self._history.append(run.id, rows, **columns) and run.kind != "race":
            self._history.begin(run, self._cases)
            self._history.append(run.id, rows, **columns)
