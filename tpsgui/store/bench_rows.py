"""Benchmarks in the database. What their headings, requests and samples mean is not known here."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tpsgui.store.ids import starting_with, the_one
from tpsgui.system.errors import UserError

_RUN = (
    "SELECT number, id, heading, state, imported, spent_usd, waits, "
    "(SELECT count(*) FROM bench_requests WHERE benchmark = benchmarks.number), "
    "(SELECT count(*) FROM bench_requests WHERE benchmark = benchmarks.number AND failed) "
    "FROM benchmarks"
)


class RunRow(NamedTuple):
    number: int
    id: str
    heading: bytes
    state: str
    imported: bool
    spent_usd: float
    waits: str
    done: int
    failed: int


class RequestRow(NamedTuple):
    slot: str
    failed: bool
    data: bytes
    formula_version: int
    sample: bytes


def newest_first(db: sqlite3.Connection, most: int = -1) -> list[RunRow]:
    query = f"{_RUN} ORDER BY created_s DESC, number DESC LIMIT ?"
    return [RunRow._make(row) for row in db.execute(query, (most,))]


def matching(db: sqlite3.Connection, id_or_prefix: str) -> list[RunRow]:
    return [RunRow._make(row) for row in starting_with(db, _RUN, id_or_prefix)]


def find(db: sqlite3.Connection, id_or_prefix: str) -> RunRow:
    return RunRow._make(the_one(db, _RUN, id_or_prefix, "benchmark"))


def number_of(db: sqlite3.Connection, run_id: str) -> int:
    if row := db.execute("SELECT number FROM benchmarks WHERE id = ?", (run_id,)).fetchone():
        return int(row[0])
    raise UserError(f"Benchmark {run_id[:8]} is no longer in the history.")


def insert(
    db: sqlite3.Connection,
    run_id: str,
    created_s: float,
    heading: bytes,
    prompts: Sequence[str],
    imported: bool,
) -> int:
    number = db.execute(
        "INSERT INTO benchmarks (id, created_s, heading, imported) VALUES (?, ?, ?, ?)",
        (run_id, created_s, heading, imported),
    ).lastrowid
    rows = ((number, position, text) for position, text in enumerate(prompts))
    db.executemany("INSERT INTO bench_prompts VALUES (?, ?, ?)", rows)
    return number or 0


def update(db: sqlite3.Connection, run: int, **columns: object) -> None:
    changes = ", ".join(f"{name} = ?" for name in columns)
    db.execute(f"UPDATE benchmarks SET {changes} WHERE number = ?", (*columns.values(), run))


def add_requests(db: sqlite3.Connection, run: int, rows: Iterable[RequestRow]) -> None:
    """A slot is filled once."""
    for row in rows:
        cursor = db.execute(
            "INSERT OR IGNORE INTO bench_requests "
            "(benchmark, slot, failed, formula_version, sample) VALUES (?, ?, ?, ?, ?)",
            (run, row.slot, row.failed, row.formula_version, row.sample),
        )
        if cursor.rowcount:
            db.execute("INSERT INTO bench_timelines VALUES (?, ?)", (cursor.lastrowid, row.data))


def prompts(db: sqlite3.Connection, run: int) -> list[str]:
    query = "SELECT text FROM bench_prompts WHERE benchmark = ? ORDER BY position"
    return [text for (text,) in db.execute(query, (run,))]


def samples(db: sqlite3.Connection, run: int, most: int = -1) -> list[tuple[int, int, bytes]]:
    """Each request's number, formula version and sample, in the order that they ended."""
    return db.execute(
        "SELECT number, formula_version, sample FROM bench_requests WHERE benchmark = ? "
        "ORDER BY number LIMIT ?",
        (run, most),
    ).fetchall()


def requests_after(db: sqlite3.Connection, run: int, after: int) -> list[tuple[int, bytes]]:
    """A page of them, so that no reader holds the database, or a whole run in memory."""
    return db.execute(
        "SELECT number, data FROM bench_requests JOIN bench_timelines ON request = number "
        "WHERE benchmark = ? AND number > ? ORDER BY number LIMIT 200",
        (run, after),
    ).fetchall()


def store_samples(db: sqlite3.Connection, version: int, fresh: dict[int, bytes]) -> None:
    query = "UPDATE bench_requests SET formula_version = ?, sample = ? WHERE number = ?"
    db.executemany(query, ((version, sample, number) for number, sample in fresh.items()))


def delete(db: sqlite3.Connection, run: int) -> None:
    db.execute("DELETE FROM benchmarks WHERE number = ?", (run,))
