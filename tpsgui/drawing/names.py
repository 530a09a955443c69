"""What a lane is called on screen."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from tpsgui.demo.pace import script
from tpsgui.measure.snapshot import Snapshot, State
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.measure.wording import printable
from tpsgui.providers.provider import DEMO


def lane_title(lane: Lane) -> str:
    demo_type = script().types.get(lane.model.partition(":")[0]) if lane.provider == DEMO else None
    return printable(lane.label or (demo_type.title if demo_type else lane.sent_model))


def numbered_title(timeline: Timeline) -> str:
    """With the " #2" that tells a repeated lane from the first."""
    lane = timeline.lane
    return (
        lane_title(lane)
        + printable(timeline.label).removeprefix(printable(lane.label or lane.spec))[:5]
    )


def lane_subtitle(lane: Snapshot) -> str:
    timeline = lane.timeline
    upstream, pinned = lane.tally.detail.upstream, timeline.lane.upstream
    # An edited lane holds its conversation for the next follow-up, but has not taken that turn.
    continued = timeline.prompt.earlier and lane.state is not State.READY
    parts = (
        "Simulated" if timeline.simulated else timeline.provider_title,
        f"served by {upstream}" if upstream else pinned and f"pinned to {pinned}",
        timeline.lane.sent_model if timeline.lane.label and not timeline.simulated else "",
        timeline.lane.effort and f"reasoning {timeline.lane.effort}",
        timeline.lane.note,
        f"turn {len(timeline.prompt.earlier) // 2 + 1}" if continued else "",
    )
    return " · ".join(map(printable, filter(None, parts)))


def list_titles(timelines: Sequence[Timeline]) -> list[str]:
    """For lists with no subtitles, where one model from two providers must be told apart."""
    titles = [numbered_title(timeline) for timeline in timelines]
    for tell in (attrgetter("provider_title"), attrgetter("protocol")):
        tells = defaultdict(set)
        for timeline, title in zip(timelines, titles, strict=True):
            tells[title].add(tell(timeline))
        titles = [
            f"{tell(timeline)} · {title}" if len(tells[title]) > 1 else title
            for timeline, title in zip(timelines, titles, strict=True)
        ]
    return titles
