"""What a reader should know before trusting a run. Money and answers come before timing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from tpsgui.analysis.caching import lacks_cached_price
from tpsgui.analysis.cells import Cell
from tpsgui.analysis.dependence import rounds_in
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import STANDARD_SPEED, was_cut_by_us
from tpsgui.analysis.pairs import has_expected
from tpsgui.analysis.slo import was_interrupted
from tpsgui.decision.contest import LaneInRun, peak_rate
from tpsgui.decision.costs import servers_of
from tpsgui.decision.decision import Decision
from tpsgui.decision.differences import term_changes
from tpsgui.decision.serves import terse_cells
from tpsgui.measure.figures import HIT_CEILING
from tpsgui.model.results import Sample
from tpsgui.model.stages import Stage

_FEW_ROUNDS = 20
_DOWN = ("connection", "server", "cut", "timeout", "tls", "bad_response")
_FAILURES_IN_AN_OUTAGE = 3
_SPLIT_ROUND_S = 5.0
_SHORT_OF_CONCURRENCY = 0.7


class Doubt(Enum):
    """In the order told."""

    SIMULATED = auto()
    UNFINISHED = auto()
    TERMS_CHANGED = auto()
    PEAK_NOT_TESTED = auto()
    CUT_BY_CEILING = auto()
    NO_CACHED_PRICE = auto()
    SERVERS_PROJECTED = auto()
    SERVER_LIMIT_UNKNOWN = auto()
    ONE_SERVER = auto()
    TERSE = auto()
    WRONG_AT_LIMIT = auto()
    UNUSABLE = auto()
    FAILURES = auto()
    SET_ASIDE = auto()
    OUTAGE = auto()
    UNPRICED = auto()
    COSTS_ESTIMATED = auto()
    SKIPPED_PASSES = auto()
    LIGHT_LOAD = auto()
    INTERRUPTED = auto()
    STOPPED_EARLY = auto()
    BOTTLENECK = auto()
    RATE_LIMITS = auto()
    SHORT_OF_CONCURRENCY = auto()
    UNJUDGED = auto()
    TOKENS_ESTIMATED = auto()
    SPLIT_ROUNDS = auto()
    FEW_ROUNDS = auto()
    EXACT_REPEATS = auto()
    TOOK_TURNS = auto()
    ONE_PLACE = auto()
    SCOPE_OF_THE_CHECK = auto()
    WARNING = auto()
    GRADED = auto()
    NOT_GRADED = auto()


_ABOUT_SOUNDNESS = (
    Doubt.WRONG_AT_LIMIT,
    Doubt.FAILURES,
    Doubt.SET_ASIDE,
    Doubt.OUTAGE,
    Doubt.SCOPE_OF_THE_CHECK,
)
_MOST_ON_PAGE_ONE = 3


@dataclass(frozen=True)
class Caveat:
    doubt: Doubt
    lanes: Sequence[int] = ()
    count: int = 0
    """Of requests, rounds or passes."""
    stages: Sequence[Stage] = ()
    """If the doubt is about single stages, the stage of each of `lanes`."""
    codes: Sequence[str] = ()
    """A warning's, or the keys of the terms that were changed."""
    span_s: tuple[float, float] | None = None
    """In Unix time."""


def _about(doubt: Doubt, some: Iterable[Sample | Cell], count: int = 0) -> Iterator[Caveat]:
    if lanes := sorted({each.lane for each in some}):
        yield Caveat(doubt, lanes, count)


def _of_samples(doubt: Doubt, run: Findings, holds: Callable[[Sample], object]) -> Iterator[Caveat]:
    found = list(filter(holds, run.results.samples))
    return _about(doubt, found, len(found))


def _is_wrong_at_limit(sample: Sample) -> bool:
    """The request's own limit, and not a lower one of the vendor's."""
    warnings = sample.figures.warnings
    return sample.correct is False and "hit_token_limit" in warnings and "cut_short" not in warnings


def _short_of_concurrency(cell: Cell) -> bool:
    achieved = cell.achieved_concurrency
    return achieved is not None and achieved < _SHORT_OF_CONCURRENCY * cell.stage.concurrency


