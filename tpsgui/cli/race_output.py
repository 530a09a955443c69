"""A race in the terminal: progress while it runs, then the answers and standings."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from rich.live import Live
from rich.table import Table

from tpsgui.cli.output import console, say, table
from tpsgui.racing.snapshot import LaneProgress, Snapshot, State, snapshots
from tpsgui.racing.standings import DEFAULT_ANSWER_TOKENS
from tpsgui.reports.race.standings import Group, ranked_groups
from tpsgui.run.race import Race
from tpsgui.text import formatting
from tpsgui.text.failures import failure_message
from tpsgui.text.phrases import marked, printable
from tpsgui.wording.call_text import answer_with_calls
from tpsgui.wording.explanations import cost_source, warning_sentences
from tpsgui.wording.standings_text import shortfall_text

_REFRESH_S = 0.125


def _name(lane: Snapshot) -> str:
    return marked(printable(lane.timeline.label), lane.timeline.simulated)


def _state_text(lane: Snapshot) -> str:
    return lane.state.value + f" (step {len(lane.steps)})" * bool(lane.task)


def _progress_table(lanes: Sequence[Snapshot]) -> Table:
    result = table("Lane", "State", ">First token", ">Tokens", ">Std tokens/s", ">Finishes in")
    for lane in lanes:
        ttft_s = lane.now_s if lane.state is State.WAITING else lane.figures.ttft_s
        estimate = lane.estimate
        result.add_row(
            _name(lane),
            _state_text(lane),
            formatting.duration(ttft_s),
            lane.amount_text,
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
                    say(f"{_name(lane)}: {_state_text(lane).lower()}")
            states = [lane.state for lane in lanes]


def _standings_table(group: Group) -> Table:
    result = table(">", "Lane", *(f">{title}" for title in group.figure_titles))
    for row in group.rows:
        shortfall = shortfall_text(row.lane)
        name = _name(row.lane) + f" ({shortfall.lower()})" * bool(shortfall)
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
    for lane in lanes:
        if answer := _transcript(lane):
            print(f"── {_name(lane)} ──\n{printable(answer)}\n")
    groups = list(ranked_groups(lanes, DEFAULT_ANSWER_TOKENS))
    for group in groups:
        if group.heading:
            print("\n" * (group is not groups[0]) + f"{group.heading}:")
        console().print(_standings_table(group))
    for row in (row for group in groups for row in group.rows if row.notes):
        print(f"\n{_name(row.lane)}: {'; '.join(row.notes)}.")
    for lane in lanes:
        if failure := failure_message(lane.tally.end):
            print(f"\n{_name(lane)} failed. {printable(failure)}")
        comparable = lane.pace or lane.figures.call_done_s or lane.task
        if lane.tally.succeeded and lane.figures.tokens_per_s and not comparable:
            print(f"\n{_name(lane)} is unranked: its answer was too short or buffered for a speed.")
        if upstream := lane.tally.detail.upstream:
            print(f"\n{_name(lane)} was served by {printable(upstream)}.")
        if cost := lane.cost:
            print(f"\n{_name(lane)} cost {formatting.cost(cost)}, {cost_source(cost)}.")
        for sentence in warning_sentences(lane.figures.warnings, lane.tally):
            print(f"\n{_name(lane)}: {sentence}")
