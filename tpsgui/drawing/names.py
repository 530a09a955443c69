"""What tells lanes apart on screen: their names and colours."""

import functools
import re
from collections.abc import Sequence
from itertools import chain, count
from operator import is_

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetricsF

from tpsgui.drawing.shapes import text_width
from tpsgui.measure.timeline import Timeline
from tpsgui.model.names import beyond_name
from tpsgui.racing.snapshot import Snapshot, State

_PUBLISHER = re.compile(r"(?:^|(?<=· ))(?:[\w.@-]+/)+(?=\S+-)")


def lane_subtitle(lane: Snapshot, name: str = "") -> str:
    """What the lane's name leaves unsaid."""
    timeline = lane.timeline
    upstream, pinned = lane.tally.detail.upstream, timeline.lane.upstream
    # An edited lane holds its conversation for the next follow-up, but has not taken that turn.
    earlier = timeline.first_step.prompt.earlier
    turns = sum(turn.role == "assistant" and not turn.calls for turn in earlier)
    continued = turns and lane.state is not State.READY
    parts = (
        "Simulated" if timeline.simulated else timeline.provider_title,
        f"served by {upstream}" if upstream else pinned and f"pinned to {pinned}",
        "" if timeline.simulated else timeline.lane.sent_model,
        timeline.lane.effort and f"effort {timeline.lane.effort}",
        timeline.lane.note,
        f"turn {turns + 1}" if continued else "",
    )
    return beyond_name(name, parts)


def brief_title(title: str, others: Sequence[str]) -> str:
    """Without its publisher, as in "meta-llama/", unless that is what tells two titles apart."""
    titles = {title, *others}
    distinct = len({_PUBLISHER.sub("", each) for each in titles}) == len(titles)
    return _PUBLISHER.sub("", title) if distinct else title


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def fitted_title(title: str, others: Sequence[str], face: QFont, width_px: float) -> str:
    """The title cut to the width, keeping the part that tells it from the other titles."""
    return _fitted_title(title, tuple(others), face, width_px)


@functools.lru_cache(maxsize=256)
def _fitted_title(title: str, others: tuple[str, ...], face: QFont, width_px: float) -> str:
    metrics = QFontMetricsF(face)

    def cut(text: str) -> str:
        return metrics.elidedText(text, Qt.TextElideMode.ElideRight, width_px)

    if (shown := cut(title)) == title:
        return title
    title, others = brief_title(title, others), tuple(brief_title(o, others) for o in others)
    if (shown := cut(title)) == title:
        return title
    shared = max((_shared_start(title, o) for o in others if o != title), default=0)
    if shared < len(shown) - 1:
        return shown
    word_starts = [found.end() for found in re.finditer(r"[\s/:_-]+", title[:shared])]
    rests = ["…" + title[start:] for start in word_starts]
    if whole := next((rest for rest in rests if cut(rest) == rest), None):
        return whole
    for start in [*word_starts[-1:], max(0, shared - 2)]:
        if len(shown := cut("…" + title[start:])) - 2 > shared - start:
            break
    return shown


def widest_title_px(titles: Sequence[str], size_px: float, strong: bool = True) -> float:
    return max((text_width(brief_title(t, titles), size_px, strong) for t in titles), default=0)


def kept_colours(
    before: Sequence[Timeline], numbers: Sequence[int], after: Sequence[Timeline]
) -> list[int]:
    """The colour number of each lane in `after`. A lane that was there before keeps its own."""
    spare = dict(enumerate(zip(before, numbers, strict=True)))
    found: dict[int, int] = {}
    for same in (is_, lambda old, new: old.lane == new.lane):
        for index, timeline in enumerate(after):
            match = next((at for at, (old, _) in spare.items() if same(old, timeline)), None)
            if index not in found and match is not None:
                found[index] = spare.pop(match)[1]
    if not found:
        return list(range(len(after)))
    for index in range(len(after)):
        if index not in found:
            edited = [spare[index][1]] if index in spare and len(before) == len(after) else []
            found[index] = next(n for n in chain(edited, count()) if n not in found.values())
    return [found[index] for index in range(len(after))]
