"""Cases as agents' tasks, and what their later steps are likely to add."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from tpsgui.model.plan import Workload
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.run.agent import read_tool_results
from tpsgui.run.prompts import read_prompt
from tpsgui.system.errors import UserError
from tpsgui.system.limits import DEFAULT_STEPS
from tpsgui.text.phrases import counted, listed

CALL_TOKENS = 50
"""A guess at a step that only calls a tool."""

_MOST_LIKELY_STEPS = 5


def as_tasks(cases: Sequence[Case], workload: Workload) -> list[Case]:
    """Waits for the disk."""
    file = workload.tool_results
    results = read_tool_results(read_prompt(Path(file))) if file else {}
    if not (names := {tool.name for case in cases for tool in case.prompt.tools}):
        raise UserError("No request has tools, so there is no task for an agent.")
    if unknown := [name for name in results if name not in names]:
        raise UserError(
            f'There is a result for "{unknown[0]}", but the tools are {listed(sorted(names))}.'
        )

    def task(prompt: Prompt) -> Prompt:
        tools = tuple(replace(t, result=results.get(t.name, t.result)) for t in prompt.tools)
        return replace(prompt, tools=tools, max_steps=workload.max_steps or DEFAULT_STEPS)

    return [replace(case, prompt=task(case.prompt)) for case in cases]


def likely_steps(prompt: Prompt) -> int:
    """A call to each tool, and then the answer. 1 for a request that is no task."""
    return max(1, min(prompt.max_steps, len(prompt.tools) + 1, _MOST_LIKELY_STEPS))


def likely_growth_tokens(prompt: Prompt) -> float:
    """What each step adds to the prompt of the next."""
    characters = sum(len(tool.result or "") for tool in prompt.tools)
    return CALL_TOKENS + characters / 3 / max(1, len(prompt.tools))


def task_notes(tasks: Sequence[Case]) -> Iterator[str]:
    prompts = [case.prompt for case in tasks]
    most, likely = counted(prompts[0].max_steps, "step"), max(map(likely_steps, prompts))
    yield (
        f"Each request here is an agent's whole task, of up to {most}. The time and cost assume "
        f"{likely}, and only a spending cap bounds the cost."
    )
    if missing := sorted({t.name for prompt in prompts for t in prompt.tools if t.result is None}):
        yield f"No result is given for {listed(missing)}. A task that calls for one is unfinished."
