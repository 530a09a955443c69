"""Votes as rows of the database, and back."""

import sqlite3
from collections.abc import Iterable

from msgspec.structs import replace

from tpsgui.model.votes import VERSION, Vote
from tpsgui.store import rows
from tpsgui.system.errors import UserError
from tpsgui.system.masks import MASK_START, matched_names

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
    _name_judges_alike(db, source, target)
    copy = "SELECT ?, key, cast_s, data FROM votes WHERE run = ? ORDER BY number"
    statement = f"INSERT INTO votes (run, key, cast_s, data) {copy} {_KEEP_THE_LATER}"
    return db.execute(statement, (target, source)).rowcount


def _name_judges_alike(db: sqlite3.Connection, source: int, target: int) -> None:
    """A judge's name may hold a mask, which each computer makes its own way."""
    with_masks = "FROM votes WHERE run = ? AND instr(key, ?)"

    def masked_votes(run: int) -> list[Vote]:
        found = db.execute(f"SELECT cast_s, data {with_masks} ORDER BY number", (run, MASK_START))
        return [_vote(cast_s, data) for cast_s, data in found]

    theirs, ours = masked_votes(source), {vote.voter: vote.judge for vote in masked_votes(target)}
    voters = list(dict.fromkeys(vote.voter for vote in theirs))
    names = dict(zip(voters, matched_names(voters, ours), strict=True))
    db.execute(f"DELETE {with_masks}", (source, MASK_START))
    renamed = (
        replace(vote, voter=names[vote.voter], judge=ours.get(names[vote.voter], vote.judge))
        for vote in theirs
    )
    cast(db, source, renamed)


def _vote(cast_s: float, data: bytes) -> Vote:
    return replace(rows.decoded(data, Vote, is_packed=True), cast_s=cast_s)


def of_run(db: sqlite3.Connection, run: int) -> list[Vote]:
    found = db.execute("SELECT cast_s, data FROM votes WHERE run = ? ORDER BY 1, number", (run,))
    return checked_versions([_vote(cast_s, data) for cast_s, data in found])


def checked_versions(votes: list[Vote]) -> list[Vote]:
    if any(vote.version > VERSION for vote in votes):
        raise UserError("This run has votes from a newer tpsgui. Upgrade tpsgui to read it.")
    return votes
