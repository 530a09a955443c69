"""Votes as rows of the database, and back."""

import sqlite3
from collections.abc import Iterable

from msgspec.structs import replace

from tpsgui.model.votes import VERSION, Vote
from tpsgui.store import rows
from tpsgui.system.errors import UserError

_KEEP_THE_LATER = (
    "ON CONFLICT (run, key) DO UPDATE SET cast_s = excluded.cast_s, data = excluded.data "
    "WHERE excluded.cast_s > cast_s"
)


def cast(db: sqlite3.Connection, run: int, votes: Iterable[Vote]) -> None:
    """A vote made here replaces the one before it, even if the clock has been put back."""
    db.executemany(
        "INSERT INTO votes (run, key, cast_s, data) VALUES (?, ?, ?, ?) ON CONFLICT (run, key) "
        "DO UPDATE SET cast_s = max(excluded.cast_s, cast_s + 0.001), data = excluded.data",
        ((run, vote.key, vote.cast_s, rows.packed(vote)) for vote in votes),
    )


def merge(db: sqlite3.Connection, source: int, target: int) -> int:
    """Copies one run's votes to another copy of it. Returns how many were news there."""
    copy = "SELECT ?, key, cast_s, data FROM votes WHERE run = ? ORDER BY number"
    statement = f"INSERT INTO votes (run, key, cast_s, data) {copy} {_KEEP_THE_LATER}"
    return db.execute(statement, (target, source)).rowcount


def of_run(db: sqlite3.Connection, run: int) -> list[Vote]:
    found = db.execute("SELECT cast_s, data FROM votes WHERE run = ? ORDER BY 1, number", (run,))
    return checked_versions(
        [replace(rows.decoded(data, Vote, is_packed=True), cast_s=cast_s) for cast_s, data in found]
    )


def checked_versions(votes: list[Vote]) -> list[Vote]:
    if any(vote.version > VERSION for vote in votes):
        raise UserError("This run has votes from a newer tpsgui. Upgrade tpsgui to read it.")
    return votes
