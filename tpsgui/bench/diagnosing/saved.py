"""Reading diagnoses back from the history. Every function waits for the disk."""

from contextlib import suppress
from statistics import median

from msgspec.structs import replace

from tpsgui.diagnosis.changes import same_lanes
from tpsgui.diagnosis.findings import DiagnosisFindings, findings_of
from tpsgui.diagnosis.probes import succeeded
from tpsgui.model.plan import PlanLane
from tpsgui.model.probe import Probe
from tpsgui.store.history import History
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError

_RECENT_RUNS, _MOST_SAMPLES = 200, 1200


def saved_findings(saved: SavedRun) -> DiagnosisFindings:
    return findings_of(saved.run, saved.state, saved.outcomes(with_prompts=False))


def earlier_findings(history: History, saved: SavedRun) -> DiagnosisFindings | None:
    """Of the last finished diagnosis before it, of the same request and one of the same lanes."""
    run = saved.run
    with suppress(UserError):  # damage to another run must not hide this one
        for each in () if run.private else history.latest("diagnosis", _RECENT_RUNS):
            is_earlier = each.state == "complete" and each.run.created_s < run.created_s
            if is_earlier and each.run.plan.workload == run.plan.workload:
                found = saved_findings(each) if (pairs := same_lanes(each.run, run)) else None
                if found and any(found.lanes[lane].checks for lane in pairs.values()):
                    return found
    return None


def usual_tokens_per_s(history: History, lane: PlanLane) -> float | None:
    """In standard tokens, from the lane's earlier diagnoses."""
    speeds = []
    for saved in history.latest("diagnosis", _RECENT_RUNS // 10):
        bare = [
            replace(each, label=lane.label, note=lane.note) for each in saved.run.plan.plan_lanes
        ]
        if lane in bare:
            tries = succeeded(saved.first_samples(_MOST_SAMPLES), Probe.OWN)
            speeds += [e.figures.standard_tokens_per_s for e in tries if e.lane == bare.index(lane)]
    known = [speed for speed in speeds if speed]
    return median(known) if known else None
