"""Several runs side by side, each known by where it ran."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.caveats import ONE_PLACE
from tpsgui.bench.analysis.decision import Decision, decide
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.bench.analysis.tables import summary_of
from tpsgui.measure.formatting import DASH
from tpsgui.measure.wording import listed
from tpsgui.model.redaction import without_folders
from tpsgui.model.results import Results
from tpsgui.model.stages import rates
from tpsgui.providers.lanes import distinct


def place_names(all_results: Sequence[Results]) -> list[str]:
    """Never empty, and never two alike."""
    return distinct([results.location or "Unnamed location" for results in all_results])


def plan_differences(runs: Sequence[Results]) -> Iterator[str]:
    """What keeps the runs from being compared. A prompt file counts by contents, not path."""
    by_contents = all(run.cases_digest for run in runs)
    parts: dict[str, Callable[[Results], object]] = {
        "prompts": lambda run: (
            run.cases_digest if by_contents else without_folders(run.plan).workload.prompts,
            run.plan.workload.prompt,
            run.plan.workload.request,
            run.plan.input_lengths,
        ),
        "system prompt": lambda run: run.plan.workload.system,
        "cache mode": lambda run: run.plan.workload.cache_mode,
        "workload settings": lambda run: replace(
            run.plan.workload,
            prompts="",
            prompt="",
            input_tokens=None,
            system="",
            cache=None,
            cached=False,
            request=None,
        ),
        "SLO": lambda run: run.plan.slo,
        "checks": lambda run: run.plan.checks,
        "preference": lambda run: run.plan.prefer or "speed",
        "monthly volume": lambda run: run.plan.monthly_requests,
        "concurrency": lambda run: run.plan.concurrencies,
        "rates": lambda run: (rates(run.plan), run.plan.arrivals, run.plan.duration_s),
    }
    return (name for name, read in parts.items() if any(read(run) != read(runs[0]) for run in runs))


class Locations:
    def __init__(self, analyses: Sequence[Analysis]) -> None:
        self._analyses = analyses
        self.places = dict(zip(place_names([a.results for a in analyses]), analyses, strict=True))
        self._differences = listed(plan_differences([each.results for each in analyses]))

    @cached_property
    def recommendation(self) -> Decision:
        """One decision and one bill for all locations, if they followed one plan."""
        if not self._differences:
            return decide(self.places)
        return Decision(
            f"The runs differ in their {self._differences}, so each has its own choice.",
            "",
            [f"{place}: {each.recommendation.headline}" for place, each in self.places.items()],
            places=list(self.places),
        )

    @property
    def table(self) -> Table:
        """Each lane's rows stand together, so that the eye compares places."""
        summaries = {place: summary_of(each) for place, each in self.places.items() if each.cells}
        found = dict.fromkeys(title for each in summaries.values() for title in each.columns[1:])
        columns = sorted(
            found, key=lambda title: (title == "SLO", "Per" in title, "Failed" in title)
        )
        by_name = defaultdict(list)
        for place, summary in summaries.items():
            for name, *cells in summary.rows:
                known = dict(zip(summary.columns[1:], cells, strict=True))
                by_name[name].append([name, place, *(known.get(c, DASH) for c in columns)])
        rows = [row for group in by_name.values() for row in group]
        notes = {summary.note for summary in summaries.values()}
        note = notes.pop() if len(notes) == 1 else "The runs differ in their settings."
        names = self._analyses[0].names
        same_colours = all(each.names == names for each in self._analyses)
        lanes = [names.index(row[0]) if same_colours else None for row in rows]
        return Table("locations", "By location", ["Lane", "Location", *columns], rows, note, lanes)

    @property
    def caveats(self) -> list[str]:
        where = defaultdict(list)
        for place, analysis in self.places.items():
            for caveat in analysis.caveats:
                where[caveat].append(place)
        where.pop(ONE_PLACE, None)
        shared = [caveat for caveat, at in where.items() if len(at) == len(self.places)]
        unlike = f"The runs differ in their {self._differences}, so their figures may not compare."
        return [
            *([unlike] if self._differences else []),
            *(f"{listed(at)}: {caveat}" for caveat, at in where.items() if caveat not in shared),
            "Locations ran apart, so no verdict is given between them.",
            # A count in one of these is of one run, and not of all together.
            *(f"In each location: {c}" if re.search(r"\d", c) else c for c in shared),
        ]
