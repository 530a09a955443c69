"""Whether a saved run can go on, and with what plan."""

from msgspec.structs import replace

from tpsgui.bench.plans.masked import masked_plan
from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.plans.plan_file import checked
from tpsgui.bench.saved.records import WITHHELD, bare_plan, without_folders
from tpsgui.bench.saved.runs import Saved
from tpsgui.store.privacy import WITHHELD_FIELD
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder


def plan_to_resume(saved: Saved, given: Plan | None, spending_cap_usd: float | None) -> Plan:
    heading, name = saved.heading, f"Benchmark {saved.heading.id[:8]}"
    plan = heading.plan
    if saved.state == "complete":
        raise UserError(f"{name} is complete. For more rounds, start a fresh run.")
    if saved.imported:
        raise UserError(f"{name} was imported. Resume it on the computer where it ran.")
    if given:
        if _essence(given) != _essence(plan):
            raise UserError(f"{name} was started with a different plan.")
        if heading.private:
            plan = replace(given, spending_cap_usd=plan.spending_cap_usd)
    elif heading.private and _lacks_text(plan):
        raise UserError(
            f"{name} is private, so its plan's text was not saved. Give the plan too: "
            f"tpsgui bench PLAN.toml --resume {heading.id[:8]}"
        )
    if spending_cap_usd is not None:
        plan = replace(plan, spending_cap_usd=spending_cap_usd)
    return checked(plan)


def _lacks_text(plan: Plan) -> bool:
    texts = [plan.workload.prompt, plan.workload.system]
    texts += [plan.checks.contains, plan.checks.pattern] if plan.checks else []
    texts += [message.text for lane in plan.plan_lanes for message in lane.earlier]
    return WITHHELD in texts or any(WITHHELD_FIELD in lane.extra for lane in plan.plan_lanes)


def _essence(plan: Plan) -> Plan:
    """What a private run keeps, less what may change between sittings."""
    plan = without_folders(bare_plan(masked_plan(plan, SecretFinder())))
    lanes = [replace(lane, extra=lane.extra | {WITHHELD_FIELD: ""}) for lane in plan.plan_lanes]
    return replace(plan, lanes=[*lanes], title="", spending_cap_usd=None)
