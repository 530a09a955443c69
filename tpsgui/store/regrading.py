"""Grading a saved benchmark again from its timelines, with corrected expected answers."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tpsgui.grading.grade import grade_of
from tpsgui.measure import figures
from tpsgui.prompts.case import Case
from tpsgui.store import rows, run_lock
from tpsgui.store.history import History
from tpsgui.system.errors import UserError


class Regraded(NamedTuple):
    cases: int
    requests: int
    """Both count those that changed."""


def _corrected(cases: list[Case], corrections: Sequence[Case]) -> list[Case]:
    """A case is found by its prompt, or else by its id."""
    by_both = {(case.id, case.prompt): case for case in corrections}
    by_prompt = {case.prompt: case for case in corrections}
    by_id = {case.id: case for case in corrections if case.id}
    found = [
        by_both.get((case.id, case.prompt)) or by_prompt.get(case.prompt) or by_id.get(case.id)
        for case in cases
    ]
    if corrections and not any(found):
        raise UserError("No case in the file has the prompt or the id of a case in the benchmark.")
    return [
        replace(case, expected=new.expected) if new else case
        for case, new in zip(cases, found, strict=True)
    ]


def regrade(history: History, id_or_prefix: str, corrections: Sequence[Case]) -> Regraded:
    """Saves all of the changes or none."""
    run_id = history.open(id_or_prefix, "benchmark").id
    lock = run_lock.acquire(run_id)
    try:
        saved = history.open(run_id)
        if saved.run.private:
            raise UserError(f"Benchmark {run_id[:8]} is private, so it kept no answers to grade.")
        old = list(saved.cases())
        cases = _corrected(old, corrections)
        changed = {n: rows.packed(case) for n, case in enumerate(cases) if case != old[n]}
        requests = []
        for outcome in saved.outcomes():
            if outcome.request.case >= len(cases):
                raise UserError(f"Benchmark {run_id[:8]} has lost some of its cases.")
            if (grade := grade_of(outcome.timeline, cases[outcome.request.case])) != outcome.grade:
                requests.append(rows.RequestRow.of(saved.run, replace(outcome, grade=grade)))

        def work(db: sqlite3.Connection) -> None:
            run = rows.number_of(db, run_id)
            query = "UPDATE cases SET data = ? WHERE run = ? AND position = ?"
            db.executemany(query, [(data, run, position) for position, data in changed.items()])
            for row in requests:
                ((number,),) = db.execute(
                    "UPDATE requests SET formula_version = ?, sample = ? "
                    "WHERE run = ? AND key = ? RETURNING number",
                    (figures.FORMULA_VERSION, msgspec.msgpack.encode(row.sample), run, row.key),
                ).fetchall()
                db.execute("UPDATE outcomes SET data = ? WHERE request = ?", (row.data, number))

        history.database.write(work)
        return Regraded(len(changed), len(requests))
    finally:
        lock.release()
