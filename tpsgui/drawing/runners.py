"""Where each lane stands on the track. Places and times are the standings' own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tpsgui.racing import ranking
from tpsgui.racing.ranking import answer_amount, could_beat
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.racing.standings import Standing
from tpsgui.text import formatting
from tpsgui.wording import standings_text
from tpsgui.wording.lane_text import state_words
from tpsgui.wording.standings_text import SHORTFALL_MARK

_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


@dataclass(frozen=True)
class Runner:
    share: float
    """Of the way to the finish line."""
    written_share: float
    """Beyond this the reply had ended, and the lane runs on at its measured speed."""
    text: str
    place: int | None = None
    winner: bool = False
    left_s: float | None = None
    """Until the finish line, for a lane that is on its way there."""


def _place_text(standing: Standing, mark: str, time_text: str) -> str:
    return f"{standing.rank}{_ORDINAL_ENDINGS.get(standing.rank or 0, 'th')}{mark}  {time_text}"


def _agent_runner(lanes: Sequence[Snapshot], standing: Standing, may_win: bool) -> Runner:
    """How long a task is shows only at its end, so each call takes a lane part of the way."""
    lane, time_s = lanes[standing.lane_index], standing.time_s
    if not (task := lane.task) or time_s is None or standing.rank is None:
        calls = sum(len(step.tally.calls) for step in lane.steps)
        text = f"step {len(lane.steps)}" if lane.running else state_words(lane)
        return Runner(calls / (calls + 2), calls / (calls + 2), text)
    mark = f" {SHORTFALL_MARK}" if lane.figures.shortfalls or task.called_no_tool else ""
    time_text = formatting.duration(time_s)
    if len(lanes) == 1 or any(e.running and e.before_step_s + e.clock_s < time_s for e in lanes):
        return Runner(1.0, 1.0, time_text + mark)
    text = _place_text(standing, mark, time_text)
    return Runner(1.0, 1.0, text, standing.rank, may_win and standing.rank == 1 and not mark)


def _runner(
    lanes: Sequence[Snapshot], standing: Standing, length: int, clock_s: float, may_win: bool
) -> Runner:
    if standing.is_task:
        return _agent_runner(lanes, standing, may_win)
    lane, time_s = lanes[standing.lane_index], standing.time_s
    written = 0.0 if lane.tally.calls else min(1.0, answer_amount(lane) / length)
    if lane.state is State.STALLED or not (lane.tally.succeeded or lane.pace):
        calling = lane.running and lane.tally.calls
        return Runner(written, written, "calling a tool" if calling else state_words(lane))
    time_text = standings_text.time_text(lane, standing, length)
    if time_s is None or not time_text:
        return Runner(written, written, "unranked")
    share = written = 1.0 if standing.is_call else written
    if (pace := lane.pace) and not lane.running:
        ahead = pace.head_start_tokens + (clock_s - pace.first_answer_s) * pace.tokens_per_s
        share = 1.0 if clock_s >= time_s else max(written, min(1.0, ahead / length))
    if share < 1:
        left_s = max(0.1, time_s - (lane.now_s if lane.running else clock_s))
        return Runner(share, written, f"≈ {formatting.rough_duration(left_s)} to go", left_s=left_s)
    time_text = f"call {time_text}" if standing.is_call else time_text
    mark = f" {SHORTFALL_MARK}" if lane.figures.shortfalls else ""
    undecided = lane.running or any(could_beat(rival, time_s, length) for rival in lanes)
    if undecided or standing.rank is None or len(lanes) == 1:
        return Runner(1.0, written, time_text + mark)
    text = _place_text(standing, mark, time_text)
    return Runner(1.0, written, text, standing.rank, may_win and standing.rank == 1 and not mark)


def runners(lanes: Sequence[Snapshot], length: int, clock_s: float = math.inf) -> list[Runner]:
    """In the lanes' order. Beside prose, a tool call has a place of its own but cannot win."""
    found = {}
    for number, group in enumerate(ranking.groups(lanes, length)):
        rivals = [each for each in group if each.rank or lanes[each.lane_index].running]
        for each in group:
            may_win = number == 0 and len(rivals) > 1
            found[each.lane_index] = _runner(lanes, each, length, clock_s, may_win)
    return [found[index] for index in range(len(lanes))]
