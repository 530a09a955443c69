"""Runs, cases and requests as rows of the database, and back."""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec

from tpsgui.measure import figures
from tpsgui.measure.tally import Tally
from tpsgui.model.results import Sample, sample_of
from tpsgui.model.round import race_name
from tpsgui.model.run import Outcome, Run, RunKind, RunState
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.store import leaderboard
from tpsgui.store.leaderboard import LaneFigures
from tpsgui.store.text import folded, one_line
from tpsgui.system.errors import UserError

Record = TypeVar("Record")

STAGED = "~"
"""Starts the id of a run that an import has not finished. It sorts after every real id."""

_QUICK_COMPRESSION = 3
_SAMPLE = msgspec.msgpack.Decoder(Sample)
_MOST_SEARCH_WORDS = 32


class RunRow(NamedTuple):
    number: int
    id: str
    kind: RunKind
    state: RunState
    imported: bool
    spent_usd: float
    waits: str
    done: int
    failed: int
    untitled_name: str
    prompts_check: str
    heading: bytes


_RUNS = f"SELECT {', '.join(RunRow._fields)} FROM runs WHERE id < '{STAGED}'"


def packed(record: object) -> bytes:
    return zlib.compress(msgspec.json.encode(record), _QUICK_COMPRESSION)


def decoded(data: bytes | str, kind: type[Record], is_packed: bool = False) -> Record:
    try:
        return msgspec.json.decode(zlib.decompress(data) if is_packed else data, type=kind)  # type: ignore[arg-type]
    except (zlib.error, ValueError, TypeError) as error:
        raise UserError(f"A saved run is damaged ({error}).") from error


class RequestRow(NamedTuple):
    """Making one is the slow part of saving, and is done before the database is locked."""

    key: str
    sample: Sample
    data: bytes
    lane_figures: LaneFigures | None
    """For the leaderboard, which covers races alone, and no agent's task."""
    race_name: str = ""
    """Set where the first lane's extra JSON replaced the prompt that would name the race."""
    is_final: bool = True
    """False while it holds the place of a request that has not ended."""

    @classmethod
    def of(cls, run: Run, outcome: Outcome, tally: Tally | None = None) -> "RequestRow":
        tally = tally or Tally.of(outcome.timeline)
        is_single_reply = run.kind == "race" and not outcome.timeline.prompt.max_steps
        ranked = LaneFigures.of(outcome.timeline, tally) if is_single_reply else None
        data = packed(outcome.without_case())
        first = outcome.timeline.first_step
        renames = run.kind == "race" and outcome.request.lane == 0 and first.typed_prompt
        name = race_name(first.prompt) if renames else ""
        return cls(outcome.request.key, sample_of(outcome, tally), data, ranked, name)


def cached_sample(formula_version: int, data: bytes) -> Sample | None:
    """None if it must be worked out again from its timeline."""
    with suppress(ValueError):
        return _SAMPLE.decode(data) if formula_version == figures.FORMULA_VERSION else None
    return None


def newest_first(
    db: sqlite3.Connection, kind: str, search: str = "", most: int = -1
) -> list[RunRow]:
    """Of one kind, or of both if that is empty. Every word of `search` must occur."""
    words = folded(one_line(search)).split()[:_MOST_SEARCH_WORDS]
    holds = " AND ".join(["(instr(title, ?) OR instr(rest, ?))"] * len(words))
    # The plus sign makes SQLite walk the index by time, and not sort whole rows.
    found = f"AND +number IN (SELECT run FROM run_search WHERE {holds})" if words else ""
    query = f"{_RUNS} AND ? IN ('', kind) {found} ORDER BY created_s DESC, number DESC LIMIT ?"
    values = (kind, *(word for word in words for _ in ("title", "rest")), most)
    return [RunRow._make(row) for row in db.execute(query, values)]


def starting_with(db: sqlite3.Connection, id_or_prefix: str, kind: str = "") -> list[RunRow]:
    """At most two rows, which is enough to tell whether the start is unique."""
    prefix = one_line(id_or_prefix).lower()
    query = f"{_RUNS} AND id >= ?1 AND id < ?1 || '~' AND ?2 IN ('', kind) LIMIT 2"
    return [RunRow._make(row) for row in db.execute(query, (prefix, kind))] if prefix else []


