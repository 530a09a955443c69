"""Schema 4 to 5: each mask of a secret gets this computer's salt.

What is damaged stays as it is, and says so when it is opened.
"""

import sqlite3
import zlib
from contextlib import suppress

from tpsgui.store import leaderboard
from tpsgui.system.masks import salted

_TEXTS = (
    ("runs", "heading"),
    ("runs", "untitled_name"),
    ("run_search", "title"),
    ("run_search", "rest"),
    ("votes", "key"),
)
_PACKED = (("cases", "run"), ("outcomes", "request"), ("votes", "run"))


def salt_masks(db: sqlite3.Connection) -> None:
    db.create_function("salted", 1, _salted)
    db.create_function("salted_packed", 1, _salted_packed)
    for table, column in _TEXTS:
        db.execute(
            f"UPDATE {table} SET {column} = salted({column}) WHERE salted({column}) NOT NULL"
        )
    changed = {
        table: db.execute(
            f"UPDATE {table} SET data = salted_packed(data) WHERE salted_packed(data) NOT NULL "
            f"RETURNING {owner}"
        ).fetchall()
        for table, owner in _PACKED
    }
    requests = set(changed["outcomes"])
    for run in set(changed["cases"]):
        requests.update(db.execute("SELECT number FROM requests WHERE run = ?", run))
    leaderboard.forget_figures(db, [number for (number,) in requests])


def _salted(value: object) -> str | bytes | None:
    """None if nothing changes."""
    if isinstance(value, bytes):
        text = _salted(value.decode(errors="surrogateescape"))
        return text.encode(errors="surrogateescape") if isinstance(text, str) else None
    return text if isinstance(value, str) and (text := salted(value)) != value else None


def _salted_packed(data: bytes) -> bytes | None:
    with suppress(zlib.error, TypeError):
        if isinstance(json := _salted(zlib.decompress(data)), bytes):
            return zlib.compress(json, 3)
    return None
