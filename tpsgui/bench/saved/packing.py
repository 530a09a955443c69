"""A benchmark's records as the database's rows, and back."""

import zlib
from contextlib import suppress
from typing import TypeVar, cast

import msgspec

from tpsgui.bench.results import Heading, RunState, Sample
from tpsgui.bench.saved import claims
from tpsgui.bench.saved.records import Request, masked_heading
from tpsgui.measure import figures
from tpsgui.store.bench_rows import RequestRow, RunRow
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder

Record = TypeVar("Record")
_SAMPLE = msgspec.msgpack.Decoder(Sample)
_QUICK_COMPRESSION = 3


def packed(request: Request, sample: Sample) -> RequestRow:
    return RequestRow(
        msgspec.json.encode(request.slot).decode(),
        sample.figures.status == "error",
        zlib.compress(msgspec.json.encode(request), _QUICK_COMPRESSION),
        figures.FORMULA_VERSION,
        msgspec.msgpack.encode(sample),
    )


def decoded(data: bytes | str, kind: type[Record]) -> Record:
    try:
        return msgspec.json.decode(data, type=kind)
    except (ValueError, msgspec.DecodeError) as error:
        raise UserError(f"A saved benchmark is damaged ({error}).") from error


def heading_of(row: RunRow, finder: SecretFinder | None = None) -> Heading:
    """`finder` learns the secrets, if any, that the first release saved in it."""
    return masked_heading(decoded(row.heading, Heading), finder or SecretFinder())


def request_of(data: bytes) -> Request:
    try:
        return decoded(zlib.decompress(data), Request)
    except zlib.error as error:
        raise UserError(f"A saved benchmark is damaged ({error}).") from error


def cached_sample(formula_version: int, data: bytes) -> Sample | None:
    """None if it must be worked out again from its timeline."""
    with suppress(ValueError, msgspec.DecodeError):
        return _SAMPLE.decode(data) if formula_version == figures.FORMULA_VERSION else None
    return None


def state_of(row: RunRow) -> RunState:
    crashed = row.state == "running" and not claims.is_claimed(row.id)
    return "interrupted" if crashed else cast(RunState, row.state)
