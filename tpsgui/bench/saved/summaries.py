"""A benchmark as lists show it, and search finds it."""

import msgspec

from tpsgui.bench.plans.layout import planned_requests
from tpsgui.bench.results import Heading, RunState
from tpsgui.bench.saved.packing import state_of
from tpsgui.store.bench_rows import RunRow
from tpsgui.store.text import folded


class RunSummary(msgspec.Struct, frozen=True):
    id: str
    created_at: str
    title: str
    location: str
    state: RunState
    done: int
    planned: int
    failed: int
    simulated: bool
    lane_labels: tuple[str, ...]
    private: bool
    imported: bool
    """It was measured elsewhere, so it cannot be resumed here."""


def fits(heading: Heading, search: str, provider: str, model: str) -> bool:
    lanes = [lane.as_lane() for lane in heading.plan.plan_lanes]
    texts = [heading.title, heading.location, heading.plan.workload.prompt]
    text = folded(" ".join(texts + [f"{lane.spec} {lane.label} {lane.note}" for lane in lanes]))
    return all(word in text for word in folded(search).split()) and any(
        provider in ("", lane.provider) and model in ("", lane.model) for lane in lanes
    )


def summary_of_run(row: RunRow, heading: Heading) -> RunSummary:
    return RunSummary(
        heading.id,
        heading.created_at,
        heading.title,
        heading.location,
        state_of(row),
        row.done,
        planned_requests(heading.plan),
        row.failed,
        any(lane.simulated for lane in heading.lanes),
        tuple(lane.label for lane in heading.lanes),
        heading.private,
        bool(row.imported),
    )
