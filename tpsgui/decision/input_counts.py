"""Whether hosts of one model count the same prompts alike."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from tpsgui.analysis.findings import Findings
from tpsgui.model.plan import LONG_PROMPT_KIND
from tpsgui.providers.model_names import compare_models

_COUNTS_AGREE = 0.1


class InputCount(NamedTuple):
    lane: int
    tokens: float
    gap: float | None
    """The share by which it counts more than the model's other hosts. None if they agree."""


def input_counts(run: Findings) -> Iterator[InputCount]:
    """Only long prompts are compared, since hosts wrap tools and short prompts differently."""
    counts: dict[int, dict[int, int]] = defaultdict(dict)
    for s in run.results.samples:
        if s.grade and s.grade.kind == LONG_PROMPT_KIND and s.figures.input_tokens:
            counts[s.lane][s.case] = s.figures.input_tokens
    models = [lane.as_lane().sent_model for lane in run.plan.plan_lanes]
    for lane, own in sorted(counts.items()):
        peers = [
            counts[other]
            for other in counts
            if other != lane and compare_models(models[lane], models[other]) == "same"
        ]
        theirs = {case: [peer[case] for peer in peers if case in peer] for case in own}
        if ratios := [own[case] / median(each) for case, each in theirs.items() if each]:
            gap = median(ratios) - 1
            yield InputCount(lane, median(own.values()), gap if abs(gap) > _COUNTS_AGREE else None)
