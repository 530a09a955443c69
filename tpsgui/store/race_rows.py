"""A race as rows of the database, and back."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec.structs import replace

from tpsgui.measure.events import End
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.timeline import Timeline
from tpsgui.store import figure_cache, timelines
from tpsgui.store.identity import lane_key, lane_title, question_key
from tpsgui.store.text import folded


@dataclass(frozen=True)
class PackedLane:
    """The slow part of saving, done before the database is locked."""

    data: bytes
    cached: figure_cache.Cached

    @classmethod
    def of(cls, timeline: Timeline) -> "PackedLane":
        return cls(timelines.encode(timeline), figure_cache.cached_for(timeline))


def has_ended(timeline: Timeline) -> bool:
    return bool(timeline.events) and isinstance(timeline.events[-1], End)


def number_of(db: sqlite3.Connection, race_id: str) -> int | None:
    row = db.execute("SELECT number FROM races WHERE id = ?", (race_id,)).fetchone()
    return row[0] if row else None


def insert(db: sqlite3.Connection, record: RaceRecord, lanes: list[PackedLane]) -> None:
    created_s = datetime.fromisoformat(record.created_at).timestamp()
    row = {
        "id": record.id,
        "created_at": record.created_at,
        "created_s": created_s,
        "time_zone": record.time_zone,
        "app_version": record.app_version,
        "title": record.title,
        "untitled_name": replace(record, title="").name,
        "location": record.location,
        "one_at_a_time": record.one_at_a_time,
        "concurrency": record.concurrency,
        "private": record.private,
        "simulated": record.simulated,
        "lane_names": msgspec.json.encode([lane.label for lane in record.lanes]).decode(),
    }
    statement = f"INSERT INTO races ({', '.join(row)}) VALUES (:{', :'.join(row)})"
    race = db.execute(statement, row).lastrowid or 0
    db.execute(
        "INSERT INTO race_search VALUES (?, ?, ?)",
        (race, folded(record.title), folded(_searched_text(record))),
    )
    for position, (timeline, packed) in enumerate(zip(record.lanes, lanes, strict=True)):
        number = timelines.insert(db, packed.data)
        db.execute(
            "INSERT INTO lanes (race, position, timeline, competitor, created_s, question) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (race, position, number, _competitor(db, timeline), created_s, question_key(timeline)),
        )
        figure_cache.store(db, number, packed.cached)
    _count_failures(db, race)


def end_lanes(db: sqlite3.Connection, race: int, record: RaceRecord) -> None:
    """Fill in the lanes that have ended since the race was last saved."""
    query = "SELECT position, timeline FROM lanes WHERE race = ? AND status IS NULL"
    for position, number in db.execute(query, (race,)).fetchall():
        if has_ended(record.lanes[position]):
            packed = PackedLane.of(record.lanes[position])
            db.execute("UPDATE timelines SET data = ? WHERE number = ?", (packed.data, number))
            figure_cache.store(db, number, packed.cached)
    _count_failures(db, race)


def select(db: sqlite3.Connection, race: int) -> RaceRecord:
    query = "SELECT data FROM lanes JOIN timelines ON number = timeline WHERE race = ? "
    lanes = [timelines.decode(data) for (data,) in db.execute(query + "ORDER BY position", (race,))]
    for lane in lanes:
        if not has_ended(lane):
            lane.events.append(End(max((e.at_s for e in lane.events), default=0.0), "cancelled"))
    race_id, created_at, zone, version, title, location, in_turn, concurrency, private = db.execute(
        "SELECT id, created_at, time_zone, app_version, title, location, one_at_a_time, "
        "concurrency, private FROM races WHERE number = ?",
        (race,),
    ).fetchone()
    context = (title, location, bool(in_turn), concurrency, bool(private))
    return RaceRecord(race_id, created_at, zone, version, lanes, *context)


def delete(db: sqlite3.Connection, races: set[int]) -> None:
    for race in races:
        numbers = db.execute("SELECT timeline FROM lanes WHERE race = ?", (race,)).fetchall()
        db.execute("DELETE FROM races WHERE number = ?", (race,))
        db.executemany("DELETE FROM timelines WHERE number = ?", numbers)
    db.execute(
        "DELETE FROM competitors WHERE NOT EXISTS (SELECT 1 FROM lanes WHERE competitor = number)"
    )


def _searched_text(record: RaceRecord) -> str:
    texts = [record.location]
    for each in record.lanes:
        texts += [each.label, each.lane.spec, each.provider_title, each.lane.note, each.prompt.text]
    return "\n".join(dict.fromkeys(texts))


def _competitor(db: sqlite3.Connection, timeline: Timeline) -> int:
    key, lane = lane_key(timeline), timeline.lane
    where = (lane.provider, timeline.provider_title or lane.provider, timeline.endpoint)
    db.execute(
        "INSERT OR IGNORE INTO competitors "
        "(key, simulated, provider, provider_title, endpoint, model, title) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (key, timeline.simulated, *where, lane.sent_model, lane_title(timeline)),
    )
    return int(db.execute("SELECT number FROM competitors WHERE key = ?", (key,)).fetchone()[0])


def _count_failures(db: sqlite3.Connection, race: int) -> None:
    db.execute(
        "UPDATE races SET failed = "
        "(SELECT count(*) FROM lanes WHERE race = ?1 AND status = 'error') WHERE number = ?1",
        (race,),
    )
