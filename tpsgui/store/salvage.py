"""Copies what can still be read of a damaged history into a sound one."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tpsgui.model.passes import fewest_requests
from tpsgui.model.run import Outcome, Run
from tpsgui.prompts.case import Case
from tpsgui.store import leaderboard, migrations, rows
from tpsgui.store.leaderboard import LaneFigures
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import counted, listed

_Values = tuple[Any, ...]
_LAST_ROWID = 2**40
_STRIDE_SHARE = 256
"""Past a bad page, probes lie this share of the way already skipped apart."""


def salvage(damaged: sqlite3.Connection, fresh: sqlite3.Connection) -> str:
    """Fills the empty `fresh`, in today's schema. Returns sentences on what was saved and lost."""
    version = 0
    with suppress(sqlite3.DatabaseError):
        damaged.execute("PRAGMA writable_schema = ON")  # or a file cut short is refused whole
        version = min(migrations.version_of(damaged), len(migrations.MIGRATIONS))
    migrations.migrate(fresh, up_to=version)
    with fresh:
        fresh.execute("BEGIN")
        _copy_tables(damaged, fresh)
    migrations.migrate(fresh)
    fresh.execute("PRAGMA foreign_keys = ON")
    with fresh:
        fresh.execute("BEGIN")
        shortened = _repair_runs(damaged, fresh)
    return _account(damaged, fresh, shortened)


def _copy_tables(damaged: sqlite3.Connection, fresh: sqlite3.Connection) -> None:
    # Backwards by name, so that sqlite_sequence is filled before `runs` adds a row to it.
    query = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name DESC"
    for (table,) in fresh.execute(query).fetchall():
        columns = [name for _, name, *_ in fresh.execute(f"PRAGMA table_info({table})")]
        found = (row[1:] for row in _readable_rows(damaged, table, columns))
        if "data" in columns:
            found = (row for row in found if _is_whole(row[columns.index("data")]))
        places = ", ".join("?" * len(columns))
        fresh.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({places})", found)


def _readable_rows(db: sqlite3.Connection, table: str, columns: list[str]) -> Iterator[_Values]:
    """Each starts with its rowid. A query for each row, since a scan ends at the first bad page."""
    select = f"SELECT rowid, {', '.join(columns)} FROM {table} WHERE rowid BETWEEN ? AND ?"

    def first(low: int, high: int, order: str = "ASC") -> _Values | None:
        """Empty if there is no such row, and None if a bad page is in the way."""
        with suppress(sqlite3.DatabaseError):
            row = db.execute(f"{select} ORDER BY rowid {order} LIMIT 1", (low, high)).fetchone()
            return () if row is None else row if low <= row[0] <= high else None
        return None

    unread = probe = 0
    while probe < _LAST_ROWID:
        if (row := first(probe, _LAST_ROWID)) is None:
            probe += 1 + (probe - unread) // _STRIDE_SHARE
            continue
        while probe > unread and (passed := first(unread, probe - 1, "DESC")):
            yield passed
            probe = passed[0]
        if not row:
            return
        yield row
        unread = probe = row[0] + 1


def _is_whole(data: bytes) -> bool:
    """SQLite does not notice damage inside a value, but zlib's checksum does."""
    with suppress(zlib.error, TypeError):
        return bool(zlib.decompress(data))
    return False


def _count(db: sqlite3.Connection, source: str, *values: object) -> int:
    """Indexes answer this, so it often counts rows that were lost. 0 if it cannot be told."""
    with suppress(sqlite3.DatabaseError):
        return int(db.execute(f"SELECT count(*) FROM {source}", values).fetchone()[0])
    return 0


