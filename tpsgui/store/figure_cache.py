"""The figures kept beside each saved lane, so that lists need not open timelines."""

import sqlite3
from functools import partial

import msgspec

from tpsgui.measure import figures
from tpsgui.measure.estimate import reply_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline
from tpsgui.store import timelines
from tpsgui.store.database import Database
from tpsgui.system.errors import UserError

Cached = tuple[object, ...]

_COLUMNS = (
    *("status", "ttft_s", "tokens_per_s", "rate_is_estimate", "standard_tokens_per_s"),
    *("standard_is_estimate", "cost_usd", "usd_per_million", "cost_is_estimate", "reply"),
)
_UPDATE = (
    f"UPDATE lanes SET formula_version = ?, {', '.join(f'{name} = ?' for name in _COLUMNS)} "
    "WHERE timeline = ?"
)
# Small enough that a race which ends meanwhile is saved without a wait.
_BATCH = 200


def cached_for(timeline: Timeline) -> Cached:
    tally, cost = Tally.of(timeline), timeline.cost
    known, reply = figures.figures_of(tally), reply_of(tally)
    return (
        known.status,
        known.ttft_s,
        known.tokens_per_s,
        known.rate_is_estimate and known.tokens_per_s is not None,
        known.standard_tokens_per_s,
        known.standard_is_estimate and known.standard_tokens_per_s is not None,
        cost.usd if cost else None,
        cost.usd / known.output_tokens * 1e6 if cost and known.output_tokens else None,
        cost is not None and (cost.estimate or known.count_is_estimate),
        msgspec.json.encode(reply).decode() if reply else None,
    )


def store(db: sqlite3.Connection, timeline_number: int, cached: Cached) -> None:
    db.execute(_UPDATE, (figures.FORMULA_VERSION, *cached, timeline_number))


def refresh(database: Database) -> None:
    """Work out again whatever other formulas left."""
    while stale := database.read(_stale):
        fresh = [(number, data, _cached_or_blank(data)) for number, data in stale]
        database.write(partial(_store_unchanged, fresh))


def _stale(db: sqlite3.Connection) -> list[tuple[int, bytes]]:
    return db.execute(
        "SELECT timeline, data FROM lanes JOIN timelines ON number = timeline "
        "WHERE formula_version < ?1 OR formula_version > ?1 LIMIT ?2",
        (figures.FORMULA_VERSION, _BATCH),
    ).fetchall()


def _cached_or_blank(data: bytes) -> Cached:
    try:
        return cached_for(timelines.decode(data))
    except UserError:  # opening that race tells of the damage
        return (None,) * len(_COLUMNS)


def _store_unchanged(fresh: list[tuple[int, bytes, Cached]], db: sqlite3.Connection) -> None:
    """Since they were read, a lane may have ended or been deleted."""
    for number, data, cached in fresh:
        query = "SELECT 1 FROM timelines WHERE number = ? AND data = ?"
        if db.execute(query, (number, data)).fetchone():
            store(db, number, cached)
