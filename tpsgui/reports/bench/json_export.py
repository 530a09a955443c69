"""The versioned JSON file that holds a whole benchmark, for `import` on any machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tpsgui.bench.plans.layout import planned_requests
from tpsgui.bench.results import Heading, RunState
from tpsgui.bench.saved.packing import packed
from tpsgui.bench.saved.records import Request, heading_without_text, without_folders
from tpsgui.bench.saved.runs import Runs
from tpsgui.bench.saved.validation import check_request, checked_heading
from tpsgui.reports.race.json_export import MAX_EXPORT_BYTES
from tpsgui.store.bench_rows import RequestRow
from tpsgui.store.validation import require
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB

FORMAT = "tpsgui-benchmark"
VERSION = 1


class _Export(msgspec.Struct):
    format: str
    version: int
    benchmark: Heading
    state: RunState
    prompts: list[str]
    requests: list[msgspec.Raw]
    """Last, and decoded one at a time, so that a long run never sits in memory as objects."""


class _Version(msgspec.Struct):
    version: int


@dataclass(frozen=True)
class Parcel:
    """A benchmark that has been read and found sound."""

    heading: Heading
    state: RunState
    bodies: list[str]
    rows: list[RequestRow]


def write(runs: Runs, id_or_prefix: str, path: Path, withhold: bool = False) -> None:
    """`withhold` leaves out what private mode does: replies too, which can quote their prompts."""
    with path.open("wb") as file:
        for piece in _pieces(runs, id_or_prefix, withhold):
            file.write(piece)
            if file.tell() > MAX_EXPORT_BYTES:
                limit = f"{MAX_EXPORT_BYTES // MB} MB"
                raise UserError(f"This benchmark is over the {limit} limit for an export.")


def _pieces(runs: Runs, id_or_prefix: str, withhold: bool) -> Iterator[bytes]:
    saved = runs.saved(id_or_prefix)
    strip = withhold and not saved.heading.private
    heading = heading_without_text(saved.heading) if strip else saved.heading
    heading = replace(heading, plan=without_folders(heading.plan))
    state = "interrupted" if saved.state == "running" else saved.state
    bodies = [] if heading.private else runs.bodies(heading.id)
    yield msgspec.json.encode(_Export(FORMAT, VERSION, heading, state, bodies, []))[: -len("]}")]
    for number, request in enumerate(runs.requests(heading.id)):
        yield b",\n" if number else b"\n"
        yield msgspec.json.encode(request.without_text() if strip else request)
    yield b"\n]}\n"


def decode(path: Path, text: str) -> Parcel:
    try:
        version = msgspec.json.decode(text, type=_Version).version
        if version > VERSION:
            raise UserError(f"{path} is from a newer tpsgui. Upgrade tpsgui to import it.")
        require(version >= 1, "its version is below 1")
        return _parcel(msgspec.json.decode(text, type=_Export))
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{path} is not a sound tpsgui export: {error}.") from error


def _parcel(export: _Export) -> Parcel:
    heading, decoder = checked_heading(export.benchmark), msgspec.json.Decoder(Request)
    planned, count = planned_requests(heading.plan), len(export.requests)
    require(not (heading.private and export.prompts), "a private benchmark holds prompts")
    whole = count == planned or heading.plan.schedule
    require(whole or export.state != "complete", "it is marked complete, but lacks requests")
    rows = []
    for number, raw in enumerate(export.requests, start=1):
        try:
            request = decoder.decode(raw)
            check_request(request, heading, len(export.prompts))
        except (ValueError, msgspec.DecodeError) as fault:
            raise ValueError(f"in request {number}, {fault}") from None
        rows.append(packed(request, request.sample(heading.plan)))
    require(len({row.slot for row in rows}) == count, "it holds a request twice")
    state = "interrupted" if export.state == "running" else export.state
    return Parcel(heading, state, export.prompts, rows)
