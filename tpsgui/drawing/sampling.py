"""Snapshots for each frame of a race, with the costly figures worked out only now and then."""

from collections.abc import Sequence
from dataclasses import replace

from tpsgui.measure.figures import Unit
from tpsgui.racing.snapshot import LaneProgress, Snapshot, snapshots

FEW_LANES = 4
"""More than this take turns, half of them to a frame."""


def frame_interval_ms(lanes: int) -> int:
    """Shorter where lanes take turns, so that a token waits no more than 24 ms for its turn."""
    return 16 if lanes <= FEW_LANES else 12


def frames_per_figure(lanes: int) -> int:
    """On stage, about seven a second."""
    return 8 if lanes <= FEW_LANES else 12


class Sampler:
    def __init__(self) -> None:
        self._lanes: list[Snapshot] = []
        self._stages: object = None

    def sample(self, progress: Sequence[LaneProgress], unit: Unit, due: bool) -> list[Snapshot]:
        """Text and clocks are always current. Figures are when due, or when a lane moves on."""
        tallies = [lane.tally for lane in progress]
        stages = (unit, [(t, t.sent, bool(t.text), bool(t.answer), t.end) for t in tallies])
        if due or stages != self._stages:
            self._lanes, self._stages = snapshots(progress, unit), stages
            return self._lanes
        pairs = zip(self._lanes, progress, strict=True)
        return [replace(lane, now_s=current.now_s) for lane, current in pairs]
