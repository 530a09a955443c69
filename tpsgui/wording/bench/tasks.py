"""What a reader must know beside the times of agents' tasks."""

from collections.abc import Sequence
from statistics import median_low

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.verdicts import Verdict
from tpsgui.text.phrases import counted, listed


def _steps(cell: Cell) -> list[int]:
    """Of each task that was finished."""
    return [s.task.steps for s in cell.samples if s.task and s.task.status == "finished"]


def steps_text(cells: Sequence[Cell], names: Sequence[str]) -> str:
    def of_lane(cell: Cell) -> str:
        steps = _steps(cell)
        usual = f" in a median of {counted(median_low(steps), 'step')}" if steps else ""
        return f"{names[cell.lane]} finished {len(steps):,} of {cell.requests:,}{usual}"

    return f"{listed(map(of_lane, cells))}."


def skipped_tools_text(run: Findings, verdict: Verdict, names: Sequence[str]) -> str:
    """Empty unless the leader answered some tasks without a tool, which flatters its time."""
    cells = (cell for cell in run.by_stage.get(verdict.stage, []) if cell.lane == verdict.leader)
    steps = [count for cell in cells for count in _steps(cell)]
    if 1 not in steps:
        return ""
    tasks = counted(len(steps), "task")
    return f"But {names[verdict.leader]} called no tool in {steps.count(1):,} of {tasks}."
