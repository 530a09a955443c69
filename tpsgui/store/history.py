"""Saved races. Any thread may call; every method waits for the disk and may raise UserError."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tpsgui.measure.masked import masked_timeline
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.timeline import Reply
from tpsgui.store import figure_cache, leaderboard, race_rows
from tpsgui.store.database import Database
from tpsgui.store.ids import starting_with, the_one
from tpsgui.store.leaderboard import LaneSummary, TrendPoint
from tpsgui.store.race_rows import PackedLane
from tpsgui.store.text import folded, one_line
from tpsgui.system.secrets import SecretFinder

_NAMES = msgspec.json.Decoder(tuple[str, ...])
_REPLY = msgspec.json.Decoder(Reply)
_RACES = "SELECT number, id FROM races"
_MOST_SEARCH_WORDS = 32


class RaceSummary(msgspec.Struct, frozen=True):
    id: str
    created_at: str
    """ISO 8601, with the offset of the place where it ran."""
    name: str
    location: str
    simulated: bool
    private: bool
    lane_names: tuple[str, ...]
    failed: int


class PastReply(NamedTuple):
    created_s: float
    race_id: str
    position: int
    lane_key: str
    question_key: bytes | None
    reply: Reply


class History:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self.database = Database(notify)
        self._deleted_ids: set[str] = set()

    def races(self, search: str = "", provider: str = "", model: str = "") -> list[RaceSummary]:
        """Newest first. Every word of `search` must occur, and one lane must fit both filters."""
        words = folded(one_line(search)).split()[:_MOST_SEARCH_WORDS]
        conditions, values = ["1"], []
        if words:
            holds = " AND ".join(["(instr(title, ?) OR instr(rest, ?))"] * len(words))
            conditions.append(f"number IN (SELECT race FROM race_search WHERE {holds})")
            values += [word for word in words for _ in ("title", "rest")]
        if provider or model:
            conditions.append(
                "number IN (SELECT race FROM lanes WHERE competitor IN (SELECT number "
                "FROM competitors WHERE ? IN ('', provider) AND ? IN ('', model)))"
            )
            values += [one_line(provider), model.encode(errors="replace").decode()]
        rows = self._rows(
            "SELECT id, created_at, coalesce(nullif(title, ''), untitled_name), location, "
            f"simulated, private, lane_names, failed FROM races WHERE {' AND '.join(conditions)} "
            "ORDER BY created_s DESC, number DESC",
            *values,
        )
        masked = SecretFinder().url  # the first release saved secrets in names
        return [
            RaceSummary(
                id_,
                at,
                masked(name),
                place,
                bool(demo),
                bool(private),
                tuple(map(masked, _NAMES.decode(lanes))),
                bad,
            )
            for id_, at, name, place, demo, private, lanes, bad in rows
        ]

    def has(self, id_or_prefix: str) -> bool:
        return bool(self.database.read(lambda db: starting_with(db, _RACES, id_or_prefix)))

    def load(self, id_or_prefix: str) -> RaceRecord:
        """A lane that never ended comes back cancelled."""
        return self.database.read(lambda db: race_rows.select(db, _find(db, id_or_prefix)[0]))

    def rename(self, id_or_prefix: str, title: str) -> None:
        """An empty title gives the race its prompt's name again."""
        title = one_line(title)

        def work(db: sqlite3.Connection) -> None:
            race, _ = _find(db, id_or_prefix)
            db.execute("UPDATE races SET title = ? WHERE number = ?", (title, race))
            db.execute("UPDATE race_search SET title = ? WHERE race = ?", (folded(title), race))

        self.database.write(work)

    def delete(self, *ids_or_prefixes: str) -> None:
        """All of them, or none if one is unknown."""

        def work(db: sqlite3.Connection) -> list[str]:
            found = dict(_find(db, each) for each in ids_or_prefixes)
            race_rows.delete(db, set(found))
            return list(found.values())

        self._deleted_ids.update(self.database.write(work))
        self.database.empty_log()

    def add(self, records: Iterable[RaceRecord]) -> int:
        """Save all of them or none, and return how many were new."""
        records = [replace(each, lanes=[*map(masked_timeline, each.lanes)]) for each in records]
        packed = [(record, [PackedLane.of(lane) for lane in record.lanes]) for record in records]

        def work(db: sqlite3.Connection) -> int:
            added = 0
            for record, lanes in packed:
                if race_rows.number_of(db, record.id) is None:
                    race_rows.insert(db, record, lanes)
                    added += 1
            return added

        return self.database.write(work)

    def save(self, record: RaceRecord) -> None:
        """Bring a race that is under way up to date, unless the user has deleted it."""

        def work(db: sqlite3.Connection) -> None:
            if race := race_rows.number_of(db, record.id):
                race_rows.end_lanes(db, race, record)
            elif record.id not in self._deleted_ids:
                race_rows.insert(db, record, [PackedLane.of(lane) for lane in record.lanes])

        self.database.write(work)

    def providers(self) -> list[str]:
        """Their names, as lanes spell them."""
        return [
            name for (name,) in self._rows("SELECT DISTINCT provider FROM competitors ORDER BY 1")
        ]

    def models(self, provider: str = "") -> list[str]:
        query = "SELECT DISTINCT model FROM competitors WHERE ? IN ('', provider) ORDER BY 1"
        return [model for (model,) in self._rows(query, provider)]

    def leaderboard(self, simulated: bool = False) -> list[LaneSummary]:
        """Either the real lanes or the simulated ones, fastest first."""
        figure_cache.refresh(self.database)
        return self.database.read(lambda db: leaderboard.summaries(db, simulated))

    def trend(self, key: str) -> list[TrendPoint]:
        figure_cache.refresh(self.database)
        return self.database.read(lambda db: leaderboard.trend(db, key))

    def past_replies(self, lanes: Iterable[tuple[str, bytes | None]], most: int) -> list[PastReply]:
        """For each lane and question: the latest replies by the lane, to the question, and both."""
        query = (
            "SELECT lanes.created_s, id, position, key, question, reply FROM lanes "
            "JOIN races ON races.number = race JOIN competitors ON competitors.number = competitor "
            "WHERE reply IS NOT NULL AND {} ORDER BY lanes.created_s DESC LIMIT :most"
        )
        conditions = (
            "key = :key",
            "key = :key AND question = :question",
            "key != :key AND question = :question",
        )
        wanted = [{"key": key, "question": question, "most": most} for key, question in set(lanes)]
        return self.database.read(
            lambda db: [
                PastReply._make((*row, _REPLY.decode(reply)))
                for values in wanted
                for condition in conditions
                for *row, reply in db.execute(query.format(condition), values)
            ]
        )

    def _rows(self, query: str, *values: str) -> list[sqlite3.Row]:
        return self.database.read(lambda db: db.execute(query, values).fetchall())


def _find(db: sqlite3.Connection, id_or_prefix: str) -> tuple[int, str]:
    number, race_id = the_one(db, _RACES, id_or_prefix, "race")
    return number, race_id
