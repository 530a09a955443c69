"""Plays a replay against the clock."""

import time

from msgspec.structs import replace

from tpsgui.model.round import Round
from tpsgui.racing.replay import Replay
from tpsgui.racing.snapshot import LaneProgress


class Player:
    def __init__(self, record: Round) -> None:
        self.race, self.votes = record, record.votes
        self.replay = Replay(record.lanes, record.run.plan.one_at_a_time)
        self.speed = 1.0
        self.running = False
        self._ticked_s = 0.0

    @property
    def progress(self) -> list[LaneProgress]:
        return self.replay.progress

    @property
    def at_end(self) -> bool:
        return self.replay.position_s >= self.replay.duration_s

    def record(self) -> Round:
        return replace(self.race, votes=self.votes)

    def play(self) -> None:
        if self.at_end:
            self.replay.seek(0.0)
        self.running, self._ticked_s = True, time.perf_counter()

    def pause(self) -> None:
        self.running = False

    def tick(self) -> None:
        if self.running:
            before_s, self._ticked_s = self._ticked_s, time.perf_counter()
            self.replay.seek(self.replay.position_s + (self._ticked_s - before_s) * self.speed)
            self.running = not self.at_end
