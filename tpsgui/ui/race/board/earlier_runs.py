"""Finding, for a lane that races again, its last result on the same prompt."""

from collections.abc import Sequence

from tpsgui.measure.figures import Unit
from tpsgui.racing.snapshot import LaneProgress, Snapshot, snapshots
from tpsgui.store.identity import lane_key, question_key


def _key(lane: LaneProgress) -> tuple[str, bytes | None]:
    return lane_key(lane.timeline), question_key(lane.timeline.first_step)


class EarlierRuns:
    def __init__(self) -> None:
        self._on_screen: dict[LaneProgress, LaneProgress | None] = {}
        self._replaced: list[LaneProgress] = []

    def offer(self, lanes: Sequence[LaneProgress]) -> None:
        """Results for the next race to be set against. Those that failed are left out."""
        self._replaced = [lane for lane in lanes if lane.tally.succeeded]

    def follow(self, lanes: Sequence[LaneProgress], unit: Unit) -> list[Snapshot | None]:
        """Call with the line-up whenever it changes. Gives each lane's earlier result."""
        if gone := [lane for lane in self._on_screen if lane not in lanes and lane.tally.end]:
            self.offer(gone)
        spare, known = list(self._replaced), self._on_screen
        for lane in lanes:
            if lane not in known:
                known[lane] = match = next((e for e in spare if _key(e) == _key(lane)), None)
                spare = [each for each in spare if each is not match]
        self._on_screen = {lane: known[lane] for lane in lanes}
        return [snapshots([each], unit)[0] if each else None for each in self._on_screen.values()]
