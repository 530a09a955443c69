"""What writers are given. Withholding happens here, so that no writer can forget it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tpsgui.bench.analysis import Analysis, analyse
from tpsgui.bench.analysis.locations import place_names
from tpsgui.drawing.theme import LIGHT, Theme
from tpsgui.model.plan import Plan
from tpsgui.model.redaction import run_without_text, without_folders
from tpsgui.model.results import Results
from tpsgui.store.settings import Settings, settings_file


class Texts(NamedTuple):
    """What a report needs of a request beyond its figures."""

    prompt: str
    answer: str
    reasoning: str
    calls: str = ""
    expected: str = ""
    request_id: str = ""
    finish_reason: str = ""
    finish_kind: str = ""


ReadTexts = Callable[[], Iterator[Texts]]
"""Gives those of each sample, in order."""

WITHHELD = "[withheld]"


@dataclass(frozen=True)
class Run:
    analysis: Analysis
    texts: ReadTexts
    location: str
    """Never empty, and unlike that of any other run in the report."""
    withheld: bool
    theme: Theme


def _without_text(results: Results) -> Results:
    """Servers' error messages go too, as they can quote a prompt, and so does its file's name."""
    plan = run_without_text(results).plan
    workload = replace(plan.workload, prompts=plan.workload.prompts and WITHHELD)
    samples = [replace(s, error=WITHHELD) if s.error else s for s in results.samples]
    return replace(results, plan=replace(plan, workload=workload), samples=samples)


def _withheld(texts: Texts) -> Texts:
    """The request id stays, for a vendor to check. A finish reason can quote a stop sequence."""
    return Texts(
        WITHHELD, WITHHELD, WITHHELD, request_id=texts.request_id, finish_reason=texts.finish_kind
    )


def _theme(plan: Plan) -> Theme:
    # Not `load`, which would set a damaged file aside with nobody to tell.
    with suppress(OSError, ValueError, RecursionError):
        settings = msgspec.json.decode(settings_file(print).path.read_bytes(), type=Settings)
        return LIGHT.with_lane_colours(settings.colours_for(plan.plan_lanes))
    return LIGHT


def _run(results: Results, texts: ReadTexts, location: str, withhold: bool) -> Run:
    results = replace(results, plan=without_folders(results.plan))
    theme = _theme(results.plan)
    if not (withhold or results.private):
        return Run(analyse(results), texts, location, False, theme)
    analysis = analyse(_without_text(results))
    return Run(analysis, lambda: map(_withheld, texts()), location, True, theme)


def prepare(runs: Sequence[tuple[Results, ReadTexts]], withhold: bool) -> list[Run]:
    locations = place_names([results for results, _ in runs])
    return [_run(*run, place, withhold) for run, place in zip(runs, locations, strict=True)]
