"""Checking a line-up before a demo: each lane is tried, which also loads a local model."""

import asyncio
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from tpsgui.measure.timeline import Message, Prompt
from tpsgui.protocols.conversation import images_in
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.run.race import Race
from tpsgui.text.failures import failure_message
from tpsgui.text.formatting import duration
from tpsgui.text.phrases import marked

_POLL_S = 0.05


def check_prompt_for(prompt: Prompt) -> Prompt:
    """The race's own settings and tools, since a model may refuse them, around a short text."""
    question = Message("user", "Reply with one word: ready.", tuple(images_in(prompt)[:1]))
    return replace(prompt.with_messages((question,)), system="", max_steps=0)


def passed(lane: LaneProgress) -> bool:
    end = lane.tally.end
    return bool(end and end.status != "error" and (lane.tally.text or end.status == "ok"))


def finding(lane: LaneProgress) -> str:
    if lane.tally.end is None:
        return "Waiting for the model…"
    if not passed(lane):
        return failure_message(lane.tally.end) or "Not checked."
    if not lane.tally.text:
        return "Accepted, but sent no text. Its token limit may be too low."
    first_s = duration(lane.tally.text.times_s[0])
    return f"Ready. First token after {marked(first_s, lane.timeline.simulated)}."


async def follow_check(race: Race, show: Callable[[Sequence[LaneProgress]], None]) -> None:
    """A lane has passed with its first text, and is stopped there to spend no more."""
    try:
        while not race.finished.is_set():
            show(race.lanes)
            for lane in race.lanes:
                if lane.tally.text:
                    race.stop(lane)
            await asyncio.sleep(_POLL_S)
        show(race.lanes)
    finally:
        race.stop()
