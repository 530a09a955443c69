"""Finding a race or a benchmark by the start of its id."""

import sqlite3
from typing import Any

from tpsgui.store.text import one_line
from tpsgui.system.errors import UserError


def starting_with(db: sqlite3.Connection, selection: str, id_or_prefix: str) -> list[Any]:
    """At most two rows, which is enough to tell whether the start is unique."""
    prefix = one_line(id_or_prefix).lower()
    query = f"{selection} WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2"
    return db.execute(query, (prefix,)).fetchall() if prefix else []


def the_one(db: sqlite3.Connection, selection: str, id_or_prefix: str, kind: str) -> Any:
    found, prefix = starting_with(db, selection, id_or_prefix), one_line(id_or_prefix)
    if not found:
        raise UserError(f'No saved {kind} has an id that starts with "{prefix}".')
    if len(found) > 1:
        raise UserError(f'Several {kind}s have an id that starts with "{prefix}". Give more of it.')
    return found[0]
