"""What writers are given. Withholding happens here, so that no writer can forget it."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from tpsgui.bench.analysis import Analysis, analyse
from tpsgui.bench.analysis.locations import place_names
from tpsgui.model.redaction import run_without_text, without_folders
from tpsgui.model.results import Results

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


def _without_text(results: Results) -> Results:
    """Servers' error messages go too, as they can quote a prompt, and so does its file's name."""
    plan = run_without_text(results).plan
    workload = replace(plan.workload, prompts=plan.workload.prompts and WITHHELD)
    samples = [replace(s, error=WITHHELD) if s.error else s for s in results.samples]
    return replace(results, plan=replace(plan, workload=workload), samples=samples)


def _run(results: Results, texts: ReadTexts, location: str, withhold: bool) -> Run:
    results = replace(results, plan=without_folders(results.plan))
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
