"""Saved races and benchmarks: listing, writing, importing and deleting them."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache, partial

import msgspec
from msgspec.structs import replace

from tpsgui.model.names import saved_names
from tpsgui.model.passes import planned_requests
from tpsgui.model.plan import Plan, PlanLane
from tpsgui.model.round import Round
from tpsgui.model.run import Run, RunKind, RunLane, RunState
from tpsgui.model.votes import Vote
from tpsgui.prompts.case import Case
from tpsgui.providers.lanes import parse_lane
from tpsgui.store import leaderboard, rows, run_lock, votes
from tpsgui.store.database import Database
from tpsgui.store.importing import PortableRun, discard_killed_import, import_runs
from tpsgui.store.leaderboard import LaneFigures, LaneSummary, PastReply, TrendPoint
from tpsgui.store.rows import RequestRow, RunRow
from tpsgui.store.saved_run import SavedRun, state_of
from tpsgui.store.text import one_line
from tpsgui.system.errors import UserError

_parsed = lru_cache(maxsize=1024)(parse_lane)  # thousands of races share a few lanes

_ROWS_IN_A_COMMIT = 500
"""Few enough that a run under way is saved without a wait."""


class RunSummary(msgspec.Struct, frozen=True, gc=False):
    """A run as lists show it."""

    id: str
    kind: RunKind
    created_at: str
    """ISO 8601, with the offset of the place where it ran."""
    name: str
    location: str
    simulated: bool
    private: bool
    lane_names: tuple[str, ...]
    failed: int
    state: RunState
    done: int
    planned: int
    imported: bool
    """It was measured elsewhere, so it cannot be resumed here."""
    planned_lanes: Sequence[str | PlanLane] = ()
    lanes: Sequence[RunLane] = ()

    @property
    def shown_names(self) -> list[str]:
        """What people read, where `lane_names` holds the labels. Too slow to do for every row."""
        return saved_names(Plan([*self.planned_lanes]), self.lanes)


class History:
    """Any thread may call. Every method waits for the disk and may raise UserError."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self.database = Database(notify)

    def runs(
        self, search: str = "", provider: str = "", model: str = "", kind: str = ""
    ) -> list[RunSummary]:
        """Newest first. Every word of `search` must occur, and one lane must fit both filters."""
        discard_killed_import(self.database)
        found = self.database.read(lambda db: rows.newest_first(db, kind, search))
        runs = ((row, rows.decoded(row.heading, Run)) for row in found)
        return [_summary(row, run) for row, run in runs if _has_lane(run, provider, model)]

    def races(self, search: str = "", provider: str = "", model: str = "") -> list[RunSummary]:
        return self.runs(search, provider, model, "race")

    def benchmarks(self) -> list[RunSummary]:
        return self.runs(kind="benchmark")

    def open(self, id_or_prefix: str, kind: str = "") -> SavedRun:
        return SavedRun(
            self.database, self.database.read(lambda db: rows.find(db, id_or_prefix, kind))
        )

    def latest(self, kind: str, most: int) -> list[SavedRun]:
        found = self.database.read(lambda db: rows.newest_first(db, kind, most=most))
        return [SavedRun(self.database, row) for row in found]

    def load(self, id_or_prefix: str) -> Round:
        """A race. A lane that never ended comes back cancelled."""
        return self.open(id_or_prefix, "race").race()

    def change(self, id_or_prefix: str, edit: Callable[[Run], Run], **columns: object) -> None:
        def work(db: sqlite3.Connection) -> None:
            row = rows.find(db, id_or_prefix)
            rows.set_heading(db, row.number, edit(rows.decoded(row.heading, Run)))
            if columns:
                rows.update(db, row.number, **columns)

        self.database.write(work)

    def rename(self, id_or_prefix: str, title: str) -> None:
        """An empty title gives a race its prompt's name again."""
        title = one_line(title)
        self.change(id_or_prefix, lambda run: replace(run, plan=replace(run.plan, title=title)))

    def locate(self, id_or_prefix: str, location: str) -> None:
        self.change(id_or_prefix, lambda run: replace(run, location=one_line(location)))

    def delete(self, *ids_or_prefixes: str) -> None:
        """All of them, or none if one is unknown or is a benchmark that is running."""
        found = self.database.read(lambda db: {rows.find(db, each) for each in ids_or_prefixes})
        benchmark_ids = [row.id for row in found if row.kind != "race"]

        def work(db: sqlite3.Connection) -> None:
            for row in found:
                if number := rows.number_of(db, row.id):
                    rows.delete_run(db, number)

        with ExitStack() as locks:
            for run_id in benchmark_ids:
                locks.callback(run_lock.acquire(run_id).release)
            self.database.write(work)
        for run_id in benchmark_ids:
            run_lock.remove(run_id)
        self.database.empty_log()

    def begin(self, run: Run, cases: Sequence[Case], requests: Sequence[RequestRow] = ()) -> None:
        """Saves a run as it starts. `requests` hold the places of those that have not ended."""
        data = [rows.packed(case) for case in cases]

        def work(db: sqlite3.Connection) -> None:
            number = rows.insert_run(db, run, cases)
            rows.add_cases(db, number, data)
            rows.add_requests(db, number, requests)

        self.database.write(work)

    def append(self, run_id: str, requests: Sequence[RequestRow], **columns: object) -> bool:
        """Saves requests that have ended. False if the run is no longer in the history."""

        def work(db: sqlite3.Connection) -> bool:
            if number := rows.number_of(db, run_id):
                rows.add_requests(db, number, requests)
                if columns:
                    rows.update(db, number, **columns)
            return bool(number)

        return self.database.write(work)

    def cast(self, run_id: str, cast: Sequence[Vote]) -> None:
        """Each replaces its voter's earlier vote on the same pair."""

        def work(db: sqlite3.Connection) -> None:
            row = rows.find(db, run_id)
            is_private = rows.decoded(row.heading, Run).private
            votes.cast(db, row.number, [v.without_text() for v in cast] if is_private else cast)

        self.database.write(work)

    def add(self, records: Iterable[Round]) -> int:
        """Imports races, and returns how many were new."""
        imported = import_runs(self.database, map(PortableRun.of_race, records))
        return sum(each.is_new for each in imported)

    def providers(self) -> list[str]:
        """Those that have raced, as lanes spell them."""
        return self._names("SELECT DISTINCT provider FROM competitors ORDER BY 1")

    def models(self, provider: str = "") -> list[str]:
        query = "SELECT DISTINCT model FROM competitors WHERE ? IN ('', provider) ORDER BY 1"
        return self._names(query, provider)

    def leaderboard(self, simulated: bool = False) -> list[LaneSummary]:
        """Either the real lanes or the simulated ones, fastest first."""
        self._refresh_leaderboard()
        return self.database.read(lambda db: leaderboard.summaries(db, simulated))

    def trend(self, key: str) -> list[TrendPoint]:
        self._refresh_leaderboard()
        return self.database.read(lambda db: leaderboard.trend(db, key))

    def past_replies(self, lanes: Iterable[tuple[str, bytes | None]], most: int) -> list[PastReply]:
        return self.database.read(partial(leaderboard.past_replies, lanes=set(lanes), most=most))

    def _names(self, query: str, *values: str) -> list[str]:
        return self.database.read(lambda db: [name for (name,) in db.execute(query, values)])

    def _refresh_leaderboard(self) -> None:
        """Works out again whatever other formulas left."""
        while stale := self.database.read(partial(leaderboard.stale, most=_ROWS_IN_A_COMMIT)):
            fresh: dict[int, LaneFigures | None] = {}
            for run_id, requests in stale.items():
                fresh |= dict.fromkeys(requests.values())
                with suppress(UserError):  # opening that race tells of the damage
                    for each in self.open(run_id).outcomes():
                        if number := requests.get(each.request.key):
                            fresh[number] = LaneFigures.of(each.timeline)
            self.database.write(partial(leaderboard.refresh, fresh=fresh))


def _has_lane(run: Run, provider: str, model: str) -> bool:
    if not (provider or model):
        return True
    lanes = (_parsed(lane.lane) for lane in run.plan.plan_lanes)
    return any(provider in ("", lane.provider) and model in ("", lane.model) for lane in lanes)


def _summary(row: RunRow, run: Run) -> RunSummary:
    return RunSummary(
        run.id,
        run.kind,
        run.created_at,
        run.plan.title or row.untitled_name,
        run.location,
        any(lane.simulated for lane in run.lanes),
        run.private,
        tuple([lane.label for lane in run.lanes]),
        row.failed,
        state_of(row),
        row.done,
        planned_requests(run.plan) if run.kind == "benchmark" else max(row.done, len(run.lanes)),
        bool(row.imported),
        run.plan.lanes,
        run.lanes,
    )
