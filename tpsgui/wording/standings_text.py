"""The standings' groups, titles and remarks, alike in the window, pictures and the terminal."""

from collections.abc import Sequence

from tpsgui.racing.ranking import notable_head_start, provider_differs
from tpsgui.racing.snapshot import Snapshot
from tpsgui.racing.standings import Standing
from tpsgui.text import formatting
from tpsgui.wording.explanations import AMOUNTS, UNITS, warning_title
from tpsgui.wording.lane_text import tokens_text

CALLS_HEADING = "Tool calls, ranked apart by the time to the complete call"
CALL_TIME_TITLE = "Call complete"
TASK_TIME_TITLE = "Whole task"
SHORTFALL_MARK = "⚠"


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
    return f"{standing.rank or ''} {SHORTFALL_MARK if lane.figures.shortfalls else ''}".strip()


def shortfall_text(lane: Snapshot) -> str:
    return ", ".join(map(warning_title, lane.figures.shortfalls))


def head_start_text(lane: Snapshot, standing: Standing, length: int) -> str:
    """What a reader needs besides the wait and the speed, where a large first arrival matters."""
    head_start = None if standing.is_call or standing.is_task else notable_head_start(lane, length)
    return f"first {formatting.count(head_start)} came at once" if head_start else ""


def provider_speed_text(lane: Snapshot) -> str:
    """The answering speed by the provider's own count, where that differs from the one shown."""
    theirs = lane.figures.answer_tokens_per_s
    if lane.figures.rate_is_estimate or not provider_differs(lane, theirs, lane.answer_speed):
        return ""
    return formatting.rate(theirs)


def provider_count_text(lane: Snapshot) -> str:
    """The provider's own count and speed for the whole reply, where the count differs."""
    figures = lane.figures
    if figures.count_is_estimate or not provider_differs(lane, figures.output_tokens, lane.amount):
        return ""
    known = figures.tokens_per_s and not figures.rate_is_estimate
    return tokens_text(lane) + (f" at {formatting.rate(figures.tokens_per_s)}/s" if known else "")
