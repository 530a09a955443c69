"""The database's schema, as numbered steps. A released step never changes: add another."""

import sqlite3
from collections.abc import Callable

from tpsgui.store.migration_3 import merge_races_and_benchmarks
from tpsgui.store.migration_4 import upgrade_runs
from tpsgui.store.migration_5 import salt_masks

_RACES = (
    # Kept apart from the rows that lists scan.
    "CREATE TABLE timelines (number INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    """CREATE TABLE races (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        created_at TEXT NOT NULL,
        created_s REAL NOT NULL,
        time_zone TEXT NOT NULL,
        app_version TEXT NOT NULL,
        title TEXT NOT NULL,
        untitled_name TEXT NOT NULL,
        location TEXT NOT NULL,
        one_at_a_time INTEGER NOT NULL,
        concurrency INTEGER NOT NULL,
        private INTEGER NOT NULL,
        simulated INTEGER NOT NULL,
        lane_names TEXT NOT NULL,
        failed INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX races_by_time ON races (created_s)",
    """CREATE TABLE race_search (
        race INTEGER PRIMARY KEY REFERENCES races ON DELETE CASCADE,
        title TEXT NOT NULL,
        rest TEXT NOT NULL
    )""",
    """CREATE TABLE competitors (
        number INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        simulated INTEGER NOT NULL,
        provider TEXT NOT NULL,
        provider_title TEXT NOT NULL,
        endpoint TEXT NOT NULL,
        model TEXT NOT NULL,
        title TEXT NOT NULL
    )""",
    # Status is NULL until the lane ends. The columns after formula_version are a cache.
    """CREATE TABLE lanes (
        race INTEGER NOT NULL REFERENCES races ON DELETE CASCADE,
        position INTEGER NOT NULL,
        timeline INTEGER NOT NULL UNIQUE REFERENCES timelines,
        competitor INTEGER NOT NULL REFERENCES competitors,
        created_s REAL NOT NULL,
        question BLOB,
        status TEXT,
        formula_version INTEGER,
        ttft_s REAL,
        tokens_per_s REAL,
        rate_is_estimate INTEGER,
        standard_tokens_per_s REAL,
        standard_is_estimate INTEGER,
        cost_usd REAL,
        usd_per_million REAL,
        cost_is_estimate INTEGER,
        reply TEXT,
        PRIMARY KEY (race, position)
    )""",
    "CREATE INDEX lanes_by_competitor ON lanes (competitor, created_s)",
    "CREATE INDEX lanes_by_question ON lanes (question, created_s)",
    "CREATE INDEX lanes_by_formula ON lanes (formula_version)",
)

_BENCHMARKS = (
    """CREATE TABLE benchmarks (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        created_s REAL NOT NULL,
        state TEXT NOT NULL DEFAULT 'running',
        imported INTEGER NOT NULL,
        spent_usd REAL NOT NULL DEFAULT 0,
        waits TEXT NOT NULL DEFAULT '{}',
        heading BLOB NOT NULL
    )""",
    # Many requests share each of these, after an opening of their own.
    """CREATE TABLE bench_prompts (
        benchmark INTEGER NOT NULL REFERENCES benchmarks ON DELETE CASCADE,
        position INTEGER NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (benchmark, position)
    )""",
    # The sample is a cache of what the timeline gives.
    """CREATE TABLE bench_requests (
        number INTEGER PRIMARY KEY,
        benchmark INTEGER NOT NULL REFERENCES benchmarks ON DELETE CASCADE,
        slot TEXT NOT NULL,
        failed INTEGER NOT NULL,
        formula_version INTEGER NOT NULL,
        sample BLOB NOT NULL,
        UNIQUE (benchmark, slot)
    )""",
    "CREATE INDEX bench_requests_in_order ON bench_requests (benchmark)",
    "CREATE INDEX bench_failures ON bench_requests (benchmark) WHERE failed",
    """CREATE TABLE bench_timelines (
        request INTEGER PRIMARY KEY REFERENCES bench_requests ON DELETE CASCADE,
        data BLOB NOT NULL
    )""",
)

_Change = str | Callable[[sqlite3.Connection], None]

_VERSION_4: tuple[_Change, ...] = (
    upgrade_runs,
    "ALTER TABLE runs DROP COLUMN masked",
    # Of an unfinished private benchmark: enough to tell whether a resume has the same prompts.
    "ALTER TABLE runs ADD COLUMN prompts_check TEXT NOT NULL DEFAULT ''",
    """CREATE TABLE votes (
        number INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        key TEXT NOT NULL,
        cast_s REAL NOT NULL,
        data BLOB NOT NULL,
        UNIQUE (run, key)
    )""",
)

MIGRATIONS: tuple[tuple[_Change, ...], ...] = (
    _RACES,
    _BENCHMARKS,
    (merge_races_and_benchmarks,),
    _VERSION_4,
    (salt_masks,),
)


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, up_to: int = len(MIGRATIONS)) -> None:
    """All the missing steps or none of them."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for number in range(version_of(connection), up_to):
            for change in MIGRATIONS[number]:
                if callable(change):
                    change(connection)
                else:
                    connection.execute(change)
            connection.execute(f"PRAGMA user_version = {number + 1}")
