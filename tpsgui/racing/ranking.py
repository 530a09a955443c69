"""The lanes on screen ranked, and which of their differences are large enough to tell."""

import math
from collections.abc import Sequence
from typing import Literal

from tpsgui.measure.figures import Unit, text_unit
from tpsgui.racing.snapshot import Snapshot
from tpsgui.racing.standings import Standing, standings, task_standings

# People read about 238 words a minute.
READING_PACE: dict[Unit, float] = {
    "tokens": 5.2,
    "standard_tokens": 5.2,
    "words": 238 / 60,
    "characters": 23.0,
}

_NOTICEABLE_SHARE = 0.02
_CLEAR_LEAD = 1.1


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


def answer_scale(lane: Snapshot) -> float:
    """What turns the answer's counted text into the lane's unit."""
    standard = lane.figures.answer_standard_tokens_per_s
    if lane.unit == "tokens" and standard and lane.answer_speed:
        return lane.answer_speed / standard
    return 1.0


def answer_amount(lane: Snapshot) -> float:
    """How much of the answer has arrived, in the lane's unit."""
    return lane.tally.answer.total(text_unit(lane.unit)) * answer_scale(lane)


def ended_short_of(lane: Snapshot, length: int) -> bool:
    return round(answer_amount(lane)) < length


def is_clear_lead(best_s: float, next_s: float) -> bool:
    return 0 < _CLEAR_LEAD * best_s <= next_s


def could_beat(rival: Snapshot, time_s: float, length: int) -> bool:
    """A rival that is still writing can improve its time."""
    if not rival.running:
        return False
    if rival.now_s < time_s or (rival.tally.call_done_s or math.inf) <= time_s:
        return True
    if rival.pace:
        return not is_clear_lead(time_s, rival.pace.time_for_s(length))
    return rival.tally.answer.total(text_unit(rival.unit)) >= length


def notable_head_start(lane: Snapshot, length: int) -> float | None:
    """How much came in the first arrival, where that changes its time noticeably."""
    if (pace := lane.pace) is None:
        return None
    head_start = min(length, pace.head_start_tokens)
    noticeable = head_start / pace.tokens_per_s > _NOTICEABLE_SHARE * pace.time_for_s(length)
    return head_start if noticeable else None


def provider_differs(lane: Snapshot, theirs: float | None, ours: float | None) -> bool:
    """Whether a figure by the provider's own count is worth showing beside the standard one."""
    if lane.unit != "standard_tokens" or not theirs or ours is None:
        return False
    return abs(theirs - ours) > _NOTICEABLE_SHARE * ours


def wait_feel(ttft_s: float) -> Literal["instant", "acceptable", "noticeable", "sluggish"]:
    if ttft_s < 0.5:
        return "instant"
    if ttft_s <= 1:
        return "acceptable"
    return "noticeable" if ttft_s <= 2 else "sluggish"
