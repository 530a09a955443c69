"""A saved race wound to any instant, through the same tallies that a live race uses."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from msgspec.structs import replace

from tpsgui.measure.events import Sent
from tpsgui.measure.timeline import Timeline
from tpsgui.racing.snapshot import LaneProgress, State


def _offset_s(timeline: Timeline) -> float:
    return next((event.offset_s for event in timeline.events[:1] if isinstance(event, Sent)), 0.0)


def _schedule(timeline: Timeline) -> list[tuple[float, Timeline]]:
    """Each step with its start. Steps follow without a pause, as the task's time counts them."""
    start_s, found = _offset_s(timeline.first_step), []
    for step in timeline.steps:
        found.append((start_s, step))
        start_s += step.events[-1].at_s if step.events else 0.0
    return found


class Replay:
    def __init__(self, timelines: Sequence[Timeline], one_at_a_time: bool = False) -> None:
        self._timelines = timelines
        self._waiting = State.QUEUED if one_at_a_time else State.CONNECTING
        self._schedules = [_schedule(timeline) for timeline in timelines]
        self._moments_s = sorted(
            {0.0}
            | {
                start_s + event.at_s
                for schedule in self._schedules
                for start_s, step in schedule
                for event in step.events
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
        for lane, schedule in zip(self.progress, self._schedules, strict=True):
            self._play(lane, *schedule[len(lane.earlier_steps)])
            for start_s, step in schedule[len(lane.earlier_steps) + 1 :]:
                if lane.tally.end is None:
                    break
                lane.begin_step(replace(step, events=[], earlier_steps=lane.timeline.steps))
                self._play(lane, start_s, step)

    def _play(self, lane: LaneProgress, start_s: float, whole: Timeline) -> None:
        played = lane.timeline.events
        while len(played) < len(whole.events):
            if start_s + (event := whole.events[len(played)]).at_s > self.position_s:
                break
            played.append(event)
            lane.tally.add(event)
        end = lane.tally.end
        lane.now_s = end.at_s if end else max(0.0, self.position_s - start_s)

    def step(self, forward: bool) -> None:
        """To the next or the previous moment at which anything arrived."""
        if forward:
            index = bisect_right(self._moments_s, self.position_s)
        else:
            index = bisect_left(self._moments_s, self.position_s) - 1
        self.seek(self._moments_s[min(max(0, index), len(self._moments_s) - 1)])

    def _at_the_gate(self) -> list[LaneProgress]:
        return [
            LaneProgress(replace(t.first_step, events=[]), self._waiting) for t in self._timelines
        ]
