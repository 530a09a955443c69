"""The simulated reply: each token and when it is due."""

import functools
import math
import re
from collections.abc import Iterator
from itertools import cycle, groupby, islice
from typing import NamedTuple

from tpsgui.demo.content import Content
from tpsgui.demo.pace import DemoPace

_TOKEN = re.compile(r"[ /_-]?[A-Za-z]+|[\d_]| ?[^\w\s]+\n*|\s|\w")
_STALL_AT_SHARE = 0.35
# A gentle swell makes gauges move as they do for real servers. It averages out over each period.
_SWELL = 0.12
_SWELL_PERIOD_S = 1.7


class Token(NamedTuple):
    due_s: float
    field: str
    text: str
    part: int
    """Which part of the content it belongs to."""


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text)


_script_tokens = functools.lru_cache(64)(tokens_of)


def schedule(pace: DemoPace, content: Content) -> Iterator[Token]:
    phases = [("reasoning_content", 0, _script_tokens(content.reasoning), pace.reasoning_tokens)]
    for number, part in enumerate(content.parts):
        sample = _script_tokens(part.text)
        length = (content.is_sample and pace.answer_tokens) or len(sample)
        phases.append(("arguments" if part.tool else "content", number, sample, length))
    answer_tokens = sum(length for *_, length in phases[1:])
    periods = max(1, round(answer_tokens / pace.tokens_per_s / _SWELL_PERIOD_S))
    due_s = pace.ttft_ms / 1000 + pace.hidden_tokens / pace.tokens_per_s
    for field, number, texts, count in phases:
        for index, text in enumerate(islice(cycle(texts), count)):
            if field != "reasoning_content" and index == int(count * _STALL_AT_SHARE) + 1:
                due_s += pace.stall_ms / 1000
            yield Token(due_s, field, text, number)
            swell = _SWELL * math.sin(2 * math.pi * periods * (index + 1) / count)
            due_s += (1 + swell) / pace.tokens_per_s


def chunks(tokens: Iterator[Token], size: int) -> Iterator[list[Token]]:
    for _, phase in groupby(tokens, lambda token: (token.field, token.part)):
        while chunk := list(islice(phase, size)):
            yield chunk
