"""The vendor check: short cases with known answers, in a form that every protocol carries."""

import json
import random
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from tpsgui.model.plan import LONG_PROMPT_KIND, SUITE_CASES
from tpsgui.prompts.case import Case, Expected, ExpectedCall
from tpsgui.prompts.prompt import AnswerSchema, Message, Prompt, Tool, ToolResult, ToolUse

_MAX_TOKENS = 4096  # leaves room for reasoning, and lets a lower, hidden limit show
_LEDGER_LINES = 200
_LIST_LENGTH = 120
_NAMES = ("Amara", "Bruno", "Chen", "Dalia", "Emil", "Farid", "Greta", "Hugo", "Imani", "Jonas")
_CITIES = ("Oslo", "Lima", "Cairo", "Perth", "Dublin", "Quito", "Hanoi", "Turin", "Accra", "Osaka")
_GOODS = ("lamps", "chairs", "kettles", "ladders", "blankets", "mirrors", "buckets", "clocks")

_Made = tuple[Prompt, Expected]


def _schema(**types: str) -> str:
    properties = {name: {"type": kind} for name, kind in types.items()}
    return json.dumps({"type": "object", "properties": properties, "required": list(types)})


_TOOLS = (
    Tool("get_order", "Look up an order by its number.", _schema(order_number="integer")),
    Tool("get_weather", "Get today's weather in a city.", _schema(city="string")),
    Tool(
        "ship_parcels",
        "Ship some parcels to a city.",
        _schema(city="string", parcels="integer", tracking_code="string"),
    ),
)


def _code(chance: random.Random) -> str:
    return "".join(chance.choices("BCDFGHKMPRTW", k=2)) + str(chance.randrange(1000, 10_000))


def _tool_call(chance: random.Random, number: int) -> _Made:
    city, parcels, code = chance.choice(_CITIES), chance.randrange(2, 90), _code(chance)
    text = f"Ship {parcels} parcels to {city} now, with the tracking code {code}."
    arguments = {"city": city, "parcels": parcels, "tracking_code": code}
    return Prompt(text, tools=_TOOLS), ExpectedCall("ship_parcels", arguments)


def _call_or_not(chance: random.Random, number: int) -> _Made:
    order, name = chance.randrange(10_000, 100_000), chance.choice(_NAMES)
    if number % 2:
        text = f"My name is {name} and I have {order} points. What is my name? Give only the name."
        return Prompt(text, tools=_TOOLS), name
    text = f"My name is {name}. Has my order number {order} been sent yet?"
    return Prompt(text, tools=_TOOLS), ExpectedCall("get_order", {"order_number": order})


def _tool_result(chance: random.Random, number: int) -> _Made:
    order, code = chance.randrange(10_000, 100_000), _code(chance)
    call = ToolUse(f"call{order}", "get_order", json.dumps({"order_number": order}))
    earlier = (
        Message("user", f"What is the pickup code of order {order}? Give only the code."),
        Message("assistant", "", calls=(call,)),
    )
    result = ToolResult(call.id, json.dumps({"status": "ready", "pickup_code": code}))
    return Prompt("", earlier=earlier, results=(result,), tools=_TOOLS), code


def _json_answer(chance: random.Random, number: int) -> _Made:
    name, city, age = chance.choice(_NAMES), chance.choice(_CITIES), chance.randrange(18, 90)
    schema: dict[str, Any] = json.loads(_schema(name="string", age="integer", city="string"))
    text = f"{name} is {age} years old and lives in {city}. Give the name, age and city as JSON."
    answer_schema = AnswerSchema(json.dumps(schema | {"additionalProperties": False}), "person")
    expected = json.dumps({"name": name, "age": age, "city": city})
    return Prompt(text, answer_schema=answer_schema), expected


def _long_prompt(chance: random.Random, number: int) -> _Made:
    """The fact moves from the start to the end, since hosts cut either, or the middle."""
    lines = [
        f"{chance.choice(_NAMES)} sent {chance.randrange(2, 90)} {chance.choice(_GOODS)} to "
        f"{chance.choice(_CITIES)} on day {day}."
        for day in range(1, _LEDGER_LINES + 1)
    ]
    code, depth = _code(chance), (number + chance.random()) / _KINDS[LONG_PROMPT_KIND][1]
    lines.insert(int(depth * _LEDGER_LINES), f"The code of the warehouse door is {code}.")
    question = "What is the code of the warehouse door? Give only the code."
    return Prompt("\n".join(["Here is a ledger.", *lines, "", question])), code


def _arithmetic(chance: random.Random, number: int) -> _Made:
    large, other = sorted(chance.sample(range(100, 1000), 2), reverse=True)
    small, digit = chance.randrange(12, 100), chance.randrange(3, 10)
    sums = (
        (f"{small} + {digit}", small + digit),
        (f"{large} + {other}", large + other),
        (f"{large} - {other}", large - other),
        (f"{small} * {digit}", small * digit),
    )
    question, answer = sums[number % len(sums)]
    return Prompt(f"What is {question}? Give only the number."), answer


def _long_answer(chance: random.Random, number: int) -> _Made:
    letter, first = chance.choice("BCDFGHKMPRTW"), chance.randrange(100, 800)
    items = [f"{letter}{first + step}" for step in range(_LIST_LENGTH)]
    text = (
        f"List every seat from {items[0]} to {items[-1]} in order, separated by commas. "
        "Write each one out in full, and write nothing else."
    )
    return Prompt(text), ", ".join(items)


_KINDS: dict[str, tuple[Callable[[random.Random, int], _Made], int]] = {
    "Tool call": (_tool_call, 20),
    "Call or no call": (_call_or_not, 16),
    "Tool result": (_tool_result, 14),
    "JSON schema": (_json_answer, 16),
    LONG_PROMPT_KIND: (_long_prompt, 10),
    "Arithmetic": (_arithmetic, 20),
    "Long answer": (_long_answer, 4),
}
assert sum(count for _, count in _KINDS.values()) == SUITE_CASES


def _cases(chance: random.Random) -> Iterator[Case]:
    for number in range(SUITE_CASES):
        for kind, (make, count) in _KINDS.items():
            if number < count:
                prompt, expected = make(chance, number)
                name = f"{kind.lower().replace(' ', '-')}-{number + 1}"
                yield Case(replace(prompt, max_tokens=_MAX_TOKENS), name, expected, kind=kind)


def vendor_check_cases(seed: int | None = None) -> list[Case]:
    """Fresh unless seeded, so that no host can learn them. The kinds take turns."""
    return list(_cases(random.Random(seed)))
