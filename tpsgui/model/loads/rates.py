"""Requests a second: each leaves when it is due. Every lane and every run gets the same times."""

import math
import random
from collections.abc import Sequence

from tpsgui.model.loads.base import Load, Sender, Tried
from tpsgui.model.loads.spacing import spread_in_time
from tpsgui.model.plan import DEFAULT_DURATION_S, SUITE_CASES, Plan, Slo
from tpsgui.model.stages import Stage, lane_groups, rotated_groups
from tpsgui.prompts.case import Case
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_STREAMS
from tpsgui.text.formatting import request_rate

_ROUNDS = 60
_USUAL_REPLY_S = 4
_USUAL_SIZE, _LONGEST_USUAL_S = 7200, 600
"""Behind a busy queue, a minute is often too short for a good lane to pass an SLO."""
_CLEAR_FAILURE = 3
"""Times the misses that the SLO allows in the whole stage."""
_FEWEST_MISSES_TO_STOP = 10
_LOWEST_HALVED_RATE = 0.1
_ARRIVALS = {"poisson": "at random (Poisson)", "constant": "evenly", "trace": "as in the trace"}


class Rates(Load):
    """A server paid by the hour that does not pass a rate is tried at half of it, and so on."""

    title = "Requests a second"
    spares_requests = keeps_a_timetable = True

    @staticmethod
    def fits(plan: Plan) -> bool:
        return plan.rate is not None

    def check(self) -> None:
        if self.plan.concurrency != 1:
            raise UserError('A trace sets its own load. Leave out "concurrency".')
        if self.plan.rounds:
            raise UserError(
                'With a rate, "duration_s" sets the size of a stage. Leave out "rounds".'
            )

    @property
    def levels(self) -> list[float]:
        given = self.plan.rate if isinstance(self.plan.rate, list) else [self.plan.rate]
        return sorted({float(rate) for rate in given if rate})

    def stage(self, level: float, input_length: int | None = None) -> Stage:
        return Stage(0, input_length, level)

    def has_stage(self, stage: Stage) -> bool:
        if not any(lane.usd_per_hour is not None for lane in self.plan.plan_lanes):
            return super().has_stage(stage)
        return self._is_within_range(stage)

    def _is_within_range(self, stage: Stage) -> bool:
        in_range = 0 < (stage.rate or 0) <= (self.highest_rate or 0)
        return in_range and not stage.concurrency and stage.input_length in self.plan.input_lengths

    @property
    def peak_rate(self) -> float | None:
        return max(self.levels, default=None)

    def _size_without_a_miss(self) -> int:
        """The fewest requests that can show the SLO's attainment."""
        slo = self.plan.slo
        return math.ceil(math.log(0.05) / math.log(slo.attainment)) if slo else 0

    def _fewest_by_default(self) -> int:
        return SUITE_CASES if self.plan.workload.suite and self.plan.duration_s is None else 1

    def size(self, stage: Stage) -> int:
        plan, rate = self.plan, stage.load
        to_pass = math.ceil(2.5 * self._size_without_a_miss())  # in spite of two misses
        if plan.duration_s is None:
            usual = min(_USUAL_SIZE, round(rate * _LONGEST_USUAL_S)) if plan.slo else 0
            return max(round(rate * DEFAULT_DURATION_S), usual, to_pass, self._fewest_by_default())
        size = max(1, round(rate * plan.duration_s))
        if rate in self.levels:
            return size
        # A halved rate runs for longer, or it would soon have too few requests to pass.
        return max(size, min(to_pass, round(self.levels[-1] * plan.duration_s)))

    @property
    def round_count(self) -> int:
        """A round is a run of neighbouring requests."""
        return _ROUNDS

    def turn_positions(self, stage: Stage, turns: Sequence[int]) -> list[list[int]]:
        return spread_in_time(turns, stage.load)

    @property
    def most_streams(self) -> int:
        """A guess, since it hangs on how long replies take."""
        together = (self.highest_rate or 1) * len(lane_groups(self.plan, 0)[0])
        return min(MAX_STREAMS, math.ceil(together * _USUAL_REPLY_S))

    def misses_to_fail(self, stage: Stage, slo: Slo) -> float:
        allowed = (1 - slo.attainment) * self.size(stage)
        return max(_FEWEST_MISSES_TO_STOP, round(_CLEAR_FAILURE * allowed))

    def duration_s(self, stage: Stage, requests: int, reply_s: float) -> float:
        return requests / stage.load + reply_s if requests else 0.0

    async def send(self, sender: Sender) -> None:
        step = 0
        for length in self.plan.input_lengths:
            while due := self._together(sender.unfinished(length)):
                for lanes in rotated_groups(self.plan, 0, step):
                    await sender.on_arrival({lane: due[lane] for lane in lanes if lane in due})
                step += 1

    def _together(self, due: dict[int, Stage]) -> dict[int, Stage]:
        """Lanes meet each rate together."""
        lightest = min(due.values(), default=None, key=lambda stage: stage.load)
        return {lane: stage for lane, stage in due.items() if stage == lightest}

    def arrival_times_s(self, cases: Sequence[Case], stage: Stage, repeat: int) -> list[float]:
        size, rate = self.size(stage), stage.load
        if self.plan.arrivals == "constant":
            return [position / rate for position in range(size)]
        # Given their number, Poisson arrivals are spread uniformly. The forecast is then exact.
        generator = random.Random(f"{rate} {stage.input_length} {repeat}")
        return sorted(generator.random() * size / rate for _ in range(size))

    def next_level(self, lane: int, tried: Tried) -> float | None:
        was_cut_short = not {"stopped", "hopeless"}.isdisjoint(tried.values())
        level = None if was_cut_short else super().next_level(lane, tried)
        if level is None and self.plan.plan_lanes[lane].usd_per_hour is not None:
            return self._halved(tried)
        return level

    def _halved(self, tried: Tried) -> float | None:
        held = max((rate for rate, result in tried.items() if result == "passed"), default=0)
        above = min((rate for rate in tried if rate > held), default=None)
        if above is None or tried[above] == "hopeless":
            return None
        is_too_short = self.size(self.stage(self.levels[-1])) < self._size_without_a_miss()
        return (
            above / 2 if above / 2 > max(held, _LOWEST_HALVED_RATE) and not is_too_short else None
        )

    def label(self, stage: Stage) -> str:
        return f"{request_rate(stage.load)} {'request' if stage.load == 1 else 'requests'} a second"

    def length_label(self, stage: Stage, requests: float) -> str:
        return f"{math.ceil(requests / stage.load):,} s"

    def _levels_label(self) -> str:
        return ", ".join(map(request_rate, self.levels))

    @property
    def description(self) -> str:
        lengths_s = sorted(round(self.size(each) / each.load) for each in self.stages)
        length = " to ".join(f"{each:,}" for each in dict.fromkeys((lengths_s[0], lengths_s[-1])))
        return (
            f"{self._levels_label()} requests a second, arriving "
            f"{_ARRIVALS[self.plan.arrivals]}, in stages of {length} s"
        )
