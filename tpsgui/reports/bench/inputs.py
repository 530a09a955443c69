"""What writers are given. Withholding happens here, so that no writer can forget it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tpsgui.bench.analysis import Analysis, analyse
from tpsgui.bench.analysis.locations import place_names
from tpsgui.drawing.theme import LIGHT, Theme
from tpsgui.measure.events import Finish, Headers
from tpsgui.model.plan import Plan
from tpsgui.model.redaction import without_folders
from tpsgui.model.repricing import repriced_plan
from tpsgui.model.results import Results
from tpsgui.reports.formats import OnProgress
from tpsgui.store.saved_run import SavedRun
from tpsgui.store.settings import Settings, settings_file
from tpsgui.wording.call_text import calls_text, expected_text
from tpsgui.wording.facts import request_id

WITHHELD = "[withheld]"
_TEXTS_PER_UPDATE = 100


class Texts(NamedTuple):
    """What a report needs of a request beyond its figures."""

    prompt: str
    answer: str
    reasoning: str
    calls: str = ""
    expected: str = ""
    request_id: str = ""
    finish_reason: str = ""


ReadTexts = Callable[[], Iterator[Texts]]
"""Gives those of each sample, in order."""


class ReportSource(NamedTuple):
    results: Results
    texts: ReadTexts
    withheld: bool = False


@dataclass(frozen=True)
class Run:
    analysis: Analysis
    texts: ReadTexts
    location: str
    """Never empty, and unlike that of any other run in the report."""
    withheld: bool
    """Its texts hold no prompt, expected answer or reply."""
    theme: Theme


def source_of(saved: SavedRun, hides_file: bool, progress: OnProgress) -> ReportSource:
    """`hides_file` leaves out a prompt file's text, and the replies and errors that can quote it.

    Such a file often holds customers' messages. The plan is the user's own, and stays.
    """
    plan = repriced_plan(saved.run)
    shown = saved.without_text() if hides_file and plan.workload.prompts else saved
    results = replace(shown.results(), plan=plan, private=saved.run.private)
    return ReportSource(
        results, lambda: _texts(shown, len(results.samples), progress), shown.run.private
    )


def _texts(saved: SavedRun, count: int, progress: OnProgress) -> Iterator[Texts]:
    # A run that is under way has saved more since it was counted.
    for index, outcome in enumerate(islice(saved.outcomes(), count)):
        if index % _TEXTS_PER_UPDATE == 0:
            progress(index / count)
        timeline = outcome.timeline
        prompt, (reasoning, answer) = timeline.prompt.last_turn_text, timeline.texts()
        calls = calls_text(timeline)
        if saved.run.private:
            prompt, answer, reasoning, calls = WITHHELD, WITHHELD, WITHHELD, ""
        expected = expected_text(saved.expected(outcome.request.case))
        headers = next((e.headers for e in timeline.events if isinstance(e, Headers)), {})
        finish = next((e.reason for e in reversed(timeline.events) if isinstance(e, Finish)), "")
        yield Texts(prompt, answer, reasoning, calls, expected, request_id(headers), finish)


def _theme(plan: Plan) -> Theme:
    # Not `load`, which would set a damaged file aside with nobody to tell.
    with suppress(OSError, ValueError, RecursionError):
        settings = msgspec.json.decode(settings_file(print).path.read_bytes(), type=Settings)
        return LIGHT.with_lane_colours(settings.colours_for(plan.plan_lanes))
    return LIGHT


def _run(source: ReportSource, location: str) -> Run:
    results = replace(source.results, plan=without_folders(source.results.plan))
    return Run(analyse(results), source.texts, location, source.withheld, _theme(results.plan))


def prepare(sources: Sequence[ReportSource]) -> list[Run]:
    return list(map(_run, sources, place_names([source.results for source in sources])))
