"""Tool results for an agent's steps. They are fixed beforehand or typed; no tool is ever run."""

import json
from collections.abc import Mapping

from msgspec.structs import replace

from tpsgui.cases.pasted import read_request
from tpsgui.measure.timeline import Timeline, ToolCall
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.conversation import next_prompt
from tpsgui.run.targets import Target
from tpsgui.system.errors import UserError
from tpsgui.system.limits import DEFAULT_STEPS
from tpsgui.system.paths import resource
from tpsgui.text.phrases import listed


def read_tool_results(text: str) -> dict[str, str]:
    """From a JSON object. A result that is not a string is sent as its JSON."""
    try:
        results = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The tool results are not valid JSON: {error}.") from None
    if not isinstance(results, dict):
        raise UserError('The tool results must be a JSON object: {"TOOL NAME": its result, ...}.')
    return {
        name: result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        for name, result in results.items()
    }


def as_agent(prompt: Prompt, results: Mapping[str, str], max_steps: int = DEFAULT_STEPS) -> Prompt:
    if not (names := [tool.name for tool in prompt.tools]):
        raise UserError("The request has no tools, so it cannot take tool results.")
    if unknown := [name for name in results if name not in names]:
        raise UserError(
            f'There is a result for "{unknown[0]}", but the request\'s tools are {listed(names)}.'
        )
    tools = tuple(replace(tool, result=results.get(tool.name)) for tool in prompt.tools)
    return replace(prompt, tools=tools, max_steps=max_steps)


def example_agent() -> Prompt:
    request, results = (
        resource(f"examples/agent-{name}.json").read_text(encoding="utf-8")
        for name in ("request", "tool-results")
    )
    return as_agent(read_request(request).prompt, read_tool_results(results))


def fixed_result(timeline: Timeline, call: ToolCall) -> str | None:
    return next((t.result for t in timeline.given_prompt.tools if t.name == call.name), None)


def fixed_results(timeline: Timeline) -> list[str] | None:
    """One for each of its calls, or None if one has none."""
    found = [fixed_result(timeline, call) for call in timeline.tool_calls()]
    return None if None in found else [text or "" for text in found]


def call_key(call: ToolCall) -> str:
    """Equal for calls that ask the same, which must get the same typed result in every lane."""
    return json.dumps([call.name, call.arguments], sort_keys=True)


def next_step(timeline: Timeline, results: list[str], target: Target) -> Timeline:
    """The empty timeline of the request that carries `results` back."""
    step = target.timeline(next_prompt(replace(timeline, prompt=timeline.given_prompt), results))
    return replace(
        step,
        lane=timeline.lane,
        label=timeline.label,
        vocabulary=timeline.vocabulary,
        has_ceiling=timeline.has_ceiling,
        earlier_steps=timeline.steps,
    )
