"""Raises the token limit of benchmark lanes whose thinking budget would not fit under it."""

from msgspec.structs import replace

from tpsgui.bench.plans.plan import Plan
from tpsgui.measure.timeline import Prompt, Timeline
from tpsgui.protocols.effort import claude_thinking_budget
from tpsgui.providers.catalog import Catalog
from tpsgui.race.entries import providers_of, request_for


def with_thinking_budgets(plan: Plan, catalog: Catalog) -> tuple[Plan, list[str]]:
    """The plan, and a note for each change. A lane's own limit is never changed.

    The new limit becomes the lane's setting, so the saved plan and its report state it.
    """
    if (limit := plan.workload.max_tokens) is None:
        return plan, []
    plan_lanes, notes = list(plan.lanes), []
    lanes = [each.as_lane() for each in plan.plan_lanes]
    for index, (lane, provider) in enumerate(zip(lanes, providers_of(lanes, catalog), strict=True)):
        body = request_for(Timeline(lane, "", Prompt("Hello", max_tokens=limit)), provider).body
        budget = claude_thinking_budget(lane.model, body)
        inherits_limit = not lane.max_tokens and provider.protocol.most_output_tokens(body) == limit
        if inherits_limit and budget >= limit:
            plan_lanes[index] = replace(plan.plan_lanes[index], max_tokens=budget + limit)
            notes.append(
                f"{plan.labels[index]} gets a token limit of {budget + limit:,}: the workload's "
                f"{limit:,} plus its thinking budget of {budget:,}, which Claude counts towards it."
            )
    return replace(plan, lanes=plan_lanes), notes
