"""The `.tpsgui` archive, which moves any run to another machine in constant memory.

It is gzipped JSON Lines: a header, a line for each case, then a line for each request.
"""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tpsgui.model.passes import fewest_requests
from tpsgui.model.plan import MAX_REQUESTS
from tpsgui.model.redaction import without_folders
from tpsgui.model.round import Round
from tpsgui.model.run import Outcome, RunState
from tpsgui.model.upgrades import upgraded_run
from tpsgui.model.validation import check_outcome, checked_run, require
from tpsgui.model.votes import Vote
from tpsgui.prompts.case import Case
from tpsgui.reports.formats import OnProgress
from tpsgui.store.importing import PortableRun
from tpsgui.store.saved_run import SavedRun
from tpsgui.store.votes import checked_versions
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB

FORMAT = "tpsgui-archive"
VERSION = 1

MAX_LINE_BYTES = 128 * MB
"""Twice the longest reply, and three times the largest prompt with its images."""
MAX_CASES_BYTES = 512 * MB
"""All of a run's cases are in memory at once."""
_MOST_EXPANSION = 100
"""Times the file's size, beyond what its cases may take. Real requests unpack to about ten."""
_COMPRESSION = 5
_REQUESTS_PER_UPDATE = 200
_FAULTS = (ValueError, EOFError, RecursionError, zlib.error, gzip.BadGzipFile)


class _ArchiveVersion(msgspec.Struct):
    format: str
    version: int


class _Header(_ArchiveVersion):
    run: msgspec.Raw
    state: RunState
    cases: int
    """How many lines of cases follow."""
    votes: Sequence[Vote] = ()


def portable(saved: SavedRun) -> PortableRun:
    run = replace(saved.run, plan=without_folders(saved.run.plan))
    state = "interrupted" if saved.state == "running" else saved.state
    outcomes = saved.outcomes(with_prompts=False)
    return PortableRun(run, state, list(saved.cases()), outcomes, saved.votes())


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
        if source.state == "complete" and count < fewest_requests(run):
            raise unsound("it is marked complete, but lacks requests")

    try:
        run = checked_run(source.run)
        require(not (run.private and source.cases), f"a private {run.kind} holds prompts")
        named = (each for vote in source.votes for each in (vote.lane, vote.against))
        lanes = {each for each in named if isinstance(each, int)}
        require(lanes <= set(range(len(run.lanes))), "a vote is on a lane that the run lacks")
    except ValueError as fault:
        raise unsound(fault) from None
    state = "interrupted" if source.state == "running" else source.state
    return PortableRun(run, state, source.cases, outcomes(), checked_versions([*source.votes]))


def write_run(source: PortableRun, path: Path, progress: OnProgress, request_count: int) -> None:
    run = msgspec.Raw(msgspec.json.encode(source.run))
    header = _Header(FORMAT, VERSION, run, source.state, len(source.cases), source.votes)
    with path.open("wb") as file, gzip.GzipFile("", "wb", _COMPRESSION, file) as lines:

        def write_line(record: object) -> None:
            if len(line := msgspec.json.encode(record)) >= MAX_LINE_BYTES:
                raise UserError(
                    f"A request is over the {MAX_LINE_BYTES // MB} MB limit for an archive."
                )
            lines.write(line + b"\n")

        for record in chain([header], source.cases):
            write_line(record)
        if lines.tell() > MAX_CASES_BYTES:
            raise UserError(
                f"The prompts are over the {MAX_CASES_BYTES // MB} MB limit for an archive. "
                "--withhold-prompts leaves them out."
            )
        for number, outcome in enumerate(source.outcomes):
            if number % _REQUESTS_PER_UPDATE == 0:
                progress(min(1.0, number / max(1, request_count)))
            write_line(replace(outcome, timeline=outcome.ended_timeline))


def write(record: Round, path: Path, progress: OnProgress) -> None:
    write_run(PortableRun.of_race(record), path, progress, len(record.lanes))


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _lines(file: gzip.GzipFile, path: Path) -> Iterator[bytes]:
    most_bytes = MAX_CASES_BYTES + _MOST_EXPANSION * path.stat().st_size
    while line := file.readline(MAX_LINE_BYTES + 1):
        if len(line) > MAX_LINE_BYTES:
            raise UserError(f"{path} has a line over the {MAX_LINE_BYTES // MB} MB limit.")
        if file.tell() > most_bytes:
            raise UserError(
                f"{path} is over the limit of {_MOST_EXPANSION} times its size unpacked."
            )
        yield line


def read(path: Path) -> Iterator[PortableRun]:
    """Its one run. The file stays open until that has been read."""
    with gzip.GzipFile(path) as file:
        lines, cases = _lines(file, path), []
        try:
            first = next(lines, b"")
            known = msgspec.json.decode(first, type=_ArchiveVersion)
            require(known.format == FORMAT and known.version >= 1, "it is some other gzip file")
            if known.version > VERSION:
                raise UserError(f"{path} is from a newer tpsgui. Upgrade tpsgui to import it.")
            header = msgspec.json.decode(first, type=_Header)
            run = upgraded_run(header.run)
            require(0 <= header.cases <= MAX_REQUESTS, f"the limit is {MAX_REQUESTS:,} prompts")
            for line in islice(lines, header.cases):
                if file.tell() > MAX_CASES_BYTES:
                    raise UserError(
                        f"{path} is over the {MAX_CASES_BYTES // MB} MB limit for prompts."
                    )
                cases.append(msgspec.json.decode(line, type=Case))
            require(len(cases) == header.cases, "it ends among its prompts")
        except _FAULTS as fault:
            raise UserError(f"{path} is not a sound tpsgui archive: {fault}.") from None
        outcomes = map(msgspec.json.Decoder(Outcome).decode, lines)
        yield checked(PortableRun(run, header.state, cases, outcomes, header.votes), path)
