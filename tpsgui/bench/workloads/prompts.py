"""A request's prompt: an opening of its own that defeats caches, then a body that many share."""

import secrets
from pathlib import Path

from tpsgui.bench.plans.layout import prompts_per_repeat, repeat_count
from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.workloads.synthetic import TOPICS, synthetic_prompt
from tpsgui.cases.prompt_files import read_prompts
from tpsgui.measure.counting import CountTokens

_NUMBERS = 10**12
# Shares no factor with _NUMBERS, so no number repeats, and neighbours differ from the first digit.
_STRIDE = 618_033_988_749
_LONGEST_VARIED_TOKENS = 20_000


class Openings:
    """New for each sitting, so that a request which was cut off is not sent again as it was."""

    def __init__(self, cached: bool) -> None:
        self._cached = cached
        self._start = secrets.randbelow(_NUMBERS)
        self._spare_index = 0

    def of(self, prompt_index: int) -> str:
        number = (self._start + prompt_index * _STRIDE) % _NUMBERS
        return "" if self._cached else f"{number:012d} (ignore this number)\n\n"

    def spare(self) -> str:
        self._spare_index -= 1
        return self.of(self._spare_index)


def own_bodies(plan: Plan) -> list[str]:
    """As many of the user's prompts as the plan will reach. Empty for a synthetic workload."""
    workload = plan.workload
    if workload.prompts:
        return read_prompts(Path(workload.prompts))[: prompts_per_repeat(plan) * repeat_count(plan)]
    return [workload.prompt] if workload.prompt else []


def synthetic_bodies(plan: Plan, count: CountTokens) -> list[str]:
    """As many for each length, shortest first."""
    lengths = [length for length in plan.input_lengths if length]
    varied = not plan.workload.cached and max(lengths) <= _LONGEST_VARIED_TOKENS
    opening_tokens = count(Openings(plan.workload.cached).of(0))
    return [
        synthetic_prompt(length - opening_tokens, plan.answer_tokens, topic, count)
        for length in lengths
        for topic in TOPICS[: None if varied else 1]
    ]


def body_number(plan: Plan, bodies: int, input_length: int | None, prompt_index: int) -> int:
    each = bodies // len(plan.input_lengths)
    return plan.input_lengths.index(input_length) * each + prompt_index % each
