"""What a judge will cost, and what the user must know before it starts."""

from collections.abc import Iterator, Mapping

from tpsgui.analysis.pairs import CONTROL_PAIRS, MOST_PAIRS
from tpsgui.bench.estimates import Estimates
from tpsgui.model.plan import Plan
from tpsgui.model.terms import Terms
from tpsgui.providers.model_names import compare_models
from tpsgui.system.addresses import origin
from tpsgui.text.formatting import usd

_INSTRUCTION_TOKENS = 350


def judge_notes(judge: Estimates, plan: Plan) -> Iterator[str]:
    (target,) = judge.setup.targets
    if target.simulated:
        yield "The judge is simulated: it only checks the sums that simulated lanes answer."
        return
    yield (
        "The prompts, and every vendor's answers to them, will be sent to the judge "
        f"{target.lane.label or target.lane.sent_model} at {origin(target.provider.base_url)}."
    )
    models = (lane.as_lane().sent_model for lane in plan.plan_lanes)
    if any(compare_models(model, target.lane.sent_model) == "same" for model in models):
        yield "The judge's model is also in the run. Judges favour their own, so choose another."


def _judged_cases(estimates: Estimates, uses: Mapping[int, int]) -> list[int]:
    """Those whose expected answer may leave work for the judge count too."""
    cases = estimates.setup.cases
    return [n for n in uses if isinstance(cases[n].expected, str | None)][:MOST_PAIRS]


def judge_plan_cost(estimates: Estimates, uses: Mapping[int, int]) -> tuple[int, float | None]:
    """About how many requests the plan's judge will get, and their cost if it has a price."""
    judge = estimates.judge
    assert judge
    cases, lanes = _judged_cases(estimates, uses), range(len(estimates.lanes))
    has_incumbent = Terms.of(estimates.setup.plan).incumbent is not None
    is_logged = any(estimates.setup.cases[n].reply for n in cases) and not has_incumbent
    requests = 2 * (len(cases) * (len(lanes) if is_logged else len(lanes) - 1) + CONTROL_PAIRS)
    if (price := judge.lanes[0].price) is None:
        return requests, None
    tokens = sum(
        estimates.sizes[n].likely_tokens + 2 * estimates.likely_output_tokens(0, n) for n in cases
    )
    each_tokens = _INSTRUCTION_TOKENS + tokens / max(1, len(cases))
    return requests, requests * price.usd(each_tokens, judge.likely_output_tokens(0, 0))


def checking_notes(estimates: Estimates, uses: Mapping[int, int]) -> Iterator[str]:
    """For a plan's forecast."""
    setup, plan = estimates.setup, estimates.setup.plan
    if judge := estimates.judge:
        requests, likely_usd = judge_plan_cost(estimates, uses)
        cost = "" if judge.lanes[0].why_free else ", at a price that is not known"
        if likely_usd is not None:
            cost = f". That is about {usd(likely_usd)} of the cost"
        yield f"After the run, a judge votes on the answers in about {requests:,} requests{cost}."
        yield from judge_notes(judge, plan)
    if setup.options.private and plan.workload.prompts and _judged_cases(estimates, uses):
        yield (
            "This run is private, so its answers can be checked only while their text is in "
            "memory: by a judge in the plan, or in the window until it closes or starts another "
            "private benchmark."
        )
