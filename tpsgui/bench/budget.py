"""The spending cap. A request counts at the most it can cost until its real cost is known."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from tpsgui.bench.ceilings import HELD_SHARE, Ceiling, Ceilings, ReplyLength, held_usd
from tpsgui.bench.estimates import Estimates
from tpsgui.measure.events import End
from tpsgui.measure.figures import HIT_CEILING, figures_of, hit_ceiling
from tpsgui.measure.timeline import Timeline
from tpsgui.model.results import Sample
from tpsgui.model.run import Request
from tpsgui.run.executor import LiveRequest
from tpsgui.store.held import HeldFile

_ROUNDING_USD = 1e-9
_ENDED_BY_SERVER = (None, "connection", "cut", "stream", "bad_response")


class Hold(NamedTuple):
    """What is set aside for a request in flight."""

    usd: float
    ceiling: Ceiling | None
    paid_usd: float = 0.0
    """The part of `usd` that an agent's earlier steps have cost."""
    added_usd: float = 0.0
    """The most that their calls and results add to this step."""


class Budget:
    """Ask `allows`, then `hold` and send. When a request ends, `settle` or `release` it."""

    def __init__(self, estimates: Estimates, run_id: str, spent_usd: float) -> None:
        self.cap_usd = estimates.setup.plan.spending_cap_usd
        self.spent_usd = spent_usd
        self.held_usd = 0.0
        self.presumed_usd = 0.0
        """How much of what was spent in this sitting no vendor has counted."""
        self.ceilings = Ceilings(estimates)
        self.shortened: dict[tuple[int, int], tuple[int | None, int]] = {}
        """By lane and case, cap or no cap: any lower token limit, and where a stream is closed."""
        self._estimates, self._file = estimates, HeldFile(run_id)
        self._replies, self._replies_usd = 0, 0.0
        self._holds: dict[LiveRequest, Hold] = {}
        self._excess = [1.0] * len(estimates.lanes)
        """By lane, how many times the most that we expected a request has cost."""

    def quote(self, request: Request) -> Hold:
        lane, case = request.lane, request.case
        if self.cap_usd is None:
            return Hold(self._estimates.most_usd(lane, case), None)
        ceiling = self.ceilings.of(lane, case, self.cap_usd - self.spent_usd - self.held_usd)
        most_usd = held_usd(self._estimates, lane, case, ceiling.tokens) if ceiling else 0.0
        return Hold(most_usd * self._excess[lane], ceiling)

    def allows(self, requests: Iterable[Request], spare_usd: float = 0.0) -> bool:
        if self.cap_usd is None:
            return True
        more_usd = sum(self.quote(request).usd for request in requests) + spare_usd
        return self.spent_usd + self.held_usd + more_usd <= self.cap_usd + _ROUNDING_USD

    @property
    def is_over(self) -> bool:
        return self.cap_usd is not None and self.spent_usd > self.cap_usd + _ROUNDING_USD

    @property
    def mean_reply_usd(self) -> float:
        """What a reply has counted for in this sitting."""
        return self._replies_usd / max(1, self._replies)

    @property
    def overcharging_lanes(self) -> list[int]:
        return [lane for lane, excess in enumerate(self._excess) if excess > 1]

    def hold(self, lives: Sequence[LiveRequest]) -> None:
        """Gives each its ceiling. It is on disk before they leave, so a crash cannot lose it."""
        holds = [self.quote(live.request) for live in lives]
        for live, hold in zip(lives, holds, strict=True):
            if ceiling := hold.ceiling:
                live.limit(ceiling.tokens if ceiling.is_ours else None, ceiling.closing_tokens)
            if shortened := self.shortened.get((live.request.lane, live.request.case)):
                limit, most = shortened
                live.limit(limit, min(most, live.most_tokens or most))
        self._holds |= zip(lives, holds, strict=True)
        self._add_to_held(sum(hold.usd for hold in holds))

    def hold_step(self, live: LiveRequest, step: Timeline) -> bool:
        """For an agent's next step, once the last has ended. False if the cap forbids it."""
        lane, case, old = live.request.lane, live.request.case, self._holds[live]
        paid_usd, most_usd = self.charge_usd(live), 0.0
        # No tokenizer makes more than a token of a byte. JSON also covers the markup of each turn.
        added = step.prompt.messages[len(step.first_step.prompt.messages) :]
        added_usd = self._estimates.lanes[lane].most_usd(len(msgspec.json.encode(added)), 0)
        if old.ceiling:
            most_usd = held_usd(self._estimates, lane, case, old.ceiling.tokens) + added_usd
        new = Hold(paid_usd + most_usd * self._excess[lane], old.ceiling, paid_usd, added_usd)
        if not self.allows([], spare_usd=new.usd - old.usd):
            return False
        self._holds[live] = new
        self._add_to_held(new.usd - old.usd)
        return True

    def release(self, live: LiveRequest) -> None:
        self._add_to_held(-self._holds.pop(live).usd)

    def ceiling_was_refused(self, live: LiveRequest, end: End) -> bool:
        """If so, the request gets a lower one when it is sent again."""
        request, ceiling = live.request, self._holds[live].ceiling
        return bool(ceiling and self.ceilings.lower(request.lane, request.case, ceiling, end))

    def charge_usd(self, live: LiveRequest) -> float:
        """What an ended request counts for. Any thread may call."""
        return self._holds[live].paid_usd + self._last_step_usd(live)

    def _last_step_usd(self, live: LiveRequest) -> float:
        tally, request, cost = live.tally, live.request, live.timeline.cost
        known_usd, hold = cost.usd if cost else 0.0, self._holds[live]
        if not (tally.sent and tally.end) or (tally.headers and tally.headers.status >= 300):
            return known_usd
        if cost is None:  # a prompt that was read may well be billed
            known_usd = self._estimates.likely_usd(request.lane, request.case, 0)
        elif tally.succeeded and not (cost.estimate and figures_of(tally).count_is_estimate):
            return known_usd
        if hold.ceiling is None:
            return known_usd
        presumed_usd = known_usd * HELD_SHARE
        we_left = tally.end.status == "cancelled" or tally.end.error_kind not in _ENDED_BY_SERVER
        if we_left or (tally.headers and self.ceilings.may_hide_tokens(request.lane)):
            # The server may have gone on to its limit, unseen.
            at_limit_usd = self._estimates.most_usd(request.lane, request.case, hold.ceiling.tokens)
            at_limit_usd += hold.added_usd
            presumed_usd = max(presumed_usd, at_limit_usd * self._excess[request.lane])
        return max(known_usd, min(hold.usd - hold.paid_usd, presumed_usd))

    def settle(self, live: LiveRequest, charge_usd: float) -> None:
        """Call once the charge is saved."""
        tally, request, hold = live.tally, live.request, self._holds[live]
        if (most_usd := hold.usd - hold.paid_usd) > 0 and self.cap_usd is not None:
            excess, step_usd = self._excess[request.lane], charge_usd - hold.paid_usd
            self._excess[request.lane] = max(excess, excess * step_usd / most_usd)
        self.spent_usd += charge_usd
        self.presumed_usd += charge_usd - sum(s.cost.usd for s in live.timeline.steps if s.cost)
        self.release(live)
        if tally.succeeded:
            usage = tally.usage
            tokens = max(tally.text.total(), (usage and usage.output_tokens) or 0)
            reasoned = bool(tally.reasoning or (usage and usage.reasoning_tokens))
            is_counted = bool(usage and usage.output_tokens)
            length = ReplyLength(tokens, is_counted, reasoned, hit_ceiling(tally))
            self.ceilings.learn(request.lane, request.case, length)
            self._replies, self._replies_usd = self._replies + 1, self._replies_usd + charge_usd

    def recall(self, sample: Sample) -> None:
        """Learns from a request of an earlier sitting."""
        figures, lane, case = sample.figures, sample.lane, sample.case
        if figures.status != "ok" or sample.task:  # a task's counts are of several replies
            return
        tokens, was_cut = figures.output_tokens or 0, HIT_CEILING in figures.warnings
        is_counted, reasoned = not figures.count_is_estimate, bool(figures.reasoning_tokens)
        self.ceilings.learn(lane, case, ReplyLength(tokens, is_counted, reasoned, was_cut))
        if sample.cost and not was_cut and (most_usd := self.quote(sample.request).usd):
            self._excess[lane] *= max(1.0, sample.cost.usd / most_usd)

    def close(self) -> None:
        self._file.close(keep=bool(self._holds))

    def _add_to_held(self, usd: float) -> None:
        self.held_usd = self.held_usd + usd if self._holds else 0.0
        if usd:
            self._file.write(self.held_usd)
