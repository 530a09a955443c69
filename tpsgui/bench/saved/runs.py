"""Saved benchmarks. Any thread may call; every method waits for the disk."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar, cast

import msgspec
from msgspec.structs import replace

from tpsgui.bench.plans.layout import planned_requests
from tpsgui.bench.results import Results, RunState, Sample
from tpsgui.bench.saved import claims
from tpsgui.bench.saved.records import Heading, Request, with_prompt
from tpsgui.measure import figures
from tpsgui.measure.timeline import Timeline
from tpsgui.race.calibration import latest_calibration
from tpsgui.store import bench_rows
from tpsgui.store.bench_rows import RequestRow, RunRow
from tpsgui.store.history import History, one_line
from tpsgui.store.race_rows import folded
from tpsgui.system.errors import UserError

Record = TypeVar("Record")

_SAMPLE = msgspec.msgpack.Decoder(Sample)
_QUICK_COMPRESSION = 3
_RECENT_RUNS = 20
_SAMPLES_FOR_A_GLANCE = 400


class RunSummary(msgspec.Struct, frozen=True):
    id: str
    created_at: str
    title: str
    location: str
    state: RunState
    done: int
    planned: int
    failed: int
    simulated: bool
    lane_labels: tuple[str, ...]
    private: bool
    imported: bool
    """It was measured elsewhere, so it cannot be resumed here."""


@dataclass(frozen=True)
class Saved:
    heading: Heading
    state: RunState
    imported: bool
    spent_usd: float
    """Warm-ups and cancelled requests included."""
    not_before_s: dict[int, float]
    """By lane, the Unix time that a `retry-after` named."""


def packed(request: Request, sample: Sample) -> RequestRow:
    return RequestRow(
        msgspec.json.encode(request.slot).decode(),
        sample.figures.status == "error",
        zlib.compress(msgspec.json.encode(request), _QUICK_COMPRESSION),
        figures.FORMULA_VERSION,
        msgspec.msgpack.encode(sample),
    )


class Runs:
    def __init__(self, history: History) -> None:
        self.history = history
        self._database = history.database

    def all(self, search: str = "", provider: str = "", model: str = "") -> list[RunSummary]:
        """Newest first. The filters work as those of `History.races` do."""
        rows = ((row, _heading(row)) for row in self._database.read(bench_rows.newest_first))
        return [_summary(*each) for each in rows if _fits(each[1], search, provider, model)]

    def is_benchmark(self, id_or_prefix: str) -> bool:
        """For commands that take a race's id too."""
        found = self._database.read(lambda db: bench_rows.matching(db, id_or_prefix))
        if found and self.history.has(id_or_prefix):
            raise UserError(f'A race and a benchmark both start with "{id_or_prefix}". Give more.')
        return bool(found)

    def saved(self, id_or_prefix: str) -> Saved:
        row = self._row(id_or_prefix)
        waits = _decoded(row.waits, dict[int, float])
        return Saved(_checked_heading(row), _state(row), bool(row.imported), row.spent_usd, waits)

    def results(self, id_or_prefix: str) -> Results:
        row = self._row(id_or_prefix)
        heading = _checked_heading(row)
        cached = self._database.read(lambda db: bench_rows.samples(db, row.number))
        samples = {number: _sample(version, data) for number, version, data in cached}
        if stale := {number for number, sample in samples.items() if sample is None}:
            samples |= self._recompute(row, stale)
        return heading.results(_state(row), [sample for sample in samples.values() if sample])

    def recent(self) -> Iterator[Results]:
        """The start of each of the latest runs: enough to tell how quick their lanes are."""
        for row in self._database.read(lambda db: bench_rows.newest_first(db, _RECENT_RUNS)):
            read = partial(bench_rows.samples, run=row.number, most=_SAMPLES_FOR_A_GLANCE)
            samples = (_sample(version, data) for _, version, data in self._database.read(read))
            yield _heading(row).results(_state(row), [sample for sample in samples if sample])

    def bodies(self, id_or_prefix: str) -> list[str]:
        """What prompts have after their openings. A private run has none."""
        row = self._row(id_or_prefix)
        return self._database.read(lambda db: bench_rows.prompts(db, row.number))

    def requests(self, id_or_prefix: str) -> Iterator[Request]:
        """In the order of `Results.samples`, as are `timelines` and `texts`."""
        return (_request(data) for _, data in self._pages(self._row(id_or_prefix)))

    def timelines(self, id_or_prefix: str) -> Iterator[Timeline]:
        heading, bodies = self.saved(id_or_prefix).heading, self.bodies(id_or_prefix)
        return (
            each.timeline
            if heading.private
            else with_prompt(each.timeline, heading.plan, bodies[each.body])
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
        plan = _heading(row).plan
        fresh = {n: _request(data).sample(plan) for n, data in self._pages(row) if n in stale}
        encoded = {number: msgspec.msgpack.encode(sample) for number, sample in fresh.items()}
        with suppress(UserError):  # a history that cannot be written is only slower to read
            self._database.write(
                lambda db: bench_rows.store_samples(db, figures.FORMULA_VERSION, encoded)
            )
        return fresh


def _insert(db: sqlite3.Connection, heading: Heading, bodies: Sequence[str], imported: bool) -> int:
    data = msgspec.json.encode(heading)
    return bench_rows.insert(db, heading.id, heading.created_s, data, bodies, imported)


def _decoded(data: bytes | str, kind: type[Record]) -> Record:
    try:
        return msgspec.json.decode(data, type=kind)
    except (ValueError, msgspec.DecodeError) as error:
        raise UserError(f"A saved benchmark is damaged ({error}).") from error


def _heading(row: RunRow) -> Heading:
    return _decoded(row.heading, Heading)


def _checked_heading(row: RunRow) -> Heading:
    """With this machine's latest check, unless the run was measured on another."""
    heading, check = _heading(row), None if row.imported else latest_calibration()
    return replace(heading, calibration=check.sentence) if check else heading


def _request(data: bytes) -> Request:
    try:
        return _decoded(zlib.decompress(data), Request)
    except zlib.error as error:
        raise UserError(f"A saved benchmark is damaged ({error}).") from error


def _sample(formula_version: int, data: bytes) -> Sample | None:
    """None if it must be worked out again from its timeline."""
    with suppress(ValueError, msgspec.DecodeError):
        return _SAMPLE.decode(data) if formula_version == figures.FORMULA_VERSION else None
    return None


def _state(row: RunRow) -> RunState:
    crashed = row.state == "running" and not claims.is_claimed(row.id)
    return "interrupted" if crashed else cast(RunState, row.state)


def _fits(heading: Heading, search: str, provider: str, model: str) -> bool:
    lanes = [lane.as_lane() for lane in heading.plan.plan_lanes]
    texts = [heading.title, heading.location, heading.plan.workload.prompt]
    text = folded(" ".join(texts + [f"{lane.spec} {lane.label} {lane.note}" for lane in lanes]))
    return all(word in text for word in folded(search).split()) and any(
        provider in ("", lane.provider) and model in ("", lane.model) for lane in lanes
    )


def _summary(row: RunRow, heading: Heading) -> RunSummary:
    return RunSummary(
        heading.id,
        heading.created_at,
        heading.title,
        heading.location,
        _state(row),
        row.done,
        planned_requests(heading.plan),
        row.failed,
        any(lane.simulated for lane in heading.lanes),
        tuple(lane.label for lane in heading.lanes),
        heading.private,
        bool(row.imported),
    )
