"""How each lane of a running benchmark has done in the last minute. It gives no verdicts."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tpsgui.analysis.metrics import usable
from tpsgui.analysis.slo import meets
from tpsgui.model.loads import load_of
from tpsgui.model.plan import Plan, Slo
from tpsgui.model.results import Sample
from tpsgui.model.stages import Stage

SHOWN_S = 60
RECENT_S = 10

_REPORT_DELAY_S = 0.1
"""Text may have arrived this long before we hear of it."""
_FEWEST_MISSES = 3
_WAITS = {"first_answer_s": "first answer", "ttft_s": "first token", "total_s": "whole reply"}
# Without an SLO, a wait is long beside the lane's shortest.
_LONG_RATIO, _LONG_EXTRA_S = 4, 1.0

Health = Literal["idle", "good", "strained", "bad"]


class Waiting(NamedTuple):
    """A request in flight."""

    waited_s: float
    has_text: bool

    def is_overdue(self, slo: Slo | None) -> bool:
        """Whether it has already missed one of the SLO's limits."""
        if slo is None:
            return False
        limits_s = [slo.total_s, *(() if self.has_text else (slo.ttft_s, slo.first_answer_s))]
        return any(limit_s and self.waited_s - _REPORT_DELAY_S > limit_s for limit_s in limits_s)


@dataclass
class LaneTotals:
    errors: int = 0
    spent_usd: float = 0.0


@dataclass
class Second:
    sent: int = 0
    served: int = 0
    failed: int = 0
    refused: int = 0
    """Of those that failed, with a 429."""
    missed: int = 0
    longest_wait_s: float = 0.0


@dataclass(frozen=True)
class Strip:
    name: str
    load: str
    """Of its present stage. Empty for one request at a time."""
    health: Health
    headline: str
    offered_rate: float
    served_rate: float
    in_flight: int
    errors: int
    spent_usd: float
    wait_title: str
    limit_s: float | None
    seconds: list[Second]
    """The last `SHOWN_S`, oldest first."""
    recent_wait_s: float
    """The longest in the seconds that `health` is of, so never from an earlier stage."""


@dataclass
class _Lane:
    seconds: dict[int, Second] = field(default_factory=dict)
    stage: Stage | None = None
    stage_began_s: float = -math.inf
    first_sent_s: float | None = None
    first_ended_s: float | None = None
    stopped: bool = False
    shortest_wait_s: float = math.inf

    def at(self, clock_s: float) -> Second:
        if (now := int(clock_s)) not in self.seconds:
            self.seconds = {at: each for at, each in self.seconds.items() if at > now - SHOWN_S}
            self.seconds[now] = Second()
        return self.seconds[now]


class LiveLoad:
    """Times are by `perf_counter`."""

    def __init__(self, plan: Plan) -> None:
        self._slo, self._load = plan.slo, load_of(plan)
        limited = (name for name in _WAITS if getattr(plan.slo, name, None))
        self._wait = next(limited, "first_answer_s")
        self._lanes: dict[int, _Lane] = defaultdict(_Lane)

    def begin_stage(self, lane: int, stage: Stage, clock_s: float) -> None:
        """Rates and health start afresh. The waits of earlier stages stay in view."""
        old = self._lanes[lane]
        self._lanes[lane] = _Lane(old.seconds, stage, clock_s, shortest_wait_s=old.shortest_wait_s)

    def note_stopped(self, lane: int) -> None:
        self._lanes[lane].stopped = True

    def note_sent(self, lane: int, clock_s: float) -> None:
        state = self._lanes[lane]
        state.at(clock_s).sent += 1
        state.first_sent_s = state.first_sent_s or clock_s

    def note_ended(self, sample: Sample, clock_s: float) -> None:
        lane = self._lanes[sample.lane]
        second, wait_s = lane.at(clock_s), getattr(sample.figures, self._wait)
        lane.first_ended_s = lane.first_ended_s or clock_s
        second.served += sample.error_kind is None
        second.failed += sample.error_kind is not None
        second.refused += sample.error_kind == "rate_limit"
        if wait_s is not None and sample.error_kind is None:
            second.longest_wait_s = max(second.longest_wait_s, wait_s)
            lane.shortest_wait_s = min(lane.shortest_wait_s, wait_s)
        slo = self._standard(lane)
        second.missed += meets(slo, sample) is False if slo else not usable(sample)

    def _standard(self, lane: _Lane) -> Slo | None:
        if self._slo or lane.stage is None:
            return self._slo
        return Slo(first_answer_s=_LONG_RATIO * lane.shortest_wait_s + _LONG_EXTRA_S)

    def strip(
        self, index: int, name: str, totals: LaneTotals, in_flight: list[Waiting], clock_s: float
    ) -> Strip:
        lane, now = self._lanes[index], int(clock_s)
        waits_s = [e.waited_s for e in in_flight if self._wait == "total_s" or not e.has_text]
        current = lane.at(clock_s)
        current.longest_wait_s = max([current.longest_wait_s, *waits_s])
        since = max(now - RECENT_S, lane.stage_began_s)
        recent = [each for at, each in lane.seconds.items() if at >= since]
        overdue = sum(each.is_overdue(self._standard(lane)) for each in in_flight)

        def per_second(count: int, first_s: float | None) -> float:
            return count / max(1.0, clock_s - max(since, first_s)) if first_s else 0.0

        offered = per_second(sum(each.sent for each in recent), lane.first_sent_s)
        served = per_second(sum(each.served for each in recent), lane.first_ended_s)
        if (lane.first_sent_s or 0) >= since:  # the first replies end in a bunch, with no backlog
            served = min(served, offered)
        return Strip(
            name,
            self._load.label(lane.stage) if lane.stage else "",
            *self._health(lane, recent, overdue, bool(in_flight)),
            offered,
            served,
            len(in_flight),
            totals.errors,
            totals.spent_usd,
            _WAITS[self._wait],
            getattr(self._slo, self._wait, None),
            [lane.seconds.get(at) or Second() for at in range(now + 1 - SHOWN_S, now + 1)],
            max([*waits_s, *(each.longest_wait_s for each in recent)], default=0.0),
        )

    def _health(
        self, lane: _Lane, recent: list[Second], overdue: int, is_busy: bool
    ) -> tuple[Health, str]:
        if lane.stopped:
            return "bad", "Missed SLO"
        failed, refused = sum(e.failed for e in recent), sum(e.refused for e in recent)
        judged = sum(each.served for each in recent) + failed + overdue
        missed = sum(each.missed for each in recent) + overdue
        allowed = 1 - (self._slo or Slo()).attainment
        if not judged:
            return "idle", "Waiting" if is_busy else "Idle"
        if missed <= allowed * judged:
            return "good", "Holding"
        if missed < _FEWEST_MISSES or missed < min(0.5, 3 * allowed) * judged:
            return "strained", "Straining"
        if 2 * failed > missed:
            return "bad", "Rate-limited" if 2 * refused > failed else "Failing"
        return "bad", "Buckling" if lane.stage else "Missing SLO" if self._slo else "Failing"
