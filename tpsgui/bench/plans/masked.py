"""Plans with masks in place of their secrets."""

from collections.abc import Callable

from msgspec.structs import replace

from tpsgui.bench.plans.plan import Plan, PlanLane
from tpsgui.measure.masked import masked_lane
from tpsgui.measure.timeline import Lane
from tpsgui.system.secrets import SecretFinder


def with_masked_lanes(plan: Plan, mask: Callable[[Lane], Lane]) -> Plan:
    def masked(given: str | PlanLane, lane: PlanLane) -> str | PlanLane:
        if (new := mask(lane.as_lane())) == lane.as_lane():
            return given
        if isinstance(given, str):
            return new.spec
        return replace(lane, lane=new.spec, label=new.label, note=new.note, extra=new.extra)

    return replace(plan, lanes=list(map(masked, plan.lanes, plan.plan_lanes)))


def masked_plan(plan: Plan, finder: SecretFinder) -> Plan:
    plan, workload = with_masked_lanes(plan, lambda lane: masked_lane(lane, finder)), plan.workload
    prompt, system = finder.text(workload.prompt), finder.text(workload.system)
    workload = replace(workload, prompt=prompt, system=system)
    return replace(plan, workload=workload, title=finder.text(plan.title))