def _repair_runs(damaged: sqlite3.Connection, db: sqlite3.Connection) -> list[str]:
    """Makes each run agree with the rows it has left. Returns a sentence for each kind of loss."""
    for table, rowid, *_ in db.execute("PRAGMA foreign_key_check").fetchall():
        db.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
    db.execute("DELETE FROM requests WHERE number NOT IN (SELECT request FROM outcomes)")
    losses, without_prompts = [], 0
    query = "SELECT number, heading, done, state FROM runs"
    for number, heading, done_before, state in db.execute(query).fetchall():
        try:
            run = rows.decoded(heading, Run)
        except UserError:
            rows.delete_run(db, number)
            continue
        kept = "requests WHERE run = ?"
        if run.kind == "race" and _count(db, kept, number) < len(run.lanes):
            rows.delete_run(db, number)  # without one of its lanes, it could name the wrong winner
            continue
        done = _count(db, f"{kept} AND status NOT NULL", number)
        failed = _count(db, f"{kept} AND status = 'error'", number)
        rows.update(db, number, done=done, failed=failed)
        if state == "complete":
            done_before = max(done_before, fewest_requests(run))
        if run.kind != "race" and done < done_before:
            # A running one finds out for itself when it ends.
            rows.update(db, number, state="interrupted" if state == "complete" else state)
            lost = counted(done_before - done, "request")
            losses.append(f"{run.kind.capitalize()} {run.id[:8]} lost {lost}.")
        without_prompts += _drop_partial_cases(damaged, db, run, number)
        _rebuild_caches(db, run, number)
    leaderboard.forget_unused_lanes(db)
    if without_prompts:
        losses.append(f"The prompts of {counted(without_prompts, 'run')} were lost.")
    return losses


def _drop_partial_cases(
    damaged: sqlite3.Connection, db: sqlite3.Connection, run: Run, number: int
) -> bool:
    """Requests name their cases by position, so a list with gaps would give the wrong prompts."""
    kept = _count(db, "cases WHERE run = ?", number)
    indexed = _count(damaged, "cases WHERE run = ?", number)
    has_gaps = _count(db, "cases WHERE run = ? AND position >= ?", number, kept)
    if is_partial := bool(has_gaps or kept < indexed or not (kept or run.private)):
        db.execute("DELETE FROM cases WHERE run = ?", (number,))
    return is_partial


def _rebuild_caches(db: sqlite3.Connection, run: Run, number: int) -> None:
    """The run's words for search, and a race's figures for the leaderboard, if they were lost."""
    query = "SELECT data FROM cases WHERE run = ? ORDER BY position"
    packed = db.execute(query, (number,)) if run.kind == "race" else ()
    cases = [rows.decoded(data, Case, is_packed=True) for (data,) in packed]
    if not _count(db, "run_search WHERE run = ?", number):
        rows.describe_run(db, number, run, [case.prompt for case in cases])
    if run.kind != "race":
        return
    for request, data in db.execute(
        "SELECT number, data FROM requests JOIN outcomes ON request = number WHERE run = ? "
        "AND NOT EXISTS (SELECT * FROM lane_figures WHERE lane_figures.request = number)",
        (number,),
    ).fetchall():
        with suppress(UserError, IndexError):
            outcome = rows.decoded(data, Outcome, is_packed=True)
            outcome = outcome.with_case(run, cases[outcome.request.case]) if cases else outcome
            leaderboard.store(db, request, LaneFigures.of(outcome.timeline))


def _account(damaged: sqlite3.Connection, db: sqlite3.Connection, losses: list[str]) -> str:
    counts = {kind: _count(db, "runs WHERE kind = ?", kind) for kind in ("race", "benchmark")}
    if not (saved := sum(counts.values())):
        return "Nothing in it could be read."
    if (lost := _count(damaged, "runs WHERE id > ''") - saved) > 0:
        losses = [f"{counted(lost, 'run')} could not be read.", *losses]
    elif lost < 0:
        losses = ["It cannot tell whether there were more.", *losses]
    kinds = listed(counted(count, kind) for kind, count in counts.items() if count)
    return " ".join([f"tpsgui salvaged {kinds}.", *(losses or ["It found nothing missing."])])
