"""Timelines in the database, as compressed JSON. The schema's version covers this encoding."""

import sqlite3
import zlib

import msgspec

from tpsgui.measure.masked import masked_timeline
from tpsgui.measure.timeline import Timeline
from tpsgui.system.errors import UserError

_DECODER = msgspec.json.Decoder(Timeline)
_QUICK_COMPRESSION = 3


def encode(timeline: Timeline) -> bytes:
    return zlib.compress(msgspec.json.encode(timeline), _QUICK_COMPRESSION)


def decode(data: bytes) -> Timeline:
    try:
        return masked_timeline(_DECODER.decode(zlib.decompress(data)))
    except (zlib.error, ValueError, TypeError) as error:
        raise UserError(f"A saved timeline is damaged ({error}).") from error


def insert(db: sqlite3.Connection, data: bytes) -> int:
    return db.execute("INSERT INTO timelines (data) VALUES (?)", (data,)).lastrowid or 0
