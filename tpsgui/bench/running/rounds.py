"""One pass through a plan: the warm-ups, then the rounds at each concurrency."""

import asyncio
from collections.abc import Set

from tpsgui.bench.plans import layout
from tpsgui.bench.plans.layout import Slot
from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.running.sender import Saving, Sender


class Rounds:
    def __init__(self, plan: Plan, sender: Sender, done: Set[Slot]) -> None:
        """`done` grows as requests are saved. Those in it are not sent again."""
        self.phase = "Starting."
        self._plan, self._sender, self._done = plan, sender, done

    async def run(self, repeat: int) -> None:
        self.phase = "Warming up."
        for length in layout.warmup_lengths(self._plan):
            for lanes in layout.lane_groups(self._plan, 1):
                slots = [Slot(lane, 0, 1, length, 0, 0) for lane in lanes]
                await self._sender.send(slots, measured=False)
                await self._sender.all_saved()
        for concurrency in self._plan.concurrencies:
            if concurrency == 1:
                await self._run_rounds(repeat)
            else:
                for length in self._plan.input_lengths:
                    await self._run_load(repeat, concurrency, length)

    async def _run_rounds(self, repeat: int) -> None:
        """Lengths alternate, so that a drift over time does not tilt the slope of TTFT."""
        plan = self._plan
        for number in range(plan.round_count):
            self.phase = f"Round {number + 1} of {plan.round_count}."
            for length in plan.input_lengths:
                for lanes in layout.turns(plan, 1, number):
                    slots = [Slot(lane, repeat, 1, length, number, 0) for lane in lanes]
                    await self._sender.send([s for s in slots if s not in self._done])
                    await self._sender.all_saved()
            if self._sender.stopped:
                return

    async def _run_load(self, repeat: int, concurrency: int, length: int | None) -> None:
        several = len(self._plan.input_lengths) > 1
        self.phase = f"{concurrency} at once" + (f", {length:,} tokens in." if several else ".")
        for lanes, rounds in layout.blocks(self._plan, concurrency):
            if self._sender.stopped:
                return
            await asyncio.gather(
                *(
                    self._work(Slot(lane, repeat, concurrency, length, 0, worker), rounds)
                    for worker in range(concurrency)
                    for lane in lanes
                )
            )
            await self._sender.all_saved()

    async def _work(self, first: Slot, rounds: range) -> None:
        """A request is saved while the next one runs. A slower disk holds the worker back."""
        earlier: list[Saving] = []
        for number in rounds:
            if self._sender.stopped:
                return
            if (slot := first._replace(round=number)) not in self._done:
                latest = await self._sender.send([slot])
                if unsaved := [saving for saving in earlier if not saving.done()]:
                    await asyncio.wait(unsaved)
                earlier = latest
