"""Decides which requests of a pass are sent when, with a scheduler for each kind of load."""

import asyncio

from tpsgui.bench.dispatcher import Dispatcher, Saving
from tpsgui.bench.workloads.prompts import case_number
from tpsgui.model import stages
from tpsgui.model.run import Request
from tpsgui.model.stages import Stage
from tpsgui.run.setup import Setup


class Pass:
    """One pass through a plan. The dispatcher leaves out requests that have been saved already."""

    def __init__(self, setup: Setup, dispatcher: Dispatcher, repeat: int) -> None:
        self.phase = "Starting."
        self._plan, self._case_count = setup.plan, len(setup.cases)
        self._dispatcher, self._repeat = dispatcher, repeat

    async def run(self) -> None:
        await self._warm_up()
        if 1 in self._plan.concurrencies:
            await self._run_together()
        for stage in stages.stages(self._plan):
            if stage.concurrency > 1:
                await self._run_workers(stage)

    def _request(self, lane: int, stage: Stage, block: int, worker: int = 0) -> Request:
        position = block * stage.concurrency + worker
        case = case_number(self._plan, self._case_count, stage, self._repeat, position)
        return Request(lane, case, stage, self._repeat, block, worker)

    async def _send_and_save(
        self, lanes: range, stage: Stage, block: int, measured: bool = True
    ) -> None:
        await self._dispatcher.send([self._request(lane, stage, block) for lane in lanes], measured)
        await self._dispatcher.all_saved()

    async def _warm_up(self) -> None:
        self.phase = "Warming up."
        for length in stages.warmup_lengths(self._plan):
            for lanes in stages.lane_groups(self._plan, 1):
                await self._send_and_save(lanes, Stage(1, length), 0, measured=False)

    async def _run_together(self) -> None:
        """Lengths alternate, so that a drift over time does not tilt the slope of TTFT."""
        plan = self._plan
        for block in range(plan.round_count):
            self.phase = f"Round {block + 1} of {plan.round_count}."
            for length in plan.input_lengths:
                for lanes in stages.rotated_groups(plan, 1, block):
                    await self._send_and_save(lanes, Stage(1, length), block)
            if self._dispatcher.stopped:
                return

    async def _run_workers(self, stage: Stage) -> None:
        """Each worker sends its next request as soon as its last has ended."""
        several = len(self._plan.input_lengths) > 1
        length = f", {stage.input_length:,} tokens in" if several else ""
        self.phase = f"{stage.concurrency} at once{length}."
        for lanes, blocks in stages.turns(self._plan, stage.concurrency):
            workers = [(lane, worker) for worker in range(stage.concurrency) for lane in lanes]
            await asyncio.gather(
                *(self._work(lane, stage, blocks, worker) for lane, worker in workers)
            )
            await self._dispatcher.all_saved()

    async def _work(self, lane: int, stage: Stage, blocks: range, worker: int) -> None:
        """A request is saved while the next one runs. A slower disk holds the worker back."""
        earlier: list[Saving] = []
        for block in blocks:
            if self._dispatcher.stopped:
                return
            latest = await self._dispatcher.send([self._request(lane, stage, block, worker)])
            if unsaved := [saving for saving in earlier if not saving.done()]:
                await asyncio.wait(unsaved)
            earlier = latest
