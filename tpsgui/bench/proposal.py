"""The plan that a log suggests for a purchase."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from tpsgui.bench.workloads.logs import with_source
from tpsgui.cases.log import RequestLog
from tpsgui.model.plan import Plan, PlanLane, Slo
from tpsgui.providers.model_names import compare_models

_USUAL_SLO = Slo(first_answer_s=2)
_FEWEST_REQUESTS = 150
"""Enough for a bill, and to pass an SLO of 95% in spite of two misses."""
_FEWEST_CONVERSATIONS = 40
"""A review takes one pair of answers from each."""
_MOST_REQUESTS_FOR_CONVERSATIONS = 600
_SHORTEST_S = 60
"""A queue takes time to build."""
_LOWEST_RATE = 0.25
"""Any server holds it, and a lower one would only make the run take over ten minutes."""
_RATE_WITHOUT_TIMES = 1.0


def maker_of(log: RequestLog, lanes: Sequence[PlanLane]) -> int | None:
    """The only lane that asks for the model which the log names."""
    models = (lane.as_lane().sent_model for lane in lanes)
    same = [at for at, model in enumerate(models) if compare_models(model, log.model) == "same"]
    return same[0] if log.model and len(same) == 1 else None


def with_incumbent(lanes: Sequence[PlanLane], incumbent: int | None) -> list[PlanLane]:
    return [replace(lane, incumbent=at == incumbent) for at, lane in enumerate(lanes)]


def at_rate(plan: Plan, log: RequestLog, rate: float) -> Plan:
    """Long enough for a verdict on the SLO, the bill and the answers."""
    for_review = min(log.requests_in(_FEWEST_CONVERSATIONS), _MOST_REQUESTS_FOR_CONVERSATIONS)
    duration_s = max(_SHORTEST_S, math.ceil(max(_FEWEST_REQUESTS, for_review) / rate))
    return replace(plan, rate=rate, duration_s=duration_s)


def _peak_rate(log: RequestLog) -> float:
    """Rounded up to two digits."""
    peak = max(_LOWEST_RATE, log.traffic.peak_rate or _RATE_WITHOUT_TIMES)
    step = 10.0 ** (math.floor(math.log10(peak)) - 1)
    return round(math.ceil(peak / step - 1e-9) * step, 2)


def purchase_plan(draft: Plan, log: RequestLog) -> Plan:
    """Keeps the draft's lanes and checks."""
    lanes = draft.plan_lanes
    if not any(lane.incumbent for lane in lanes):
        lanes = with_incumbent(lanes, maker_of(log, lanes))
    plan = replace(
        draft,
        title=draft.title or "Choice of vendor",
        lanes=[*lanes],
        monthly_requests=log.traffic.monthly_requests,
        prefer="cost",
        workload=with_source(draft.workload, log.source),
        slo=_USUAL_SLO,
    )
    return at_rate(plan, log, _peak_rate(log))
