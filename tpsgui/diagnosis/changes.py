"""Before and after: what changed between two diagnoses of a lane."""

from dataclasses import dataclass

from tpsgui.diagnosis.findings import DiagnosisFindings, LaneFindings
from tpsgui.diagnosis.verdict import Cause
from tpsgui.model.plan import PlanLane
from tpsgui.model.run import Run
from tpsgui.providers.provider import DEMO


@dataclass(frozen=True)
class LaneChange:
    earlier: Run
    before: LaneFindings
    fixed: list[Cause]
    """Causes that are now ruled out. One that could not be checked again is not among them."""
    new: list[Cause]
    """Those that were ruled out before."""


def _is_same(one: PlanLane, other: PlanLane) -> bool:
    """A fix may change a lane's settings, or, under the same label, its address."""

    def identity(planned: PlanLane) -> str:
        is_demo = planned.as_lane().provider == DEMO  # its settings are in its model's name
        return planned.lane.partition(":")[0] if is_demo else planned.lane

    return identity(one) == identity(other) or bool(one.label and one.label == other.label)


def same_lanes(old: Run, new: Run) -> dict[int, int]:
    """By the new run's lane, the old run's. A lane that has not changed at all comes first."""
    olds, pairs = dict(enumerate(old.plan.plan_lanes)), dict[int, int]()
    for fits in (PlanLane.__eq__, _is_same):
        for number, lane in enumerate(new.plan.plan_lanes):
            found = next((n for n, each in olds.items() if fits(each, lane)), None)
            if number not in pairs and found is not None:
                pairs[number] = found
                del olds[found]
    return pairs


def changes_between(old: DiagnosisFindings, new: DiagnosisFindings) -> dict[int, LaneChange]:
    """By the new one's lane. Two diagnoses of one lane each are compared whatever the lanes."""
    pairs = {0: 0} if len(old.lanes) == len(new.lanes) == 1 else same_lanes(old.run, new.run)
    changes = {}
    for number, earlier in pairs.items():
        before, after = old.lanes[earlier], new.lanes[number]
        if before.checks and after.checks:
            both = list(zip(before.checks.all, after.checks.all, strict=True))
            changes[number] = LaneChange(
                old.run,
                before,
                [was.cause for was, now in both if was.is_cause and now.standing == "ruled_out"],
                [now.cause for was, now in both if now.is_cause and was.standing == "ruled_out"],
            )
    return changes
