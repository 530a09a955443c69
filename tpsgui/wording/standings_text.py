"""The standings' groups, titles and remarks, alike in the window, pictures and the terminal."""

from collections.abc import Sequence

from tpsgui.racing.snapshot import Snapshot
from tpsgui.racing.standings import Standing, standings, task_standings
from tpsgui.text import formatting
from tpsgui.wording.explanations import AMOUNTS, UNITS, warning_title

CALLS_HEADING = "Tool calls, ranked apart by the time to the complete call"
CALL_TIME_TITLE = "Call complete"
TASK_TIME_TITLE = "Whole task"
SHORTFALL_MARK = "⚠"

_NOTICEABLE_SHARE = 0.02


def groups(lanes: Sequence[Snapshot], length: int) -> list[list[Standing]]:
    """Prose, then calls, for `length` of the lanes' unit. An empty group is left out."""
    if any(tasks := [lane.task for lane in lanes]):
        return [task_standings(tasks)]
    order = standings([lane.figures for lane in lanes], length, [lane.pace for lane in lanes])
    if not any(lanes[each.lane_index].tally.answer for each in order if not each.is_call):
        # Lanes that have not answered make no group of their own beside calls.
        return [sorted(order, key=lambda each: not each.is_call)]
    found = ([each for each in order if each.is_call == is_call] for is_call in (False, True))
    return [group for group in found if group]


def speed_title(lanes: Sequence[Snapshot]) -> str:
    return UNITS[lanes[0].unit][0].capitalize()


def time_title(lanes: Sequence[Snapshot], group: Sequence[Standing], length: int) -> str:
    if group[0].is_task:
        return TASK_TIME_TITLE
    return CALL_TIME_TITLE if group[0].is_call else f"{length:,} {AMOUNTS[lanes[0].unit]} take"


def time_text(lane: Snapshot, standing: Standing, length: int) -> str:
    """Empty for a lane with nothing to be compared by."""
    if standing.is_call or standing.is_task:
        return formatting.duration(standing.time_s) if standing.time_s else ""
    if pace := lane.pace:
        return formatting.duration(pace.time_for_s(length), lane.time_is_estimate(length))
    return ""


def rank_text(lane: Snapshot, standing: Standing) -> str:
    return f"{standing.rank or ''} {SHORTFALL_MARK * bool(lane.figures.shortfalls)}".strip()


def shortfall_text(lane: Snapshot) -> str:
    return ", ".join(map(warning_title, lane.figures.shortfalls))


def head_start_text(lane: Snapshot, standing: Standing, length: int) -> str:
    """What a reader needs besides the wait and the speed, where a large first arrival matters."""
    if standing.is_call or standing.is_task or (pace := lane.pace) is None:
        return ""
    head_start = min(length, pace.head_start_tokens)
    if head_start / pace.tokens_per_s <= _NOTICEABLE_SHARE * pace.time_for_s(length):
        return ""
    return f"first {formatting.count(head_start)} came at once"


def provider_speed_text(lane: Snapshot) -> str:
    """The answering speed by the provider's own count, where that differs from the one shown."""
    theirs = lane.figures.answer_tokens_per_s
    if lane.figures.rate_is_estimate or not _differs(lane, theirs, lane.answer_speed):
        return ""
    return formatting.rate(theirs)


def provider_count_text(lane: Snapshot) -> str:
    """The provider's own count and speed for the whole reply, where the count differs."""
    figures = lane.figures
    if figures.count_is_estimate or not _differs(lane, figures.output_tokens, lane.amount):
        return ""
    known = figures.tokens_per_s and not figures.rate_is_estimate
    return lane.tokens_text + (f" at {formatting.rate(figures.tokens_per_s)}/s" if known else "")


def _differs(lane: Snapshot, theirs: float | None, ours: float | None) -> bool:
    if lane.unit != "standard_tokens" or not theirs or ours is None:
        return False
    return abs(theirs - ours) > _NOTICEABLE_SHARE * ours
