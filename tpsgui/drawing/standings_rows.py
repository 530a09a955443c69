"""The standings as rows of text, for the window's table and for pictures alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tpsgui.measure.phases import waiting_s
from tpsgui.racing import ranking
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.racing.standings import Standing
from tpsgui.text import formatting
from tpsgui.wording import standings_text
from tpsgui.wording.explanations import AMOUNTS, FIGURES, UNITS
from tpsgui.wording.lane_text import answer_speed_text, state_words, task_remark

ANSWER_SPEED_TITLE = "Answer speed"


@dataclass(frozen=True)
class StandingsCell:
    text: str
    explanation: str
    best: bool = False
    note: str = ""
    """Small print, for where there is room under the figure."""


@dataclass(frozen=True)
class StandingsRow:
    standing: Standing
    cells: tuple[StandingsCell, StandingsCell, StandingsCell]
    compared: bool
    """Whether its last cell holds a time that others can be compared with."""
    heading: str = ""
    """To stand above it, if it opens a second group."""


def column_titles(lanes: Sequence[Snapshot], length: int) -> tuple[str, str, str]:
    """Where a lane reasons first, the titles say that the figures leave the reasoning out."""
    time = standings_text.time_title(lanes, ranking.groups(lanes, length)[0], length)
    if any(lane.task for lane in lanes):
        return "Steps", "Cost" if _any_cost(lanes) else "Waiting", time
    if any(lane.tally.reasoning for lane in lanes):
        return "First answer", ANSWER_SPEED_TITLE, time
    return "First token", standings_text.speed_title(lanes), time


def _any_cost(lanes: Sequence[Snapshot]) -> bool:
    return any(lane.cost for lane in lanes)


def _task_row(lanes: Sequence[Snapshot], standing: Standing, length: int) -> StandingsRow:
    lane = lanes[standing.lane_index]
    task, time = lane.task, standings_text.time_text(lane, standing, length)
    remark = task_remark(task)
    best = standing.rank == 1 and len(lanes) > 1 and not (remark or lane.figures.shortfalls)
    middle = StandingsCell(
        formatting.duration(waiting_s(task.steps) if task else None), FIGURES["waiting_s"]
    )
    if _any_cost(lanes):
        middle = StandingsCell(formatting.cost(lane.cost), "The cost of all its steps.")
    state = formatting.DASH if lane.running or not task else state_words(lane)
    cells = (
        StandingsCell(
            formatting.count(len(task.steps) if task else None),
            "The requests that the lane has made.",
        ),
        middle,
        StandingsCell(time or state, FIGURES["task_s"], best, remark),
    )
    return StandingsRow(standing, cells, bool(time))


def _sum_text(lane: Snapshot, length: int) -> str:
    pace = lane.pace
    assert pace
    rest = formatting.count(max(0, length - pace.head_start_tokens))
    return (
        f"{formatting.duration(pace.first_answer_s)} until the answer starts, then {rest} more "
        f"{AMOUNTS[lane.unit]} at {formatting.rate(pace.tokens_per_s)} a second."
    )


def _time_cell(lane: Snapshot, standing: Standing, length: int, may_lead: bool) -> StandingsCell:
    if lane.state in (State.FAILED, State.STOPPED):
        return StandingsCell(state_words(lane), "A reply that did not finish ranks nowhere.")
    if text := standings_text.time_text(lane, standing, length):
        best = may_lead and standing.rank == 1
        if standing.is_call:
            return StandingsCell(text, FIGURES["call_done_s"], best)
        about = f"{_sum_text(lane, length)}\n\n{FIGURES['standing']}"
        return StandingsCell(
            text, about, best, standings_text.head_start_text(lane, standing, length)
        )
    if standing.time_s is None:
        return StandingsCell(formatting.DASH, "There is nothing to rank it by.")
    return StandingsCell(
        f"({formatting.duration(standing.time_s)})",
        "Unranked: the answer was too short or too buffered to have a speed. "
        "In brackets is the time that the whole reply took.",
    )


def _speed_cell(lane: Snapshot, best: bool) -> StandingsCell:
    theirs = standings_text.provider_speed_text(lane)
    about = f"The speed of the answer, without any reasoning. {UNITS[lane.unit][1]}"
    return StandingsCell(
        answer_speed_text(lane),
        f"{about}\n\nBy the provider's own count: {theirs} tokens/s." if theirs else about,
        best,
        theirs and f"provider's: {theirs}",
    )


def _rows(
    lanes: Sequence[Snapshot], group: list[Standing], length: int, heading: str
) -> Iterator[StandingsRow]:
    if group[0].is_task:
        yield from (_task_row(lanes, each, length) for each in group)
        return

    def contends(standing: Standing) -> bool:
        return lanes[standing.lane_index].figures.status in (None, "ok")

    rivals = [lanes[each.lane_index] for each in group if contends(each)]
    quickest_s = min(filter(None, (lane.figures.first_answer_s for lane in rivals)), default=0)
    fastest = max(filter(None, (lane.answer_speed for lane in rivals)), default=0)
    for place, standing in enumerate(sorted(group, key=lambda each: not contends(each))):
        lane = lanes[standing.lane_index]
        may_lead = len(rivals) > 1 and contends(standing) and not lane.figures.shortfalls
        wait = formatting.duration(lane.figures.first_answer_s)
        is_fastest = formatting.rate(lane.answer_speed) == formatting.rate(fastest)
        cells = (
            StandingsCell(
                wait,
                FIGURES["first_answer_s"],
                may_lead and wait == formatting.duration(quickest_s),
            ),
            _speed_cell(lane, may_lead and is_fastest),
            _time_cell(lane, standing, length, may_lead),
        )
        compared = contends(standing) and bool(standings_text.time_text(lane, standing, length))
        yield StandingsRow(standing, cells, compared, "" if place else heading)


def standings_rows(lanes: Sequence[Snapshot], length: int) -> list[StandingsRow]:
    return [
        row
        for number, group in enumerate(ranking.groups(lanes, length))
        for row in _rows(lanes, group, length, standings_text.CALLS_HEADING if number else "")
    ]
