"""Schema 3 to 4: each run takes today's form, and loses any secrets that it was saved with.

What is damaged stays as it is, and says so when it is opened.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from tpsgui.measure.masked import edited_case
from tpsgui.model.run import Outcome, Run
from tpsgui.model.upgrades import masked_run, masked_timeline, upgraded_run
from tpsgui.prompts.case import Case
from tpsgui.store import leaderboard, rows
from tpsgui.store.rows import Record
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder

_CASES = "SELECT rowid FROM cases WHERE run = ? ORDER BY position"
_REQUESTS = "SELECT number FROM requests WHERE run = ?"


def upgrade_runs(db: sqlite3.Connection) -> None:
    query = "SELECT number, heading, masked FROM runs"
    for number, heading, is_masked in db.execute(query).fetchall():
        with suppress(ValueError, TypeError, UserError):
            run = upgraded_run(heading)
            rows.set_heading(db, number, run)
            if not is_masked:
                _remove_secrets(db, number, run)


def _remove_secrets(db: sqlite3.Connection, number: int, run: Run) -> None:
    """One row can echo a secret that is only recognisable in another, so all are searched first."""
    finder = SecretFinder()
    for _ in ("searching", "masking"):
        run, prompts = masked_run(run, finder), []
        for rowid, case in _records(db, "cases", _CASES, number, Case):
            prompts.append((masked := edited_case(case, finder.text)).prompt)
            if masked != case:
                _rewrite(db, "cases", rowid, masked)
        for rowid, outcome in _records(db, "outcomes", _REQUESTS, number, Outcome):
            timeline = masked_timeline(outcome.timeline, finder)
            if timeline != outcome.timeline:
                _rewrite(db, "outcomes", rowid, replace(outcome, timeline=timeline))
        if not finder.found:
            return
    rows.describe_run(db, number, run, prompts)
    leaderboard.forget_figures(db, [each for (each,) in db.execute(_REQUESTS, (number,))])


def _records(
    db: sqlite3.Connection, table: str, rowids: str, run: int, kind: type[Record]
) -> Iterator[tuple[int, Record]]:
    for (rowid,) in db.execute(rowids, (run,)).fetchall():
        for (data,) in db.execute(f"SELECT data FROM {table} WHERE rowid = ?", (rowid,)).fetchall():
            with suppress(UserError):
                yield rowid, rows.decoded(data, kind, is_packed=True)


def _rewrite(db: sqlite3.Connection, table: str, rowid: int, record: object) -> None:
    db.execute(f"UPDATE {table} SET data = ? WHERE rowid = ?", (rows.packed(record), rowid))
