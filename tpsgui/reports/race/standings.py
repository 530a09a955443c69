"""The standings as tables of text, for the terminal and Markdown alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tpsgui.measure.phases import waiting_s
from tpsgui.racing import ranking
from tpsgui.racing.snapshot import Snapshot
from tpsgui.racing.standings import Standing
from tpsgui.text import formatting
from tpsgui.wording import standings_text
from tpsgui.wording.explanations import AMOUNTS
from tpsgui.wording.lane_text import amount_text, answer_speed_text, state_words, task_remark


class StandingsRow(NamedTuple):
    rank: str
    lane_index: int
    lane: Snapshot
    figures: list[str]
    notes: list[str]
    """What the figures leave out, apart from warnings."""


class Group(NamedTuple):
    heading: str
    figure_titles: list[str]
    rows: list[StandingsRow]


def _row(lane: Snapshot, standing: Standing, length: int) -> StandingsRow:
    figures = lane.figures
    unranked = "unranked" if lane.tally.succeeded else state_words(lane)
    cells = [
        formatting.duration(figures.ttft_s),
        formatting.duration(figures.first_answer_s),
        answer_speed_text(lane),
        amount_text(lane),
        formatting.duration(figures.total_s),
        formatting.cost(lane.timeline.cost),
        standings_text.time_text(lane, standing, length) or unranked,
    ]
    theirs = standings_text.provider_count_text(lane)
    notes = (
        standings_text.head_start_text(lane, standing, length),
        theirs and f"provider's own tokens: {theirs}",
    )
    rank = standings_text.rank_text(lane, standing) or formatting.DASH
    return StandingsRow(rank, standing.lane_index, lane, cells, [note for note in notes if note])


def _task_row(lane: Snapshot, standing: Standing, length: int) -> StandingsRow:
    cells = [
        str(len(lane.steps)),
        formatting.duration(waiting_s(lane.steps)),
        formatting.cost(lane.cost),
        standings_text.time_text(lane, standing, length) or state_words(lane),
    ]
    notes = [task_remark(task)] if (task := lane.task) and task_remark(task) else []
    rank = standings_text.rank_text(lane, standing) or formatting.DASH
    return StandingsRow(rank, standing.lane_index, lane, cells, notes)


def ranked_groups(lanes: Sequence[Snapshot], length: int) -> Iterator[Group]:
    speed = standings_text.speed_title(lanes)
    if any(lane.tally.reasoning for lane in lanes):
        speed = f"Answer {speed.lower()}"
    amount = AMOUNTS[lanes[0].unit].capitalize()
    for group in ranking.groups(lanes, length):
        time = standings_text.time_title(lanes, group, length)
        if group[0].is_task:
            rows = [_task_row(lanes[each.lane_index], each, length) for each in group]
            yield Group("", ["Steps", "Waiting", "Cost", time], rows)
            continue
        yield Group(
            standings_text.CALLS_HEADING if group[0].is_call else "",
            ["First token", "First answer", speed, amount, "Total", "Cost", time],
            [_row(lanes[standing.lane_index], standing, length) for standing in group],
        )
