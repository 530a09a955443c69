"""Grading a saved benchmark again from its timelines, with corrected expected answers."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tpsgui.grading.choices import labels_of
from tpsgui.grading.grade import grade_of
from tpsgui.measure import figures
from tpsgui.measure.masked import edited_case, edited_prompt
from tpsgui.prompts.case import Case
from tpsgui.store import rows, run_lock, votes
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.system.masks import without_masks
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.phrases import shortened


class Regraded(NamedTuple):
    cases: int
    requests: int
    """Both count those that changed."""


def _question(case: Case) -> object:
    """A saved prompt has masks where its file has keys."""
    prompt = edited_prompt(case.prompt, lambda text: without_masks(SecretFinder().text(text)))
    return prompt.system, prompt.messages


def _corrected(cases: list[Case], corrections: Sequence[Case]) -> list[Case]:
    """A case is found by its prompt. An id alone could be that of any file's row."""
    given, saved = defaultdict(list), defaultdict(list)
    for correction in corrections:
        given[_question(correction)].append(correction)
    questions = [*map(_question, cases)]
    for question, case in zip(questions, cases, strict=True):
        saved[question].append(case.expected)
    if given.keys().isdisjoint(saved):
        raise UserError("No prompt in the file is one of the benchmark's, so nothing was changed.")
    if all(row.expected is None for question in saved for row in given[question]):
        raise UserError("The file expects no answer to those prompts, so nothing was changed.")

    def corrected(case: Case, question: object) -> Case:
        found = [row for row in given[question] if case.id and row.id == case.id] or given[question]
        answers = {edited_case(row, SecretFinder().text).expected for row in found}
        if not answers or case.expected in answers:
            return case
        new = answers if len(answers) == 1 else answers - set(saved[question])
        if len(new) != 1:
            raise UserError(
                f'The file expects several answers to "{shortened(case.prompt.text, 60)}". '
                "Keep one of them. Nothing was changed."
            )
        return replace(case, expected=new.pop())

    return list(map(corrected, cases, questions))


def regrade(history: History, id_or_prefix: str, corrections: Sequence[Case]) -> Regraded:
    """Saves all of the changes or none."""
    run_id = history.open(id_or_prefix, "benchmark").id
    lock = run_lock.acquire(run_id)
    try:
        saved = history.open(run_id)
        if saved.run.private:
            raise UserError(f"Benchmark {run_id[:8]} is private, so it kept no answers to grade.")
        old = list(saved.cases())
        cases = _corrected(old, corrections) if corrections else old
        changed = {n: rows.packed(case) for n, case in enumerate(cases) if case != old[n]}
        requests, labels = [], labels_of(cases)
        # The samples have the grades that are shown, and the outcomes the costs that were saved.
        pairs = zip(saved.results().samples, saved.outcomes(with_prompts=False), strict=True)
        for shown, stored in pairs:
            if stored.request.case >= len(cases):
                raise UserError(f"Benchmark {run_id[:8]} has lost its prompts.")
            outcome = stored.with_case(saved.run, case := cases[stored.request.case])
            if (grade := grade_of(outcome.timeline, case, labels)) != shown.grade:
                requests.append(rows.RequestRow.of(saved.run, replace(outcome, grade=grade)))

        stale = [v for v in saved.votes() if v.against == "expected" and v.case in changed]

        def work(db: sqlite3.Connection) -> None:
            run = rows.number_of(db, run_id)
            query = "UPDATE cases SET data = ? WHERE run = ? AND position = ?"
            db.executemany(query, [(data, run, position) for position, data in changed.items()])
            votes.cast(db, run or 0, [vote.withdrawn(time.time()) for vote in stale])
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
