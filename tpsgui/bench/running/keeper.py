"""Counts, checks, prices and commits ended requests, on a thread that keeps this off the loop."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache

from tpsgui.bench.plans.checks import failed_checks
from tpsgui.bench.plans.layout import Slot, prompt_index
from tpsgui.bench.preparing.setup import Setup
from tpsgui.bench.results import Heading, Sample
from tpsgui.bench.saved.packing import packed
from tpsgui.bench.saved.records import Request, with_prompt
from tpsgui.bench.saved.runs import Runs
from tpsgui.measure.events import Event, Sent
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline
from tpsgui.providers.prices import Pricing, cost_of
from tpsgui.race.entries import Entry
from tpsgui.race.live import LiveLane
from tpsgui.store.bench_rows import RequestRow

_MOST_IN_A_COMMIT = 32
_REMEMBERED_COUNTS = 8192


@dataclass
class Flight:
    """A request from its sending to its saving."""

    slot: Slot
    body: int
    timeline: Timeline
    """Its prompt is only the opening."""
    measured: bool
    """False for a warm-up, and for one that was cut off on our side."""
    held_usd: float
    attempted_s: float
    waited_s: float = 0.0
    sent_clock_s: float = 0.0
    behind_s: float = 0.0
    """How long after its arrival we heard of the latest text."""
    events: list[Event] = field(default_factory=list)


@dataclass(frozen=True)
class Kept:
    sample: Sample | None
    cost_usd: float


class Keeper:
    def __init__(
        self, runs: Runs, heading: Heading, setup: Setup, bodies: list[str], spent_usd: float
    ) -> None:
        self.not_before_s: dict[int, float] = {}
        """By lane. Saved with each commit, so that a resumed run waits too."""
        self._runs = runs
        self._heading = heading
        self._setup = setup
        self._bodies = bodies
        # Replies are counted a word or two at a time, and most of those recur.
        self._count_tokens = lru_cache(_REMEMBERED_COUNTS)(setup.count_tokens)
        self._spent_usd = spent_usd
        self._waiting: deque[tuple[Flight, Future[Kept]]] = deque()
        self._thread = ThreadPoolExecutor(1, "keeper")  # the program's exit waits for it

    def keep(self, flight: Flight) -> Future[Kept]:
        """Done once the request is on disk."""
        outcome: Future[Kept] = Future()
        outcome.set_running_or_notify_cancel()
        self._waiting.append((flight, outcome))
        self._thread.submit(self._commit_some)
        return outcome

    def close(self) -> None:
        self._thread.shutdown()

    def _commit_some(self) -> None:
        count = min(len(self._waiting), _MOST_IN_A_COMMIT)
        if not (batch := [self._waiting.popleft() for _ in range(count)]):
            return
        try:
            finished = [self._finish(flight) for flight, _ in batch]
            self._spent_usd += sum(kept.cost_usd for kept, _ in finished)
            rows = [row for _, row in finished if row]
            self._runs.add(self._heading.id, rows, self._spent_usd, self.not_before_s.copy())
        except Exception as error:  # the run stops, and raises it
            for _, outcome in batch:
                outcome.set_exception(error)
        else:
            for (_, outcome), (kept, _) in zip(batch, finished, strict=True):
                outcome.set_result(kept)

    def _finish(self, flight: Flight) -> tuple[Kept, RequestRow | None]:
        plan = self._setup.plan
        lane = LiveLane(Entry(flight.timeline, None), self._count_tokens)
        # An adapted request starts afresh, and nothing of the rejected one counts.
        sendings = [at for at, event in enumerate(flight.events) if isinstance(event, Sent)]
        for event in flight.events[max(sendings, default=0) :]:
            lane.add(event)
        timeline, tally = lane.timeline, lane.tally
        cost_usd = self._price(flight, timeline, tally)
        if not flight.measured:
            return Kept(None, cost_usd), None
        checks = plan.checks if tally.succeeded else None
        failed = failed_checks(checks, timeline.texts()[1]) if checks else ()
        request = Request(
            flight.slot, flight.body, flight.attempted_s, flight.waited_s, failed, timeline
        )
        if self._heading.private:
            request = request.without_text()
        sample = request.sample(plan, None if self._heading.private else tally)
        return Kept(sample, cost_usd), packed(request, sample)

    def _price(self, flight: Flight, timeline: Timeline, tally: Tally) -> float:
        """Sets the timeline's cost, and returns what counts towards the cap."""
        setup, slot = self._setup, flight.slot
        tariff = setup.tariffs[slot.lane]
        if tally.usage or (tally.text and tariff.pricing != Pricing()):
            whole = with_prompt(timeline, setup.plan, self._bodies[flight.body], slot.lane)
            timeline.cost = cost_of(whole, tally, tariff.pricing)
        if timeline.cost:
            return timeline.cost.usd
        if tally.sent is None or (tally.headers and tally.headers.status >= 300):
            return 0.0
        size = setup.size_of(slot.input_length, prompt_index(setup.plan, slot))
        return tariff.usd(size.likely_tokens, 0)  # a prompt that was read may well be billed
