"""A diagnosis's findings, as `--json` prints them."""

import dataclasses

from tpsgui.diagnosis.changes import LaneChange, changes_between
from tpsgui.diagnosis.findings import DiagnosisFindings, LaneFindings
from tpsgui.wording.diagnosis.page import lane_pages


def diagnosis_json(
    found: DiagnosisFindings, earlier: DiagnosisFindings | None
) -> dict[str, object]:
    run, changes = found.run, changes_between(earlier, found) if earlier else {}
    slowed = [run.lanes[each.lane].label for each in found.sharing if each.is_slowed]
    lanes = [
        {"lane": described.label, "simulated": described.simulated, "headline": page.headline}
        | _lane(lane)
        | {"before": _before(changes[lane.lane]) if lane.lane in changes else None}
        for lane, described, page in zip(
            found.lanes, run.lanes, lane_pages(found, None), strict=True
        )
    ]
    return {
        "id": run.id,
        "state": found.state,
        "spent_usd": found.spent_usd,
        "lanes": lanes,
        "slow_each_other": slowed if found.sharing else None,
    }


def _lane(lane: LaneFindings) -> dict[str, object]:
    checks = lane.checks
    return {
        "causes": [each.cause for each in lane.causes],
        "suspected": [each.cause for each in lane.causes if each.standing == "suspected"],
        "streams_before_queueing": checks and checks.queueing.streams,
        "prefill_tokens_per_s": checks and checks.prefill.tokens_per_s,
        "caches": checks and checks.prefill.caches,
        "total_s": checks and lane.total_s,
        "first_answer_s": lane.first_answer_s,
        "parts_s": dict(lane.parts_s),
        "checks": dataclasses.asdict(checks) if checks else {},
        "requests": lane.requests,
        "failed": lane.failed,
        "error": lane.error,
    }


def _before(change: LaneChange) -> dict[str, object]:
    before = change.before
    return {
        "id": change.earlier.id,
        "causes": [each.cause for each in before.causes],
        "fixed": change.fixed,
        "new": change.new,
        "total_s": before.total_s,
        "first_answer_s": before.first_answer_s,
    }
