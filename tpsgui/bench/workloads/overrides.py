"""Says which setting is sent where a prompt file, the plan and a lane each have one."""

from collections.abc import Iterator, Sequence

from tpsgui.model.plan import Plan
from tpsgui.prompts.case import Case
from tpsgui.text.phrases import counted


def override_notes(plan: Plan, cases: Sequence[Case]) -> Iterator[str]:
    workload, prompts = plan.workload, [case.prompt for case in cases]
    limits = [prompt.max_tokens for prompt in prompts if prompt.max_tokens]
    temperatures = [prompt.temperature for prompt in prompts if prompt.temperature is not None]

    def some(count: int) -> str:
        return counted(count, "prompt")

    if workload.system and (count := sum(bool(prompt.system) for prompt in prompts)):
        yield f"The file's own system prompt is sent in place of the plan's for {some(count)}."
    if (limit := workload.max_tokens) and workload.suite:
        if limit < max(limits):
            yield (
                f"The plan's token limit of {limit:,} lowers the vendor check's {max(limits):,}. "
                "A model that reasons or explains may be cut before its answer, and graded wrong."
            )
    elif limit:
        if count := sum(own < limit for own in limits):
            yield f"The file's token limit, below the plan's {limit:,}, holds for {some(count)}."
        if count := sum(own > limit for own in limits):
            yield f"The plan's token limit of {limit:,} lowers the file's own for {some(count)}."
    temperature = workload.temperature
    if temperature is not None and (count := sum(own != temperature for own in temperatures)):
        yield f"The plan's temperature of {temperature:g} replaces the file's for {some(count)}."
    for label, lane in zip(plan.labels, plan.plan_lanes, strict=True):
        if lane.max_tokens and limits:
            yield f"The token limit of {label} replaces the file's for {some(len(limits))}."
        if lane.temperature is not None and temperatures:
            yield f"The temperature of {label} replaces the file's for {some(len(temperatures))}."
