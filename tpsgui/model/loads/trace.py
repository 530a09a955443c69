"""A trace: requests leave at the times in the user's file, at its own pace or at a given rate."""

from collections.abc import Sequence

from msgspec.structs import replace

from tpsgui.model.loads.rates import Rates
from tpsgui.model.plan import MAX_RATE, MIN_RATE, Plan
from tpsgui.model.stages import Stage
from tpsgui.prompts.case import Case
from tpsgui.system.errors import UserError


def _times_and_rate(cases: Sequence[Case]) -> tuple[list[float], float]:
    """The trace's times from 0, and its mean rate."""
    times_s = sorted(case.at_s for case in cases if case.at_s is not None)
    if len(times_s) < len(cases):
        raise UserError('arrivals = "trace" needs a prompt file that gives every request a time.')
    if times_s[0] == times_s[-1]:
        raise UserError("A trace needs requests at two different times at least.")
    return [each - times_s[0] for each in times_s], (len(cases) - 1) / (times_s[-1] - times_s[0])


class Trace(Rates):
    replays_cases = True

    @staticmethod
    def fits(plan: Plan) -> bool:
        return plan.arrivals == "trace"

    def check(self) -> None:
        super().check()
        if not self.plan.workload.prompts:
            raise UserError('arrivals = "trace" takes its times from "prompts" under [workload].')

    def fitted_to(self, cases: list[Case]) -> tuple[Plan, list[Case]]:
        """A plan with no rate gets the trace's own, and its length."""
        plan, (times_s, rate) = self.plan, _times_and_rate(cases)
        cases = sorted(cases, key=lambda case: case.at_s or 0.0)
        if plan.rate is not None:
            return plan, cases
        if plan.duration_s:
            cases = cases[: max(2, sum(each < plan.duration_s for each in times_s))]
            rate = _times_and_rate(cases)[1]
        if not MIN_RATE <= rate <= MAX_RATE:
            raise UserError(
                f"The trace has {rate:.3g} requests a second, and tpsgui sends {MIN_RATE:g} to "
                f'{MAX_RATE:,}. Give a "rate" to replay it at another pace.'
            )
        rate = float(f"{rate:.6g}")
        return replace(plan, rate=rate, duration_s=round(len(cases) / rate, 5)), cases

    def arrival_times_s(self, cases: Sequence[Case], stage: Stage, repeat: int) -> list[float]:
        times_s, own_rate = _times_and_rate(cases)
        turns = (divmod(position, len(times_s)) for position in range(self.size(stage)))
        return [(turn * len(times_s) + times_s[at] * own_rate) / stage.load for turn, at in turns]
