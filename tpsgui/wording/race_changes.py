"""What changed between two single races, in words. A difference is never a verdict."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import STANDARD_SPEED, TIME_FOR_ANSWER
from tpsgui.decision.changes import COST, ERROR_RATE, Change, Comparison
from tpsgui.racing.standings import as_read_s
from tpsgui.text import formatting
from tpsgui.wording.bench.changes import change_figures
from tpsgui.wording.bench.settings import change_text

NO_VERDICT = (
    "Each figure is from one request, so a difference may be chance. "
    "A benchmark can tell whether it is real."
)
_IN_BRIEF = {"ttft_s": "first token", STANDARD_SPEED: "speed", TIME_FOR_ANSWER: "time"}
_OF_A_TASK_IN_BRIEF = {"total_s": "whole task"}


class ChangeRow(NamedTuple):
    title: str
    before: str
    after: str
    difference: str


def _signed(amount: float, text: Callable[[float], str]) -> str:
    size = text(abs(amount))
    return size if size == text(0) else f"{'−' if amount < 0 else '+'}{size}"


def _about(run: Findings, change: Change) -> str:
    cell = next(each for each in run.cells if run.results.lanes[each.lane].label == change.lane)
    if change.metric == COST:
        is_estimate = any(each.cost and each.cost.estimate for each in cell.samples)
    else:
        is_estimate = change.metric in run.metrics and cell.distributions[change.metric].estimate
    return "≈ " if is_estimate else ""


def _row(found: Comparison, change: Change) -> ChangeRow:
    """Times differ by the figures as they are shown, and anything else by a percentage."""
    title, before, after = change_figures(found, change)
    metric, difference = found.new.metrics.get(change.metric), ""
    if metric and not metric.is_speed:
        difference = _signed(as_read_s(change.new) - as_read_s(change.old), formatting.duration)
    elif change.old:
        difference = _signed(change.new / change.old - 1, "{:.0%}".format)
    old, new = _about(found.old, change), _about(found.new, change)
    return ChangeRow(title, old + before, new + after, difference and (old or new) + difference)


def change_rows(found: Comparison, label: str) -> dict[str, ChangeRow]:
    """One lane's, by metric. A failure is not a figure when there was only one request."""
    own = (each for each in found.changes if each.lane == label and each.metric != ERROR_RATE)
    return {change.metric: _row(found, change) for change in own}


def changed_settings(found: Comparison, label: str | None) -> Iterator[str]:
    """One lane's or, with None, the whole race's."""
    for difference in found.differences:
        if difference.lane == label:
            yield f"You changed the {change_text(difference, name_lane=False)}"


def change_summary(rows: dict[str, ChangeRow], is_task: bool = False) -> str:
    """One short line, or nothing if the two races have no figure in common."""
    titles = _OF_A_TASK_IN_BRIEF if is_task else _IN_BRIEF
    told = [f"{title} {rows[key].difference}" for key, title in titles.items() if key in rows]
    return f"Vs last time: {', '.join(told[:2])}" if told else ""
