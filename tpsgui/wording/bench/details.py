"""All the tables behind a decision. Runs from several locations share each one."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from tpsgui.analysis.findings import Findings
from tpsgui.decision.decision import Decision
from tpsgui.text.formatting import DASH
from tpsgui.wording.bench import answer_tables, cost_tables, tables
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.bench.votes import judges_table, votes_table
from tpsgui.wording.table import Heading, Table, TableCell

_MAKERS = (
    tables.summary_table,
    tables.verdicts_table,
    tables.capacity_table,
    tables.slo_table,
    cost_tables.cost_table,
    cost_tables.prices_table,
    cost_tables.cache_table,
    tables.load_table,
    tables.throttling_table,
    tables.input_table,
    tables.time_table,
    tables.failures_table,
    answer_tables.kinds_table,
    answer_tables.input_counts_table,
    answer_tables.disagreements_table,
)


def _of_one_run(run: Findings) -> list[Table]:
    if not run.cells:
        return []
    percentiles = (tables.percentiles_table(run, metric) for metric in run.metrics.values())
    return [table for table in (*(make(run) for make in _MAKERS), *percentiles) if table.rows]


def _merged(by_place: Mapping[str, Table], same_lanes: bool) -> Table:
    """Rows about one vendor stand together, so that the eye compares places."""
    first = max(by_place.values(), key=lambda table: len(table.headings))
    headings = dict.fromkeys(h for each in (first, *by_place.values()) for h in each.headings[1:])
    by_name = defaultdict(list)
    for place, table in by_place.items():
        for name, *cells in table.rows:
            known = dict(zip(table.headings[1:], cells, strict=True))
            figures = (known.get(heading, TableCell(DASH)) for heading in headings)
            opening = name if same_lanes else replace(name, lane=None)
            by_name[name.text].append([opening, TableCell(place), *figures])
    note = first.note
    if any(table.note != note for table in by_place.values()):
        note = " ".join(f"{place}: {table.note}" for place, table in by_place.items())
    rows = [row for group in by_name.values() for row in group]
    all_headings = [first.headings[0], Heading("Location"), *headings]
    return Table(first.key, first.title, all_headings, rows, note)


def detail_tables(decision: Decision) -> list[Table]:
    """Only those that have rows."""
    runs, naming = decision.contest.runs, Naming(decision.contest)
    found = _of_one_run(runs[0])
    if runs[1:]:
        by_key: dict[str, dict[str, Table]] = defaultdict(dict)
        for place, own in zip(naming.places, [found, *map(_of_one_run, runs[1:])], strict=True):
            for table in own:
                by_key[table.key][place] = table
        same_lanes = all(names == naming.lanes[0] for names in naming.lanes)
        found = [_merged(by_place, same_lanes) for by_place in by_key.values()]
    bill = cost_tables.bill_table(decision)
    votes = votes_table(decision, naming), judges_table(decision)
    return [table for table in (*found[:1], bill, *votes, *found[1:]) if table.rows]
