"""A number of requests in flight: each worker waits for its reply before it sends again."""

import math
from collections.abc import Sequence

from tpsgui.model.loads.base import Load, Sender
from tpsgui.model.loads.spacing import shared_among_workers
from tpsgui.model.plan import Plan
from tpsgui.model.stages import Stage, lane_groups
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import counted


class Workers(Load):
    title = "Requests at once"
    levels_double = True

    @staticmethod
    def fits(plan: Plan) -> bool:
        return True

    def check(self) -> None:
        plan = self.plan
        if plan.duration_s or plan.arrivals != "poisson":
            raise UserError(f'"{"duration_s" if plan.duration_s else "arrivals"}" needs a "rate".')

    @property
    def levels(self) -> list[float]:
        return [*self.plan.concurrencies]

    def stage(self, level: float, input_length: int | None = None) -> Stage:
        return Stage(int(level), input_length)

    def size(self, stage: Stage) -> int:
        return self.round_count * stage.concurrency

    @property
    def round_count(self) -> int:
        return self.plan.round_count

    def turn_positions(self, stage: Stage, turns: Sequence[int]) -> list[list[int]]:
        return shared_among_workers(turns, stage.concurrency, self.round_count)

    @property
    def most_streams(self) -> int:
        return max(each * len(lane_groups(self.plan, each)[0]) for each in self.plan.concurrencies)

    def duration_s(self, stage: Stage, requests: int, reply_s: float) -> float:
        return requests / stage.concurrency * reply_s

    async def send(self, sender: Sender) -> None:
        if 1 in self.levels:
            await sender.in_step()
        for stage in self.stages:
            if stage.concurrency > 1:
                await sender.with_workers(stage)

    def label(self, stage: Stage) -> str:
        if stage.concurrency == 1:
            return "one request at a time"
        return f"{stage.concurrency:,} requests at once"

    def length_label(self, stage: Stage, requests: float) -> str:
        return counted(math.ceil(requests / stage.concurrency), "round")

    @property
    def description(self) -> str:
        levels = ", ".join(map(str, self.plan.concurrencies))
        return f"Concurrency {levels}, with {counted(self.round_count, 'round')} at each stage"
