"""A whole race, as it is saved, exported and replayed."""

import msgspec

from tpsgui.measure.timeline import Timeline
from tpsgui.prompts.prompt import Prompt
from tpsgui.text.phrases import printable


class RaceRecord(msgspec.Struct):
    id: str
    created_at: str
    """ISO 8601 in local time, with its offset."""
    time_zone: str
    app_version: str
    lanes: list[Timeline]
    title: str = ""
    """Empty until the user renames the race."""
    location: str = ""
    one_at_a_time: bool = False
    concurrency: int = 1
    """Requests in flight for each lane."""
    private: bool = False
    """Saved without the text of prompts and replies."""

    @property
    def simulated(self) -> bool:
        return any(lane.simulated for lane in self.lanes)

    @property
    def name(self) -> str:
        return printable(self.title) or race_name(self.lanes[0].first_step.prompt)


def race_name(prompt: Prompt) -> str:
    """The name of a race that has no title: the latest that the user wrote."""
    texts = [each.text for each in prompt.messages if each.role == "user" and each.text.strip()]
    words = " ".join(texts[-1][:400].split())[:200] if texts else ""
    return printable(words) or ("Untitled race" if prompt.has_content else "Private race")
