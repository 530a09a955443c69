"""What a simulated lane says to a request: sample prose, tool calls, or an answer from results."""

import json
import operator
import random
import re
from typing import Any, NamedTuple

from tpsgui.demo.judge import judged_parts, verdict
from tpsgui.demo.pace import pace_of, script, type_of

_DEEPEST_SAMPLE = 6
_LONGEST_RESULT_QUOTED = 300
_SAMPLES = {"integer": 1, "number": 1, "boolean": True, "null": None}
_SUM = re.compile(r"What is (\d{1,9}) ([-+*]) (\d{1,9})\?")
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class ReplyPart(NamedTuple):
    text: str
    tool: str = ""
    """If set, `text` is the arguments of a call to this tool."""


class Content(NamedTuple):
    reasoning: str
    parts: list[ReplyPart]
    is_sample: bool = False
    """Only the sample prose can be cut or repeated to any length."""


def sample_of(schema: Any, depth: int = 0) -> Any:
    """A value of the schema's types. A string is the first that its description quotes."""
    if not isinstance(schema, dict) or depth > _DEEPEST_SAMPLE:
        return None
    if values := schema.get("enum") or schema.get("examples"):
        return values[0]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return sample_of(choices[0], depth + 1)
    kind = schema.get("type") or "object"
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object":
        return {k: sample_of(v, depth + 1) for k, v in schema.get("properties", {}).items()}
    if kind == "array":
        return [sample_of(schema.get("items"), depth + 1)]
    quoted = re.search(r'"([^"]+)"', str(schema.get("description", "")))
    return _SAMPLES.get(kind, quoted[1] if quoted else "sample")


def _results(messages: list[dict[str, Any]]) -> dict[str, str]:
    """By tool, since the user last wrote."""
    names: dict[str, str] = {}
    results: dict[str, str] = {}
    for message in messages:
        names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls", ())}
        if message.get("role") == "user":
            results = {}
        elif message.get("role") == "tool":
            results[names[message["tool_call_id"]]] = str(message["content"])
    return results


def _calls(request: dict[str, Any], results: dict[str, str]) -> list[ReplyPart]:
    """Each tool is called once, in order: all in one reply, or one in each."""
    tools, choice = [t["function"] for t in request.get("tools", ())], request.get("tool_choice")
    if isinstance(choice, dict):
        due = [tool for tool in tools if tool["name"] == choice["function"]["name"]]
    else:
        due = [tool for tool in tools if tool["name"] not in results and choice != "none"]
        due = due or tools[: choice == "required"]
    together = type_of(request["model"]).parallel_calls and request.get("parallel_tool_calls", True)
    return [
        ReplyPart(
            json.dumps(sample_of(tool.get("parameters", {})), ensure_ascii=False), tool["name"]
        )
        for tool in due[: None if together else 1]
    ]


def _result_of_sum(model: str, question: str) -> int | None:
    """A model is always wrong about the same sums, as a real one tends to be."""
    right_percent = pace_of(model).right_percent
    if right_percent is None or not (asked := _SUM.search(question)):
        return None
    is_wrong = 100 * random.Random(model + asked[0]).random() >= right_percent
    return int(_OPERATORS[asked[2]](int(asked[1]), int(asked[3]))) + 10 * is_wrong


def _vote(request_text: str) -> Content:
    parts = judged_parts(request_text)
    sums = _SUM.findall(parts.get("CONVERSATION", ""))[-1:]
    results = (int(_OPERATORS[sign](int(one), int(other))) for one, sign, other in sums)
    return Content("", [ReplyPart(verdict(parts, next(results, None)))])


def content_for(request: dict[str, Any]) -> Content:
    if type_of(request["model"]).judges:
        return _vote(str(request["messages"][-1]["content"]))
    said, results = script(), _results(request["messages"])
    if calls := _calls(request, results):
        return Content(said.tool_reasoning, calls)
    if (wanted := request.get("response_format", {})).get("type", "text") != "text":
        answer = sample_of(wanted.get("json_schema", {}).get("schema", {}))
        return Content(said.tool_reasoning, [ReplyPart(json.dumps(answer, ensure_ascii=False))])
    if results:
        lines = (
            f"- `{tool}` returned: {' '.join(text.split())[:_LONGEST_RESULT_QUOTED]}\n"
            for tool, text in results.items()
        )
        return Content(said.tool_reasoning, [ReplyPart(said.results_opening + "".join(lines))])
    if pace_of(request["model"]).call:
        return Content(said.reasoning, [ReplyPart(said.tool_arguments, said.tool_name)])
    question = str(request["messages"][-1]["content"]).strip()
    if (result := _result_of_sum(request["model"], question)) is not None:
        return Content(said.reasoning, [ReplyPart(f"{said.sum_opening}{result}.")])
    opening = "" if question == said.prompt else said.other_prompt_opening
    return Content(said.reasoning, [ReplyPart(opening + said.answer)], is_sample=True)
