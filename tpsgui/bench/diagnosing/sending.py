"""A diagnosis under way: a benchmark whose next requests depend on the answers so far."""

import asyncio
import time
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.ceilings import Ceiling
from tpsgui.diagnosis.probes import BRIEF_REPLY_TOKENS, succeeded, wait_s
from tpsgui.diagnosis.queueing import next_batch_size
from tpsgui.diagnosis.schedule import FEWEST_ROUNDS, FEWEST_TRIES, ROUNDS, STAGE_S
from tpsgui.diagnosis.sharing import TOGETHER_ROUNDS
from tpsgui.measure.figures import HIT_CEILING
from tpsgui.model.probe import Probe
from tpsgui.model.results import Sample
from tpsgui.model.run import Request
from tpsgui.model.stages import Stage

_FAILURES_TO_GIVE_UP = 2
_LONGEST_WRITING_S = 2.5
"""A probe's reply is kept to about this long."""
_TELLING_WAIT_S = 4.0
"""If the medium prompt waits this long, the long one would only take more time."""
_CLOSING_S, _LONGEST_CLOSING_S = 0.05, 2.0


class Probing(NamedTuple):
    """What is being sent now."""

    lane: int
    probe: Probe
    at_once: int


class Diagnosis(Benchmark):
    """Lanes are probed in turn, so that none disturbs another, and then all together."""

    probing = Probing(0, Probe.OWN, 1)

    @property
    def samples(self) -> list[Sample]:
        return self._progress.samples

    @property
    def notices(self) -> list[str]:
        """Each wait that a lane asked for. The list only grows."""
        return self._dispatcher.notices

    async def _run_passes(self) -> None:
        answering = []
        for lane in range(len(self.plan.lanes)):
            if await self._try_own_request(lane):
                answering.append(lane)
                await self._vary_length(lane)
                await self._vary_load(lane)
        for number in range(TOGETHER_ROUNDS if len(answering) > 1 else 0):
            await self._send(answering[:: -1 if number % 2 else 1], Probe.TOGETHER)
        if not self._dispatcher.stopped:
            self._repeat = None

    def _rounds(self, probe: Probe, fewest: int) -> Iterator[int]:
        began_s = time.perf_counter()
        for number in range(ROUNDS[probe]):
            is_late = number >= fewest and time.perf_counter() - began_s > STAGE_S
            if is_late or self._dispatcher.stopped:
                return
            yield number

    def _samples_of(self, lane: int) -> list[Sample]:
        return [each for each in self.samples if each.lane == lane]

    async def _try_own_request(self, lane: int) -> bool:
        """False if the lane does not answer it, so that nothing more is worth sending."""
        for number in self._rounds(Probe.OWN, FEWEST_TRIES):
            if number == _FAILURES_TO_GIVE_UP and not succeeded(self._samples_of(lane), Probe.OWN):
                break
            await self._send([lane], Probe.OWN)
        return bool(succeeded(self._samples_of(lane), Probe.OWN))

    async def _vary_length(self, lane: int) -> None:
        """Lengths alternate, so that a drift over time does not tilt the line."""
        for number in self._rounds(Probe.LONG, FEWEST_ROUNDS):
            for probe in (Probe.SHORT, Probe.MEDIUM, Probe.LONG):
                if number < ROUNDS[probe] and not (
                    probe is Probe.LONG and self._reads_slowly(lane)
                ):
                    await self._send([lane], probe)
        for _ in self._rounds(Probe.REPEAT, FEWEST_ROUNDS):
            await self._send([lane], Probe.REPEAT)

    def _reads_slowly(self, lane: int) -> bool:
        short, medium = (succeeded(self._samples_of(lane), p) for p in (Probe.SHORT, Probe.MEDIUM))
        if not (short and medium):
            return False
        return min(map(wait_s, medium)) > _TELLING_WAIT_S + max(map(wait_s, short))

    async def _vary_load(self, lane: int) -> None:
        for _ in self._rounds(Probe.CROWD, FEWEST_ROUNDS):
            await self._send([lane], Probe.CROWD)
        while size := next_batch_size(self._samples_of(lane)):
            if not await self._send([lane], Probe.CROWD, size):
                return

    async def _send(self, lanes: list[int], probe: Probe, at_once: int = 1) -> bool:
        """Returns once they are saved. False if none could be sent."""
        self.probing, saved = Probing(lanes[0], probe, at_once), len(self.samples)
        block = 1 + max((e.round for e in self.samples if e.lane in lanes), default=-1)
        first = Request(0, int(probe), Stage(at_once), block=block)
        requests = [replace(first, lane=lane, worker=n) for lane in lanes for n in range(at_once)]
        for lane in lanes if probe is not Probe.OWN else ():
            self._budget.shortened[lane, probe] = self._limits(lane, probe)
        await self._dispatcher.send(requests)
        await self._dispatcher.all_saved()
        sent = self.samples[saved:]
        if closed := [each.figures for each in sent if HIT_CEILING in each.figures.warnings]:
            # The server goes on until it next writes, and the next probe must not queue behind it.
            gap_s = max(each.longest_stall_s or 0.0 for each in closed)
            await asyncio.sleep(min(_LONGEST_CLOSING_S, _CLOSING_S + 2 * gap_s))
        return bool(sent)

    def _limits(self, lane: int, probe: Probe) -> tuple[int | None, int]:
        """A lower token limit for a slow lane, and where to close a stream that passes its own."""
        own = succeeded(self._samples_of(lane), Probe.OWN)
        speeds = [speed for each in own if (speed := each.figures.standard_tokens_per_s)]
        written = round(_LONGEST_WRITING_S * median(speeds or [0]))
        usual = self.setup.cases[probe].prompt.max_tokens or 0
        limit = min(usual, max(BRIEF_REPLY_TOKENS, written or usual))
        return limit if limit < usual else None, max(written, Ceiling(limit, False).closing_tokens)
