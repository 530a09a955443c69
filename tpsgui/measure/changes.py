"""How a lane's figures differ between two single races. A difference is never a verdict."""

import math
from collections.abc import Callable
from typing import NamedTuple

from tpsgui.measure import formatting, standings_text
from tpsgui.measure.snapshot import Snapshot

NO_VERDICT = (
    "Each figure is from one request, so a difference may be chance. "
    "A benchmark can tell whether it is real."
)


class Figure(NamedTuple):
    value: float | None
    text: str


class Change(NamedTuple):
    title: str
    before: str
    after: str
    difference: str
    """Empty unless both races gave the figure."""


def _time(seconds: float | None, estimate: bool = False) -> Figure:
    """Rounded as it is shown, so that a difference is that of the figures beside it."""
    if seconds:
        digits = 4 if seconds < 0.00995 else min(3, max(0, 2 - math.floor(math.log10(seconds))))
        seconds = round(seconds, digits)
    return Figure(seconds, formatting.duration(seconds, estimate))


def _figures(lane: Snapshot | None, length: int) -> dict[str, Figure]:
    """By title. Those of different kinds of reply have different titles, so they never meet."""
    if lane is None or not lane.tally.succeeded:
        return {}
    if task := lane.task:
        return {standings_text.TASK_TIME_TITLE: _time(task.time_s if task.finished else None)}
    found = {"First token": _time(lane.figures.ttft_s)}
    if lane.figures.call_done_s is not None:
        return found | {standings_text.CALL_TIME_TITLE: _time(lane.figures.call_done_s)}
    (group,) = standings_text.groups([lane], length)
    time_s = lane.pace.time_for_s(length) if lane.pace else None
    return found | {
        "Speed": Figure(lane.answer_speed, lane.answer_speed_text),
        standings_text.time_title([lane], group, length): _time(
            time_s, lane.time_is_estimate(length)
        ),
    }


def _signed(amount: float, text: Callable[[float], str]) -> str:
    size = text(abs(amount))
    return size if size == text(0) else f"{'−' if amount < 0 else '+'}{size}"


def _difference(title: str, before: Figure, after: Figure) -> str:
    if before.value is None or after.value is None:
        return ""
    about = "≈ " * ("≈" in before.text + after.text)
    if title == "Speed":
        return about + _signed(after.value / before.value - 1, "{:.0%}".format)
    return about + _signed(after.value - before.value, formatting.duration)


def changes(before: Snapshot | None, after: Snapshot | None, length: int) -> list[Change]:
    """None stands for a race that the lane was not in. `length` is the standings'."""
    old, new, unknown = _figures(before, length), _figures(after, length), _time(None)
    pairs = {title: (old.get(title, unknown), new.get(title, unknown)) for title in old | new}
    return [Change(t, a.text, b.text, _difference(t, a, b)) for t, (a, b) in pairs.items()]


def change_summary(before: Snapshot, after: Snapshot, length: int) -> str:
    """One short line, or nothing if the two have no figure in common."""
    known = [each for each in changes(before, after, length) if each.difference][:2]
    mark = f"{standings_text.SHORTFALL_MARK} " * bool(before.figures.shortfalls)
    told = ", ".join(f"{each.title.lower()} {each.difference}" for each in known)
    return told and f"{mark}Vs last time: {told}"
