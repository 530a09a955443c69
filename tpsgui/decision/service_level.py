"""The third test: whether a vendor meets the SLO at every stage that counts, in every location."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.slo import Miss, meets
from tpsgui.decision.contest import Contest, Entrant, LaneInRun, peak_rate
from tpsgui.decision.ruling import Ruling, Rulings, TestOutcome
from tpsgui.model.stages import Stage

SloVerdict = Literal["met", "missed", "spoiled", "untimed", "too_few"]
_OUTCOMES: dict[SloVerdict, TestOutcome] = {"met": "pass", "missed": "fail"}


@dataclass(frozen=True)
class AtStage:
    """The stage that decides the test, which for a pass is the heaviest."""

    verdict: SloVerdict
    cell: Cell
    run: int
    usual_miss: Miss | Literal["quota"] | None = None
    only_at_peak: bool = False
    """It missed, but did well enough at the lightest stage."""
    servers: int | None = None
    """How many it needs to meet the SLO at the peak, if it is paid by the hour."""


@dataclass(frozen=True)
class NotRun:
    """It was stopped or set aside before a stage that counts."""

    stage: Stage | None
    run: int


@dataclass(frozen=True)
class NoSlo:
    pass


SloReason = AtStage | NotRun | NoSlo


def held_rate(entry: LaneInRun) -> float | None:
    """Of a server that shares the peak: the highest rate that it kept to the SLO."""
    if not entry.judged or any(not c.slo or c.slo.result == "missed" for c in entry.judged):
        return None
    return min(cell.stage.load for cell in entry.judged)


def servers_for(peak: float, held: float) -> int:
    return max(1, math.ceil(peak / held - 1e-6))


def _spoiled_above(entry: LaneInRun, cell: Cell) -> Cell | None:
    """A heavier stage that might have passed, and so have needed fewer servers."""
    above = (
        each
        for each in entry.findings.sweeps[entry.lane, cell.stage.input_length]
        if each.stage.load > cell.stage.load
    )
    nearest = next(above, None)
    return nearest if nearest and nearest.slo and nearest.slo.spoiled else None


def _at_stage(entry: LaneInRun, cell: Cell) -> AtStage:
    if entry.shares_the_peak and cell.slo_status == "pass":
        cell = _spoiled_above(entry, cell) or cell
    found = cell.slo
    assert found
    if found.spoiled:
        return AtStage("spoiled", cell, entry.run)
    if found.status == "fail":
        is_refused = 2 * cell.errors["rate_limit"] > cell.requests - found.met
        lightest = entry.cells[0].slo
        return AtStage(
            "missed",
            cell,
            entry.run,
            "quota" if is_refused else next(iter(found.missed), None),
            only_at_peak=bool(lightest and lightest.result != "missed"),
        )
    if found.status != "pass":
        return AtStage("untimed" if found.untimed else "too_few", cell, entry.run)
    peak, held = peak_rate(entry.findings), held_rate(entry)
    servers = servers_for(peak, held) if entry.shares_the_peak and peak and held else None
    return AtStage("met", cell, entry.run, servers=servers)


def _gravity(found: AtStage) -> tuple[float, ...]:
    assert found.cell.slo
    rank = {"met": 0, "spoiled": 2, "missed": 3}.get(found.verdict, 1)
    stage = found.cell.stage
    return rank, found.servers or 0, stage.input_length or 0, stage.load, -found.cell.slo.share


def _not_run(entry: LaneInRun) -> NotRun | None:
    level, lengths = entry.needed_level, entry.findings.plan.input_lengths
    if level and entry.findings.complete and all(cell.stage.load < level for cell in entry.cells):
        return NotRun(entry.findings.load.stage(level, lengths[-1]), entry.run)
    return NotRun(None, entry.run) if entry.was_set_aside or not entry.cells else None


def ruling_for(contest: Contest, entrant: Entrant) -> Ruling[SloReason]:
    slo, nothing = contest.terms.slo, contest.requests()
    if slo is None:
        return Ruling("not_tested", NoSlo(), nothing, nothing)
    stages = [_at_stage(entry, cell) for entry in entrant.entries for cell in entry.judged]
    found = max(stages, key=_gravity, default=None)
    if found is None or found.verdict != "missed":
        for missing in filter(None, map(_not_run, entrant.entries)):
            return Ruling("undecided", missing, nothing, nothing)
    assert found and found.cell.slo
    samples = found.cell.samples
    return Ruling(
        _OUTCOMES.get(found.verdict, "undecided"),
        found,
        contest.requests(samples),
        contest.requests(sample for sample in samples if meets(slo, sample) is False),
        None if found.verdict in ("spoiled", "untimed") else found.cell.slo.share,
        "fair_run" if found.verdict == "spoiled" else None,
    )


def rule(contest: Contest, earlier: Mapping[str, Rulings]) -> dict[str, Ruling[SloReason]]:
    return {entrant.label: ruling_for(contest, entrant) for entrant in contest.entrants}
