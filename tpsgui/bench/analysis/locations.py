"""Several runs side by side, each known by where it ran."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.caveats import ONE_PLACE
from tpsgui.bench.analysis.decision import Decision, decide, money
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.bench.analysis.tables import tables
from tpsgui.model.loads import load_of
from tpsgui.model.redaction import without_folders
from tpsgui.model.results import Results
from tpsgui.providers.lanes import distinct
from tpsgui.text.formatting import DASH
from tpsgui.text.phrases import listed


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
        "rates": lambda run: (
            run.plan.rate and load_of(run.plan).levels,
            run.plan.arrivals,
            run.plan.duration_s,
        ),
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

    def _merged(self, found: Mapping[str, Table], names: Sequence[str]) -> Table:
        """Rows about one vendor stand together, so that the eye compares places."""
        first = max(found.values(), key=lambda table: len(table.columns))
        titles = dict.fromkeys(t for each in (first, *found.values()) for t in each.columns[1:])
        # Each run prices the whole volume, which the locations in fact share.
        columns = [title for title in titles if not title.endswith(" month")]
        by_name = defaultdict(list)
        for place, table in found.items():
            for name, *cells in table.rows:
                known = dict(zip(table.columns[1:], cells, strict=True))
                by_name[name].append([name, place, *(known.get(c, DASH) for c in columns)])
        rows = [row for group in by_name.values() for row in group]
        notes = {table.note for table in found.values()}
        note = " ".join(f"{place}: {table.note}" for place, table in found.items())
        lanes = [names.index(row[0]) if row[0] in names else None for row in rows]
        columns = [first.columns[0], "Location", *columns]
        return Table(
            first.key, first.title, columns, rows, first.note if len(notes) == 1 else note, lanes
        )

    @property
    def _bill(self) -> Table:
        rows = []
        for vendor in self.recommendation.vendors:
            if (yearly := vendor.yearly_usd).value is not None:
                shares = [
                    DASH if usd is None else money(usd, yearly) for usd in vendor.yearly_usd_by_run
                ]
                rows.append([vendor.name, *shares, money(yearly.value, yearly)])
        columns = ["Vendor", *(f">{place}" for place in self.places), ">All locations"]
        monthly = self._analyses[0].plan.monthly_requests or 0
        note = f"For {monthly:,} requests a month in all, shared equally among the locations."
        return Table("bill", "The yearly bill", columns, rows, note, [None] * len(rows))

    @cached_property
    def tables(self) -> list[Table]:
        """Each of a run's tables once, with a column for the location, and the one bill."""
        by_key: dict[str, dict[str, Table]] = defaultdict(dict)
        for place, analysis in self.places.items():
            for table in tables(analysis):
                by_key[table.key][place] = table
        names = self._analyses[0].names
        names = names if all(each.names == names for each in self._analyses) else []
        merged = [self._merged(found, names) for found in by_key.values()]
        return [table for table in (*merged[:1], self._bill, *merged[1:]) if table.rows]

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
            "Each location was measured in its own run, so they are not ranked against each other.",
            # A count in one of these is of one run, and not of all together.
            *(f"In each location: {c}" if re.search(r"\d", c) else c for c in shared),
        ]
