"""A race written as a plan, so that it can be repeated as a benchmark or copied, and back."""

from collections.abc import Sequence

from msgspec.structs import replace

from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.model.plan import Plan, PlanLane, Workload
from tpsgui.prompts.prompt import Prompt
from tpsgui.system.errors import UserError

_RACE_KEYS = ("lanes", "version", "title", "prefer", "one_at_a_time", "timeout_s", "workload")
_REQUEST_KEYS = ("prompt", "request", "system", "max_tokens", "temperature", "max_steps")


def plan_of_race(
    lanes: Sequence[Lane], prompts: Sequence[Prompt], one_at_a_time: bool, timeout_s: float
) -> Plan:
    """There is a prompt for each lane. They differ only in their earlier turns."""
    prompt = prompts[0]
    planned = [PlanLane.of(lane) for lane in lanes]
    if any(each.earlier != prompt.earlier for each in prompts):
        pairs = zip(planned, prompts, strict=True)
        planned = [replace(lane, earlier=own.earlier) for lane, own in pairs]
        prompt = replace(prompt, earlier=())
    request = replace(prompt, system="", max_tokens=None, temperature=None, max_steps=0)
    workload = Workload(
        prompt=request.text if request.is_plain else "",
        request=None if request.is_plain else request,
        system=prompt.system,
        max_tokens=prompt.max_tokens,
        temperature=prompt.temperature,
        max_steps=prompt.max_steps or None,
    )
    return Plan([*planned], one_at_a_time=one_at_a_time, timeout_s=timeout_s, workload=workload)


def prompts_of_plan(plan: Plan) -> list[Prompt]:
    """Each lane's, for a race. A key that a race would ignore, such as a cap, is refused."""
    workload, blank = plan.workload, Plan(plan.lanes)
    for given, usual, keys in ((plan, blank, _RACE_KEYS), (workload, Workload(), _REQUEST_KEYS)):
        for key in given.__struct_fields__:
            if key not in keys and getattr(given, key) != getattr(usual, key):
                raise UserError(f'"{key}" is for a benchmark. Run this plan with `tpsgui bench`.')
    if not (workload.prompt or workload.request):
        raise UserError('To be raced, a plan needs "prompt" or "request" under [workload].')
    prompt = workload.request or Prompt(workload.prompt)
    prompt = replace(
        prompt,
        system=prompt.system or workload.system,
        max_tokens=min(filter(None, (workload.max_tokens, prompt.max_tokens)), default=None),
        temperature=prompt.temperature if workload.temperature is None else workload.temperature,
        max_steps=workload.max_steps or 0,
    )
    return [replace(prompt, earlier=lane.earlier + prompt.earlier) for lane in plan.plan_lanes]


def with_typed_results(prompts: Sequence[Prompt], raced: Sequence[Timeline]) -> list[Prompt]:
    """A tool without a fixed result gets the first that was typed for it in the race."""
    typed: dict[str, str] = {}
    for step in (step for timeline in raced for step in timeline.steps[1:]):
        *_, reply, answers = step.given_prompt.messages
        for call, result in zip(reply.calls, answers.results, strict=False):
            typed.setdefault(call.name, result.text)

    def completed(prompt: Prompt) -> Prompt:
        tools = (
            replace(t, result=typed.get(t.name)) if t.result is None else t for t in prompt.tools
        )
        return replace(prompt, tools=tuple(tools))

    return [*map(completed, prompts)]
