"""The spending cap. A request counts at the most it can cost until its real cost is known."""

from collections import defaultdict

from tpsgui.bench.plans.layout import Slot, prompt_index
from tpsgui.bench.preparing.setup import Setup

_ROUNDING_USD = 1e-12


class Budget:
    def __init__(self, setup: Setup, spent_usd: float) -> None:
        self.spent_usd = spent_usd
        self.held_usd = 0.0
        self._setup = setup
        self._dearest_usd: dict[tuple[int, int | None], float] = defaultdict(float)

    def most_usd(self, slot: Slot) -> float:
        """Where there is no ceiling, or a server ignores it, the dearest reply so far stands in."""
        setup = self._setup
        tariff = setup.tariffs[slot.lane]
        size = setup.size_of(slot.input_length, prompt_index(setup.plan, slot))
        output_tokens = tariff.most_output_tokens or setup.likely_output_tokens(slot.lane)
        dearest_usd = self._dearest_usd[slot.lane, slot.input_length]
        return max(tariff.usd(size.most_tokens, output_tokens), dearest_usd)

    def allows(self, more_usd: float) -> bool:
        cap_usd = self._setup.plan.spending_cap_usd
        total_usd = self.spent_usd + self.held_usd + more_usd
        return cap_usd is None or total_usd <= cap_usd + _ROUNDING_USD

    def settle(self, slot: Slot, held_usd: float, cost_usd: float) -> None:
        self.held_usd -= held_usd
        self.spent_usd += cost_usd
        self.learn(slot, cost_usd)

    def learn(self, slot: Slot, cost_usd: float) -> None:
        key = (slot.lane, slot.input_length)
        self._dearest_usd[key] = max(self._dearest_usd[key], cost_usd)
