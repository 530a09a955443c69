"""A race in the terminal: progress while it runs, then the answers and standings."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from rich.live import Live
from rich.table import Table

from tpsgui.cli.output import console, printable, say, table
from tpsgui.measure import formatting
from tpsgui.measure.explanations import cost_source, failure_message, warning_message, warning_title
from tpsgui.measure.snapshot import Progress, Snapshot, State, snapshots
from tpsgui.measure.standings import DEFAULT_ANSWER_TOKENS, pace_of, standings
from tpsgui.race.live import Race

_REFRESH_S = 0.125


def _name(lane: Snapshot) -> str:
    return printable(lane.timeline.label) + (" (simulated)" if lane.timeline.simulated else "")


def _progress_table(lanes: Sequence[Snapshot]) -> Table:
    result = table("Lane", "State", ">First token", ">Tokens", ">Tokens/s", ">Finishes in")
    for lane in lanes:
        ttft_s = lane.now_s if lane.state is State.WAITING else lane.figures.ttft_s
        estimate = lane.estimate
        result.add_row(
            _name(lane),
            lane.state.value,
            formatting.duration(ttft_s),
            lane.tokens_text,
            lane.speed_text,
            f"≈ {formatting.rough_duration(estimate.remaining_s)}" if estimate else "",
        )
    return result


async def show_progress(race: Race) -> None:
    """A table that updates on a terminal; a line for each change of state anywhere else."""
    errors = console(stderr=True)
    states = [State.CONNECTING] * len(race.lanes)
    with Live(console=errors, auto_refresh=False, transient=True) as live:
        while not race.finished.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(race.finished.wait(), _REFRESH_S)
            race.tick()
            lanes = snapshots(race.lanes)
            if errors.is_terminal:
                live.update(_progress_table(lanes), refresh=True)
                continue
            for lane, state in zip(lanes, states, strict=True):
                if lane.state is not state:
                    say(f"{_name(lane)}: {lane.state.value.lower()}")
            states = [lane.state for lane in lanes]


def _standings_table(lanes: Sequence[Snapshot]) -> Table:
    result = table(
        *(">", "Lane", ">First token", ">First answer", ">Tokens/s", ">Tokens", ">Total", ">Cost"),
        f">{DEFAULT_ANSWER_TOKENS} tokens take",
    )
    for standing in standings([lane.figures for lane in lanes], DEFAULT_ANSWER_TOKENS):
        lane = lanes[standing.lane_index]
        figures = lane.figures
        unranked = "unranked" if lane.tally.succeeded else lane.state.value.lower()
        result.add_row(
            str(standing.rank or formatting.DASH),
            _name(lane),
            formatting.duration(figures.ttft_s),
            formatting.duration(figures.first_answer_s),
            lane.speed_text,
            lane.tokens_text,
            formatting.duration(figures.total_s),
            formatting.cost(lane.timeline.cost),
            formatting.duration(standing.time_s, figures.standard_is_estimate)
            if standing.rank
            else unranked,
        )
    return result


def print_result(progress: Sequence[Progress]) -> None:
    lanes = snapshots(progress)
    for lane in lanes:
        if answer := lane.timeline.texts()[1].strip():
            print(f"── {_name(lane)} ──\n{printable(answer)}\n")
    console().print(_standings_table(lanes))
    for lane in lanes:
        if failure := failure_message(lane.tally.end):
            print(f"\n{_name(lane)} failed. {printable(failure)}")
        if lane.tally.succeeded and lane.figures.tokens_per_s and not pace_of(lane.figures):
            print(f"\n{_name(lane)} is unranked: its answer was too short or buffered for a speed.")
        if upstream := lane.tally.detail.upstream:
            print(f"\n{_name(lane)} was served by {printable(upstream)}.")
        if cost := lane.timeline.cost:
            print(f"\n{_name(lane)} cost {formatting.cost(cost)}, {cost_source(cost)}.")
        for code in lane.figures.warnings:
            print(f"\n{_name(lane)}: {warning_title(code)}. {warning_message(code, lane.tally)}")
