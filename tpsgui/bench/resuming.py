"""Making sure that a resumed benchmark is the one that was begun."""

import hashlib
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from tpsgui.model.plan import Plan
from tpsgui.model.plan_file import checked
from tpsgui.model.redaction import WITHHELD, WITHHELD_FIELD, masked_plan, plan_without_text
from tpsgui.run.setup import Setup
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError
from tpsgui.system.masks import unmasked, unsalted_mask_for
from tpsgui.system.secrets import SecretFinder


def plan_to_resume(saved: SavedRun, given: Plan | None, spending_cap_usd: float | None) -> Plan:
    run, name = saved.run, f"Benchmark {saved.id[:8]}"
    plan = run.plan
    if saved.state == "complete":
        raise UserError(f"{name} is complete. For more rounds, start a fresh run.")
    if saved.imported:
        raise UserError(f"{name} was imported. Resume it on the computer where it ran.")
    if given:
        given = _settled_like(given, plan)
        if _essence(given) != _essence(plan):
            raise UserError(f"{name} was started with a different plan.")
        if run.private:
            plan = replace(given, spending_cap_usd=plan.spending_cap_usd)
    elif run.private and _lacks_text(plan):
        raise UserError(
            f"{name} is private, so its plan's text was not saved. Give the plan too: "
            f"tpsgui bench PLAN.toml --resume {run.id[:8]}"
        )
    if spending_cap_usd is not None:
        plan = replace(plan, spending_cap_usd=spending_cap_usd)
    return checked(plan)


def prompts_check(setup: Setup, run_id: str, old_masks: Mapping[str, str] | None = None) -> str:
    """Short, salted and slow, so that it is of little use in guessing a private run's text."""
    plan, digest = setup.plan, hashlib.sha256()
    lanes = [(lane.earlier, lane.extra) for lane in plan.plan_lanes]
    parts: list[object] = [replace(plan.workload, prompts="", tool_results=""), plan.checks, lanes]
    if plan.workload.prompts or plan.workload.tool_results:  # files count by what they hold
        parts += ((case.prompt, case.expected, case.lengths) for case in setup.cases)
    for part in parts:
        spelled = msgspec.json.encode(part, order="sorted")
        digest.update(unmasked(spelled.decode(), old_masks).encode() if old_masks else spelled)
    return hashlib.pbkdf2_hmac("sha256", digest.digest(), run_id.encode(), 50_000)[:3].hex()


def require_same_prompts(setup: Setup, saved: SavedRun) -> None:
    """If the user had keys taken out of the prompts, they are taken out of `setup` too."""
    if not saved.prompts_check or _passes_check(setup, saved):
        return
    setup.remove_prompt_keys()
    if not _passes_check(setup, saved):
        raise UserError(
            f"Benchmark {saved.id[:8]} was started with different prompts, checks or extra JSON. "
            "Give those that it began with, or start a fresh run."
        )


def _passes_check(setup: Setup, saved: SavedRun) -> bool:
    """An earlier release made its check from unsalted masks."""
    if saved.prompts_check == prompts_check(setup, saved.id):
        return True
    secrets = (each for target in setup.targets for each in target.credentials.masked.items())
    old_masks = {mask: unsalted_mask_for(secret) for mask, secret in secrets}
    return bool(old_masks) and saved.prompts_check == prompts_check(setup, saved.id, old_masks)


def _settled_like(given: Plan, saved: Plan) -> Plan:
    """What the given plan leaves open is as the run settled it."""
    if given.arrivals == "trace" and given.rate is None:
        given = replace(given, rate=saved.rate, duration_s=saved.duration_s)
    workload = replace(given.workload, cache=given.workload.cache or saved.workload.cache)
    return replace(given, workload=workload, rounds=given.rounds or saved.rounds)


def _lacks_text(plan: Plan) -> bool:
    texts = [plan.workload.prompt, plan.workload.prompts, plan.workload.system]
    texts += [plan.workload.request.text] if plan.workload.request else []
    texts += [plan.checks.contains, plan.checks.pattern] if plan.checks else []
    texts += [message.text for lane in plan.plan_lanes for message in lane.earlier]
    return WITHHELD in texts or any(WITHHELD_FIELD in lane.extra for lane in plan.plan_lanes)


def _essence(plan: Plan) -> Plan:
    """What a private run keeps, less what may change between sittings."""
    plan = plan_without_text(masked_plan(plan, SecretFinder()))
    lanes = [replace(lane, extra=lane.extra | {WITHHELD_FIELD: ""}) for lane in plan.plan_lanes]
    return replace(plan, lanes=[*lanes], title="", spending_cap_usd=None, monthly_requests=None)
