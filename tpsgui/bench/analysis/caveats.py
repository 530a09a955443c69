"""What a reader should know before trusting the figures, the gravest first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import groupby
from statistics import median

from tpsgui.bench.analysis.caching import cache_caveats
from tpsgui.bench.analysis.cells import Cell
from tpsgui.bench.analysis.findings import Findings
from tpsgui.bench.analysis.metrics import STANDARD_SPEED, rounds_in
from tpsgui.bench.analysis.slo import was_interrupted
from tpsgui.bench.analysis.trends import zone_of
from tpsgui.model.loads import load_of
from tpsgui.model.passes import repeat_count
from tpsgui.model.results import Sample
from tpsgui.text.formatting import rough_duration
from tpsgui.text.phrases import counted, listed
from tpsgui.wording.explanations import WARNINGS

SIMULATED = "Vendors marked simulated follow a script, and say nothing about any real vendor."
ONE_PLACE = "This is one run from one place. Vendors vary by hour, region and account."

_SCOPE_OF_THE_CHECK = (
    "The vendor check catches a host that is broken or cuts corners. Its cases are too easy to "
    "reveal mild quantisation, or to show which model suits your own work."
)
_FEW_ROUNDS = 20
_DOWN = ("connection", "server", "cut", "timeout", "tls", "bad_response")
_FAILURES_IN_AN_OUTAGE = 3
_TERSE_SHARE = 0.4
_SPLIT_ROUND_S = 5.0
_SHORT_OF_CONCURRENCY = 0.7
_UNFINISHED = {
    "running": "is still going",
    "interrupted": "was interrupted",
    "capped": "stopped at its spending cap",
}


def _lanes_where(findings: Findings, holds: Callable[[Cell], object]) -> str:
    lanes = sorted({cell.lane for cell in findings.cells if holds(cell)})
    if len(lanes) == len(findings.names) > 1:
        return "every vendor"
    return listed(findings.names[lane] for lane in lanes)


def terse_cells(findings: Findings, cells: list[Cell]) -> list[Cell]:
    """Those whose replies are a fraction of both what was asked for and what others wrote."""
    prose = (
        [s for s in c.samples if not s.error_kind and s.figures.call_done_s is None] for c in cells
    )
    written = [[sample.standard_output_tokens for sample in samples] for samples in prose]
    typical = [median(tokens) if tokens else None for tokens in written]
    least = _TERSE_SHARE * min(findings.plan.answer_tokens, max(filter(None, typical), default=0))
    return [cell for cell, tokens in zip(cells, typical, strict=True) if tokens and tokens < least]


def _split_rounds(findings: Findings) -> int:
    """Rounds whose lanes should have left together, and did not."""
    starts_s = defaultdict(list)
    for sample in findings.results.samples:
        if sample.concurrency == 1 and not findings.plan.one_at_a_time:
            starts_s[sample.repeat, sample.input_length, sample.round].append(sample.started_s)
    return sum(max(each) - min(each) > _SPLIT_ROUND_S for each in starts_s.values())


def _longest_outage(samples: list[Sample]) -> tuple[list[Sample], float] | None:
    """Failures in a row, on a lane that also had successes, and for how long they went on."""
    ordered = sorted(samples, key=lambda sample: sample.started_s)
    spells = [
        list(spell) for down, spell in groupby(ordered, lambda s: s.error_kind in _DOWN) if down
    ]
    longest = max(spells, key=len, default=[])
    if len(longest) < _FAILURES_IN_AN_OUTAGE or all(sample.error_kind for sample in samples):
        return None
    back = next(
        (s for s in ordered if s.started_s > longest[-1].started_s and not s.error_kind),
        longest[-1],
    )
    return longest, back.started_s - longest[0].started_s


def _interruptions(findings: Findings) -> Iterator[str]:
    results, passes = findings.results, repeat_count(findings.plan)
    if skipped := results.skipped_passes:
        yield (
            f"{skipped:,} of the schedule's {passes:,} passes were skipped, because tpsgui was "
            "closed, asleep or still busy when they were due. The figures miss those hours."
        )
    for lane, name in enumerate(findings.names):
        if aside := [each for each in results.set_aside if each.lane == lane]:
            when = f" in {len(aside):,} of {passes:,} passes" * (passes > 1)
            yield f"{name} was set aside{when} because {aside[0].reason}."
        if outage := _longest_outage([s for s in results.samples if s.lane == lane]):
            failed, length_s = outage
            began = datetime.fromtimestamp(failed[0].started_s, zone_of(results))
            yield (
                f"{name} had an outage of about {rough_duration(length_s)} from "
                f"{began:%H:%M:%S} on {began.day} {began:%b}: "
                f"{len(failed):,} requests in a row failed."
            )


def _stages(findings: Findings) -> Iterator[str]:
    """What befell single stages."""
    plan = findings.plan
    sentences: dict[str, Callable[[Cell], object]] = {
        "This computer could not keep up the load for {}, so there is no pass or fail.": (
            lambda cell: cell.load_was_light
        ),
        "The stage was interrupted for {}. Its queue emptied, so waits look shorter than usual.": (
            lambda cell: was_interrupted(cell.samples)
        ),
        "The stage was stopped early for {}, having clearly missed the SLO.": lambda cell: (
            cell.slo
            and cell.requests - cell.slo.met >= load_of(plan).misses_to_stop(cell.setting)
            and cell.requests < load_of(plan).size(cell.setting)
        ),
    }
    for sentence, holds in sentences.items():
        loads = defaultdict(list)
        for cell in filter(holds, findings.cells):
            loads[findings.names[cell.lane]].append(load_of(plan).label(cell.setting))
        if loads:
            each = (f"{name} with {listed(dict.fromkeys(at))}" for name, at in loads.items())
            yield sentence.format("; ".join(each))


def _warnings(findings: Findings) -> Iterator[str]:
    met = sum((cell.warnings for cell in findings.cells), Counter[str]())
    for code, count in met.most_common():
        title, meaning = WARNINGS.get(code, (code, ""))
        lanes = _lanes_where(findings, lambda cell: cell.warnings[code])  # noqa: B023
        requests = f"{count:,} of {counted(len(findings.results.samples), 'request')}"
        cause = meaning.partition(". ")[0]  # the remedy that follows is for single races
        yield f"{title} on {requests}, sent to {lanes}. {cause and cause + '.'}".strip()


def _hit_limit(sample: Sample) -> bool:
    """The request's own limit, and not a lower one of the vendor's."""
    warnings = sample.figures.warnings
    return "hit_token_limit" in warnings and "cut_short" not in warnings


def _short_of_concurrency(cell: Cell) -> bool:
    achieved = cell.achieved_concurrency
    return achieved is not None and achieved < _SHORT_OF_CONCURRENCY * cell.setting.concurrency


_DOUBTS: dict[str, Callable[[Cell], object]] = {
    "The measuring computer was the bottleneck for {}, so the vendor may be faster than shown.": (
        lambda cell: cell.client_bottleneck and not cell.load_was_light
    ),
    "Rate limits hit {}. Throughput leaves out time spent waiting for a limit to lift, so "
    "the account's quota may allow less.": lambda cell: (
        cell.errors["rate_limit"] and cell.setting.concurrency > 1
    ),
    "Some answers from {} were missing or failed a check.": lambda cell: (
        cell.unusable > cell.errors.total()
    ),
    "Under 70% of the planned concurrency was achieved for {}.": _short_of_concurrency,
    "Some replies from {} had no measurable speed, or a doubtful time. They count neither "
    "for nor against the SLO.": lambda cell: cell.slo and cell.slo.undecided,
    "Standard tokens are estimated (≈) for {}, as the vocabulary was not installed.": (
        lambda cell: cell.distributions[STANDARD_SPEED].estimate
    ),
    "Costs are missing for {}, as no price is known.": lambda cell: (
        cell.successes and cell.costs is None
    ),
    "Costs are estimated (≈) for {}.": lambda cell: cell.costs and cell.costs.estimate,
}


def _failures(findings: Findings) -> Iterator[str]:
    results = findings.results
    if failures := sum(cell.errors.total() for cell in findings.cells):
        lanes = _lanes_where(findings, lambda cell: cell.errors)
        yield (
            f"{failures:,} of {counted(len(results.samples), 'request')} failed, on {lanes}. "
            "Times and speeds describe only the requests that succeeded."
        )
    if cut := [s for s in results.samples if s.correct is False and _hit_limit(s)]:
        names = listed(findings.names[lane] for lane in sorted({sample.lane for sample in cut}))
        yield (
            f"{counted(len(cut), 'answer')} from {names} reached the token limit and counted as "
            "wrong. A higher limit may give more right answers."
        )


def check_caveats(findings: Findings) -> list[str]:
    """Those of `caveats` that bear on whether a host is sound, and not on its speed or cost."""
    return [*_interruptions(findings), *_failures(findings), _SCOPE_OF_THE_CHECK]


def caveats(findings: Findings) -> Iterator[str]:
    results, plan = findings.results, findings.plan
    if findings.simulated:
        yield SIMULATED
    if not findings.complete:
        yield f"The run {_UNFINISHED[results.state]}, so all figures are provisional."
    yield from _interruptions(findings)
    yield from _stages(findings)
    yield from _failures(findings)
    for sentence, holds in _DOUBTS.items():
        if lanes := _lanes_where(findings, holds):
            yield sentence.format(lanes)
    if terse := terse_cells(findings, findings.headline_cells):
        names = listed(findings.names[cell.lane] for cell in terse)
        yield f"Replies from {names} were far shorter, so they look cheaper and quicker overall."
    if split := _split_rounds(findings):
        yield f"In {counted(split, 'round')} the vendors did not start together, as after a resume."
    if few := [cell for cell in findings.cells if rounds_in(cell.samples) < _FEW_ROUNDS]:
        fewest = counted(min(rounds_in(cell.samples) for cell in few), "round")
        rough = dict.fromkeys(findings.names[cell.lane] for cell in few)
        whose = f" for {listed(rough)}" * (len(rough) < len(findings.names))
        yield f"Some figures{whose} rest on only {fewest} of requests, so they are rough."
    yield from _warnings(findings)
    yield from cache_caveats(findings)
    if plan.one_at_a_time:
        yield "Vendors took turns, so they did not meet the network at the same instant."
    if results.later_prices:
        repriced = listed(findings.names[lane] for lane in sorted(results.later_prices))
        yield f"The costs of {repriced} use prices that were entered after the run."
    if plan.schedule is None:
        yield ONE_PLACE
    if plan.workload.suite:
        yield _SCOPE_OF_THE_CHECK
    if any(sample.correct is not None for sample in results.samples):
        yield "Answers were graded against expected answers and schemas, and not for style."
        return
    checked = "checked only by simple rules" if plan.checks else "not checked"
    yield f"Speed is not quality: the answers were {checked}."