_OF_SAMPLES: dict[Doubt, Callable[[Sample], object]] = {
    Doubt.CUT_BY_CEILING: was_cut_by_us,
    Doubt.NO_CACHED_PRICE: lacks_cached_price,
    Doubt.WRONG_AT_LIMIT: _is_wrong_at_limit,
    Doubt.FAILURES: lambda sample: sample.figures.status != "ok",
}
_OF_CELLS: dict[Doubt, Callable[[Cell], object]] = {
    Doubt.UNUSABLE: lambda cell: cell.unusable > cell.errors.total(),
    Doubt.COSTS_ESTIMATED: lambda cell: cell.cost and cell.cost.is_estimate,
    Doubt.BOTTLENECK: lambda cell: cell.client_bottleneck and not cell.load_was_light,
    Doubt.RATE_LIMITS: lambda cell: cell.errors["rate_limit"] and cell.stage.concurrency > 1,
    Doubt.SHORT_OF_CONCURRENCY: _short_of_concurrency,
    Doubt.UNJUDGED: lambda cell: cell.slo and cell.slo.undecided,
    Doubt.TOKENS_ESTIMATED: lambda cell: cell.distributions[STANDARD_SPEED].estimate,
}


def _doubt_about_servers(entry: LaneInRun) -> Doubt:
    if not entry.shares_the_peak:
        return Doubt.ONE_SERVER
    servers = servers_of(entry)
    return (
        Doubt.SERVER_LIMIT_UNKNOWN if servers and servers.may_hold_more else Doubt.SERVERS_PROJECTED
    )


def _of_terms(run: Findings, entries: Sequence[LaneInRun]) -> Iterator[Caveat]:
    terms = run.results.terms
    if changed := [each.setting for each in term_changes(run.results)]:
        yield Caveat(Doubt.TERMS_CHANGED, codes=changed)
    if (peak_rate(run) or 0) > 1.001 * (run.load.peak_rate or 0):
        yield Caveat(Doubt.PEAK_NOT_TESTED)
    hourly = defaultdict(list)
    for entry in entries:
        if entry.usd_per_hour is not None:
            hourly[_doubt_about_servers(entry)].append(entry.lane)
    yield from (Caveat(doubt, lanes) for doubt, lanes in hourly.items())
    by_token = (cell for cell in run.cells if cell.lane not in terms.usd_per_hour)
    yield from _about(Doubt.UNPRICED, (c for c in by_token if c.successes and c.cost is None))


def _outage(lane: int, samples: list[Sample]) -> Iterator[Caveat]:
    """The most failures in a row, on a lane that also had successes."""
    ordered = sorted(samples, key=lambda sample: sample.started_s)
    spells = (
        list(each) for down, each in groupby(ordered, lambda s: s.error_kind in _DOWN) if down
    )
    longest = max(spells, key=len, default=[])
    if len(longest) >= _FAILURES_IN_AN_OUTAGE and not all(s.error_kind for s in samples):
        later = (s for s in ordered if s.started_s > longest[-1].started_s and not s.error_kind)
        span_s = longest[0].started_s, next(later, longest[-1]).started_s
        yield Caveat(Doubt.OUTAGE, [lane], len(longest), span_s=span_s)


def _of_stages(run: Findings) -> Iterator[Caveat]:
    def was_stopped(cell: Cell) -> bool:
        is_short = run.complete and cell.requests < run.load.size(cell.stage)
        return is_short and not any(each.lane == cell.lane for each in run.results.set_aside)

    befell: dict[Doubt, Callable[[Cell], bool]] = {
        Doubt.LIGHT_LOAD: lambda cell: cell.load_was_light,
        Doubt.INTERRUPTED: lambda cell: was_interrupted(cell.samples),
        Doubt.STOPPED_EARLY: lambda cell: run.load.spares_requests and was_stopped(cell),
    }
    for doubt, holds in befell.items():
        if cells := list(filter(holds, run.cells)):
            yield Caveat(doubt, [c.lane for c in cells], stages=[c.stage for c in cells])


def _split_rounds(run: Findings) -> int:
    """Rounds whose lanes should have left together, and did not."""
    starts_s = defaultdict(list)
    for sample in run.results.samples:
        if sample.concurrency == 1 and not run.plan.one_at_a_time:
            starts_s[sample.repeat, sample.input_length, sample.round].append(sample.started_s)
    return sum(max(each) - min(each) > _SPLIT_ROUND_S for each in starts_s.values())


