"""A whole race, as it is saved, exported and replayed."""

import msgspec

from tpsgui.measure.timeline import Timeline
from tpsgui.measure.wording import printable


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
        prompt = " ".join(self.lanes[0].prompt.text[:400].split())[:200]
        return printable(self.title or prompt) or "Private race"
