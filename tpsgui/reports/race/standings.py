"""The standings as rows of text, for the terminal and Markdown alike."""

from collections.abc import Iterator, Sequence

from tpsgui.measure import formatting
from tpsgui.measure.snapshot import Snapshot
from tpsgui.measure.standings import standings


def figure_titles(answer_tokens: int) -> list[str]:
    return [
        *("First token", "First answer", "Tokens/s", "Tokens", "Total", "Cost"),
        f"{answer_tokens:,} tokens take",
    ]


def ranked_rows(
    lanes: Sequence[Snapshot], answer_tokens: int
) -> Iterator[tuple[str, Snapshot, list[str]]]:
    """Each lane's rank, the lane, and its figures."""
    for standing in standings([lane.figures for lane in lanes], answer_tokens):
        lane = lanes[standing.lane_index]
        figures = lane.figures
        time = "unranked" if lane.tally.succeeded else lane.state.value.lower()
        if standing.rank:
            time = formatting.duration(standing.time_s, lane.time_is_estimate(answer_tokens))
        cells = [
            formatting.duration(figures.ttft_s),
            formatting.duration(figures.first_answer_s),
            lane.speed_text,
            lane.tokens_text,
            formatting.duration(figures.total_s),
            formatting.cost(lane.timeline.cost),
            time,
        ]
        yield str(standing.rank or formatting.DASH), lane, cells
