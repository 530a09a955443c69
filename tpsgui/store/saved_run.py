"""Reading one saved race or benchmark, a page at a time so that any size fits in memory."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from tpsgui.grading.choices import labels_of
from tpsgui.grading.grade import grade_of
from tpsgui.measure import figures
from tpsgui.model.redaction import (
    outcome_without_text,
    run_without_text,
    sample_without_text,
)
from tpsgui.model.results import Results, Sample, repriced_outcome, sample_of
from tpsgui.model.round import Round
from tpsgui.model.run import Outcome, Run, RunState
from tpsgui.model.votes import Vote
from tpsgui.prompts.case import Case, Expected
from tpsgui.store import run_lock, votes
from tpsgui.store.calibration import latest_calibration
from tpsgui.store.database import Database
from tpsgui.store.rows import RunRow, cached_sample, decoded
from tpsgui.system.errors import UserError
from tpsgui.system.masks import with_blank_masks

_PAGE = 200
_OUTCOMES = "SELECT number, data FROM requests JOIN outcomes ON request = number WHERE run = ?"
_IS_INTACT = "SELECT 1 FROM runs WHERE number = ? AND id = ? AND done >= ?"


def state_of(row: RunRow) -> RunState:
    if row.kind == "race":
        return "complete"
    crashed = row.state == "running" and not run_lock.is_held(row.id)
    return "interrupted" if crashed else row.state


class SavedRun:
    """Any thread may call. Every method waits for the disk and may raise UserError."""

    def __init__(self, database: Database, row: RunRow, withholds: bool = False) -> None:
        self.id, self.kind, self.state = row.id, row.kind, state_of(row)
        self.imported, self.request_count = bool(row.imported), row.done
        self.prompts_check = row.prompts_check
        self.spent_usd = row.spent_usd
        """Warm-ups and cancelled requests included."""
        self.not_before_s = decoded(row.waits, dict[int, float])
        """By lane, the Unix time before which the server asked for no more requests."""
        self._database, self._row, self._withholds = database, row, withholds
        self._case = lru_cache(maxsize=16)(self._read_case)

    def without_text(self) -> "SavedRun":
        """The same run, which reads as if it had been private."""
        return SavedRun(self._database, self._row, withholds=True)

    @cached_property
    def _saved_run(self) -> Run:
        return decoded(self._row.heading, Run)

    @cached_property
    def run(self) -> Run:
        """With this machine's latest check, unless the run was measured on another."""
        run = run_without_text(self._saved_run) if self._withholds else self._saved_run
        check = None if self.imported or self.kind == "race" else latest_calibration()
        return replace(run, calibration=check.sentence) if check else run

    def cases(self) -> Iterator[Case]:
        """A private run has none."""
        return iter(()) if self._withholds else self._saved_cases()

    def _saved_cases(self) -> Iterator[Case]:
        pages = self._pages("SELECT position, data FROM cases WHERE run = ?", "position")
        position = None
        for position, data in pages:  # noqa: B007
            yield decoded(data, Case, is_packed=True)
        if position is not None and not self._read_case(position):  # a salvage drops them all
            raise self._changed()

    def expected(self, case: int) -> Expected | None:
        found = None if self.run.private else self._case(case)
        return found.expected if found else None

    def outcomes(self, with_prompts: bool = True) -> Iterator[Outcome]:
        """In the order of `Results.samples`. Without prompts, they keep their saved costs too."""
        found = (self._outcome(data, with_prompts) for _, data in self._pages(_OUTCOMES, "number"))
        return (repriced_outcome(self.run, each) for each in found) if with_prompts else found

    def outcome(self, number: int) -> Outcome:
        """Requests are numbered from 1, in the order of `Results.samples`."""
        nth = "SELECT number FROM requests WHERE run = ?1 ORDER BY number LIMIT 1 OFFSET ?2"
        query = f"SELECT data FROM outcomes WHERE request = ({nth})"
        if not (0 < number < 2**62 and (found := self._rows(query, number - 1))):
            raise UserError(
                f"{self.kind.capitalize()} {self.id[:8]} has no request {number}. "
                f"Its requests are numbered from 1 to {self.request_count:,}."
            )
        return repriced_outcome(self.run, self._outcome(found[0][0]))

    def same_round(self, number: int) -> list[Outcome]:
        """That request, and those that took the same case to the other lanes, by lane."""
        place = self.outcome(number).request.place
        found = self._rows(f"{_OUTCOMES} AND key BETWEEN ? AND ?", f"{place} ", f"{place} ~")
        outcomes = (repriced_outcome(self.run, self._outcome(data)) for _, data in found)
        return sorted(outcomes, key=lambda o: o.request.lane)

    def race(self, request_number: int = 1) -> Round:
        """The race itself or, of a benchmark, the round that holds that request."""
        race = Round.of(self.run, self.same_round(request_number))
        return replace(race, votes=tuple(self.votes())) if self.kind == "race" else race

    def results(self) -> Results:
        query = "SELECT number, formula_version, sample FROM requests WHERE run = ?"
        rows = self._pages(query, "number", 25 * _PAGE)
        samples = {number: cached_sample(version, data) for number, version, data in rows}
        if stale := {number for number, sample in samples.items() if self._is_stale(sample)}:
            samples |= self._recompute(stale)
        digest = cases_digest(self._saved_cases()) if self.run.plan.workload.prompts else ""
        found = [*filter(None, samples.values())]
        shown = [*map(sample_without_text, found)] if self._withholds else found
        return replace(Results.of(self.run, self.state, shown, digest), votes=self.votes())

    def votes(self) -> list[Vote]:
        found = self._database.read(lambda db: votes.of_run(db, self._row.number))
        return [vote.without_text() for vote in found] if self._withholds else found

    def first_samples(self, most: int) -> list[Sample]:
        """Those whose figures are cached already, so that this is quick."""
        query = "SELECT formula_version, sample FROM requests WHERE run = ? ORDER BY number LIMIT ?"
        return [*filter(None, (cached_sample(*row) for row in self._rows(query, most)))]

    def _is_stale(self, sample: Sample | None) -> bool:
        """A private run keeps the grades of earlier rules, since it has no text to grade."""
        if sample is None:
            return True
        return bool(sample.grade and sample.grade.is_outdated) and not self._saved_run.private

    @cached_property
    def _labels(self) -> frozenset[str]:
        return labels_of(self._saved_cases())

    def _recompute(self, stale: set[int]) -> dict[int, Sample]:
        pages = self._pages(_OUTCOMES, "number")
        fresh = {n: sample_of(self._saved_outcome(data)) for n, data in pages if n in stale}
        query = "UPDATE requests SET formula_version = ?, sample = ? WHERE number = ?"
        rows = [(figures.FORMULA_VERSION, msgspec.msgpack.encode(s), n) for n, s in fresh.items()]
        with suppress(UserError):  # a history that cannot be written is only slower to read
            self._database.write(lambda db: db.executemany(query, rows))
        return fresh

    def _outcome(self, data: bytes, with_prompt: bool = True) -> Outcome:
        if self._withholds:
            return outcome_without_text(self._saved_outcome(data))
        return self._saved_outcome(data, with_prompt)

    def _saved_outcome(self, data: bytes, with_prompt: bool = True) -> Outcome:
        outcome = decoded(data, Outcome, is_packed=True)
        if with_prompt and (case := self._case(outcome.request.case)):
            outcome = outcome.with_case(self._saved_run, case)
            if (old := outcome.grade) and old.is_outdated:
                return replace(outcome, grade=grade_of(outcome.timeline, case, self._labels) or old)
        return outcome

    def _read_case(self, position: int) -> Case | None:
        """None if the run is private, or it was lost when a damaged history was salvaged."""
        found = self._rows("SELECT data FROM cases WHERE run = ? AND position = ?", position)
        return decoded(found[0][0], Case, is_packed=True) if found else None

    def _rows(self, query: str, *values: object) -> list[Any]:
        row = self._row

        def work(db: sqlite3.Connection) -> list[Any]:
            if not db.execute(_IS_INTACT, (row.number, row.id, row.done)).fetchone():
                raise self._changed()
            return db.execute(query, (row.number, *values)).fetchall()

        return self._database.read(work)

    def _changed(self) -> UserError:
        """What is left of it would pass for the whole."""
        return UserError(
            f"{self.kind.capitalize()} {self.id[:8]} was deleted or repaired while it was being "
            "read. Try again."
        )

    def _pages(self, query: str, column: str, size: int = _PAGE) -> Iterator[Any]:
        """`column` comes first in each row. No reader holds the database between pages."""
        after, paged = -1, f"{query} AND {column} > ? ORDER BY {column} LIMIT {size}"
        while page := self._rows(paged, after):
            yield from page
            if len(page) < size:
                return
            after = page[-1][0]


def cases_digest(cases: Iterator[Case] | list[Case]) -> str:
    """Empty if there are none."""
    digest, count = hashlib.sha256(), 0
    for count, case in enumerate(cases, 1):  # noqa: B007
        spelled = msgspec.json.encode((case.prompt, case.lengths)).decode()
        digest.update(with_blank_masks(spelled).encode())
    return digest.hexdigest()[:16] if count else ""
