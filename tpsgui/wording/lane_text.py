"""A lane's state, figures and warnings as text."""

from collections import defaultdict
from collections.abc import Sequence

from tpsgui.measure.task import Step, Task
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text import formatting
from tpsgui.text.failures import failure_title
from tpsgui.text.phrases import counted, printable
from tpsgui.wording.explanations import warning_title

UNFINISHED = {
    "no_answer": "its last reply held no answer",
    "bad_call": "the arguments of its last call are not a JSON object",
    "step_limit": "it was still calling tools at the limit of steps",
    "no_result": "its last call was given no result",
}


def state_title(state: State) -> str:
    return "Needs a result" if state is State.NEEDS_RESULT else state.name.capitalize()


def state_words(lane: Snapshot) -> str:
    return state_title(lane.state).lower()


def speed_text(lane: Snapshot) -> str:
    return formatting.rate(lane.speed, lane.speed_is_estimate)


def answer_speed_text(lane: Snapshot) -> str:
    return formatting.rate(lane.answer_speed, lane.speed_is_estimate)


def tokens_text(lane: Snapshot) -> str:
    """The provider's count, whatever the unit."""
    return formatting.count(lane.figures.output_tokens, lane.figures.count_is_estimate)


def amount_text(lane: Snapshot) -> str:
    if lane.unit == "tokens":
        return tokens_text(lane)
    return formatting.count(lane.amount, lane.speed_is_estimate)


def step_title(step: Step) -> str:
    """The tools that it called, or else "answer"."""
    if not step.tally.calls:
        return "answer" if step.tally.answer else ""
    return printable(", ".join(call.name or "tool call" for call in step.timeline.tool_calls()))


def steps_text(task: Task) -> str:
    return counted(len(task.steps), "step")


def task_remark(task: Task | None) -> str:
    """What a reader must know beside its time. Empty if there is nothing."""
    if task and (reason := UNFINISHED.get(task.status)):
        return f"did not finish: {reason}"
    return "called no tool" if task and task.called_no_tool else ""


def lane_warnings(lane: Snapshot) -> list[str]:
    """The title of everything that is amiss, the gravest first."""
    end, figures = lane.tally.end, lane.figures
    codes = sorted(figures.warnings, key=lambda code: code not in figures.shortfalls)
    failure = failure_title(end) if end and end.status == "error" else ""
    remark = task_remark(lane.task)
    return [*filter(None, (failure, remark[:1].upper() + remark[1:])), *map(warning_title, codes)]


def warning_notes(lanes: Sequence[Snapshot], names: Sequence[str]) -> list[str]:
    """Each warning once, with the lanes that have it."""
    by_title = defaultdict(list)
    for lane, name in zip(lanes, names, strict=True):
        for title in lane_warnings(lane):
            by_title[title].append(name)
    return [
        f"{title}: {'every lane' if len(own) == len(lanes) > 1 else ', '.join(own)}"
        for title, own in by_title.items()
    ]


def vote_note(favourites: Sequence[str]) -> str:
    if len(favourites) > 1:
        return "Voting blind, the room called the answers a tie"
    return f"Voting blind, the room preferred {favourites[0]}" if favourites else ""
