"""What a lane is called on screen."""

from tpsgui.demo.pace import script
from tpsgui.measure.snapshot import Snapshot
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.providers.catalog import DEMO


def lane_title(lane: Lane) -> str:
    demo_type = script().types.get(lane.model.partition(":")[0]) if lane.provider == DEMO else None
    return lane.label or (demo_type.title if demo_type else lane.model)


def lane_subtitle(lane: Snapshot) -> str:
    timeline = lane.timeline
    upstream = lane.tally.detail.upstream
    parts = (
        "Simulated" if timeline.simulated else timeline.provider_title,
        "demo provider" if timeline.simulated else "",
        upstream and f"served by {upstream}",
        timeline.lane.model if timeline.lane.label and not timeline.simulated else "",
        timeline.lane.note,
    )
    return " · ".join(filter(None, parts))


def full_title(timeline: Timeline) -> str:
    """For lists, where no subtitle says that a lane is simulated."""
    return lane_title(timeline.lane) + (" (simulated)" if timeline.simulated else "")
