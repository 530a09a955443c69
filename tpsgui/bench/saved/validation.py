"""What a benchmark from elsewhere must be like, beyond its types. Faults are ValueErrors."""

from msgspec.structs import replace

from tpsgui.bench.plans import layout
from tpsgui.bench.plans.checks import CHECK_KEYS
from tpsgui.bench.plans.plan_file import checked
from tpsgui.bench.results import Heading
from tpsgui.bench.saved.records import Request
from tpsgui.measure.events import End
from tpsgui.store.text import one_line
from tpsgui.store.validation import check_date, check_timeline, checked_id, require
from tpsgui.system.errors import UserError

_YEAR_3000_S = 32_503_680_000


def checked_heading(heading: Heading) -> Heading:
    run_id = checked_id(heading.id, "its id")
    try:
        plan = checked(heading.plan)
    except UserError as error:
        raise ValueError(f"its plan is wrong: {str(error).rstrip('.')}") from None
    check_date(heading.created_at)
    require(len(heading.lanes) == len(plan.lanes), "its lanes are not those of its plan")
    labels = {lane.label for lane in heading.lanes}
    require(len(labels) == len(heading.lanes), "two lanes have one label")
    for lane, planned in zip(heading.lanes, plan.plan_lanes, strict=True):
        is_demo = planned.as_lane().provider == "demo"
        require(lane.simulated or not is_demo, "a demo is not marked simulated")
    return replace(heading, id=run_id, location=one_line(heading.location))


def check_request(request: Request, heading: Heading, bodies: int) -> None:
    timeline = request.timeline
    require(layout.holds(heading.plan, request.slot), "the plan has no such request")
    check_timeline(timeline, heading.private)
    lane, end = heading.lanes[request.slot.lane], timeline.events[-1]
    same_lane = (timeline.label, timeline.simulated) == (lane.label, lane.simulated)
    require(same_lane, "the timeline is another lane's")
    require(isinstance(end, End) and end.status != "cancelled", "it did not run to its end")
    require(heading.private or 0 <= request.body < bodies, "its prompt is missing")
    require(0 <= request.attempted_s < _YEAR_3000_S, "its time is out of range")
    require(set(request.failed_checks) <= set(CHECK_KEYS), "it failed an unknown check")
