"""A saved race wound to any instant, through the same tallies that a live race uses."""

from bisect import bisect_left, bisect_right

from msgspec.structs import replace

from tpsgui.measure.events import Sent
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.snapshot import LaneProgress, State
from tpsgui.measure.timeline import Timeline


def _offset_s(timeline: Timeline) -> float:
    return next((event.offset_s for event in timeline.events[:1] if isinstance(event, Sent)), 0.0)


class Replay:
    def __init__(self, record: RaceRecord) -> None:
        self.record = record
        self._offsets_s = [_offset_s(timeline) for timeline in record.lanes]
        self._moments_s = sorted(
            {0.0}
            | {
                offset_s + event.at_s
                for timeline, offset_s in zip(record.lanes, self._offsets_s, strict=True)
                for event in timeline.events
            }
        )
        self.duration_s = self._moments_s[-1]
        self.position_s = 0.0
        self.progress = self._at_the_gate()
        self.seek(0.0)

    def seek(self, position_s: float) -> None:
        position_s = min(max(0.0, position_s), self.duration_s)
        if position_s < self.position_s:
            self.progress = self._at_the_gate()
        self.position_s = position_s
        lanes = zip(self.progress, self.record.lanes, self._offsets_s, strict=True)
        for lane, whole, offset_s in lanes:
            played = lane.timeline.events
            while len(played) < len(whole.events):
                if offset_s + (event := whole.events[len(played)]).at_s > position_s:
                    break
                played.append(event)
                lane.tally.add(event)
            end = lane.tally.end
            lane.now_s = end.at_s if end else max(0.0, position_s - offset_s)

    def step(self, forward: bool) -> None:
        """To the next or the previous moment at which anything arrived."""
        if forward:
            index = bisect_right(self._moments_s, self.position_s)
        else:
            index = bisect_left(self._moments_s, self.position_s) - 1
        self.seek(self._moments_s[min(max(0, index), len(self._moments_s) - 1)])

    def _at_the_gate(self) -> list[LaneProgress]:
        waiting = State.QUEUED if self.record.one_at_a_time else State.CONNECTING
        return [LaneProgress(replace(whole, events=[]), waiting) for whole in self.record.lanes]
