"""Decides which requests of a pass are sent when, in each way that a load may ask for."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Mapping

from tpsgui.bench.dispatcher import POLL_S, Dispatcher
from tpsgui.bench.progress import RunProgress
from tpsgui.bench.workloads.order import CaseOrder
from tpsgui.bench.workloads.warming import Warmups
from tpsgui.engine.messages import EARLY_CONNECT_GAP_S, FIRST_AHEAD_S, MOST_AHEAD_S
from tpsgui.model import stages
from tpsgui.model.loads import load_of
from tpsgui.model.run import Request
from tpsgui.model.stages import Stage
from tpsgui.run.setup import Setup
from tpsgui.text.formatting import request_rate
from tpsgui.text.phrases import listed

_LEAD_S = FIRST_AHEAD_S + POLL_S
"""How long before it is due a request goes to the measuring process."""
_LEAST_LEAD_S = 0.3
_MOST_WARMUPS_AT_ONCE = 16
_MOST_UNSAVED = 2000
"""Beyond this the load gives way, which spoils the stage, since memory would otherwise."""


class Pass:
    """One pass through a plan. The dispatcher leaves out requests that have been saved already."""

    def __init__(
        self, setup: Setup, dispatcher: Dispatcher, progress: RunProgress, repeat: int
    ) -> None:
        self.phase = "Starting."
        self._plan, self._cases, self._progress = setup.plan, setup.cases, progress
        self._load = load_of(setup.plan)
        self._order = CaseOrder(setup.plan, setup.cases)
        self._warmups = Warmups(setup.plan, setup.cases, self._order)
        self._dispatcher, self._repeat = dispatcher, repeat

    async def run(self) -> None:
        await self._warm_up()
        await self._load.send(self)

    def _request(
        self, lane: int, stage: Stage, block: int, worker: int = 0, part: int = 0
    ) -> Request:
        position = block * self._load.round_size(stage) + worker
        case = self._order.at(stage, self._repeat, position).case
        return Request(lane, case, stage, self._repeat, block, worker, part=part)

    async def _send_and_save(self, lanes: range, stage: Stage, block: int) -> None:
        await self._dispatcher.send([self._request(lane, stage, block) for lane in lanes])
        await self._dispatcher.all_saved()

    async def _warm_up(self) -> None:
        self.phase = "Warming up."
        for stage, case in self._warmups.before_pass(self._repeat):
            for lanes in stages.lane_groups(self._plan, 1):
                requests = [Request(lane, case, stage, self._repeat) for lane in lanes]
                await self._dispatcher.send(requests, measured=False)
                await self._dispatcher.all_saved()

    async def _fill_caches(self, due: Mapping[int, Stage]) -> list[tuple[float, Request]]:
        """For what is left of each lane's stage. Returns the warm-ups that are due during it."""
        later: list[tuple[float, Request]] = []
        prefixes: dict[int, list[Request]] = {lane: [] for lane in due}
        turns: dict[int, list[Request]] = {}
        for lane, stage in due.items():
            due_s = self._unsent(lane, stage)
            warmups = self._warmups.of_prefixes(stage, self._repeat, due_s)
            for number, (at_s, case) in enumerate(warmups):
                request = Request(lane, case, Stage(), self._repeat, number)
                if at_s:
                    later.append((at_s, request))
                else:
                    prefixes[lane].append(request)
            turns[lane] = [
                self._request(lane, stage, *divmod(position, self._load.round_size(stage)))
                for position in self._warmups.turns_to_repeat(stage, self._repeat, due_s)
            ]
        at_once = min(_MOST_WARMUPS_AT_ONCE, *(math.ceil(stage.load) for stage in due.values()))
        await self._send_warmups(prefixes, at_once, keeps_markers=False)
        await self._send_warmups(turns, at_once, keeps_markers=True)
        return sorted(later, key=lambda warmup: warmup[0])

    async def _send_warmups(
        self, by_lane: Mapping[int, list[Request]], at_once: int, keeps_markers: bool
    ) -> None:
        for start in range(0, max(map(len, by_lane.values())), at_once):
            self.phase = "Warming the caches."
            for lanes in stages.lane_groups(self._plan, 1):
                requests = [
                    each for n in lanes for each in by_lane.get(n, [])[start : start + at_once]
                ]
                await self._dispatcher.send(requests, measured=False, keeps_markers=keeps_markers)
                await self._dispatcher.all_saved()

    async def in_step(self) -> None:
        """Lengths alternate, so that a drift over time does not tilt the slope of TTFT."""
        plan = self._plan
        await self._fill_caches(dict.fromkeys(range(len(plan.lanes)), Stage()))
        for block in range(plan.round_count):
            self.phase = f"Round {block + 1} of {plan.round_count}."
            for length in plan.input_lengths:
                for lanes in stages.rotated_groups(plan, 1, block):
                    await self._send_and_save(lanes, Stage(1, length), block)
            if self._dispatcher.stopped:
                return

    async def with_workers(self, stage: Stage) -> None:
        several = len(self._plan.input_lengths) > 1
        length = f", {stage.input_length:,} tokens in" if several else ""
        await self._fill_caches(dict.fromkeys(range(len(self._plan.lanes)), stage))
        self.phase = f"{stage.concurrency} at once{length}."
        for lanes, blocks in stages.turns(self._plan, stage.concurrency):
            await self._dispatcher.prepare_for(dict.fromkeys(lanes, stage))
            for lane in lanes:
                self._dispatcher.live_load.begin_stage(lane, stage, time.perf_counter())
            workers = [(lane, worker) for worker in range(stage.concurrency) for lane in lanes]
            await asyncio.gather(*(self._work(lane, stage, blocks, n) for lane, n in workers))
            await self._dispatcher.all_saved()

    async def _work(self, lane: int, stage: Stage, blocks: range, worker: int) -> None:
        await self._dispatcher.send_in_turn(self._request(lane, stage, n, worker) for n in blocks)

    def unfinished(self, input_length: int | None) -> dict[int, Stage]:
        lanes = () if self._dispatcher.stopped else range(len(self._plan.lanes))
        return {
            lane: left[0]
            for lane in lanes
            if (left := self._progress.stages_left(self._repeat, lane, input_length))
        }

    def _unsent(self, lane: int, stage: Stage) -> dict[int, float]:
        """Positions, each with its time from the start, which is 0 if requests have no set times.

        What is left of a stage takes its last arrival times, and so meets its full rate.
        """
        record = self._progress.record(self._repeat, lane, stage)
        size = self._load.round_size(stage)
        saved = {sample.round * size + sample.worker for sample in record.samples}
        positions = (n for n in range(self._load.size(stage)) if n not in saved)
        if times_s := self._load.arrival_times_s(self._cases, stage, self._repeat)[len(saved) :]:
            return dict(zip(positions, (each - times_s[0] for each in times_s), strict=False))
        return dict.fromkeys(positions, 0.0)

    async def on_arrival(self, due: Mapping[int, Stage]) -> None:
        """Until the stages end, or something interrupts them. Then waits for what has left."""
        dispatcher, warmups = self._dispatcher, deque(await self._fill_caches(due))
        warming: list[asyncio.Task[None]] = []
        left = {lane: deque(self._unsent(lane, stage).items()) for lane, stage in due.items()}
        parts = {n: self._progress.record(self._repeat, n, due[n]).next_part for n in due}

        def request(lane: int, position: int) -> Request:
            block, worker = divmod(position, self._load.round_size(due[lane]))
            return self._request(lane, due[lane], block, worker, parts[lane])

        await dispatcher.prepare_for(due)
        cleared = await dispatcher.cleared([request(lane, left[lane][0][0]) for lane in due])
        left = {each.lane: left[each.lane] for each in cleared}
        rates = listed(map(request_rate, sorted({stage.load for stage in due.values()})))
        for lane in left:
            dispatcher.live_load.begin_stage(lane, due[lane], time.perf_counter())
        self.phase = f"Sending {rates} requests a second."
        # Time to open the connections that the stage's first requests need.
        opening_s = EARLY_CONNECT_GAP_S * _LEAD_S * sum(due[lane].load for lane in left)
        start_s = time.perf_counter() + min(_LEAD_S + opening_s, MOST_AHEAD_S)
        pauses = dispatcher.pauses
        while left and not dispatcher.stopped and dispatcher.pauses == pauses:
            for lane in [lane for lane in left if self._has_failed(lane, due[lane])]:
                del left[lane]
                dispatcher.live_load.note_stopped(lane)
                dispatcher.withdraw(lane)
            if not any(left.values()) and not dispatcher.has_waiting:
                break
            now_s = time.perf_counter() - start_s
            while warmups and warmups[0][0] <= now_s:
                if (warmup := warmups.popleft()[1]).lane in left:
                    warming.append(asyncio.create_task(dispatcher.send([warmup], measured=False)))
            while dispatcher.unsaved < _MOST_UNSAVED and any(left.values()):
                at_s = min(arrivals[0][1] for arrivals in left.values() if arrivals)
                if at_s > max(now_s, 0) + _LEAD_S:
                    break
                lanes = [lane for lane in left if left[lane] and left[lane][0][1] == at_s]
                requests = [request(lane, left[lane][0][0]) for lane in lanes]
                if not dispatcher.send_when_due(requests, start_s + at_s):
                    if at_s < now_s + _LEAST_LEAD_S:  # until then, a reply may free some money
                        dispatcher.stopped = "capped"
                    break
                for lane in lanes:
                    left[lane].popleft()
            await asyncio.sleep(POLL_S)
        self.phase = "Waiting for the stage's last replies."
        await asyncio.gather(*warming)
        await dispatcher.all_ended()
        await dispatcher.all_saved()

    def _has_failed(self, lane: int, stage: Stage) -> bool:
        """A request in flight that is already past a limit counts, since a queue hides the rest."""
        record = self._progress.record(self._repeat, lane, stage)
        late = sum(each.is_overdue(self._plan.slo) for each in self._dispatcher.unfinished(lane))
        return self._load.should_stop(stage, len(record.samples), record.misses + late)
