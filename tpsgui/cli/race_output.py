"""A race in the terminal: progress while it runs, then the answers and standings."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from rich.live import Live
from rich.table import Table

from tpsgui.cli.output import console, say, table
from tpsgui.model.names import timeline_names
from tpsgui.racing.snapshot import LaneProgress, Snapshot, State, snapshots
from tpsgui.racing.standings import DEFAULT_ANSWER_TOKENS
from tpsgui.reports.race.standings import Group, ranked_groups
from tpsgui.run.race import Race
from tpsgui.text import formatting
from tpsgui.text.failures import failure_message
from tpsgui.text.phrases import marked, printable
from tpsgui.wording.call_text import answer_with_calls
from tpsgui.wording.explanations import cost_source, warning_sentences
from tpsgui.wording.lane_text import amount_text, speed_text, state_title
from tpsgui.wording.standings_text import shortfall_text

_REFRESH_S = 0.125


def _names(lanes: Sequence[Snapshot]) -> list[str]:
    timelines = [lane.timeline for lane in lanes]
    pairs = zip(timeline_names(timelines), timelines, strict=True)
    return [marked(name, timeline.simulated) for name, timeline in pairs]


def _state_text(lane: Snapshot) -> str:
    return (
        f"{state_title(lane.state)} (step {len(lane.steps)})"
        if lane.task
        else state_title(lane.state)
    )


def _progress_table(lanes: Sequence[Snapshot]) -> Table:
    result = table("Lane", "State", ">First token", ">Tokens", ">Std tokens/s", ">Finishes in")
    for name, lane in zip(_names(lanes), lanes, strict=True):
        ttft_s = lane.now_s if lane.state is State.WAITING else lane.figures.ttft_s
        estimate = lane.estimate
        result.add_row(
            name,
            _state_text(lane),
            formatting.duration(ttft_s),
            amount_text(lane),
            speed_text(lane),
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
            for name, lane, state in zip(_names(lanes), lanes, states, strict=True):
                if lane.state is not state:
                    say(f"{name}: {_state_text(lane).lower()}")
            states = [lane.state for lane in lanes]


def _standings_table(group: Group, names: Sequence[str]) -> Table:
    result = table(">", "Lane", *(f">{title}" for title in group.figure_titles))
    for row in group.rows:
        name = names[row.lane_index]
        if shortfall := shortfall_text(row.lane):
            name += f" ({shortfall.lower()})"
        result.add_row(row.rank, name, *row.figures)
    return result


def _transcript(lane: Snapshot) -> str:
    if not lane.task:
        return answer_with_calls(lane.timeline).strip()
    return "\n\n".join(
        f"Step {number}, {formatting.duration(step.time_s)}\n"
        + answer_with_calls(step.timeline).strip()
        for number, step in enumerate(lane.steps, start=1)
    )


def print_result(progress: Sequence[LaneProgress]) -> None:
    lanes = snapshots(progress)
    names = _names(lanes)
    for name, lane in zip(names, lanes, strict=True):
        if answer := _transcript(lane):
            print(f"── {name} ──\n{printable(answer)}\n")
    groups = list(ranked_groups(lanes, DEFAULT_ANSWER_TOKENS))
    for group in groups:
        if group.heading:
            print(f"{group.heading}:" if group is groups[0] else f"\n{group.heading}:")
        console().print(_standings_table(group, names))
    for row in (row for group in groups for row in group.rows if row.notes):
        print(f"\n{names[row.lane_index]}: {'; '.join(row.notes)}.")
    for name, lane in zip(names, lanes, strict=True):
        if failure := failure_message(lane.tally.end):
            print(f"\n{name} failed. {printable(failure)}")
        comparable = lane.pace or lane.figures.call_done_s or lane.task
        if lane.tally.succeeded and lane.figures.tokens_per_s and not comparable:
            print(f"\n{name} is unranked: its answer was too short or buffered for a speed.")
        if upstream := lane.tally.detail.upstream:
            print(f"\n{name} was served by {printable(upstream)}.")
        if cost := lane.cost:
            print(f"\n{name} cost {formatting.cost(cost)}, {cost_source(cost)}.")
        for sentence in warning_sentences(lane.figures.warnings, lane.tally):
            print(f"\n{name}: {sentence}")
