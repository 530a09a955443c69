"""The `.tpsgui` archive, which moves any run to another machine in constant memory.

It is gzipped JSON Lines: a header, a line for each case, then a line for each request.
"""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tpsgui.model.loads import load_of
from tpsgui.model.passes import planned_requests
from tpsgui.model.redaction import without_folders
from tpsgui.model.run import Outcome, Run, RunState
from tpsgui.model.validation import check_outcome, checked_run, require
from tpsgui.prompts.case import Case
from tpsgui.racing.record import RaceRecord
from tpsgui.reports.formats import OnProgress
from tpsgui.store.importing import PortableRun
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB

FORMAT = "tpsgui-archive"
VERSION = 1

_LONGEST_LINE_BYTES = 1024 * MB
_COMPRESSION = 5
_REQUESTS_PER_UPDATE = 200
_FAULTS = (ValueError, EOFError, RecursionError, zlib.error, gzip.BadGzipFile)


class _Version(msgspec.Struct):
    format: str
    version: int


class _Header(_Version):
    run: Run
    state: RunState
    cases: int
    """How many lines of cases follow."""


def portable(saved: SavedRun) -> PortableRun:
    run = replace(saved.run, plan=without_folders(saved.run.plan))
    state = "interrupted" if saved.state == "running" else saved.state
    return PortableRun(run, state, list(saved.cases()), saved.outcomes(with_prompts=False))


def checked(source: PortableRun, path: Path) -> PortableRun:
    """The same run. A fault in it raises UserError, here or as its requests are read."""

    def unsound(fault: object) -> UserError:
        return UserError(f"{path} is not a sound tpsgui export: {fault}.")

    def outcomes() -> Iterator[Outcome]:
        count = 0
        try:
            for outcome in source.outcomes:
                check_outcome(outcome, run, len(source.cases))
                count += 1
                yield outcome
        except _FAULTS as fault:
            raise unsound(f"in request {count + 1}, {fault}") from None
        planned = len(run.lanes) if run.kind == "race" else planned_requests(run.plan)
        # Skipped passes, lanes that were spared and a search all send fewer than planned.
        may_send_fewer = run.plan.schedule or run.set_aside or load_of(run.plan).spares_requests
        if source.state == "complete" and count < planned and not may_send_fewer:
            raise unsound("it is marked complete, but lacks requests")

    try:
        run = checked_run(source.run)
        require(not (run.private and source.cases), f"a private {run.kind} holds prompts")
    except ValueError as fault:
        raise unsound(fault) from None
    state = "interrupted" if source.state == "running" else source.state
    return PortableRun(run, state, source.cases, outcomes())


def write_run(source: PortableRun, path: Path, progress: OnProgress, request_count: int) -> None:
    header = _Header(FORMAT, VERSION, source.run, source.state, len(source.cases))
    with path.open("wb") as file, gzip.GzipFile("", "wb", _COMPRESSION, file) as lines:
        for record in chain([header], source.cases):
            lines.write(msgspec.json.encode(record) + b"\n")
        for number, outcome in enumerate(source.outcomes):
            if number % _REQUESTS_PER_UPDATE == 0:
                progress(min(1.0, number / max(1, request_count)))
            lines.write(
                msgspec.json.encode(replace(outcome, timeline=outcome.ended_timeline)) + b"\n"
            )


def write(record: RaceRecord, path: Path, progress: OnProgress) -> None:
    write_run(PortableRun.of_race(record), path, progress, len(record.lanes))


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def read(path: Path) -> Iterator[PortableRun]:
    """Its one run. The file stays open until that has been read."""
    with gzip.open(path, "rb") as file:
        lines: Iterable[bytes] = iter(lambda: file.readline(_LONGEST_LINE_BYTES), b"")
        try:
            first = file.readline(_LONGEST_LINE_BYTES)
            known = msgspec.json.decode(first, type=_Version)
            require(known.format == FORMAT and known.version >= 1, "it is some other gzip file")
            if known.version > VERSION:
                raise UserError(f"{path} is from a newer tpsgui. Upgrade tpsgui to import it.")
            header = msgspec.json.decode(first, type=_Header)
            cases = [
                msgspec.json.decode(line, type=Case) for line in islice(lines, max(0, header.cases))
            ]
        except _FAULTS as fault:
            raise UserError(f"{path} is not a sound tpsgui archive: {fault}.") from None
        outcomes = map(msgspec.json.Decoder(Outcome).decode, lines)
        yield checked(PortableRun(header.run, header.state, cases, outcomes), path)
