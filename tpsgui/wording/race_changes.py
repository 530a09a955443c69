"""How a lane's figures differ between two single races. A difference is never a verdict."""

from collections.abc import Callable
from typing import NamedTuple

from tpsgui.racing import ranking
from tpsgui.racing.snapshot import Snapshot
from tpsgui.racing.standings import as_read_s
from tpsgui.text import formatting
from tpsgui.wording import standings_text
from tpsgui.wording.lane_text import answer_speed_text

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
    (group,) = ranking.groups([lane], length)
    time_s = lane.pace.time_for_s(length) if lane.pace else None
    return found | {
        "Speed": Figure(lane.answer_speed, answer_speed_text(lane)),
        standings_text.time_title([lane], group, length): _time(
            time_s, lane.time_is_estimate(length)
        ),
    }


def _signed(amount: float, text: Callable[[float], str]) -> str:
    size = text(abs(amount))
    return size if size == text(0) else f"{'−' if amount < 0 else '+'}{size}"


def change_of(title: str, before: Figure, after: Figure, is_time: bool) -> Change:
    """Times differ by the figures as they are shown, and anything else by a percentage."""
    old, new, difference = before.value, after.value, ""
    if old is not None and new is not None and is_time:
        difference = _signed(as_read_s(new) - as_read_s(old), formatting.duration)
    elif old and new is not None:
        difference = _signed(new / old - 1, "{:.0%}".format)
    about = "≈ " * bool(difference and "≈" in before.text + after.text)
    return Change(title, before.text, after.text, about + difference)


def changes(before: Snapshot | None, after: Snapshot | None, length: int) -> list[Change]:
    """None stands for a race that the lane was not in. `length` is the standings'."""
    old, new, unknown = _figures(before, length), _figures(after, length), _time(None)
    pairs = {title: (old.get(title, unknown), new.get(title, unknown)) for title in old | new}
    return [change_of(title, *pair, is_time=title != "Speed") for title, pair in pairs.items()]


def change_summary(before: Snapshot, after: Snapshot, length: int) -> str:
    """One short line, or nothing if the two have no figure in common."""
    known = [each for each in changes(before, after, length) if each.difference][:2]
    mark = f"{standings_text.SHORTFALL_MARK} " * bool(before.figures.shortfalls)
    told = ", ".join(f"{each.title.lower()} {each.difference}" for each in known)
    return told and f"{mark}Vs last time: {told}"
