"""A stage's load, and a plan's, in words."""

from tpsgui.model.plan import DEFAULT_DURATION_S, Plan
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
    duration_s, lightest = plan.duration_s or DEFAULT_DURATION_S, stages(plan)[0]
    size = stage_size(plan, lightest)
    longer = f" or {size:,} requests, whichever is more" * (size > lightest.load * duration_s + 1)
    return (
        f"{load} requests a second, arriving {_ARRIVALS[plan.arrivals]}, "
        f"in stages of {rate_text(duration_s)} s{longer}"
    )
