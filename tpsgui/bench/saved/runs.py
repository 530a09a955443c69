"""Saved benchmarks. Any thread may call; every method waits for the disk."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec
from msgspec.structs import replace

from tpsgui.bench.results import Heading, Results, RunState, Sample
from tpsgui.bench.saved import claims
from tpsgui.bench.saved.packing import cached_sample, decoded, heading_of, request_of, state_of
from tpsgui.bench.saved.records import Request, with_prompt
from tpsgui.bench.saved.summaries import RunSummary, fits, summary_of_run
from tpsgui.measure import figures
from tpsgui.measure.masked import echo_masker, masked_timeline
from tpsgui.measure.timeline import Timeline
from tpsgui.race.calibration import latest_calibration
from tpsgui.store import bench_rows
from tpsgui.store.bench_rows import RequestRow, RunRow
from tpsgui.store.history import History
from tpsgui.store.text import one_line
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder

_RECENT_RUNS = 20
_SAMPLES_FOR_A_GLANCE = 400


@dataclass(frozen=True)
class Saved:
    heading: Heading
    state: RunState
    imported: bool
    spent_usd: float
    """Warm-ups and cancelled requests included."""
    not_before_s: dict[int, float]
    """By lane, the Unix time that a `retry-after` named."""


class Runs:
    def __init__(self, history: History) -> None:
        self.history = history
        self._database = history.database

    def all(self, search: str = "", provider: str = "", model: str = "") -> list[RunSummary]:
        """Newest first. The filters work as those of `History.races` do."""
        rows = ((row, heading_of(row)) for row in self._database.read(bench_rows.newest_first))
        return [summary_of_run(*each) for each in rows if fits(each[1], search, provider, model)]

    def is_benchmark(self, id_or_prefix: str) -> bool:
        """For commands that take a race's id too."""
        found = self._database.read(lambda db: bench_rows.matching(db, id_or_prefix))
        if found and self.history.has(id_or_prefix):
            raise UserError(f'A race and a benchmark both start with "{id_or_prefix}". Give more.')
        return bool(found)

    def saved(self, id_or_prefix: str) -> Saved:
        row = self._row(id_or_prefix)
        waits = decoded(row.waits, dict[int, float])
        return Saved(_checked_heading(row), state_of(row), bool(row.imported), row.spent_usd, waits)

    def results(self, id_or_prefix: str) -> Results:
        row = self._row(id_or_prefix)
        heading = _checked_heading(row)
        cached = self._database.read(lambda db: bench_rows.samples(db, row.number))
        samples = {number: cached_sample(version, data) for number, version, data in cached}
        if stale := {number for number, sample in samples.items() if sample is None}:
            samples |= self._recompute(row, stale)
        found = [sample for sample in samples.values() if sample]
        if (finder := self.saved_secrets(row.id)).found:
            mask = echo_masker(finder).whole
            found = [replace(each, error=each.error and mask(each.error)) for each in found]
        return heading.results(state_of(row), found)

    def saved_secrets(self, id_or_prefix: str) -> SecretFinder:
        """Those that the first release left in a run's plan and prompts."""
        finder, row = SecretFinder(), self._row(id_or_prefix)
        if heading_of(row, finder).plan.workload.prompts:
            for body in self._database.read(lambda db: bench_rows.prompts(db, row.number)):
                finder.text(body)
        return finder

    def recent(self) -> Iterator[Results]:
        """The start of each of the latest runs: enough to tell how quick their lanes are."""
        for row in self._database.read(lambda db: bench_rows.newest_first(db, _RECENT_RUNS)):
            read = partial(bench_rows.samples, run=row.number, most=_SAMPLES_FOR_A_GLANCE)
            samples = (
                cached_sample(version, data) for _, version, data in self._database.read(read)
            )
            yield heading_of(row).results(state_of(row), [sample for sample in samples if sample])

    def bodies(self, id_or_prefix: str) -> list[str]:
        """What prompts have after their openings. A private run has none."""
        row = self._row(id_or_prefix)
        bodies = self._database.read(lambda db: bench_rows.prompts(db, row.number))
        return [*map(self.saved_secrets(row.id).text, bodies)]

    def requests(self, id_or_prefix: str) -> Iterator[Request]:
        """In the order of `Results.samples`, as are `timelines` and `texts`."""
        row, finder = self._row(id_or_prefix), self.saved_secrets(id_or_prefix)
        requests = (request_of(data) for _, data in self._pages(row))
        return (replace(each, timeline=masked_timeline(each.timeline, finder)) for each in requests)

    def timelines(self, id_or_prefix: str) -> Iterator[Timeline]:
        heading, bodies = self.saved(id_or_prefix).heading, self.bodies(id_or_prefix)
        return (
            each.timeline
            if heading.private
            else with_prompt(each.timeline, heading.plan, bodies[each.body], each.slot.lane)
            for each in self.requests(heading.id)
        )

    def texts(self, id_or_prefix: str) -> Iterator[tuple[str, str, str]]:
        """Each request's prompt, answer and reasoning."""
        for timeline in self.timelines(id_or_prefix):
            reasoning, answer = timeline.texts()
            yield timeline.prompt.text, answer, reasoning

    def rename(self, id_or_prefix: str, title: str) -> None:
        heading = self.saved(id_or_prefix).heading
        renamed = replace(heading, plan=replace(heading.plan, title=one_line(title)))
        self._update(heading.id, heading=msgspec.json.encode(renamed))

    def locate(self, id_or_prefix: str, location: str) -> None:
        heading = replace(self.saved(id_or_prefix).heading, location=one_line(location))
        self._update(heading.id, heading=msgspec.json.encode(heading))

    def delete(self, id_or_prefix: str) -> None:
        row = self._row(id_or_prefix)
        lock = claims.claim(row.id)
        try:
            self._database.write(lambda db: bench_rows.delete(db, row.number))
        finally:
            lock.release()
        claims.forget(row.id)
        self._database.empty_log()

    def begin(self, heading: Heading, bodies: Sequence[str]) -> None:
        self._database.write(lambda db: _insert(db, heading, bodies, imported=False))

    def reopen(self, heading: Heading) -> None:
        self._update(heading.id, heading=msgspec.json.encode(heading), state="running")

    def end(self, run_id: str, state: RunState) -> None:
        self._update(run_id, state=state)

    def add(
        self, run_id: str, rows: list[RequestRow], spent_usd: float, not_before_s: dict[int, float]
    ) -> None:
        def work(db: sqlite3.Connection) -> None:
            run, waits = bench_rows.number_of(db, run_id), msgspec.json.encode(not_before_s)
            bench_rows.add_requests(db, run, rows)
            bench_rows.update(db, run, spent_usd=spent_usd, waits=waits.decode())

        self._database.write(work)

    def adopt(
        self, heading: Heading, state: RunState, bodies: Sequence[str], rows: list[RequestRow]
    ) -> bool:
        """Import a run, or what a later export of it adds. False if nothing was new."""

        def work(db: sqlite3.Connection) -> bool:
            known = next(iter(bench_rows.matching(db, heading.id)), None)
            if known and (not known.imported or len(rows) < known.done):
                return False
            if known and len(rows) == known.done and known.state in (state, "complete"):
                return False
            if known:
                bench_rows.delete(db, known.number)
            run = _insert(db, heading, bodies, imported=True)
            bench_rows.update(db, run, state=state)
            bench_rows.add_requests(db, run, rows)
            return True

        return self._database.write(work)

    def _row(self, id_or_prefix: str) -> RunRow:
        return self._database.read(lambda db: bench_rows.find(db, id_or_prefix))

    def _update(self, run_id: str, **columns: object) -> None:
        self._database.write(
            lambda db: bench_rows.update(db, bench_rows.number_of(db, run_id), **columns)
        )

    def _pages(self, row: RunRow) -> Iterator[tuple[int, bytes]]:
        after = 0
        while page := self._database.read(
            partial(bench_rows.requests_after, run=row.number, after=after)
        ):
            yield from page
            after = page[-1][0]

    def _recompute(self, row: RunRow, stale: set[int]) -> dict[int, Sample]:
        plan = heading_of(row).plan
        fresh = {n: request_of(data).sample(plan) for n, data in self._pages(row) if n in stale}
        encoded = {number: msgspec.msgpack.encode(sample) for number, sample in fresh.items()}
        with suppress(UserError):  # a history that cannot be written is only slower to read
            self._database.write(
                lambda db: bench_rows.store_samples(db, figures.FORMULA_VERSION, encoded)
            )
        return fresh


def _insert(db: sqlite3.Connection, heading: Heading, bodies: Sequence[str], imported: bool) -> int:
    data = msgspec.json.encode(heading)
    return bench_rows.insert(db, heading.id, heading.created_s, data, bodies, imported)


def _checked_heading(row: RunRow) -> Heading:
    """With this machine's latest check, unless the run was measured on another."""
    heading, check = heading_of(row), None if row.imported else latest_calibration()
    return replace(heading, calibration=check.sentence) if check else heading
