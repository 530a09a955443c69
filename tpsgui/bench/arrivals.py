"""When each request of a stage with a rate is due. Every lane and every run gets the same times."""

import random
from bisect import bisect_left
from collections.abc import Sequence

from msgspec.structs import replace

from tpsgui.model.plan import MAX_RATE, MIN_RATE, Plan
from tpsgui.model.stages import Stage, stage_size
from tpsgui.prompts.case import Case
from tpsgui.system.errors import UserError


def arrival_times_s(plan: Plan, cases: Sequence[Case], stage: Stage, repeat: int) -> list[float]:
    """In order, from the start of the stage."""
    assert stage.rate
    size, rate = stage_size(plan, stage), stage.rate
    if plan.arrivals == "constant":
        return [position / rate for position in range(size)]
    if plan.arrivals == "trace":
        times_s, own_rate = _trace(cases)
        turns = (divmod(position, len(times_s)) for position in range(size))
        return [(turn * len(times_s) + times_s[at] * own_rate) / rate for turn, at in turns]
    # Given their number, Poisson arrivals are spread uniformly. The forecast is then exact.
    generator = random.Random(f"{rate} {stage.input_length} {repeat}")
    return sorted(generator.random() * size / rate for _ in range(size))


def most_in_a_second(times_s: Sequence[float]) -> int:
    """Of arrival times in order."""
    return max(bisect_left(times_s, at_s + 1 - 1e-9) - n for n, at_s in enumerate(times_s))


def _trace(cases: Sequence[Case]) -> tuple[list[float], float]:
    """Its times from 0, and its mean rate."""
    times_s = sorted(case.at_s for case in cases if case.at_s is not None)
    if len(times_s) < len(cases):
        raise UserError('arrivals = "trace" needs a prompt file that gives every request a time.')
    if times_s[0] == times_s[-1]:
        raise UserError("A trace needs requests at two different times at least.")
    return [each - times_s[0] for each in times_s], (len(cases) - 1) / (times_s[-1] - times_s[0])


def with_trace_rate(plan: Plan, cases: list[Case]) -> tuple[Plan, list[Case]]:
    """Puts a trace in order of time. A plan with no rate gets the trace's own, and its length."""
    if plan.arrivals != "trace":
        return plan, cases
    times_s, rate = _trace(cases)
    cases = sorted(cases, key=lambda case: case.at_s or 0.0)
    if plan.rate is not None:
        return plan, cases
    if plan.duration_s:
        cases = cases[: max(2, sum(each < plan.duration_s for each in times_s))]
        rate = _trace(cases)[1]
    if not MIN_RATE <= rate <= MAX_RATE:
        raise UserError(
            f"The trace has {rate:.3g} requests a second, and tpsgui sends {MIN_RATE:g} to "
            f'{MAX_RATE:,}. Give a "rate" to replay it at another pace.'
        )
    rate = float(f"{rate:.6g}")
    return replace(plan, rate=rate, duration_s=round(len(cases) / rate, 5)), cases
