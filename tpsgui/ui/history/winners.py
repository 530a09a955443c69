"""The winners of saved races, worked out by the standings' own code as rows come into view."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from tpsgui.measure.figures import Unit
from tpsgui.model.names import timeline_names
from tpsgui.racing import ranking
from tpsgui.racing.snapshot import Snapshot
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text import formatting
from tpsgui.ui.context import Context
from tpsgui.ui.history.comparison import final_lanes
from tpsgui.wording import standings_text
from tpsgui.wording.explanations import warning_title
from tpsgui.wording.lane_text import answer_speed_text

_MOST_WAITING = 80
"""More than a screen's rows. Those that were scrolled past are dropped."""


class Winner(NamedTuple):
    name: str
    first_token: str = ""
    speed: str = ""
    time: str = ""
    warnings: tuple[str, ...] = ()
    """The titles of those, of any lane, that make the race unfair."""


def winner_of(lanes: Sequence[Snapshot], length: int) -> Winner:
    timed = [
        each
        for group in ranking.groups(lanes, length)
        for each in group
        if lanes[each.lane_index].tally.succeeded
        and standings_text.time_text(lanes[each.lane_index], each, length)
    ]
    if not timed:
        return Winner("No lane was ranked")
    first, titles = timed[0], timeline_names([lane.timeline for lane in lanes])
    leaders = [e.lane_index for e in timed if (e.rank, e.is_call) == (first.rank, first.is_call)]
    lane = lanes[first.lane_index]
    faults = dict.fromkeys(filter(None, (standings_text.shortfall_text(lanes[i]) for i in leaders)))
    mark = "".join(f"{standings_text.SHORTFALL_MARK} {fault}: " for fault in faults)
    name = ", ".join(titles[index] for index in leaders)
    kind = "task " if first.is_task else "call " if first.is_call else ""
    time = kind + standings_text.time_text(lane, first, length)
    if len(leaders) > 1:
        return Winner(f"{mark}Tie: {name}", time=time)
    is_alone = sum(each.is_call == first.is_call for each in timed) == 1
    name = mark + name + (" (unopposed)" if is_alone else "")
    if first.is_task:
        return Winner(name, time=time)
    speed = "" if first.is_call else answer_speed_text(lane)
    return Winner(name, formatting.duration(lane.figures.ttft_s), speed, time)


def _unfair_warnings(lanes: Sequence[Snapshot]) -> tuple[str, ...]:
    codes = (
        code
        for lane in lanes
        for code in lane.figures.warnings
        if code == "other_model" or code in lane.figures.shortfalls
    )
    return tuple(map(warning_title, dict.fromkeys(codes)))


class Winners:
    def __init__(self, context: Context, on_found: Callable[[], object]) -> None:
        self._context, self._on_found = context, on_found
        self._found: dict[tuple[str, Unit, int], Winner] = {}
        self._waiting: deque[tuple[str, Unit, int]] = deque(maxlen=_MOST_WAITING)
        self._task: asyncio.Task[None] | None = None

    def of(self, race_id: str) -> Winner:
        """At the unit and length of the standings. Blank until `on_found` is called."""
        key = (race_id, self._context.settings.unit, self._context.settings.answer_tokens)
        if key not in self._found and key not in self._waiting:
            self._waiting.append(key)
            if self._task is None or self._task.done():
                self._task = self._context.spawn(self._work())
        return self._found.get(key, Winner(""))

    def forget(self) -> None:
        """For when a race that was listed while it ran has ended."""
        self._found.clear()

    async def _work(self) -> None:
        while self._waiting:
            if (key := self._waiting.popleft()) not in self._found:
                self._found[key] = await in_background(partial(self._read, *key))
                self._on_found()

    def _read(self, race_id: str, unit: Unit, length: int) -> Winner:
        try:
            lanes = final_lanes(self._context.racer.history.load(race_id), unit)
        except UserError:  # opening the race says why
            return Winner("Cannot be read")
        return winner_of(lanes, length)._replace(warnings=_unfair_warnings(lanes))
