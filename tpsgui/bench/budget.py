"""The spending cap. A request counts at the most it can cost until its real cost is known."""

from collections import defaultdict

from tpsgui.bench.estimates import Estimates
from tpsgui.model.run import Request
from tpsgui.run.executor import LiveRequest

_ROUNDING_USD = 1e-12


class Budget:
    def __init__(self, estimates: Estimates, spent_usd: float) -> None:
        self.spent_usd = spent_usd
        self.held_usd = 0.0
        self._estimates = estimates
        self._dearest_usd: dict[tuple[int, int | None], float] = defaultdict(float)

    def most_usd(self, request: Request) -> float:
        """Where there is no ceiling, or a server ignores it, the dearest reply so far stands in."""
        dearest_usd = self._dearest_usd.get((request.lane, request.stage.input_length), 0.0)
        return max(self._estimates.most_usd(request.lane, request.case), dearest_usd)

    def allows(self, more_usd: float) -> bool:
        cap_usd = self._estimates.setup.plan.spending_cap_usd
        total_usd = self.spent_usd + self.held_usd + more_usd
        return cap_usd is None or total_usd <= cap_usd + _ROUNDING_USD

    def charge_usd(self, live: LiveRequest) -> float:
        """What an ended request counts for. Any thread may call."""
        tally, request, cost = live.tally, live.request, live.timeline.cost
        known_usd, estimates = cost.usd if cost else 0.0, self._estimates
        if tally.sent is None or (tally.headers and tally.headers.status >= 300):
            return known_usd
        counted = tally.usage and tally.usage.output_tokens and tally.finish
        if tally.end and tally.end.error_kind in ("timeout", "cut") and not counted:
            return max(
                known_usd, self.most_usd(request)
            )  # it may have reasoned unseen to its limit
        # A prompt that was read may well be billed.
        return known_usd if cost else estimates.likely_usd(request.lane, request.case, 0)

    def settle(self, request: Request, held_usd: float, charge_usd: float) -> None:
        self.held_usd -= held_usd
        self.spent_usd += charge_usd
        self.learn(request, charge_usd)

    def learn(self, request: Request, cost_usd: float) -> None:
        key = (request.lane, request.stage.input_length)
        self._dearest_usd[key] = max(self._dearest_usd[key], cost_usd)
