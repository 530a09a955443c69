"""A lane's reasoning, answer and tool calls as blocks of text. Each event is read once."""

from itertools import pairwise
from weakref import WeakKeyDictionary

from tpsgui.drawing.markdown import MarkdownStream, TextBlock
from tpsgui.measure.events import TOOL_PHASES, Text, WasReasoning
from tpsgui.measure.tally import Tally
from tpsgui.prompts.prompt import Message
from tpsgui.racing.snapshot import Snapshot
from tpsgui.text.formatting import duration
from tpsgui.text.phrases import shortened
from tpsgui.wording.call_text import calls_text, indented_json

CALL_MARK = "→ "
_LONGEST_STEP_LINE = 110


class ReplyBlocks:
    def __init__(self) -> None:
        self.reasoning: list[TextBlock] = []
        self.answer: list[TextBlock] = []
        """Prose, and then any tool calls."""
        self.steps: list[TextBlock] = []
        """What an agent did before this reply."""
        self._seen = 0
        self._reasoning, self._prose = MarkdownStream("aside"), MarkdownStream()
        self._calls: list[TextBlock] = []

    def catch_up(self, lane: Snapshot) -> None:
        if not (fresh := lane.timeline.events[self._seen :]):
            return
        self._seen += len(fresh)
        reasoning: list[str] = []
        prose = [e.text for e in fresh if type(e) is Text and e.phase == "answer"]
        called = reread = False
        for event in fresh if len(prose) < len(fresh) else ():
            if not isinstance(event, Text):
                reread |= isinstance(event, WasReasoning)
            elif event.phase in TOOL_PHASES:
                called = True
            elif event.phase != "answer":
                reasoning.append(event.text)
        if reread:  # a lone </think> showed that the answer so far was reasoning
            self._reasoning, self._prose = MarkdownStream("aside"), MarkdownStream()
            reasoning, prose = ([text] for text in lane.timeline.texts())
        if called:
            self._calls = _call_blocks(calls_text(lane.timeline))
        self._reasoning.add("".join(reasoning))
        self._prose.add("".join(prose))
        if lane.tally.end:
            self._reasoning.end()
            self._prose.end()
        self.reasoning, self.answer = self._reasoning.blocks(), self._prose.blocks() + self._calls


def _one_line(text: str) -> str:
    return shortened(" ".join(text[: 4 * _LONGEST_STEP_LINE].split()), _LONGEST_STEP_LINE)


def _step_blocks(lane: Snapshot) -> list[TextBlock]:
    """Each earlier step's time, calls and results, and then the number of the present step."""
    if not lane.earlier_steps:
        return []
    blocks = []
    for number, (step, following) in enumerate(pairwise(lane.steps), start=1):
        blocks.append(TextBlock("aside", f"Step {number} · {duration(step.time_s)}", number > 1))
        results = following.timeline.given_prompt.results
        for call, result in zip(step.timeline.tool_calls(), results, strict=False):
            blocks += _call_blocks(_one_line(f"{CALL_MARK}{call.name} {call.arguments_json}"))
            blocks.append(TextBlock("aside", _one_line(f"← {result.text}"), spaced=True))
    return [*blocks, TextBlock("aside", f"Step {len(lane.steps)}", spaced=True)]


def _call_blocks(calls: str) -> list[TextBlock]:
    lines = MarkdownStream("call")
    lines.add(calls + "\n")
    return [
        block._replace(
            first=block.spaced, language="" if block.source.startswith(CALL_MARK) else "json"
        )
        for block in lines.blocks()
    ]


def message_blocks(message: Message | str) -> list[TextBlock]:
    """A whole turn: its tool results, its prose and its calls."""
    message = Message("user", message) if isinstance(message, str) else message
    prose = MarkdownStream()
    prose.add("\n\n".join([*(f"← {each.text}" for each in message.results), message.text]).strip())
    prose.end()
    images = [TextBlock("aside", f"[{image.media_type}]") for image in message.images]
    calls = (f"{CALL_MARK}{c.name}\n{indented_json(c.arguments_json)}" for c in message.calls)
    return prose.blocks() + images + (_call_blocks("\n\n".join(calls)) if message.calls else [])


# A lane gets a new tally whenever its events start afresh.
_REPLIES: WeakKeyDictionary[Tally, ReplyBlocks] = WeakKeyDictionary()


def reply_blocks(lane: Snapshot) -> ReplyBlocks:
    if (reply := _REPLIES.get(lane.tally)) is None:
        reply = _REPLIES[lane.tally] = ReplyBlocks()
        reply.steps = _step_blocks(lane)
    reply.catch_up(lane)
    return reply
