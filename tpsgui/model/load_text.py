"""A stage's load, and a plan's, in words."""

from tpsgui.model.plan import Plan
from tpsgui.model.stages import Stage, rates, search_range, stage_size, stages

_ARRIVALS = {"poisson": "at random (Poisson)", "constant": "evenly", "trace": "as in the trace"}


def rate_text(rate: float) -> str:
    return f"{float(f'{rate:.4g}'):,g}"


def load_text(stage: Stage) -> str:
    if stage.rate:
        return f"{rate_text(stage.rate)} request{'s' * (stage.rate != 1)} a second"
    return f"concurrency {stage.concurrency}"


def rate_plan_text(plan: Plan) -> str:
    load = ", ".join(map(rate_text, rates(plan)))
    if plan.is_search:
        load = f"A search up to {rate_text(search_range(plan)[1])}"
    lengths_s = sorted(round(stage_size(plan, each) / each.load) for each in stages(plan))
    length = " to ".join(f"{each:,}" for each in dict.fromkeys((lengths_s[0], lengths_s[-1])))
    return f"{load} requests a second, arriving {_ARRIVALS[plan.arrivals]}, in stages of {length} s"
