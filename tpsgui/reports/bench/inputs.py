"""What writers are given. Withholding happens here, so that no writer can forget it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tpsgui.analysis.findings import Findings
from tpsgui.decision.decision import Decision, decide
from tpsgui.drawing.theme import LIGHT, Theme
from tpsgui.measure.events import Finish, Headers
from tpsgui.model.plan import Plan
from tpsgui.model.redaction import without_folders
from tpsgui.model.results import Results
from tpsgui.reports.formats import OnProgress
from tpsgui.store.saved_run import SavedRun
from tpsgui.store.settings import Settings, settings_file
from tpsgui.wording.bench.naming import place_names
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
class ReportRun:
    findings: Findings
    texts: ReadTexts
    location: str
    """Never empty, and unlike that of any other run in the report."""
    withheld: bool
    """Its texts hold no prompt, expected answer or reply."""


@dataclass(frozen=True)
class BenchReport:
    decision: Decision
    runs: list[ReportRun]
    theme: Theme

    @property
    def simulated(self) -> bool:
        return any(each.simulated for each in self.decision.contest.everyone)


def source_of(saved: SavedRun, hides_file: bool, progress: OnProgress) -> ReportSource:
    """`hides_file` leaves out a prompt file's text, and the replies and errors that can quote it.

    Such a file often holds customers' messages. The plan is the user's own, and stays.
    """
    plan = saved.run.plan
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
        prompt, (reasoning, answer) = timeline.first_step.prompt.last_turn_text, timeline.texts()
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


def report_of(sources: Sequence[ReportSource]) -> BenchReport:
    runs = [replace(each.results, plan=without_folders(each.results.plan)) for each in sources]
    decision = decide(*runs)
    parts = zip(sources, decision.contest.runs, place_names(runs), strict=True)
    reported = [ReportRun(found, each.texts, place, each.withheld) for each, found, place in parts]
    return BenchReport(decision, reported, _theme(runs[0].plan))
