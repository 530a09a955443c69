"""A conversation's figures, turn by turn. Each follow-up's timeline keeps those before it."""

from msgspec.structs import replace

from tpsgui.measure.task import Step, Task
from tpsgui.measure.timeline import Message, Prompt, Timeline, Turn


def turn_number(prompt: Prompt) -> int:
    """From 1. A round of tool calls is part of a turn."""
    return 1 + sum(turn.role == "assistant" and not turn.calls for turn in prompt.earlier)


def turns_of(timeline: Timeline) -> tuple[Turn, ...]:
    """Those that were answered, ending with this one if it has been. An agent's steps add up."""
    first, steps = timeline.first_step, [Step.of(step) for step in timeline.steps]
    last = steps[-1]
    if not last.tally.succeeded or last.figures.first_answer_s is None:
        return first.earlier_turns
    task = Task.ended(steps)
    figures = task.figures
    after = first.earlier_turns[-1].number if first.earlier_turns else 0  # a private run's clue
    turn = Turn(
        number=max(turn_number(first.prompt), after + 1),
        first_answer_s=task.time_s - last.time_s + last.figures.first_answer_s,
        input_tokens=figures.input_tokens or figures.billed_input_tokens,
        input_is_estimate=figures.input_tokens is None,
        cached_tokens=figures.cached_tokens,
        output_tokens=figures.output_tokens,
        output_is_estimate=figures.count_is_estimate,
        cost=task.cost and replace(task.cost, bill=None),
    )
    return (*first.earlier_turns, turn)


def turns_before(prompt: Prompt, last: Timeline) -> tuple[Turn, ...]:
    """Of a lane's last request, the turns that this prompt carries on from."""

    def follows(messages: tuple[Message, ...]) -> bool:
        return bool(messages) and prompt.earlier[: len(messages)] == messages

    if follows(last.prompt.messages):
        return turns_of(last)
    return last.first_step.earlier_turns if follows(last.first_step.prompt.earlier) else ()
