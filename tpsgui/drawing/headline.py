"""A race's result in two lines, which say no more than its standings do."""

from collections.abc import Sequence
from typing import NamedTuple

from tpsgui.racing import ranking
from tpsgui.racing.ranking import ended_short_of, is_clear_lead
from tpsgui.racing.snapshot import Snapshot
from tpsgui.text import formatting
from tpsgui.text.phrases import listed
from tpsgui.wording import standings_text
from tpsgui.wording.explanations import AMOUNTS
from tpsgui.wording.lane_text import task_remark

_SHORTFALLS = {"prompt_truncated": "read only part of the prompt", "cut_short": "was cut short"}


class Headline(NamedTuple):
    subject: str
    claim: str
    detail: str
    lane_index: int | None = None
    """The subject, if that is one lane."""


def _shortfall(lane: Snapshot) -> str:
    faults = [_SHORTFALLS.get(code, "fell short") for code in lane.figures.shortfalls]
    return " and ".join(filter(None, [*faults, task_remark(lane.task)]))


def _projection_remark(projected: list[int], times: dict[int, str]) -> str:
    """A lane that stopped before the finish line never took the time that it is quoted."""
    if len(projected) > 1:
        return "Projected from shorter answers"
    return f"{times[projected[0]]} is projected"


def headline(lanes: Sequence[Snapshot], names: Sequence[str], length: int) -> Headline:
    group, *calls = ranking.groups(lanes, length)
    times = {e.lane_index: standings_text.time_text(lanes[e.lane_index], e, length) for e in group}
    timed = [e for e in group if times[e.lane_index] and lanes[e.lane_index].tally.succeeded]
    if not timed and calls:
        called = [each.lane_index for each in calls[0]]
        found = headline([lanes[i] for i in called], [names[i] for i in called], length)
        index = None if found.lane_index is None else called[found.lane_index]
        return found._replace(detail=f"{found.detail} · Tool calls only", lane_index=index)
    if not timed and group[0].is_task:
        return Headline("", "No lane finished the task", "None of them ended with an answer")
    if not timed:
        if any(lane.tally.succeeded for lane in lanes):
            return Headline("", "No lane could be ranked", "No answer had a speed to measure")
        return Headline("", "No lane finished", "Every request failed or was stopped")

    first, best = timed[0], timed[0].lane_index
    task = "a complete tool call" if first.is_call else f"{length:,} {AMOUNTS[lanes[0].unit]}"
    task = "the whole task" if first.is_task else task
    leaders = [each.lane_index for each in timed if each.rank == first.rank]
    unranked = [
        e.lane_index for e in group if e not in timed and lanes[e.lane_index].tally.succeeded
    ]
    fate = "did not finish the task" if first.is_task else "could not be ranked"
    quoted = leaders if len(leaders) > 1 else [each.lane_index for each in timed[:2]]
    by_length = not (first.is_call or first.is_task)
    projected = [i for i in quoted if by_length and ended_short_of(lanes[i], length)]
    remarks = [_projection_remark(projected, times)] if projected else []
    if unranked:
        remarks.append(f"{listed(names[i] for i in unranked)} {fate}")
    if calls:
        remarks.append("Tool calls are ranked apart")

    def told(subject: str, claim: str, detail: str, index: int | None) -> Headline:
        return Headline(subject, claim, " · ".join([detail, *remarks]), index)

    if len(leaders) > 1:
        short = [f"{names[i]} {_shortfall(lanes[i])}" for i in leaders if _shortfall(lanes[i])]
        time = max((times[index] for index in leaders), key=len)  # with ≈ if any has it
        claim = f"tied, but {listed(short)}" if short else "tied"
        return told(listed(names[i] for i in leaders), claim, f"{time} each for {task}", None)
    but = f", but {_shortfall(lanes[best])}" if _shortfall(lanes[best]) else ""
    if len(timed) == 1:
        detail = "No other lane has a time to compare" if len(lanes) > 1 else "It raced alone"
        return told(names[best], f"took {times[best]} for {task}{but}", detail, best)

    second = timed[1].lane_index
    fault = _shortfall(lanes[second])
    rival = f"{names[second]} (which {fault})" if fault else names[second]
    figures = f"{times[best]} against {times[second]} for {task}"
    best_s, second_s = first.time_s or 0.0, timed[1].time_s or 0.0
    about = "about " if projected or "≈" in times[best] + times[second] else ""
    if but:
        return told(names[best], f"came first{but}", f"ahead of {rival}: {figures}", best)
    if not is_clear_lead(best_s, second_s):
        claim = f"won by {about}{formatting.duration(second_s - best_s)}"
        return told(names[best], claim, f"over {rival}: {figures}", best)
    ratio = second_s / best_s
    claim = f"was {about}{ratio:,.{1 if ratio < 9.95 else 0}f}× as fast"
    return told(names[best], claim, f"as the runner-up, {rival}: {figures}", best)
