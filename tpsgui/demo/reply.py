"""The simulated reply: each token and when it is due."""

import functools
import math
import re
from collections.abc import Iterator
from itertools import cycle, groupby, islice
from typing import NamedTuple

from tpsgui.demo.pace import DemoPace, script

_TOKEN = re.compile(r"[ /_-]?[A-Za-z]+|[\d_]| ?[^\w\s]+\n*|\s")
_STALL_AT_SHARE = 0.35
# A gentle swell makes gauges move as they do for real servers. It averages out over each period.
_SWELL = 0.12
_SWELL_PERIOD_S = 1.7


class Token(NamedTuple):
    due_s: float
    field: str
    text: str


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text)


_script_tokens = functools.cache(tokens_of)


def schedule(pace: DemoPace, prompt: str) -> Iterator[Token]:
    opening = "" if prompt.strip() == script().prompt else script().other_prompt_opening
    sample = _script_tokens(opening + script().answer)
    answer_tokens = pace.answer_tokens or len(sample)
    if pace.call:  # always whole, since any other length would not be JSON
        sample = _script_tokens(script().tool_arguments)
        answer_tokens = len(sample)
    phases = (
        ("reasoning_content", _script_tokens(script().reasoning), pace.reasoning_tokens),
        ("arguments" if pace.call else "content", sample, answer_tokens),
    )
    periods = max(1, round(answer_tokens / pace.tokens_per_s / _SWELL_PERIOD_S))
    due_s = pace.ttft_ms / 1000 + pace.hidden_tokens / pace.tokens_per_s
    for field, texts, count in phases:
        for index, text in enumerate(islice(cycle(texts), count)):
            if field != "reasoning_content" and index == int(count * _STALL_AT_SHARE) + 1:
                due_s += pace.stall_ms / 1000
            yield Token(due_s, field, text)
            swell = _SWELL * math.sin(2 * math.pi * periods * (index + 1) / count)
            due_s += (1 + swell) / pace.tokens_per_s


def chunks(tokens: Iterator[Token], size: int) -> Iterator[list[Token]]:
    for _, phase in groupby(tokens, lambda token: token.field):
        while chunk := list(islice(phase, size)):
            yield chunk
