"""What writers are given. Withholding happens here, so that no writer can forget it."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from tpsgui.bench.analysis import Analysis, analyse
from tpsgui.bench.analysis.locations import place_names
from tpsgui.bench.results import Results

ReadTexts = Callable[[], Iterator[tuple[str, str, str]]]
"""Gives each sample's prompt, answer and reasoning, in order."""

WITHHELD = "[withheld]"


@dataclass(frozen=True)
class Run:
    analysis: Analysis
    texts: ReadTexts
    location: str
    """Never empty, and unlike that of any other run in the report."""
    withheld: bool


def _hidden(text: str | None) -> str:
    return WITHHELD if text else ""


def _without_text(results: Results) -> Results:
    """Extra JSON and servers' error messages go too, as either can quote a prompt."""
    plan, workload, checks = results.plan, results.plan.workload, results.plan.checks
    plan = replace(
        plan,
        lanes=[
            replace(lane, extra=dict.fromkeys(lane.extra, WITHHELD)) for lane in plan.plan_lanes
        ],
        workload=replace(
            workload,
            prompt=_hidden(workload.prompt),
            prompts=_hidden(workload.prompts),
            system=_hidden(workload.system),
        ),
        checks=checks
        and replace(checks, contains=_hidden(checks.contains), pattern=_hidden(checks.pattern)),
    )
    samples = [replace(s, error=WITHHELD) if s.error else s for s in results.samples]
    return replace(results, plan=plan, samples=samples)


def _run(results: Results, texts: ReadTexts, location: str, withhold: bool) -> Run:
    if not (withhold or results.private):
        return Run(analyse(results), texts, location, withheld=False)
    nothing = (WITHHELD, WITHHELD, WITHHELD)
    return Run(
        analyse(_without_text(results)),
        lambda: itertools.repeat(nothing, len(results.samples)),
        location,
        withheld=True,
    )


def prepare(runs: Sequence[tuple[Results, ReadTexts]], withhold: bool) -> list[Run]:
    locations = place_names([results for results, _ in runs])
    return [_run(*run, place, withhold) for run, place in zip(runs, locations, strict=True)]
