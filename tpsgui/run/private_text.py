"""A private benchmark's prompts and answers, which are in memory alone, so they can be checked."""

from collections.abc import Sequence

from tpsgui.measure.timeline import Timeline
from tpsgui.model.plan import Plan
from tpsgui.model.run import Outcome
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Message, ToolUse

_MOST_CHARACTERS = 100_000_000


def answer_of(timeline: Timeline) -> Message:
    """Without its reasoning, which not every vendor shows, and without ids that name a vendor."""
    calls = (ToolUse("", call.name, call.arguments_json) for call in timeline.tool_calls())
    return Message("assistant", timeline.texts()[1], calls=tuple(calls))


class PrivateText:
    def __init__(self, run_id: str, plan: Plan, cases: Sequence[Case]) -> None:
        self.run_id, self.plan, self.cases = run_id, plan, cases
        self.answers: dict[str, Message] = {}
        """By the key of the request."""
        self._characters = 0

    def add(self, outcome: Outcome) -> None:
        if self._characters < _MOST_CHARACTERS:
            self.answers[outcome.request.key] = answer = answer_of(outcome.timeline)
            self._characters += len(answer.text) + sum(len(c.arguments_json) for c in answer.calls)
