"""What stages, metrics, SLOs and capacities are called."""

import math

from tpsgui.analysis.capacity import Bottleneck, Capacity
from tpsgui.analysis.cells import Cell
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED, TIME_FOR_ANSWER, Metric
from tpsgui.analysis.slo import MOST_GROWTH, Attainment, Miss
from tpsgui.model.plan import Slo
from tpsgui.model.stages import Stage
from tpsgui.text.formatting import duration, rate, request_rate
from tpsgui.wording.table import TableCell

CACHE_MODES = {
    "none": "Each request began differently, so that no vendor's prompt cache could help.",
    "prefix": "Vendors could cache what repeats from one request to the next, as in real use.",
    "exact": "Prompts were sent unchanged, so vendors could cache all of each.",
}
WAITS: dict[Miss, str] = {
    "first_answer_s": "first answer",
    "ttft_s": "first token",
    "total_s": "whole reply",
}
MISSES = WAITS | {"speed": "speed", "failure": "failed or empty replies", "checks": "answer checks"}
"""These are also keys of the JSON."""
BOTTLENECKS: dict[Bottleneck | None, tuple[str, str]] = {
    "quota": ("A quota (429)", "limited by a quota (429)"),
    "slowness": ("Slowness", "limited by slowness"),
    "errors": ("Errors", "limited by errors"),
    "answers": ("Unusable answers", "limited by unusable answers"),
    "undecided": ("Too little evidence to pass", "with higher rates undecided"),
    "this_computer": (
        "This computer, not the vendor",
        "the most that this computer could measure",
    ),
    None: ("None found", "the highest rate tried"),
}
"""For a table, and for a sentence."""
_METRICS = {
    FIRST_ANSWER: "Time to first answer",
    STANDARD_SPEED: "Standard tokens/s",
    "ttft_s": "Time to first token",
    "tokens_per_s": "Provider's tokens/s",
    "total_s": "Total time",
}
_SHORTFALLS = {
    "prompt_truncated": "read only part of the prompt",
    "cut_short": "cut its answers short",
}


def metric_title(run: Findings, key: str) -> str:
    if key != TIME_FOR_ANSWER:
        return _METRICS[key]
    if run.plan.workload.is_task:
        return "Time for the whole task"
    if run.reply_forms == {True}:
        return "Time to the complete call"
    title = f"Time for {run.plan.answer_tokens:,} answer tokens"
    return f"{title} or a complete call" if True in run.reply_forms else title


def metric_text(metric: Metric, value: float | None, estimate: bool = False) -> str:
    return (rate if metric.is_speed else duration)(value, estimate)


def stage_text(run: Findings, stage: Stage) -> str:
    """Follows "with"."""
    length = stage.input_length
    prompts = f"prompts of {length:,} tokens" if length else "your own prompts"
    return f"{prompts} and {run.load.label(stage)}"


def brief_stage_text(run: Findings, stage: Stage) -> str:
    """With the prompts' length only where the plan varies it."""
    return stage_text(run, stage) if run.plan.input_lengths[1:] else run.load.label(stage)


def shortfall_text(codes: tuple[str, ...]) -> str:
    return " and ".join(_SHORTFALLS[code] for code in codes)


def slo_text(slo: Slo) -> str:
    targets = [
        f"{title} within {duration(limit_s)}"
        for name, title in WAITS.items()
        if (limit_s := getattr(slo, name))
    ]
    if slo.tokens_per_s:
        targets.append(f"at least {slo.tokens_per_s:g} standard tokens/s")
    return f"{', '.join(targets)}, for {slo.attainment * 100:g}% of requests"


def slo_status_cell(found: Attainment) -> TableCell:
    if found.status == "pass":
        return TableCell("Pass", tone="good")
    if found.status == "fail":
        return TableCell("Fail", tone="danger")
    return TableCell("No verdict" if found.spoiled else "Not enough data", tone="warning")


def to_decide_text(run: Findings, cell: Cell) -> str:
    """What it would take to pass or fail a stage that is undecided."""
    found = cell.slo
    assert found
    if found.spoiled:
        return "this computer fell behind, so close other programs or lower the load."
    if found.was_in_pieces:
        return "the stage was interrupted too often, so run it again without pausing."
    if (more := found.more_requests) is None:
        return f"deciding it may take over {MOST_GROWTH} times as many requests."
    total = math.ceil((cell.requests + more) / len({sample.repeat for sample in cell.samples}))
    length = run.load.length_label(cell.stage, total)
    return f"a fresh run of {length}, about {more:,} more requests, should decide it."


def capacity_text(held: Capacity, with_unit: bool = True) -> str:
    """Completes a sentence that starts with the vendor's name."""
    phrase = BOTTLENECKS[held.limit][1]
    is_vendors = held.limit not in ("undecided", "this_computer", None)
    if not held.rate:
        return f"held no rate tried, {phrase}" if is_vendors else "has no measured capacity"
    amount = request_rate(held.rate) if is_vendors else f"at least {request_rate(held.rate)}"
    unit = " request a second" if held.rate == 1 else " requests a second"
    return f"holds {amount}{unit if with_unit else ''}, {phrase}"