def find(db: sqlite3.Connection, id_or_prefix: str, kind: str = "") -> RunRow:
    found, prefix = starting_with(db, id_or_prefix, kind), one_line(id_or_prefix)
    if not found:
        raise UserError(
            f'No saved {kind or "race or benchmark"} has an id that starts with "{prefix}".'
        )
    if len(found) > 1:
        raise UserError(
            f'Several {kind or "run"}s have an id that starts with "{prefix}". Give more of it.'
        )
    return found[0]


def number_of(db: sqlite3.Connection, run_id: str) -> int | None:
    row = db.execute("SELECT number FROM runs WHERE id = ?", (run_id,)).fetchone()
    return int(row[0]) if row else None


def insert_run(
    db: sqlite3.Connection, run: Run, cases: Sequence[Case], stored_id: str = "", **columns: object
) -> int:
    """`add_cases` stores the cases."""
    row = {"id": stored_id or run.id, "kind": run.kind, "created_s": run.created_s}
    fields = row | {"untitled_name": "", "heading": b""} | columns
    statement = f"INSERT INTO runs ({', '.join(fields)}) VALUES (:{', :'.join(fields)})"
    number = db.execute(statement, fields).lastrowid or 0
    describe_run(db, number, run, [case.prompt for case in cases])
    return number


def describe_run(db: sqlite3.Connection, number: int, run: Run, prompts: list[Prompt]) -> None:
    """Its heading, and what lists and searches go by. A race is named and found by its prompts."""
    name, texts = "Benchmark", [run.plan.workload.prompt]
    if run.kind == "race":
        name = race_name(prompts[0] if prompts else Prompt(""))
        texts += [prompt.text or race_name(prompt) for prompt in prompts]
    if run.kind == "diagnosis":
        texts.append(name := race_name(prompts[0] if prompts else Prompt("")))
    for lane, planned in zip(run.lanes, run.plan.plan_lanes, strict=True):
        texts += [lane.label, planned.lane, lane.provider_title, planned.note]
    rest = folded("\n".join(dict.fromkeys(texts)))
    db.execute("INSERT OR REPLACE INTO run_search VALUES (?, '', ?)", (number, rest))
    update(db, number, untitled_name=name)
    set_heading(db, number, run)


def set_heading(db: sqlite3.Connection, number: int, run: Run) -> None:
    update(db, number, heading=msgspec.json.encode(run))
    title = folded(f"{run.plan.title}\n{run.location}")
    db.execute("UPDATE run_search SET title = ? WHERE run = ?", (title, number))


def update(db: sqlite3.Connection, number: int, **columns: object) -> None:
    changes = ", ".join(f"{name} = ?" for name in columns)
    db.execute(f"UPDATE runs SET {changes} WHERE number = ?", (*columns.values(), number))


def add_cases(db: sqlite3.Connection, run: int, cases: Iterable[bytes], first: int = 0) -> None:
    rows = ((run, position, data) for position, data in enumerate(cases, first))
    db.executemany("INSERT INTO cases VALUES (?, ?, ?)", rows)


def add_requests(db: sqlite3.Connection, run: int, rows: Iterable[RequestRow]) -> int:
    """Returns how many were taken. A request that has ended is never replaced."""
    taken = done = failed = 0
    for row in rows:
        status = row.sample.figures.status if row.is_final else None
        sample = msgspec.msgpack.encode(row.sample)
        stored = db.execute(
            "INSERT INTO requests (run, key, status, formula_version, sample) "
            "VALUES (?, ?, ?, ?, ?) ON CONFLICT (run, key) "
            "DO UPDATE SET status = ?3, formula_version = ?4, sample = ?5 "
            "WHERE status IS NULL RETURNING number",
            (run, row.key, status, figures.FORMULA_VERSION, sample),
        ).fetchall()
        for (number,) in stored:
            db.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?)", (number, row.data))
            if row.race_name:
                _rename(db, run, row.race_name)
            if row.lane_figures:
                leaderboard.store(db, number, row.lane_figures)
            taken, done, failed = taken + 1, done + bool(status), failed + (status == "error")
    query = "UPDATE runs SET done = done + ?, failed = failed + ? WHERE number = ?"
    db.execute(query, (done, failed, run))
    return taken


def _rename(db: sqlite3.Connection, run: int, name: str) -> None:
    update(db, run, untitled_name=name)
    query = "UPDATE run_search SET rest = rest || ?1 WHERE run = ?2 AND NOT instr(rest, ?1)"
    db.execute(query, (folded(f"\n{name}"), run))


def delete_run(db: sqlite3.Connection, number: int) -> None:
    db.execute("DELETE FROM runs WHERE number = ?", (number,))
    leaderboard.forget_unused_lanes(db)
