"""A demo model's name spells its pace: a type, then any changes, as in `sprinter:tps=250`."""

import functools
import random
from typing import Annotated

import msgspec
from msgspec import Meta

from tpsgui.system.errors import UserError
from tpsgui.system.paths import resource

_TAIL_SHARE = 0.04
_TAIL_SPREADS = 2


class DemoPace(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    ttft_ms: Annotated[int, Meta(ge=0, le=60_000)] = msgspec.field(name="ttft")
    tokens_per_s: Annotated[int, Meta(ge=1, le=5000)] = msgspec.field(name="tps")
    reasoning_tokens: Annotated[int, Meta(ge=0, le=100_000)] = msgspec.field(
        name="think", default=0
    )
    stall_ms: Annotated[int, Meta(ge=0, le=600_000)] = msgspec.field(name="stall", default=0)
    answer_tokens: Annotated[int, Meta(ge=0, le=200_000)] = msgspec.field(name="tokens", default=0)
    """0 sends the whole sample answer once."""
    chunk_tokens: Annotated[int, Meta(ge=1, le=10_000)] = msgspec.field(name="chunk", default=1)
    hidden_tokens: Annotated[int, Meta(ge=0, le=100_000)] = msgspec.field(name="hide", default=0)
    """Reasoning that takes time and is counted, but is never sent."""
    burst: Annotated[int, Meta(ge=0, le=1)] = 0
    """1 holds the text back until it is complete, as a buffering proxy does."""
    lump_tokens: Annotated[int, Meta(ge=0, le=10_000)] = msgspec.field(name="lump", default=0)
    """Above 0, the text is held back until there is this much of it."""
    prefill_tokens_per_s: Annotated[int, Meta(ge=0, le=10**6)] = msgspec.field(
        name="prefill", default=0
    )
    """Above 0, reading the prompt at this speed adds to the wait."""
    cache: Annotated[int, Meta(ge=0, le=1)] = 0
    """1 reports the messages that began a recent request as cached tokens."""
    call: Annotated[int, Meta(ge=0, le=1)] = 0
    """1 answers with the script's tool call, in place of prose."""
    scatter_percent: Annotated[int, Meta(ge=0, le=100)] = msgspec.field(name="scatter", default=0)
    """How much the wait and the speed differ from one reply to the next."""
    slots: Annotated[int, Meta(ge=0, le=10_000)] = 0
    """Above 0, only this many replies are written at once, and other requests queue."""
    right_percent: Annotated[int, Meta(ge=0, le=100)] | None = msgspec.field(
        name="right", default=None
    )
    """If set, a prompt that asks for a sum gets its result, and this share of sums are right."""
    log: Annotated[int, Meta(ge=0)] = 0
    """Above 0, the server keeps the true times. The number tells equal paces apart."""


class DemoType(msgspec.Struct, frozen=True):
    title: str
    pace: DemoPace
    in_line_up: bool = True
    parallel_calls: bool = False
    """Whether it calls all of a request's tools in one reply."""
    judges: bool = False


class Script(msgspec.Struct, frozen=True):
    prompt: str
    reasoning: str
    answer: str
    other_prompt_opening: str
    tool_reasoning: str
    results_opening: str
    sum_opening: str
    tool_name: str
    tool_arguments: str
    types: dict[str, DemoType]


@functools.cache
def script() -> Script:
    return msgspec.toml.decode(resource("demo.toml").read_bytes(), type=Script)


def type_of(model: str) -> DemoType:
    name = model.partition(":")[0]
    if name not in script().types:
        raise UserError(f'The demo has no model "{name}". It has {", ".join(script().types)}.')
    return script().types[name]


def pace_of(model: str) -> DemoPace:
    changes = (change.partition("=") for change in model.partition(":")[2].split(",") if change)
    fields = msgspec.to_builtins(type_of(model).pace) | {name: value for name, _, value in changes}
    try:
        return msgspec.convert(fields, DemoPace, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(
            f'The demo pace "{model}" is wrong: {error}. Write it like sprinter:ttft=100,tps=250; '
            "think, stall, tokens, chunk, hide, burst, lump, prefill, cache, call, scatter, slots "
            "and right can be set too."
        ) from None


def scattered(pace: DemoPace, chance: random.Random) -> DemoPace:
    """One reply's pace: log-normal around the usual one, with a few much longer waits."""
    if not (spread := pace.scatter_percent / 100):
        return pace
    tail = _TAIL_SPREADS * spread if chance.random() < _TAIL_SHARE else 0
    return msgspec.structs.replace(
        pace,
        ttft_ms=round(pace.ttft_ms * chance.lognormvariate(tail, spread)),
        tokens_per_s=max(1, round(pace.tokens_per_s * chance.lognormvariate(0, spread / 2))),
    )


def model_with_pace(model: str, pace: DemoPace) -> str:
    usual = msgspec.to_builtins(type_of(model).pace)
    changes = [f"{k}={v}" for k, v in msgspec.to_builtins(pace).items() if v != usual[k]]
    return model.partition(":")[0] + (":" + ",".join(changes) if changes else "")
