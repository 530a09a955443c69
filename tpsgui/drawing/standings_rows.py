"""The standings as rows of text, for the window's table and for pictures alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from tpsgui.drawing import readouts
from tpsgui.measure import formatting
from tpsgui.measure.explanations import FIGURES, UNITS
from tpsgui.measure.snapshot import Snapshot, State
from tpsgui.measure.standings import Standing, standings


@dataclass(frozen=True)
class Cell:
    text: str
    explanation: str
    best: bool = False


@dataclass(frozen=True)
class Row:
    lane_index: int
    rank: int | None
    cells: tuple[Cell, Cell, Cell]


def column_titles(lanes: Sequence[Snapshot], answer_tokens: int) -> tuple[str, str, str]:
    unit = UNITS[lanes[0].unit][0]
    return "First token", unit[0].upper() + unit[1:], f"{answer_tokens:,} tokens take"


def _time_cell(lane: Snapshot, standing: Standing, tokens: int, contested: bool) -> Cell:
    if standing.rank:
        text = formatting.duration(standing.time_s, lane.time_is_estimate(tokens))
        return Cell(text, FIGURES["standing"], contested and standing.rank == 1)
    if lane.state in (State.FAILED, State.STOPPED):
        return Cell(lane.state.value.lower(), "A reply that did not finish ranks nowhere.")
    if standing.time_s is None:
        return Cell(formatting.DASH, "There is no answering speed to rank by.")
    return Cell(
        f"({formatting.duration(standing.time_s)})",
        "Unranked: the answer was too short or too buffered to have a speed. "
        "In brackets is the time that the whole reply took.",
    )


def standings_rows(lanes: Sequence[Snapshot], answer_tokens: int) -> list[Row]:
    contenders = [lane for lane in lanes if lane.figures.status in (None, "ok")]
    contested = len(contenders) > 1
    quickest_s = min(filter(None, (lane.figures.ttft_s for lane in contenders)), default=0)
    fastest = max(filter(None, (lane.figures.rate(lane.unit) for lane in contenders)), default=0)
    rows = []
    order = standings([lane.figures for lane in lanes], answer_tokens)
    for standing in sorted(order, key=lambda s: lanes[s.lane_index] not in contenders):
        lane = lanes[standing.lane_index]
        figures, rate = lane.figures, lane.figures.rate(lane.unit)
        may_lead = contested and figures.status in (None, "ok")
        ttft = Cell(
            formatting.duration(figures.ttft_s),
            FIGURES["ttft_s"],
            may_lead
            and bool(figures.ttft_s)
            and formatting.duration(figures.ttft_s) == formatting.duration(quickest_s),
        )
        speed = Cell(
            formatting.rate(rate, lane.speed_is_estimate),
            UNITS[lane.unit][1] if lane.running else readouts.speed(lane).explanation,
            may_lead and bool(rate) and formatting.rate(rate) == formatting.rate(fastest),
        )
        cells = (ttft, speed, _time_cell(lane, standing, answer_tokens, contested))
        rows.append(Row(standing.lane_index, standing.rank, cells))
    return rows
