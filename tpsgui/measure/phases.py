"""Where a request's time went: by our own clock, and by the server's `Server-Timing` header."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from tpsgui.measure.tally import Tally
from tpsgui.measure.task import Step

PhaseName = Literal["waiting", "reasoning", "calling", "answering"]

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_METRIC = re.compile(rf'(?:{_QUOTED}|[^,"])++')
_PARAMETER = re.compile(rf';\s*+(\w++)\s*+=\s*+({_QUOTED}|[^;"\s]*+)')
_MILLISECONDS = re.compile(r"\d{1,9}(\.\d+)?")
_LONGEST_HEADER = 4000


class Span(NamedTuple):
    phase: PhaseName
    from_s: float
    to_s: float


def spans_of(step: Step) -> list[Span]:
    """They follow each other, and add up to the step's time."""
    tally = step.tally
    starts: list[tuple[PhaseName, float]] = [("waiting", 0.0)]
    if tally.reasoning:
        starts.append(("reasoning", tally.reasoning.times_s[0]))
    if tally.answer:
        starts = [each for each in starts if each[1] <= tally.answer.times_s[0]]
        starts.append(("calling" if tally.calls else "answering", tally.answer.times_s[0]))
    ends_s = [*(at_s for _, at_s in starts[1:]), step.time_s]
    return [
        Span(phase, min(from_s, step.time_s), min(to_s, step.time_s))
        for (phase, from_s), to_s in zip(starts, ends_s, strict=True)
    ]


def waiting_s(steps: Iterable[Step]) -> float:
    """The waits for each step's first token, added up."""
    return sum(spans_of(step)[0].to_s for step in steps)


def server_timing_s(tally: Tally) -> dict[str, float]:
    """Each metric that has a duration, under its description or else its name."""
    header = tally.headers.headers.get("server-timing", "") if tally.headers else ""
    found: dict[str, float] = {}
    for metric in _METRIC.findall(header[:_LONGEST_HEADER]):
        values = {name.lower(): value.strip('"') for name, value in _PARAMETER.findall(metric)}
        if _MILLISECONDS.fullmatch(values.get("dur", "")):
            name = values.get("desc") or metric.partition(";")[0].strip()
            found[name] = found.get(name, 0.0) + float(values["dur"]) / 1000
    return found
