"""Adding runs from elsewhere to the history: all or none, and in constant memory."""

import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from tpsgui.measure.masked import edited_case
from tpsgui.model.round import Round
from tpsgui.model.run import Outcome, Run, RunState, race_requests
from tpsgui.model.upgrades import masked_run, masked_timeline
from tpsgui.model.votes import Vote
from tpsgui.prompts.case import Case
from tpsgui.store import rows, run_lock, votes
from tpsgui.store.database import Database
from tpsgui.store.rows import STAGED, RequestRow
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder

_Step = Callable[[sqlite3.Connection], object]
_ROWS_IN_A_COMMIT = 500
"""Few enough that a run under way is saved without a wait."""
_CASES_IN_A_STEP = 20
_CASES_KEPT_MASKED = 1000


@dataclass(frozen=True)
class PortableRun:
    """A run on its way to or from a file. Its outcomes lack their cases, and are read once."""

    run: Run
    state: RunState
    cases: Sequence[Case]
    outcomes: Iterable[Outcome]
    votes: Sequence[Vote] = ()

    @classmethod
    def of_race(cls, record: Round) -> "PortableRun":
        cases, requests = race_requests([each.first_step.given_prompt for each in record.lanes])
        run, outcomes = record.run, map(Outcome, requests, record.lanes)
        stored = [outcome.without_case() for outcome in outcomes]
        return cls(run, "complete", [] if run.private else cases, stored, record.votes)


class Imported(NamedTuple):
    id: str
    is_new: bool
    merged_votes: int
    """Those that it added to a run that was saved already."""


def import_runs(database: Database, incoming: Iterable[PortableRun]) -> list[Imported]:
    """A fuller export replaces an earlier import. The votes of both are kept.

    A small import is one transaction. A large one goes in under hidden ids, a batch at a time, and
    its last transaction shows them.
    """
    staged_ids: list[str] = []

    def all_steps() -> Iterator[_Step]:
        for each in incoming:
            staged_ids.append(f"{STAGED}{uuid.uuid4()} {each.run.id}")
            yield from _import_steps(each, staged_ids[-1])

    def write(batch: list[_Step], is_last: bool, db: sqlite3.Connection) -> list[Imported]:
        for step in batch:
            step(db)
        return [_publish(db, each) for each in staged_ids] if is_last else []

    discard_killed_import(database)
    steps = all_steps()
    batch = list(islice(steps, _ROWS_IN_A_COMMIT))
    if len(batch) < _ROWS_IN_A_COMMIT:
        return database.write(partial(write, batch, True))
    lock = run_lock.acquire("import", "Another import is under way. Wait for it to end.")
    try:
        while batch:
            database.write(partial(write, batch, False))
            batch = list(islice(steps, _ROWS_IN_A_COMMIT))
        return database.write(partial(write, [], True))
    except BaseException:
        with suppress(UserError):
            _discard_staged(database)
        raise
    finally:
        lock.release()


def _import_steps(incoming: PortableRun, staged_id: str) -> Iterator[_Step]:
    """A step for each request, and for every few cases."""
    finder = SecretFinder()
    run = masked_run(incoming.run, finder)

    @lru_cache(_CASES_KEPT_MASKED)
    def case(position: int) -> Case:
        return edited_case(incoming.cases[position], finder.text)

    def number(db: sqlite3.Connection) -> int:
        return rows.number_of(db, staged_id) or 0

    def add_cases(first: int, data: list[bytes], db: sqlite3.Connection) -> None:
        rows.add_cases(db, number(db), data, first)

    def add_request(row: RequestRow, db: sqlite3.Connection) -> None:
        if not rows.add_requests(db, number(db), [row]):
            raise UserError(f"The export of {run.kind} {run.id[:8]} holds a request twice.")

    positions = range(len(incoming.cases))
    # A benchmark, which may have a million cases, is not named or found by them.
    naming = [] if run.kind == "benchmark" else list(map(case, positions))
    yield lambda db: rows.insert_run(
        db, run, naming, staged_id, imported=True, state=incoming.state
    )
    for outcome in incoming.outcomes:
        if positions:
            outcome = outcome.with_case(run, case(outcome.request.case))
        row = RequestRow.of(
            run, replace(outcome, timeline=masked_timeline(outcome.timeline, finder))
        )
        yield partial(add_request, row)
    for first in positions[::_CASES_IN_A_STEP]:  # last, so that a bad request is found early
        some = positions[first : first + _CASES_IN_A_STEP]
        yield partial(add_cases, first, [rows.packed(case(position)) for position in some])
    cast = [
        replace(
            vote,
            voter=finder.url(vote.voter),
            judge=finder.url(vote.judge),
            reply="" if run.private else finder.text(vote.reply),
        )
        for vote in incoming.votes
    ]
    yield lambda db: votes.cast(db, number(db), cast)


def discard_killed_import(database: Database) -> None:
    def has_staged(db: sqlite3.Connection) -> bool:
        return bool(db.execute("SELECT 1 FROM runs WHERE id >= ?", (STAGED,)).fetchone())

    with suppress(UserError):  # an import is under way, or the history cannot be written
        if database.read(has_staged) and not run_lock.is_held("import"):
            lock = run_lock.acquire("import")
            try:
                _discard_staged(database)
            finally:
                lock.release()


def _discard_staged(database: Database) -> None:
    database.write(_drop_staged)
    database.empty_log()


def _drop_staged(db: sqlite3.Connection) -> None:
    for (number,) in db.execute("SELECT number FROM runs WHERE id >= ?", (STAGED,)).fetchall():
        rows.delete_run(db, number)


def _publish(db: sqlite3.Connection, staged_id: str) -> Imported:
    run_id, query = staged_id.partition(" ")[2], "SELECT number, done, state FROM runs WHERE id = ?"
    number, done, state = db.execute(query, (staged_id,)).fetchone()
    is_new, merged = True, 0
    for known in rows.starting_with(db, run_id):
        finishes = done == known.done and known.state not in (state, "complete")
        is_new = known.kind != "race" and bool(known.imported) and (done > known.done or finishes)
        dropped, kept = (known.number, number) if is_new else (number, known.number)
        merged = votes.merge(db, dropped, kept)
        rows.delete_run(db, dropped)
    if is_new:
        rows.update(db, number, id=run_id)
    return Imported(run_id, is_new, 0 if is_new else merged)