def _of_the_run(run: Findings) -> Iterator[Caveat]:
    results, plan, samples = run.results, run.plan, run.results.samples
    repeats = len({(sample.lane, sample.case) for sample in samples}) < len(samples)
    is_graded = any(map(has_expected, samples))
    has_votes = bool(run.ballots.by_people or run.ballots.by_judge)
    counts = {
        Doubt.SIMULATED: any(lane.simulated for lane in results.lanes),
        Doubt.UNFINISHED: not run.complete,
        Doubt.EXACT_REPEATS: repeats and plan.workload.cache_mode == "exact",
        Doubt.SKIPPED_PASSES: results.skipped_passes,
        Doubt.SPLIT_ROUNDS: _split_rounds(run),
        Doubt.TOOK_TURNS: plan.one_at_a_time,
        Doubt.ONE_PLACE: plan.schedule is None,
        Doubt.SCOPE_OF_THE_CHECK: bool(plan.workload.suite),
        Doubt.GRADED: is_graded,
        Doubt.NOT_GRADED: not (is_graded or has_votes),
    }
    return (Caveat(doubt, count=0 if n is True else n) for doubt, n in counts.items() if n)


def caveats_of(run: Findings) -> list[Caveat]:
    entries = [LaneInRun(run, 0, lane) for lane in range(len(run.results.lanes))]
    found = [*_of_the_run(run), *_of_terms(run, entries), *_of_stages(run)]
    for doubt, sample_has in _OF_SAMPLES.items():
        found += _of_samples(doubt, run, sample_has)
    for doubt, cell_has in _OF_CELLS.items():
        found += _about(doubt, (cell for cell in run.cells if cell_has(cell)))
    for entry in entries:
        if passes := sum(each.lane == entry.lane for each in run.results.set_aside):
            found.append(Caveat(Doubt.SET_ASIDE, [entry.lane], passes))
        found += _outage(entry.lane, entry.samples)
    found += _about(Doubt.TERSE, terse_cells(run, run.common_cells))
    if few := [cell for cell in run.cells if rounds_in(cell.samples) < _FEW_ROUNDS]:
        found += _about(Doubt.FEW_ROUNDS, few, min(rounds_in(cell.samples) for cell in few))
    for code, count in sum((cell.warnings for cell in run.cells), Counter[str]()).most_common():
        if code != HIT_CEILING:
            lanes = sorted({cell.lane for cell in run.cells if cell.warnings[code]})
            found.append(Caveat(Doubt.WARNING, lanes, count, codes=[code]))
    return sorted(found, key=lambda caveat: caveat.doubt.value)


@dataclass(frozen=True)
class PlacedCaveat:
    caveat: Caveat
    runs: list[int]
    """Those that it holds for."""


def all_caveats(decision: Decision) -> list[PlacedCaveat]:
    runs, found = decision.contest.runs, list[PlacedCaveat]()
    same_lanes = len({tuple(lane.label for lane in run.results.lanes) for run in runs}) == 1
    for number, run in enumerate(runs):
        for caveat in caveats_of(run):
            twins = (e for e in found if e.caveat == caveat and (same_lanes or not caveat.lanes))
            if twin := next(twins, None):
                twin.runs.append(number)
            elif len(runs) == 1 or caveat.doubt is not Doubt.ONE_PLACE:
                found.append(PlacedCaveat(caveat, [number]))
    return sorted(found, key=lambda each: each.caveat.doubt.value)


def main_caveats(decision: Decision, caveats: Sequence[PlacedCaveat]) -> list[PlacedCaveat]:
    """The gravest, without those that concern only vendors that failed anyway."""
    failed = {vendor.label for vendor in decision.vendors if vendor.outcome == "fail"}
    terms = decision.contest.terms
    speed_counts = terms.prefer == "speed" or (terms.slo and terms.slo.tokens_per_s)

    def matters(each: PlacedCaveat) -> bool:
        if decision.contest.is_check:
            return each.caveat.doubt in _ABOUT_SOUNDNESS
        if "too_short" in each.caveat.codes and not speed_counts:
            return False
        lanes = decision.contest.runs[each.runs[0]].results.lanes
        labels = {lanes[lane].label for lane in each.caveat.lanes}
        return each.caveat.doubt is not Doubt.SIMULATED and not (labels and labels <= failed)

    return list(filter(matters, caveats))[:_MOST_ON_PAGE_ONE]
